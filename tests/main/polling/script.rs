//! What the inputs do, and the ways to play that.

use super::pipeline::{INPUTS, Pipeline};
use crate::support::*;
use futures::StreamExt;
use monoflux::sinks::Many;
use monoflux::{Flux, Result, Sinks};
use proptest::prelude::*;
use std::sync::Arc;

/// Holds any script, so that a sink refuses nothing.
const CAPACITY: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// This many items, numbered on from the last of any input.
    Send(usize, u64),
    Complete(usize),
    Fail(usize),
}

/// Each action comes this many milliseconds after the last, where time matters.
pub type Script = Vec<(u64, Action)>;

pub fn script() -> impl Strategy<Value = Script> {
    let action = prop_oneof![
        60 => (0..INPUTS).prop_map(|input| Action::Send(input, 1)),
        4 => (0..INPUTS, 2..6_u64).prop_map(|(input, count)| Action::Send(input, count)),
        1 => (0..INPUTS).prop_map(Action::Complete),
        1 => (0..INPUTS).prop_map(Action::Fail),
    ];
    prop::collection::vec((prop_oneof![Just(0), 0..25_u64], action), 0..40)
}

/// How the pipeline gets its inputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Wiring {
    Direct,
    /// Through foreign streams, which know neither order nor time. It shows that the checks can fail.
    Foreign,
}

/// The items, and the error's text if there is one.
pub type Outcome = (Vec<u64>, Option<String>);

#[derive(Clone)]
pub struct Player {
    sinks: Arc<[Many<u64>; INPUTS]>,
    flux: Flux<u64>,
    leaves: usize,
    sent: u64,
}

impl Player {
    pub fn new(pipeline: &Pipeline, wiring: Wiring) -> Self {
        let sinks = Arc::new([(); INPUTS].map(|()| Sinks::many().multicast().direct_best_effort(CAPACITY)));
        let flux = pipeline.build(&|index| match (wiring, sinks[index].as_flux()) {
            (Wiring::Direct, flux) => flux,
            (Wiring::Foreign, flux) => Flux::defer(move || Flux::try_from_stream(flux.clone().into_stream())).boxed(),
        });
        Self { sinks, flux, leaves: pipeline.leaves(), sent: 0 }
    }

    /// A signal that nobody listens for any more is refused, and that is fine.
    fn act(&mut self, action: Action) {
        match action {
            Action::Send(input, count) => (0..count).for_each(|_| {
                self.sent += 1;
                let _ = self.sinks[input].try_emit_next(self.sent);
            }),
            Action::Complete(input) => self.sinks[input].emit_complete(),
            Action::Fail(input) => drop(self.sinks[input].try_emit_error(format!("input {input}"))),
        }
    }

    /// On virtual time. `wait` gives the pause before an action, or `None` to go on without letting anything run.
    pub fn play_here(mut self, script: &Script, pace: u64, wait: impl Fn(usize, u64) -> Option<u64>) -> Outcome {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let flux = match pace {
            0 => self.flux.clone(),
            pace => self.flux.clone().concat_map(move |n| after(pace, n)).boxed(),
        };
        runtime.block_on(async {
            let outcome = tokio::spawn(collect(flux));
            tokio::time::sleep(ms(1)).await;
            for (index, (gap, action)) in with_ends(script).enumerate() {
                if let Some(wait) = wait(index, gap) {
                    tokio::time::sleep(ms(wait)).await;
                }
                self.act(action);
            }
            let hung = (vec![], Some("it hangs".into()));
            tokio::time::timeout(ms(100_000_000), outcome).await.map_or(hung, Result::unwrap)
        })
    }

    /// All at once, after the subscription and before its first poll. That poll begins with `idle_steps` of other work,
    /// which moves the points at which the pipeline has to yield.
    pub fn play_first(self, script: &Script, idle_steps: u64) -> Outcome {
        let idle = Flux::range(0, idle_steps).filter(|_| false);
        let (flux, script) = (idle.merge_with(self.flux.clone()), script.clone());
        let play = move || {
            let mut player = self.clone();
            with_ends(&script).for_each(|(_, action)| player.act(action));
        };
        guarded(move || End::Block.consume(flux.do_on_subscribe(play).boxed()))
    }

    /// On a thread of its own, as fast as it can, while `end` consumes the pipeline on this one.
    pub fn play_beside(mut self, script: &Script, end: End) -> Outcome {
        let (flux, script) = (self.flux.clone(), script.clone());
        std::thread::spawn(move || {
            while self.sinks.iter().map(Many::subscriber_count).sum::<usize>() < self.leaves {
                std::thread::yield_now();
            }
            with_ends(&script).for_each(|(_, action)| self.act(action));
        });
        guarded(move || end.consume(flux))
    }
}

fn with_ends(script: &Script) -> impl Iterator<Item = (u64, Action)> {
    script.iter().copied().chain((0..INPUTS).map(|input| (3, Action::Complete(input))))
}

async fn collect(flux: Flux<u64>) -> Outcome {
    let items = Log::new();
    let end = flux.for_each(items.pusher()).await;
    (items.all(), end.err().map(|error| error.to_string()))
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Block,
    Await,
    Subscribe,
    IntoStream,
    BlockingIter,
}

impl End {
    pub const ALL: [Self; 5] = [Self::Block, Self::Await, Self::Subscribe, Self::IntoStream, Self::BlockingIter];

    fn consume(self, flux: Flux<u64>) -> Outcome {
        let (log, ended) = (Log::<Result<u64>>::new(), Log::new());
        let (on_item, on_error) = (log.pusher(), log.pusher());
        match self {
            Self::Block => {
                let end = flux.for_each(move |n| on_item(Ok(n))).block();
                end.err().into_iter().for_each(|error| on_error(Err(error)));
            }
            Self::Await => return one_thread_runtime().block_on(collect(flux)),
            Self::Subscribe => {
                let flux = flux.do_on_error(move |error| on_error(Err(error.clone()))).on_error_complete();
                let _running = flux.do_finally(ended.pusher()).subscribe(move |n| on_item(Ok(n)));
                ended.wait_for(1);
            }
            Self::IntoStream => one_thread_runtime().block_on(flux.into_stream().for_each(async |next| on_item(next))),
            Self::BlockingIter => flux.blocking_iter().for_each(on_item),
        }
        let failure = log.all().into_iter().find_map(Result::err);
        (log.all().into_iter().flatten().collect(), failure.map(|error| error.to_string()))
    }
}
