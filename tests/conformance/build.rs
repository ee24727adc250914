//! From a chain's description to a pipeline.

use crate::value::{Value, list};
use monoflux::{Flux, Mono, Publisher, Shareable};
use serde_json::{Value as Json, json};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use tokio::time::Instant;

#[derive(Clone)]
pub enum Chain {
    Flux(Flux<Value>),
    Mono(Mono<Value>),
}

impl Chain {
    pub fn flux(self) -> Flux<Value> {
        match self {
            Self::Flux(flux) => flux,
            Self::Mono(mono) => mono.flux().boxed(),
        }
    }

    pub fn mono(self) -> Mono<Value> {
        let Self::Mono(mono) = self else { panic!("expected a Mono") };
        mono
    }
}

impl<T: Into<Value> + Send + 'static, P: Publisher<T>> From<Flux<T, P>> for Chain {
    fn from(flux: Flux<T, P>) -> Self {
        Self::Flux(flux.boxed().map(T::into).boxed())
    }
}

impl<T: Into<Value> + Send + 'static, P: Publisher<T>> From<Mono<T, P>> for Chain {
    fn from(mono: Mono<T, P>) -> Self {
        Self::Mono(mono.boxed().map(T::into).boxed())
    }
}

/// The start and the end of a subscription.
type Span = (u64, Option<u64>);

/// The clock of one case, and the subscriptions to its sources.
#[derive(Clone)]
pub struct Builder {
    start: Instant,
    spans: Arc<Mutex<HashMap<String, Vec<Span>>>>,
    recording: Arc<AtomicBool>,
}

impl Builder {
    pub fn new() -> Self {
        Self { start: Instant::now(), spans: Arc::default(), recording: Arc::new(true.into()) }
    }

    pub fn now(&self) -> u64 {
        self.start.elapsed().as_millis() as u64
    }

    pub fn chain(&self, chain: &Json, base: u64) -> Chain {
        let (source, stages) = list(chain).split_first().expect("a chain has a source");
        self.stages(self.source(source, base), stages, base)
    }

    pub fn stages(&self, chain: Chain, stages: &[Json], base: u64) -> Chain {
        stages.iter().fold(chain, |chain, stage| match chain {
            Chain::Flux(flux) => self.flux_stage(flux, stage, base),
            Chain::Mono(mono) => self.mono_stage(mono, stage, base),
        })
    }

    fn template<R>(&self, chains: &Json, convert: fn(Chain) -> R) -> impl Fn(&Value) -> R + Shareable + use<R>
    where
        R: 'static,
    {
        let (builder, chains) = (self.clone(), Arc::new(list(chains).to_vec()));
        move |outer| convert(builder.chain(&chains[outer.sum() as usize % chains.len()], 10 * outer.sum()))
    }

    pub fn fluxes(&self, chains: &Json) -> impl Fn(&Value) -> Flux<Value> + Shareable + use<> {
        self.template(chains, Chain::flux)
    }

    pub fn monos(&self, chains: &Json) -> impl Fn(&Value) -> Mono<Value> + Shareable + use<> {
        self.template(chains, Chain::mono)
    }

    /// Records each subscription to `source` under `label`.
    pub fn labelled(&self, label: &Json, source: Flux<Value>) -> Flux<Value> {
        let (builder, label) = (self.clone(), label.as_str().expect("a label").to_owned());
        let subscribe = move || {
            let mut spans = builder.spans.lock().unwrap();
            let spans = spans.entry(label.clone()).or_default();
            spans.push((builder.now(), None));
            let (builder, label, index) = (builder.clone(), label.clone(), spans.len() - 1);
            source.clone().do_finally(move |_| {
                let end = builder.recording.load(Relaxed).then(|| builder.now());
                builder.spans.lock().unwrap().get_mut(&label).unwrap()[index].1 = end;
            })
        };
        Flux::defer(subscribe).boxed()
    }

    pub fn stop_recording(&self) {
        self.recording.store(false, Relaxed);
    }

    pub fn subscriptions(&self, label: &str) -> Json {
        let mut spans = self.spans.lock().unwrap().get(label).cloned().unwrap_or_default();
        spans.retain(|&(start, end)| end != Some(start));
        spans.sort_by_key(|&(start, end)| (start, end.unwrap_or(u64::MAX)));
        json!(spans)
    }
}
