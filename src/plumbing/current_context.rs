//! How a [`Context`] reaches async code, and the pipelines that it awaits.
//!
//! A future carries the values of its subscription, and puts them in a thread-local for as long as it is being polled.

use super::Context;
use super::context::Entry;
use futures_util::{Sink, Stream};
use pin_project::pin_project;
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

thread_local! {
    static CURRENT: RefCell<ContextValues> = const { RefCell::new(ContextValues::NONE) };
    /// Whether `CURRENT` has values. It has no destructor, so reading it is one load.
    static IS_SET: Cell<bool> = const { Cell::new(false) };
}

/// # In async code
impl Context {
    /// The context of the subscription, or of the [`scope`](Self::scope), that this async code runs in; else an empty one.
    ///
    /// ```
    /// # use monoflux::*;
    /// let locale = Mono::from_future(async { Context::current().await.get::<&str>().copied() });
    /// assert_eq!(locale.context_write(|context| context.put("de")).block()?, Some("de"));
    /// # ok(())
    /// ```
    // It is async so that a plain closure, for which nobody sets the values, cannot call it.
    #[doc(alias("coroutineContext", "currentCoroutineContext"))]
    pub async fn current() -> Self {
        let values = ContextValues::current();
        let public = values.entries().filter(|entry| !entry.is_private());
        Self::of(public.map(|entry| entry.clone().inherited(false)))
    }

    /// Runs `future` with this as its [`current`](Self::current) context, in place of any other. The pipelines that it
    /// awaits, streams or blocks on start from it. A task that it spawns and a pipeline that it `subscribe`s to do not.
    ///
    /// ```
    /// # use monoflux::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let locale = Mono::defer_contextual(|context| Mono::just(context.get::<&str>().copied()));
    /// assert_eq!(Context::new().put("de").scope(locale.clone()).await?, Some("de"));
    /// assert_eq!(locale.await?, None);
    /// # Ok(()) }
    /// ```
    #[doc(alias("withContext", "contextCapture"))]
    pub async fn scope<F: IntoFuture>(self, future: F) -> F::Output {
        let outer = ContextValues::current();
        let own = self.entries().iter().filter(|entry| !entry.is_private()).map(|entry| entry.clone().inherited(true));
        let context = Self::of(own.chain(outer.entries().filter(|entry| entry.is_private()).cloned()));
        WithContext::start(&context, || future.into_future()).await
    }

    /// This context of a new subscription, on top of the values of the async code that subscribes.
    #[inline]
    pub(crate) fn inheriting(self) -> Self {
        if IS_SET.get() { self.over(ContextValues::current()) } else { self }
    }

    #[inline(never)]
    fn over(mut self, outer: ContextValues) -> Self {
        if self.entries.is_none() && outer.entries().all(|entry| entry.is_inherited || entry.is_private()) {
            self.entries = outer.0;
            return self;
        }
        let own = self.entries.take();
        let inherited = outer.entries().map(|entry| entry.clone().inherited(true));
        inherited.chain(own.iter().flat_map(|own| own.iter().cloned())).fold(self, Self::with)
    }

    /// For an upstream that other subscribers share, and that must not carry the request of the first to all of them.
    pub(crate) fn without_inherited(&self) -> Self {
        let mut context = self.clone();
        let stays = |entry: &Entry| !entry.is_inherited || entry.is_private();
        if !self.entries().iter().all(stays) {
            context.entries_mut().retain(stays);
        }
        context
    }

    fn of(entries: impl Iterator<Item = Entry>) -> Self {
        entries.fold(Self::new(), Self::with)
    }
}

/// The values of a context, without what concerns only its own subscription.
#[derive(Clone, Default)]
pub struct ContextValues(Option<Arc<Vec<Entry>>>);

impl ContextValues {
    const NONE: Self = Self(None);

    fn current() -> Self {
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or_default()
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().flat_map(|entries| entries.iter())
    }

    /// Makes these the current values during `run`.
    #[inline(always)]
    fn enter<R>(&mut self, run: impl FnOnce() -> R) -> R {
        struct Restore<'a>(&'a mut ContextValues);
        impl Drop for Restore<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.swap_with_current();
            }
        }
        let _restore = if self.0.is_some() || IS_SET.get() {
            self.swap_with_current();
            Some(Restore(self))
        } else {
            None
        };
        run()
    }

    #[inline(never)]
    fn swap_with_current(&mut self) {
        let _ = CURRENT.try_with(|current| {
            IS_SET.set(self.0.is_some());
            std::mem::swap(self, &mut current.borrow_mut());
        });
    }
}

/// Runs another subscription's work on a thread that may be in the middle of a future, whose values it must not see.
#[inline(always)]
pub fn without_current_context<R>(run: impl FnOnce() -> R) -> R {
    ContextValues::default().enter(run)
}

/// A future, stream or sink that is polled with the values of a context.
#[pin_project]
pub struct WithContext<X> {
    #[pin]
    inner: X,
    values: ContextValues,
}

impl<X> WithContext<X> {
    /// `make` sees the values too, since it may call `into_stream`.
    #[inline(always)]
    pub fn start(context: &Context, make: impl FnOnce() -> X) -> Self {
        let mut values = ContextValues(context.entries.clone());
        Self { inner: values.enter(make), values }
    }

    #[inline(always)]
    fn enter<R>(self: Pin<&mut Self>, poll: impl FnOnce(Pin<&mut X>) -> R) -> R {
        let this = self.project();
        this.values.enter(
            #[inline(always)]
            || poll(this.inner),
        )
    }
}

impl<F: Future> Future for WithContext<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<F::Output> {
        self.enter(|future| future.poll(cx))
    }
}

impl<S: Stream> Stream for WithContext<S> {
    type Item = S::Item;

    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Option<S::Item>> {
        self.enter(|stream| stream.poll_next(cx))
    }
}

impl<T, K: Sink<T>> Sink<T> for WithContext<K> {
    type Error = K::Error;

    #[inline]
    fn poll_ready(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Result<(), K::Error>> {
        self.enter(|sink| sink.poll_ready(cx))
    }

    #[inline]
    fn start_send(self: Pin<&mut Self>, item: T) -> Result<(), K::Error> {
        self.enter(|sink| sink.start_send(item))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Result<(), K::Error>> {
        self.enter(|sink| sink.poll_flush(cx))
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Result<(), K::Error>> {
        self.enter(|sink| sink.poll_close(cx))
    }
}
