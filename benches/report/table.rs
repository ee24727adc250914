//! The Markdown table: a line for each workload's best peer, and one for each other rival that its target names.

use crate::figures::{Figure, Outcome};
use crate::workloads::{Goal, Rival, Source, Target};

pub fn markdown(outcomes: &[Outcome]) -> String {
    let head =
        "| Workload | monoflux | Best peer, or the target's | Ratio | Target | The rest |\n|---|--:|---|--:|---|---|\n";
    outcomes.iter().flat_map(lines).fold(head.into(), |table, line| table + &line)
}

/// Three significant digits, and whole numbers from there up.
pub fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

fn lines(outcome: &Outcome) -> Vec<String> {
    let workload = outcome.workload;
    let amount = |value: f64| match workload.source {
        Source::Timed(_) => format!("{} ns", rounded(value)),
        Source::Recorded { unit: "", .. } => format!("{value}"),
        Source::Recorded { unit, .. } => format!("{} {unit}", rounded(value)),
    };
    let named = |figure: &Figure| format!("{} {}", figure.contender, amount(figure.value));

    let mut comparisons = verdicts(outcome);
    let best = outcome.rival(Rival::BestPeer);
    if best.is_some() && comparisons.iter().all(|(rival, _)| *rival != best) {
        comparisons.insert(0, (best, String::new()));
    }
    let rest = outcome.others.iter().filter(|figure| comparisons.iter().all(|(rival, _)| *rival != Some(figure)));
    let rest = Vec::from_iter(rest.map(named)).join(", ");

    let mut first = Some((format!("`{}`: {}", workload.id, workload.work), amount(outcome.ours), rest));
    let line = |(rival, verdict): (Option<&Figure>, String)| {
        let (workload, ours, rest) = first.take().unwrap_or_default();
        let (rival, ratio) = rival.map(|rival| (named(rival), rounded(outcome.ratio(rival)))).unwrap_or_default();
        format!("| {workload} | {ours} | {rival} | {ratio} | {verdict} | {rest} |\n")
    };
    comparisons.into_iter().map(line).collect()
}

fn verdicts(outcome: &Outcome) -> Vec<(Option<&Figure>, String)> {
    let is_met = |&(rival, least): &Goal| outcome.rival(rival).map(|figure| outcome.ratio(figure) >= least);
    let judged = |&(rival, least): &Goal, alternative: &str, met: Option<bool>| {
        let least = (least * 100.0).round() / 100.0;
        (outcome.rival(rival), format!("{least}{alternative}: {}", verdict(met)))
    };
    match &outcome.workload.target {
        Target::All(goals) => goals.iter().map(|goal| judged(goal, "", is_met(goal))).collect(),
        Target::Either([first, second]) => {
            let met = is_met(first).max(is_met(second));
            vec![judged(first, ", or the line below", met), judged(second, ", or the line above", met)]
        }
        Target::Below(bound) => vec![(None, format!("under {bound}: {}", verdict(Some(outcome.ours < *bound))))],
    }
}

fn verdict(met: Option<bool>) -> &'static str {
    match met {
        Some(true) => "met",
        Some(false) => "**missed**",
        None => "not measured",
    }
}
