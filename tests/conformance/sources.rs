//! The sources of the case format.

use crate::build::{Builder, Chain};
use crate::value::*;
use monoflux::{Error, Flux, Mono, Signal};
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::time::Instant;

impl Builder {
    pub fn source(&self, form: &Json, base: u64) -> Chain {
        let (a, b, c) = (&form[1], &form[2], &form[3]);
        let based = move |n: u64| Value::Int(n + base);
        let fluxes = || list(a).iter().map(|chain| self.chain(chain, base).flux());
        let monos = || list(a).iter().map(|chain| self.chain(chain, base).mono());
        match name(form) {
            "Flux.range" => Flux::range(int(a), int(b)).map(based).into(),
            "Flux.from_iter" => Flux::from_iter(Vec::from_iter(list(a).iter().map(int).map(based))).into(),
            "Flux.empty" => Chain::Flux(Flux::empty()),
            "Flux.error" => Chain::Flux(Flux::error(UserError(int(a)))),
            "Flux.never" => Chain::Flux(Flux::never()),
            "Mono.just" => Chain::Mono(Mono::just(based(int(a)))),
            "Mono.empty" => Chain::Mono(Mono::empty()),
            "Mono.error" => Chain::Mono(Mono::error(UserError(int(a)))),
            "Mono.never" => Chain::Mono(Mono::never()),
            "Flux.interval" => self.labelled(a, Flux::interval(millis(b)).map(based).boxed()).into(),
            "Flux.interval_after" => {
                self.labelled(a, Flux::interval_after(millis(b), millis(c)).map(based).boxed()).into()
            }
            "Mono.delay" => self.labelled(a, Mono::delay(millis(b)).map(based).flux().boxed()).next().into(),
            "timed" => {
                let items = list(b).iter().map(|item| json!([item[0], "next", item[1]]));
                self.labelled(a, scripted(items.chain((!c.is_null()).then(|| c.clone())), base)).into()
            }
            "timed_mono" => self.labelled(a, scripted([b.clone()], base)).next().into(),
            "flaky" => {
                let pick = self.flaky(form, base);
                Flux::defer(move || pick().flux()).into()
            }
            "flaky_mono" => {
                let pick = self.flaky(form, base);
                Mono::defer(move || pick().mono()).into()
            }
            "Flux.concat" => Flux::concat(fluxes()).into(),
            "Flux.merge" => Flux::merge(Vec::from_iter(fluxes())).into(),
            "Flux.concat_delay_error" => Flux::concat_delay_error(fluxes()).into(),
            "Flux.merge_delay_error" => Flux::merge_delay_error(fluxes()).into(),
            "Flux.merge_sequential" => Flux::merge_sequential(fluxes()).into(),
            "Flux.merge_comparing_by" => Flux::merge_comparing_by(fluxes(), |a, b| a.sum().cmp(&b.sum())).into(),
            "Flux.zip_all" => Flux::zip_all(fluxes()).into(),
            "Flux.combine_latest_all" => Flux::combine_latest_all(fluxes()).into(),
            "Flux.first_with_signal" => Flux::first_with_signal(fluxes()).into(),
            "Flux.first_with_value" => Flux::first_with_value(fluxes()).into(),
            "Mono.zip_all" => Mono::zip_all(monos()).into(),
            "Mono.first_with_signal" => Mono::first_with_signal(monos()).into(),
            "Mono.first_with_value" => Mono::first_with_value(monos()).into(),
            "Mono.when" => Mono::when(fluxes()).into(),
            other => panic!("unknown source {other}"),
        }
    }

    fn flaky(&self, form: &Json, base: u64) -> impl Fn() -> Chain + Send + Sync + use<> {
        let (failures, bad, good) = (int(&form[1]), self.chain(&form[2], base), self.chain(&form[3], base));
        let subscriptions = AtomicU64::new(0);
        move || if subscriptions.fetch_add(1, Relaxed) < failures { bad.clone() } else { good.clone() }
    }
}

/// Each `[time, kind, argument]` becomes available at its time after subscription.
fn scripted(script: impl IntoIterator<Item = Json>, base: u64) -> Flux<Value> {
    let signal = |entry: Json| match entry[1].as_str() {
        Some("next") => (millis(&entry[0]), Signal::Next(Value::Int(int(&entry[2]) + base))),
        Some("complete") => (millis(&entry[0]), Signal::Complete),
        Some("error") => (millis(&entry[0]), Signal::Error(Error::new(UserError(int(&entry[2]))))),
        _ => panic!("unknown signal {entry}"),
    };
    let played = Flux::from_iter(Vec::from_iter(script.into_iter().map(signal))).transform_deferred(|script| {
        let start = Instant::now();
        script.concat_map(move |(time, signal)| Mono::delay(time.saturating_sub(start.elapsed())).then_return(signal))
    });
    played.concat_with(Flux::never()).dematerialize().boxed()
}
