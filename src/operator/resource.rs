//! A resource that is acquired and released asynchronously, and released even if the subscriber leaves.

use crate::error::{Error, Result};
use crate::operator::end::start_here;
use crate::operator::source::leaf;
use crate::operator::thread::{Child, PanicGuard, Policy};
use crate::plumbing::{
    BoxSource, Consumer, Context, Flux, Hint, IntoFlux, PollContext, Scope, Shareable, Source, Stop, run_cleanup,
};
use crate::runtime::{self, Executor, Job, PendingRelease, Task, TaskTracker, TrackerToken};
use crate::sync::Mutex;
use std::ops::ControlFlow::Continue;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

/// How the use of a resource ended; see [`Flux::using_when_outcome`].
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It completed: commit.
    Complete,
    /// It failed: roll back.
    Error(Error),
    /// The subscriber left first.
    Cancel,
}

/// `acquire` emits at most one resource.
pub fn using_when<R: Send + 'static, T: Send + 'static>(
    acquire: Flux<R>,
    consume: impl FnOnce(&R) -> Flux<T> + Shareable,
    release: impl FnOnce(R, Outcome) -> Flux<()> + Shareable,
) -> Flux<T> {
    let subscribe = leaf(move |scope| {
        let (consume, release, context) = (Box::new(consume), Box::new(release), scope.context().clone());
        let (phase, token) = (Phase::Idle(acquire), TaskTracker::token_for(&context));
        let pool = scope.placement().and_then(|placement| placement.executor()).filter(|pool| pool.is_for_blocking());
        Guard(Some(Lease {
            phase,
            consume: Some(consume),
            release: Some(release),
            context,
            pool,
            token,
            awaited: None,
        }))
    });
    Flux::new(subscribe).boxed()
}

type Consume<R, T> = Box<dyn FnOnce(&R) -> Flux<T> + Send>;
type Release<R> = Box<dyn FnOnce(R, Outcome) -> Flux<()> + Send>;

struct Lease<R, T> {
    phase: Phase<R, T>,
    /// Also taken when the subscriber leaves.
    consume: Option<Consume<R, T>>,
    release: Option<Release<R>>,
    context: Context,
    /// Has a server's shutdown wait for the release.
    token: Option<TrackerToken>,
    /// The same for an `.await` or a `block()`.
    awaited: Option<PendingRelease>,
    /// Where a release goes on after a cancellation, if it may block.
    pool: Option<Arc<dyn Executor>>,
}

enum Phase<R, T> {
    Idle(Flux<R>),
    Acquiring(BoxSource<R>),
    Using(BoxSource<T>, R),
    Releasing(BoxSource<()>, Option<Error>),
    Done(Result<()>),
}

impl<R, T> Unpin for Lease<R, T> {}

impl<R: Send + 'static, T: Send + 'static> Lease<R, T> {
    fn subscribe<X: Send + 'static>(&self, flux: Flux<X>) -> BoxSource<X> {
        BoxSource::new(PanicGuard::new(Child::subscribe(flux.0, &mut Scope::new(&self.context), Policy::Inner(0))))
    }

    fn hold_awaiter(&mut self) {
        if self.awaited.is_none() {
            self.awaited = self.context.awaiter().map(PendingRelease::new);
        }
    }

    /// Drops the use of the resource, and starts its release even if a cleanup in there panics.
    fn begin_release(&mut self, outcome: Outcome) {
        let Phase::Using(source, resource) = std::mem::replace(&mut self.phase, Phase::Done(Ok(()))) else { return };
        self.hold_awaiter();
        let outcome = match (catch_unwind(AssertUnwindSafe(|| drop(source))).map_err(Error::from_panic), outcome) {
            (Ok(()), outcome) => outcome,
            (Err(panic), Outcome::Complete) => Outcome::Error(panic),
            (Err(panic), outcome) => {
                panic.report_unhandled();
                outcome
            }
        };
        let failure = if let Outcome::Error(error) = &outcome { Some(error.clone()) } else { None };
        let release = self.release.take().expect("a resource is released once");
        self.phase = Phase::Releasing(self.subscribe(release(resource, outcome)), failure);
    }

    /// Only the use of the resource needs demand, so that is left to `poll_use`.
    fn advance(
        &mut self,
        cx: PollContext<'_>,
        mut poll_use: impl FnMut(Pin<&mut BoxSource<T>>) -> Poll<Stop>,
    ) -> Poll<Stop> {
        let end = loop {
            match &mut self.phase {
                Phase::Idle(acquire) => {
                    let acquire = std::mem::replace(acquire, Flux::empty());
                    self.phase = Phase::Acquiring(self.subscribe(acquire));
                }
                Phase::Acquiring(source) => match ready!(Pin::new(source).poll_next(cx)) {
                    Some(Ok(resource)) => self.begin_use(resource),
                    end => break end.transpose().map(drop),
                },
                Phase::Using(source, _) => match ready!(poll_use(Pin::new(source))).into_end() {
                    Some(end) => self.begin_release(end.map_or_else(Outcome::Error, |()| Outcome::Complete)),
                    None => return Poll::Ready(Stop::Paused),
                },
                Phase::Releasing(source, failure) => {
                    let released = ready!(Pin::new(source).poll_drain(cx, &mut |()| Continue(()))).into_end();
                    break Error::all_of(failure.take().into_iter().chain(released.and_then(Result::err)).collect());
                }
                Phase::Done(end) => break end.clone(),
            }
        };
        (self.phase, self.awaited) = (Phase::Done(end.clone()), None);
        Poll::Ready(end.into())
    }

    /// The resource is in `phase` before any user code sees it, so that a panic releases it too.
    fn begin_use(&mut self, resource: R) {
        self.phase = Phase::Using(BoxSource::Ready(None), resource);
        // On another thread, a cancellation may reach the resource only after the awaiter has its result.
        if !self.context.may_outlive() {
            self.hold_awaiter();
        }
        match (self.consume.take(), &mut self.phase) {
            (Some(consume), Phase::Using(source, resource)) => {
                *source =
                    Child::subscribe(consume(resource).0, &mut Scope::new(&self.context), Policy::Inner(0)).into_boxed()
            }
            _ => self.begin_release(Outcome::Cancel),
        }
    }
}

/// Once the subscriber has left: an acquisition that has begun is finished and released.
impl<R: Send + 'static, T: Send + 'static> Job for Lease<R, T> {
    fn poll(mut self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<()> {
        self.consume = None;
        if matches!(self.phase, Phase::Using(..)) {
            self.begin_release(Outcome::Cancel);
        }
        if let Stop::Failed(error) = ready!(self.advance(cx, |_| unreachable!("the use has been dropped"))) {
            error.report_unhandled();
        }
        Poll::Ready(())
    }

    fn fail(self: Pin<&mut Self>, error: Error) {
        error.report_unhandled();
    }

    /// The release outlives the event loop or runtime on which it began.
    fn abandon(mut self: Pin<&mut Self>, _: Error) {
        let (phase, context) = (std::mem::replace(&mut self.phase, Phase::Done(Ok(()))), self.context.clone());
        let (release, token, awaited) = (self.release.take(), self.token.take(), self.awaited.take());
        Task::new(Self { phase, consume: None, release, context, token, awaited, pool: None })
            .run_on(&*runtime::spare());
    }
}

struct Guard<R: Send + 'static, T: Send + 'static>(Option<Lease<R, T>>);

impl<R: Send + 'static, T: Send + 'static> Source for Guard<R, T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        cx.note_continuation();
        self.get_mut().0.as_mut().expect("taken only on drop").advance(cx, |source| source.poll_drain(cx, consumer))
    }

    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        let lease = self.get_mut().0.as_mut().expect("taken only on drop");
        let polled = lease.advance(cx, |source| source.poll_progress(cx.hinting(Hint::SeeksEnd)).map(Stop::from));
        if matches!(lease.phase, Phase::Acquiring(_) | Phase::Releasing(..)) {
            cx.note_overlap();
        }
        polled.map(|stop| stop.into_end().unwrap_or(Ok(())))
    }
}

impl<R: Send + 'static, T: Send + 'static> Drop for Guard<R, T> {
    fn drop(&mut self) {
        if let Some(mut lease) = self.0.take().filter(|lease| !matches!(lease.phase, Phase::Idle(_) | Phase::Done(_))) {
            let pool = lease.pool.take();
            start_here(&Task::new(lease), pool);
        }
    }
}

/// A resource that is released when the source that uses it has been dropped.
pub fn using<R: Send + 'static, Q: IntoFlux>(
    resource: R,
    consume: impl FnOnce(&R) -> Q,
    release: impl FnOnce(R) + Shareable,
) -> Flux<Q::Item> {
    struct Held<R, F: FnOnce(R)>(Option<(R, F)>);
    impl<R, F: FnOnce(R)> Drop for Held<R, F> {
        fn drop(&mut self) {
            if let Some((resource, release)) = self.0.take() {
                run_cleanup(|| release(resource));
            }
        }
    }
    let held = Held(Some((resource, release)));
    let items = consume(&held.0.as_ref().expect("set above").0).into_flux();
    let held = Arc::new(Mutex::new(held));
    items.do_finally(move |_| drop(held)).boxed()
}
