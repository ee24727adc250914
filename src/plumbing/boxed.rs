//! Recipes and subscriptions with their types erased.

use super::{Consumer, PollContext, Publisher, Scope, Source, Stop, complete_if, emit_last};
use crate::error::{Error, Result};
use crate::sync::Mutex;
use std::any::Any;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

/// The recipe of a plain `Flux<T>` or `Mono<T>`. Where the compiler expects it, call `boxed()`.
pub struct Boxed<T>(Recipe<T>);

/// The simplest recipes stand inline, since operators such as `flat_map` make one per item.
enum Recipe<T> {
    Just(Mutex<T>, fn(&T) -> T),
    Empty,
    Never,
    Failed(Error),
    Erased(Arc<dyn ErasedPublisher<T>>),
}

impl<T: Send + 'static> Boxed<T> {
    pub(crate) fn new(publisher: impl Publisher<T>) -> Self {
        Self(Recipe::Erased(Arc::new(publisher)))
    }

    #[inline]
    pub(crate) fn just(value: T) -> Self
    where
        T: Clone,
    {
        Self(Recipe::Just(Mutex::new(value), T::clone))
    }

    #[inline]
    pub(crate) fn empty() -> Self {
        Self(Recipe::Empty)
    }

    #[inline]
    pub(crate) fn never() -> Self {
        Self(Recipe::Never)
    }

    #[inline]
    pub(crate) fn failed(error: Error) -> Self {
        Self(Recipe::Failed(error))
    }

    /// The recipe that was boxed, if it is a `P`.
    pub(crate) fn downcast<P: Publisher<T>>(self) -> Result<P, Self> {
        match self.0 {
            Recipe::Erased(erased) if (&*erased as &dyn Any).is::<P>() => {
                let any: Arc<dyn Any + Send + Sync> = erased;
                Ok(Arc::unwrap_or_clone(any.downcast().expect("the type was checked")))
            }
            other => Err(Self(other)),
        }
    }
}

impl<T> Clone for Boxed<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Recipe::Just(value, clone) => Recipe::Just(Mutex::new(clone(&value.lock())), *clone),
            Recipe::Empty => Recipe::Empty,
            Recipe::Never => Recipe::Never,
            Recipe::Failed(error) => Recipe::Failed(error.clone()),
            Recipe::Erased(erased) => Recipe::Erased(erased.clone()),
        })
    }
}

impl<T: Send + 'static> Publisher<T> for Boxed<T> {
    type Source = BoxSource<T>;

    #[inline(always)]
    fn subscribe(self, scope: &mut Scope<'_>) -> BoxSource<T> {
        // Taken apart and rebuilt, so that a ready value does not share the memory that a call returns in.
        let started = match self.0 {
            Recipe::Just(value, _) => return BoxSource::Ready(Some(value.into_inner())),
            Recipe::Empty => return BoxSource::Ready(None),
            Recipe::Never => BoxSource::new(Never(PhantomData)),
            Recipe::Failed(error) => BoxSource::failed(error),
            Recipe::Erased(erased) => erased.subscribe_erased(scope),
        };
        match started {
            BoxSource::Ready(item) => BoxSource::Ready(item),
            BoxSource::Erased(source) => BoxSource::Erased(source),
        }
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        if let Recipe::Erased(erased) = &self.0 {
            erased.announce_erased(scope);
        }
    }

    #[inline]
    fn into_boxed(self) -> Self {
        self
    }
}

trait ErasedPublisher<T>: Any + Send + Sync {
    fn subscribe_erased(self: Arc<Self>, scope: &mut Scope<'_>) -> BoxSource<T>;
    fn announce_erased(&self, scope: &mut Scope<'_>);
}

impl<T: Send + 'static, P: Publisher<T>> ErasedPublisher<T> for P {
    fn subscribe_erased(self: Arc<Self>, scope: &mut Scope<'_>) -> BoxSource<T> {
        BoxSource::new(Arc::unwrap_or_clone(self).subscribe(scope))
    }

    fn announce_erased(&self, scope: &mut Scope<'_>) {
        self.announce(scope);
    }
}

/// A subscription of any type.
pub enum BoxSource<T> {
    Ready(Option<T>),
    Erased(Pin<Box<dyn ErasedSource<T>>>),
}

impl<T> Unpin for BoxSource<T> {}

impl<T: Send + 'static> BoxSource<T> {
    #[cold]
    pub fn failed(error: Error) -> Self {
        Self::new(Failed(error, PhantomData))
    }

    #[inline]
    pub fn new(source: impl Source<Item = T>) -> Self {
        source.into_boxed()
    }
}

impl<T: Send + 'static> Source for BoxSource<T> {
    type Item = T;

    #[inline(always)]
    fn poll_drain(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: &mut impl Consumer<T>) -> Poll<Stop> {
        match self.get_mut() {
            Self::Ready(item) => emit_last(item.take(), consumer),

            Self::Erased(source) => source.as_mut().drain_erased(cx, consumer),
        }
    }

    #[inline]
    fn poll_progress(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        match self.get_mut() {
            Self::Ready(item) => complete_if(item.is_none()),
            Self::Erased(source) => source.as_mut().progress_erased(cx),
        }
    }

    #[inline]
    fn into_boxed(self) -> Self {
        self
    }
}

struct Never<T>(PhantomData<fn() -> T>);

impl<T: Send + 'static> Source for Never<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, _: PollContext<'_>, _: &mut impl Consumer<T>) -> Poll<Stop> {
        Poll::Pending
    }

    fn poll_progress(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<Result<()>> {
        Poll::Pending
    }
}

struct Failed<T>(Error, PhantomData<fn() -> T>);

impl<T: Send + 'static> Source for Failed<T> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, _: PollContext<'_>, _: &mut impl Consumer<T>) -> Poll<Stop> {
        Poll::Ready(Stop::Failed(self.0.clone()))
    }

    fn poll_progress(self: Pin<&mut Self>, _: PollContext<'_>) -> Poll<Result<()>> {
        Poll::Ready(Err(self.0.clone()))
    }
}

type ErasedConsumer<'a, T> = &'a mut dyn FnMut(T) -> ControlFlow<()>;

pub trait ErasedSource<T>: Send {
    fn drain_erased(self: Pin<&mut Self>, cx: PollContext<'_>, consumer: ErasedConsumer<'_, T>) -> Poll<Stop>;
    fn progress_erased(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>>;
}

impl<S: Source> ErasedSource<S::Item> for S {
    fn drain_erased(
        self: Pin<&mut Self>,
        cx: PollContext<'_>,
        mut consumer: ErasedConsumer<'_, S::Item>,
    ) -> Poll<Stop> {
        self.poll_drain(cx, &mut consumer)
    }

    fn progress_erased(self: Pin<&mut Self>, cx: PollContext<'_>) -> Poll<Result<()>> {
        self.poll_progress(cx)
    }
}
