//! The bar chart of each timed workload's ratio to its best peer, on a logarithmic axis.

use crate::figures::Outcome;
use crate::table::rounded;
use crate::workloads::{Rival, Source};

const WIDTH: f64 = 760.0;
const ROW: f64 = 22.0;
const TOP: f64 = 84.0;
const PLOT_LEFT: f64 = 160.0;
const PLOT_RIGHT: f64 = 510.0;

const FASTER: &str = "#1f6feb";
const SLOWER: &str = "#d9730d";
const MUTED: &str = "#59636e";
const GRID: &str = "#d1d9e0";

struct Bar<'a> {
    workload: &'a str,
    peer: &'a str,
    ratio: f64,
}

fn bar(outcome: &Outcome) -> Option<Bar<'_>> {
    let peer = outcome.rival(Rival::BestPeer).filter(|_| matches!(outcome.workload.source, Source::Timed(_)))?;
    Some(Bar { workload: outcome.workload.id, peer: &peer.contender, ratio: outcome.ratio(peer) })
}

pub fn svg(outcomes: &[Outcome]) -> String {
    let mut bars = Vec::from_iter(outcomes.iter().filter_map(bar));
    bars.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
    let doublings = || bars.iter().map(|bar| bar.ratio.log2());
    let (least, most) = (doublings().fold(-1.0, f64::min).floor(), doublings().fold(1.0, f64::max).ceil());
    let x = |ratio: f64| PLOT_LEFT + (ratio.log2() - least) / (most - least) * (PLOT_RIGHT - PLOT_LEFT);
    let bottom = TOP + ROW * bars.len() as f64;
    let (card_width, height) = (WIDTH - 1.0, bottom + 16.0);

    // The opaque card keeps the text readable on a dark page.
    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!(
            r#"<rect x="0.5" y="0.5" width="{card_width}" height="{}" rx="8" fill="white" stroke="{GRID}"/>"#,
            height - 1.0
        ),
        text(20.0, 30.0, r#"font-size="16" font-weight="bold""#, "monoflux against the fastest peer in each workload"),
        text(
            20.0,
            50.0,
            &format!(r#"fill="{MUTED}""#),
            "The peer's time over ours, on a log scale. Left of 1×, the peer wins.",
        ),
    ];
    for ratio in (least as i32..=most as i32).map(|doubling| 2f64.powi(doubling)) {
        let (x, colour) = (x(ratio), if ratio == 1.0 { MUTED } else { GRID });
        parts.push(format!(r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#));
        parts.push(text(x, TOP - 7.0, &format!(r#"text-anchor="middle" fill="{MUTED}""#), &format!("{ratio}×")));
    }
    for (row, bar) in bars.iter().enumerate() {
        let (y, colour) = (TOP + ROW * row as f64 + 4.0, if bar.ratio < 1.0 { SLOWER } else { FASTER });
        let (left, width) = (x(bar.ratio.min(1.0)), (x(bar.ratio) - x(1.0)).abs());
        parts.extend([
            text(20.0, y + 11.5, "", bar.workload),
            format!(r#"<rect x="{left:.1}" y="{y}" width="{width:.1}" height="14" fill="{colour}"/>"#),
            text(PLOT_RIGHT + 60.0, y + 11.5, r#"text-anchor="end""#, &format!("{}×", rounded(bar.ratio))),
            text(PLOT_RIGHT + 70.0, y + 11.5, &format!(r#"fill="{MUTED}""#), bar.peer),
        ]);
    }
    parts.join("\n") + "\n</svg>\n"
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}" {attributes}>{content}</text>"#)
}
