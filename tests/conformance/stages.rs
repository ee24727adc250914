//! The stages of the case format.

use crate::build::{Builder, Chain};
use crate::value::*;
use monoflux::{ErrorKind, Flux, Mono, OverflowStrategy, Publisher, Retry, Signal, SynchronousSink};
use serde_json::Value as Json;

/// The stages that `Flux` and `Mono` spell alike. `$same` converts a chain to the stage's own type.
macro_rules! common_stage {
    ($builder:ident, $up:ident, $form:ident, $base:ident, $same:ident) => {{
        let (a, b) = (&$form[1], &$form[2]);
        let chain = |json| $builder.chain(json, $base);
        match name($form) {
            "map" => $up.map(by_value(function(a))).into(),
            "filter" => $up.filter(predicate(a)).into(),
            "try_map" => {
                let (fails, error) = (predicate(a), UserError(int(b)));
                $up.try_map(move |item| if fails(&item) { Err(error) } else { Ok(item) }).into()
            }
            "handle" => $up.handle(handler($form)).into(),
            "filter_when" => {
                let (inner, matches) = ($builder.monos(a), predicate(b));
                $up.filter_when(move |item| inner(item).map(by_value(matches.clone()))).into()
            }
            "default_if_empty" => $up.default_if_empty(value(a)).into(),
            "switch_if_empty" => $up.switch_if_empty(chain(a).$same()).into(),
            "flat_map_iter" => $up.flat_map_iter(spread(a)).into(),
            "expand" => $up.expand($builder.children(a, b)).into(),
            "expand_deep" => $up.expand_deep($builder.children(a, b)).into(),
            "concat_with" => $up.concat_with(chain(a).flux()).into(),
            "merge_with" => $up.merge_with(chain(a).flux()).into(),
            "zip_with" => $up.zip_with(chain(a).$same()).into(),
            "or" => $up.or(chain(a).$same()).into(),
            "then" => $up.then().into(),
            "then_mono" => $up.then_mono(chain(a).mono()).into(),
            "then_many" => $up.then_many(chain(a).flux()).into(),
            "take_for" => $up.take_for(millis(a)).into(),
            "delay_subscription" => $up.delay_subscription(millis(a)).into(),
            "delay_until" => $up.delay_until($builder.fluxes(a)).into(),
            "timeout" => $up.timeout(millis(a)).into(),
            "timeout_or" => $up.timeout_or(millis(a), chain(b).$same()).into(),
            "elapsed" => $up.elapsed().into(),
            "on_error_return" => $up.on_error_return(value(a)).into(),
            "on_error_resume" => {
                let fallback = chain(a).$same();
                $up.on_error_resume(move |_| fallback).into()
            }
            "on_error_map" => {
                let error = UserError(int(a));
                $up.on_error_map(move |_| error).into()
            }
            "on_error_complete" => $up.on_error_complete().into(),
            "retry" => $up.retry(size(a)).into(),
            "retry_when" => $up.retry_when(retry(a)).into(),
            "repeat" => $up.repeat(size(a)).into(),
            "materialize" => $up.materialize().map(signal_value).into(),
            "single" => $up.single().into(),
            other => panic!("unknown stage {other}"),
        }
    }};
}

impl Builder {
    pub fn mono_stage(&self, up: Mono<Value>, form: &Json, base: u64) -> Chain {
        let a = &form[1];
        match name(form) {
            "flat_map" => up.flat_map(by_value(self.monos(a))).into(),
            "flat_map_many" => up.flat_map_many(by_value(self.fluxes(a))).into(),
            "flux" => up.flux().into(),
            "zip_when" => up.zip_when(self.monos(a)).into(),
            "has_element" => up.has_element().into(),
            "then_return" => up.then_return(value(a)).into(),
            "delay_element" => up.delay_element(millis(a)).into(),
            "repeat_when_empty" => {
                let wait = millis(a);
                up.repeat_when_empty(move |attempts| attempts.delay_elements(wait)).into()
            }
            "cache" => self.shared(form, base, move |branches| branches(up.clone().cache().flux().boxed())),
            _ => common_stage!(self, up, form, base, mono),
        }
    }

    pub fn flux_stage(&self, up: Flux<Value>, form: &Json, base: u64) -> Chain {
        let (a, b) = (&form[1], &form[2]);
        let other = || self.chain(a, base).flux();
        let inner = || by_value(self.fluxes(a));
        match name(form) {
            "scan" => up.scan(reducer(a)).into(),
            "scan_from" => up.scan_from(value(a), reducer(b)).into(),
            "index" => up.index().into(),
            "take" => up.take(size(a)).into(),
            "take_while" => up.take_while(predicate(a)).into(),
            "take_last" => up.take_last(size(a)).into(),
            "take_until" => up.take_until(predicate(a)).into(),
            "take_until_other" => up.take_until_other(other()).into(),
            "skip" => up.skip(size(a)).into(),
            "skip_while" => up.skip_while(predicate(a)).into(),
            "skip_last" => up.skip_last(size(a)).into(),
            "skip_for" => up.skip_for(millis(a)).into(),
            "skip_until" => up.skip_until(predicate(a)).into(),
            "skip_until_other" => up.skip_until_other(other()).into(),
            "distinct" => up.distinct().into(),
            "distinct_by_key" => up.distinct_by_key(function(a)).into(),
            "distinct_until_changed" => up.distinct_until_changed().into(),
            "distinct_until_changed_by_key" => up.distinct_until_changed_by_key(function(a)).into(),
            "start_with" => up.start_with(other()).into(),
            "with_latest_from" => up.with_latest_from(other()).into(),
            "concat_map" => up.concat_map(inner()).into(),
            "concat_map_delay_error" => up.concat_map_delay_error(inner()).into(),
            "flat_map" => up.flat_map(inner()).into(),
            "flat_map_concurrent" => up.flat_map_concurrent(size(b), inner()).into(),
            "flat_map_delay_error" => up.flat_map_delay_error(size(b), inner()).into(),
            "flat_map_sequential" => up.flat_map_sequential(inner()).into(),
            "flat_map_sequential_concurrent" => up.flat_map_sequential_concurrent(size(b), inner()).into(),
            "switch_map" => up.switch_map(inner()).into(),
            "switch_on_first" => {
                let (builder, matches, form) = (self.clone(), predicate(a), form.clone());
                let choose = move |first, all| {
                    let stages =
                        if matches!(&first, Signal::Next(item) if matches(item)) { &form[2] } else { &form[3] };
                    builder.stages(Chain::Flux(all), list(stages), base).flux()
                };
                up.switch_on_first(choose).into()
            }
            "delay_elements" => up.delay_elements(millis(a)).into(),
            "delay_sequence" => up.delay_sequence(millis(a)).into(),
            "sample" => up.sample(millis(a)).into(),
            "sample_when" => up.sample_when(other()).into(),
            "sample_first" => up.sample_first(millis(a)).into(),
            "sample_timeout" => up.sample_timeout(self.monos(a)).into(),
            "reduce" => up.reduce(reducer(a)).into(),
            "fold" => up.fold(value(a), reducer(b)).into(),
            "count" => up.count().into(),
            "collect_list" => up.collect_list().into(),
            "all" => up.all(predicate(a)).into(),
            "any" => up.any(predicate(a)).into(),
            "has_elements" => up.has_elements().into(),
            "next" => up.next().into(),
            "element_at" => up.element_at(size(a)).into(),
            "element_at_or" => up.element_at_or(size(a), value(b)).into(),
            "last" => up.last().into(),
            "last_or" => up.last_or(value(a)).into(),
            "single_or_empty" => up.single_or_empty().into(),
            "buffer" => up.buffer(size(a)).into(),
            "buffer_sliding" => up.buffer_sliding(size(a), size(b)).into(),
            "buffer_time" => up.buffer_time(millis(a)).into(),
            "buffer_timeout" => up.buffer_timeout(size(a), millis(b)).into(),
            "buffer_until" => up.buffer_until(predicate(a)).into(),
            "buffer_before" => up.buffer_before(predicate(a)).into(),
            "buffer_while" => up.buffer_while(predicate(a)).into(),
            "buffer_until_changed_by_key" => up.buffer_until_changed_by_key(function(a)).into(),
            "buffer_boundary" => up.buffer_boundary(other()).into(),
            "window" => lists(up.window(size(a))),
            "window_sliding" => lists(up.window_sliding(size(a), size(b))),
            "window_time" => lists(up.window_time(millis(a))),
            "window_timeout" => lists(up.window_timeout(size(a), millis(b))),
            "window_until" => lists(up.window_until(predicate(a))),
            "window_while" => lists(up.window_while(predicate(a))),
            "window_until_changed_by_key" => lists(up.window_until_changed_by_key(function(a))),
            "window_boundary" => lists(up.window_boundary(other())),
            "group_by" => up
                .group_by(function(a))
                .flat_map_sequential(|group| Mono::just(group.key().clone()).zip_with(group.collect_list()))
                .into(),
            "on_backpressure_buffer_unbounded" => up.on_backpressure_buffer_unbounded().into(),
            "on_backpressure_buffer" => up.on_backpressure_buffer(size(a)).into(),
            "on_backpressure_buffer_with" => up.on_backpressure_buffer_with(size(a), strategy(b), drop).into(),
            "on_backpressure_latest" => up.on_backpressure_latest().into(),
            "on_backpressure_drop" => up.on_backpressure_drop().into(),
            "on_backpressure_error" => up.on_backpressure_error().into(),
            "publish_with" => {
                self.shared(form, base, move |branches| up.clone().publish_with(move |all| branches(all)).boxed())
            }
            "share" => self.shared(form, base, move |branches| branches(up.clone().share())),
            "cache" => self.shared(form, base, move |branches| branches(up.clone().cache())),
            "cache_last" => {
                let count = size(a);
                self.shared(form, base, move |branches| branches(up.clone().cache_last(count)))
            }
            "replay_last" => {
                let (count, subscribers) = (size(a), size(b));
                self.shared(form, base, move |branches| {
                    branches(up.clone().replay_last(count).auto_connect(subscribers))
                })
            }
            _ => common_stage!(self, up, form, base, flux),
        }
    }

    /// Calls `share` for each subscription, with the function that branches a shared `Flux` and combines the branches.
    fn shared(&self, form: &Json, base: u64, share: impl Fn(Branches) -> Flux<Value> + Send + Sync + 'static) -> Chain {
        let (builder, form) = (self.clone(), list(form).to_vec());
        let branches: Branches = std::sync::Arc::new(move |shared| {
            let [.., combiner, left, right] = &form[..] else { panic!("a sharing stage has two branches") };
            let [left, right] =
                [left, right].map(|stages| builder.stages(Chain::Flux(shared.clone()), list(stages), base).flux());
            match combiner.as_str() {
                Some("zip") => Chain::from(left.zip_with(right)).flux(),
                Some("merge") => left.merge_with(right),
                Some("concat") => left.concat_with(right).boxed(),
                _ => panic!("unknown combiner {combiner}"),
            }
        });
        Flux::defer(move || share(branches.clone())).into()
    }

    fn children(&self, limit: &Json, template: &Json) -> impl Fn(&Value) -> Flux<Value> + monoflux::Shareable + use<> {
        let (limit, inner) = (int(limit), self.fluxes(template));
        move |item| if item.sum() < limit { inner(item) } else { Flux::empty() }
    }
}

fn by_value<R>(f: impl Fn(&Value) -> R + monoflux::Shareable) -> impl Fn(Value) -> R + monoflux::Shareable {
    move |item| f(&item)
}

fn lists(windows: Flux<Flux<Value>, impl Publisher<Flux<Value>>>) -> Chain {
    windows.boxed().flat_map_sequential(Flux::collect_list).into()
}

fn handler(form: &Json) -> impl Fn(Value, &mut SynchronousSink<Value>) + monoflux::Shareable + use<> {
    let (keep, f, stop, code) = (predicate(&form[1]), function(&form[2]), predicate(&form[3]), form[4].as_u64());
    move |item, sink| match (stop(&item), code) {
        (true, Some(code)) => sink.error(UserError(code)),
        (true, None) => sink.complete(),
        _ if keep(&item) => sink.next(f(&item)),
        _ => {}
    }
}

type Branches = std::sync::Arc<dyn Fn(Flux<Value>) -> Flux<Value> + Send + Sync>;

fn strategy(name: &Json) -> OverflowStrategy {
    match name.as_str() {
        Some("drop_oldest") => OverflowStrategy::DropOldest,
        Some("drop_latest") => OverflowStrategy::DropLatest,
        _ => panic!("unknown strategy {name}"),
    }
}

fn retry(form: &Json) -> Retry {
    match name(form) {
        "fixed_delay" => Retry::fixed_delay(size(&form[1]), millis(&form[2])),
        "backoff" => Retry::backoff(size(&form[1]), millis(&form[2])).max_backoff(millis(&form[3])).jitter(0.0),
        other => panic!("unknown retry {other}"),
    }
}

fn signal_value(signal: Signal<Value>) -> Value {
    match signal {
        Signal::Next(item) => (0_u64, item).into(),
        Signal::Complete => vec![Value::Int(1)].into(),
        Signal::Error(error) => {
            let code =
                error.downcast_ref().filter(|_| error.kind() == ErrorKind::Other).map_or(0, |UserError(code)| *code);
            (2_u64, code).into()
        }
    }
}
