//! The ways to consume a pipeline, and to walk away from it.

use crate::audit::{Audit, Item};
use crate::draw::Draw;
use crate::watch::Watch;
use futures::{FutureExt, StreamExt};
use monoflux::{Error, Flux, Signal, Subscriber, Subscription};
use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::task::JoinError;

#[derive(Clone, Copy, Debug)]
enum End {
    Block,
    BlockingIter,
    Await,
    IntoStream,
    /// A stream whose pending `next()` is dropped again and again, as `select!` does.
    Selecting,
    Subscribe,
    SubscribeWith {
        requests: u64,
        from_callback: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leave {
    Never,
    After(Duration),
    AtItem(usize),
    PanickingAtItem(usize),
}

/// Where it is subscribed.
#[derive(Debug)]
enum Place {
    Thread,
    InRuntime,
    InTask,
}

pub struct Consumer {
    end: End,
    pub leave: Leave,
    place: Place,
    runtime: Option<Handle>,
    /// Before which item it dawdles.
    pause_at: usize,
}

impl Consumer {
    pub fn draw(draw: &mut Draw) -> Self {
        let rng = &mut draw.rng;
        let with_demand =
            End::SubscribeWith { requests: rng.choice([1, 3, 50, u64::MAX]).unwrap(), from_callback: rng.bool() };
        let ends =
            [End::Block, End::BlockingIter, End::Await, End::IntoStream, End::Selecting, End::Subscribe, with_demand];
        let (end, item, pause_at) = (rng.choice(ends).unwrap(), rng.usize(..4), rng.usize(..8));
        let leave = match (rng.u8(..8), end) {
            _ if !draw.has_faults => Leave::Never,
            (0, _) => Leave::PanickingAtItem(item),
            (
                1 | 2,
                End::BlockingIter | End::IntoStream | End::Selecting | End::Subscribe | End::SubscribeWith { .. },
            ) => Leave::AtItem(item),
            (_, End::BlockingIter) | (5.., _) => Leave::Never,
            _ => Leave::After(Duration::from_micros(rng.choice([0, 50, 200, 1000, 3000]).unwrap())),
        };
        let place = match (end, rng.bool()) {
            (End::Await | End::IntoStream | End::Selecting, true) => Place::InTask,
            (End::Await | End::IntoStream | End::Selecting, false) | (_, true) => Place::InRuntime,
            (_, false) => Place::Thread,
        };
        let runtime = (!matches!(place, Place::Thread)).then(|| draw.threads.runtime(rng));
        draw.describe(&format!("{end:?}, {place:?}, leaving {leave:?}, pausing at item {pause_at}"));
        Self { end, leave, place, runtime, pause_at }
    }

    /// Returns when the pipeline has ended or been cancelled.
    pub fn consume(self, flux: Flux<Item>, watch: Watch, audit: Audit) {
        let _entered = self.runtime.as_ref().map(Handle::enter);
        let (events, heard) = mpsc::channel();
        let mut taker =
            Taker { watch, audit: audit.clone(), leave: self.leave, pause_at: self.pause_at, taken: 0, events };
        let limit = if let Leave::After(limit) = self.leave { limit } else { Duration::MAX };
        let wait_until_over = |request: &dyn Fn()| loop {
            match heard.recv_timeout(limit) {
                Ok(Event::WantsMore) => request(),
                Ok(Event::Over) | Err(Timeout) => return,
                Err(_) => return audit.violated("the subscriber was dropped without a terminal signal".into()),
            }
        };
        match self.end {
            End::Block => {
                let mut each = taker.clone();
                if let Ok(end) = flux.for_each(move |item| _ = each.take(item)).materialize().block_timeout(limit) {
                    taker.end(if let Signal::Error(error) = end { Err(error) } else { Ok(()) });
                }
            }
            End::BlockingIter => {
                let mut signals = flux.blocking_iter();
                while taker.wants_more_after(signals.next()) {}
            }
            End::Await => self.run(limit, async move {
                let mut each = taker.clone();
                taker.end(flux.for_each(move |item| _ = each.take(item)).await);
            }),
            End::IntoStream => self.run(limit, async move {
                let mut signals = flux.into_stream();
                while taker.wants_more_after(signals.next().await) {}
            }),
            End::Selecting => self.run(limit, async move {
                let mut signals = flux.into_stream();
                loop {
                    let next = match signals.next().now_or_never() {
                        Some(next) => next,
                        None => {
                            tokio::task::yield_now().await;
                            signals.next().await
                        }
                    };
                    if !taker.wants_more_after(next) {
                        return;
                    }
                }
            }),
            End::Subscribe => {
                let (failing, completing) = (taker.clone(), taker.clone());
                let running = flux.subscribe_all(
                    move |item| _ = taker.take(item),
                    move |error| failing.end(Err(error)),
                    move || completing.end(Ok(())),
                );
                wait_until_over(&|| ());
                running.dispose();
            }
            End::SubscribeWith { requests, from_callback } => {
                let running = flux.subscribe_with(Demanding { taker, requests, from_callback, left: requests });
                wait_until_over(&|| running.request(requests));
                running.cancel();
            }
        }
    }

    fn run(&self, limit: Duration, future: impl Future<Output = ()> + Send + 'static) {
        let runtime = self.runtime.as_ref().expect("a future is given a runtime");
        let future = async move { _ = tokio::time::timeout(limit, future).await };
        match self.place {
            Place::InTask => {
                if let Some(panic) = runtime.block_on(runtime.spawn(future)).err().filter(JoinError::is_panic) {
                    resume_unwind(panic.into_panic());
                }
            }
            _ => runtime.block_on(future),
        }
    }
}

enum Event {
    WantsMore,
    Over,
}

#[derive(Clone)]
struct Taker {
    watch: Watch,
    audit: Audit,
    leave: Leave,
    pause_at: usize,
    taken: usize,
    events: mpsc::Sender<Event>,
}

impl Taker {
    /// Tells whether it wants more.
    fn take(&mut self, item: Item) -> bool {
        let index = self.taken;
        self.taken += 1;
        self.watch.deliver(Signal::Next(&item));
        if index == self.pause_at {
            std::thread::sleep(Duration::from_micros(300));
        }
        if self.leave == Leave::PanickingAtItem(index) {
            self.audit.panic();
        }
        let leaves = self.leave == Leave::AtItem(index);
        if leaves {
            _ = self.events.send(Event::Over);
        }
        !leaves
    }

    fn end(&self, end: Result<(), Error>) {
        self.watch.deliver(end.map_or_else(Signal::Error, |()| Signal::Complete));
        _ = self.events.send(Event::Over);
    }

    fn wants_more_after(&mut self, next: Option<Result<Item, Error>>) -> bool {
        match next {
            Some(Ok(item)) => return self.take(item),
            end => self.end(end.transpose().map(drop)),
        }
        false
    }
}

struct Demanding {
    taker: Taker,
    requests: u64,
    from_callback: bool,
    left: u64,
}

impl Subscriber<Item> for Demanding {
    fn on_subscribe(&mut self, subscription: &Subscription) {
        subscription.request(self.requests);
    }

    fn on_next(&mut self, item: Item, subscription: &Subscription) {
        if !self.taker.take(item) {
            return subscription.cancel();
        }
        self.left -= 1;
        if self.left == 0 {
            self.left = self.requests;
            match self.from_callback {
                true => subscription.request(self.requests),
                false => _ = self.taker.events.send(Event::WantsMore),
            }
        }
    }

    fn on_error(&mut self, error: Error) {
        self.taker.end(Err(error));
    }

    fn on_complete(&mut self) {
        self.taker.end(Ok(()));
    }
}
