//! Plays a script against a subscription.

use super::report::Report;
use crate::operator::thread::{Child, Policy};
use crate::operator::time::timer::{Timer, deadline};
use crate::plumbing::{BoxSource, Hint, PollState, Probe, Scope, Source};
use crate::runtime;
use crate::sync::Mutex;
use crate::{Context, Error, Flux, Signal};
use futures_util::FutureExt;
use std::collections::VecDeque;
use std::fmt::Debug;
use std::future::poll_fn;
use std::panic::Location;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::Instant;

/// How many signals are taken while a step lets time pass, from a source that never waits.
const QUEUED_SIGNALS: usize = 100_000;

pub type Test<X> = Box<dyn FnMut(&X) -> bool + Send>;

pub struct Step<T> {
    pub expected: String,
    pub location: &'static Location<'static>,
    pub action: Action<T>,
}

pub enum Action<T> {
    /// This many items, each of which passes the test.
    Items(usize, Test<T>),
    ItemsWhile(Test<T>),
    Complete,
    Error(Test<Error>),
    Record,
    Recorded(Test<[T]>),
    Context(Test<Context>),
    Silence(Duration),
    Wait(Duration),
    Request(u64),
    Call(Box<dyn FnOnce() + Send>),
    Cancel,
}

pub struct Run<T> {
    source: Option<BoxSource<T>>,
    demand: u64,
    queued: VecDeque<Signal<T>>,
    recorded: Option<Vec<T>>,
    /// The context that the furthest `context_write` upstream made.
    context: Arc<Mutex<Context>>,
    /// Ends when the real time for the whole script is up.
    guard: Option<(JoinHandle<()>, Duration)>,
    out_of_time: bool,
    pub report: Report,
}

impl<T: Debug + Send + 'static> Run<T> {
    pub fn subscribe(flux: Flux<T>, context: Context, demand: u64) -> Self {
        let latest = Arc::new(Mutex::new(context.clone()));
        let observer = Arc::downgrade(&latest);
        let observe =
            move |seen: &Context| observer.upgrade().into_iter().for_each(|latest| *latest.lock() = seen.clone());
        let source = Some(
            Child::subscribe(flux.0, &mut Scope::new(&context.put_private(Probe(Box::new(observe)))), Policy::Inner(0))
                .into_boxed(),
        );
        let (queued, report) = Default::default();
        Self { source, demand, queued, recorded: None, context: latest, guard: None, out_of_time: false, report }
    }

    /// Gives the time that passed on the subscription's clock, or the text of the failure.
    pub async fn play(
        mut self,
        steps: Vec<Step<T>>,
        name: Option<String>,
        limit: Duration,
    ) -> Result<Duration, String> {
        self.guard = Some((runtime::library().spawn(async move { tokio::time::sleep(limit).await }), limit));
        let (start, mut steps) = (Instant::now(), VecDeque::from(steps));
        while let Some(Step { expected, location, action }) = steps.pop_front() {
            let outcome = self.perform(action).await.and_then(|actual| self.in_time().map(|()| actual));
            let failed = outcome.is_err();
            self.report.add(&expected, outcome.unwrap_or_else(|actual| actual));
            if failed {
                return Err(self.report.failure(name.as_deref(), location, steps.iter().map(|step| &*step.expected)));
            }
        }
        Ok(start.elapsed())
    }

    /// Either way, gives what happened.
    async fn perform(&mut self, action: Action<T>) -> Result<String, String> {
        let verdict = |passed, actual| if passed { Ok(actual) } else { Err(actual) };
        match action {
            Action::Items(count, mut test) => {
                let mut actual = String::new();
                for taken in 0..count {
                    let signal = self.next_signal(false).await?;
                    let passed = matches!(&signal, Signal::Next(item) if test(item));
                    if !passed || taken + 1 == count {
                        let earlier = if taken > 0 { format!("{taken} items, then ") } else { String::new() };
                        actual = verdict(passed, earlier + &describe(&signal))?;
                    }
                    self.record(signal);
                }
                Ok(actual)
            }
            Action::ItemsWhile(mut test) => {
                let mut taken = 0;
                while self.demand > 0 || !self.queued.is_empty() {
                    let signal = self.next_signal(false).await?;
                    if !matches!(&signal, Signal::Next(item) if test(item)) {
                        self.queued.push_front(signal);
                        break;
                    }
                    self.record(signal);
                    taken += 1;
                }
                Ok(format!("{taken} items"))
            }
            Action::Complete => {
                self.next_signal(true).await.and_then(|end| verdict(matches!(end, Signal::Complete), describe(&end)))
            }
            Action::Error(mut test) => {
                let end = self.next_signal(true).await?;
                verdict(matches!(&end, Signal::Error(error) if test(error)), describe(&end))
            }
            Action::Recorded(mut test) => {
                let recorded = self.recorded.as_ref().ok_or("nothing: `record` was not called")?;
                verdict(test(recorded), format!("{recorded:?}"))
            }
            Action::Context(mut test) => {
                self.let_pass(Duration::ZERO, false).await;
                let context = self.context.lock().clone();
                verdict(test(&context), format!("{context:?}"))
            }
            Action::Silence(span) => {
                let start = Instant::now();
                let was_quiet = self.queued.is_empty();
                self.let_pass(span, true).await;
                match self.queued.front().filter(|_| !was_quiet || start.elapsed() < span) {
                    Some(signal) => Err(format!("{} after {:?}", describe(signal), start.elapsed())),
                    None => Ok("silence".into()),
                }
            }
            other => {
                self.let_pass(if let Action::Wait(span) = other { span } else { Duration::ZERO }, false).await;
                match other {
                    Action::Record => self.recorded = Some(Vec::new()),
                    Action::Request(count) => self.demand = self.demand.saturating_add(count),
                    Action::Call(call) => call(),
                    Action::Cancel => self.source = None,
                    _ => {}
                }
                Ok(String::new())
            }
        }
    }

    fn record(&mut self, signal: Signal<T>) {
        if let (Some(recorded), Signal::Next(item)) = (&mut self.recorded, signal) {
            recorded.push(item);
        }
    }

    fn in_time(&self) -> Result<(), String> {
        match &self.guard {
            Some((_, limit)) if self.out_of_time => Err(format!("not done within {limit:?} of real time")),
            _ => Ok(()),
        }
    }

    /// An end needs no demand, so a step that expects one waits for it even without.
    async fn next_signal(&mut self, expects_end: bool) -> Result<Signal<T>, String> {
        if self.queued.is_empty() && self.source.is_some() {
            if self.demand == 0 && !expects_end {
                return Err("nothing: no item was requested; see `then_request`".into());
            }
            self.let_pass(Duration::MAX, true).await;
        }
        self.in_time()?;
        self.queued.pop_front().ok_or_else(|| "nothing: the subscription has ended".into())
    }

    /// Runs the subscription for `span`, or with `until_signal` only until one is queued.
    async fn let_pass(&mut self, span: Duration, until_signal: bool) {
        let (due, mut timer) = (deadline(Instant::now(), span), pin!(Timer::default()));
        let run = poll_fn(|task_cx| {
            let state = PollState::fresh();
            let cx = state.context(task_cx.waker());
            self.out_of_time =
                self.out_of_time || self.guard.as_mut().is_some_and(|(guard, _)| guard.poll_unpin(task_cx).is_ready());
            let most = if until_signal { 1 } else { QUEUED_SIGNALS };
            while let Some(source) = &mut self.source {
                if self.demand == 0 || self.queued.len() >= most {
                    let cx = cx.hinting(Hint::SeeksEnd).hinting_if(self.demand > 0, Hint::BetweenItems);
                    if (!until_signal || self.queued.is_empty())
                        && let Poll::Ready(end) = Pin::new(source).poll_progress(cx)
                    {
                        self.source = None;
                        self.queued.push_back(Signal::of_end(end));
                    }
                    break;
                }
                let Poll::Ready(next) = Pin::new(source).poll_next(cx) else { break };
                self.source.take_if(|_| !matches!(next, Some(Ok(_))));
                self.demand -= u64::from(self.demand != u64::MAX);
                self.queued.push_back(Signal::of_next(next));
            }
            if self.out_of_time || until_signal && !self.queued.is_empty() {
                return Poll::Ready(());
            }
            timer.as_mut().poll_until(due, cx).map(drop)
        });
        // A step that finds its signal ready never yields, so tokio's own budget would run out for good.
        tokio::task::unconstrained(run).await;
    }
}

impl<T> Drop for Run<T> {
    fn drop(&mut self) {
        self.guard.iter().for_each(|(guard, _)| guard.abort());
    }
}

fn describe<T: Debug>(signal: &Signal<T>) -> String {
    match signal {
        Signal::Next(item) => format!("next({item:?})"),
        Signal::Complete => "complete".into(),
        Signal::Error(error) => format!("error({error:?})"),
    }
}
