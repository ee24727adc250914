//! Many inners at once: the engine of `flat_map`, `merge` and the concurrent `map_async`.

use super::inners::{Halt, Inners};
use super::{Mapper, PREFETCH};
use crate::error::Error;
use crate::operator::thread::Local;
use crate::protocol::{Context, Operator, Publisher, Scope, Sink, Source, Stop, Turn};
use pin_project::pin_project;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::Poll;

#[derive(Clone)]
pub struct FlatMap<M, const ORDERED: bool> {
    pub mapper: M,
    pub concurrency: usize,
}

impl<T: Send + 'static, M: Mapper<T>, const ORDERED: bool> Operator<T> for FlatMap<M, ORDERED> {
    type Out = M::Out;
    type Source<S: Source<Item = T>> = FlatMapSource<S, M, M::Inner, ORDERED>;

    #[inline]
    fn subscribe<P: Publisher<T>>(self, upstream: P, scope: &mut Scope<'_>) -> Self::Source<P::Source> {
        FlatMapSource::new(Some(upstream.subscribe(scope)), self, scope.context())
    }
}

#[pin_project(!Unpin)]
pub struct FlatMapSource<S, M, I: Source, const ORDERED: bool> {
    inners: Inners<I, ORDERED>,
    #[pin]
    upstream: Option<S>,
    settings: FlatMap<M, ORDERED>,
    context: Context,
    /// The upstream and the woken inners take turns, across polls too, so that neither starves the other.
    upstream_is_next: bool,
    demanded: bool,
    /// Follows the buffered items.
    failure: Option<Error>,
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I>, const ORDERED: bool> FlatMapSource<S, M, I, ORDERED> {
    #[inline]
    pub fn new(upstream: Option<S>, settings: FlatMap<M, ORDERED>, context: &Context) -> Self {
        let (inners, context) = (Inners::new(), context.clone());
        Self { inners, upstream, settings, context, upstream_is_next: true, demanded: false, failure: None }
    }

    /// Adds an inner that is already subscribed to.
    pub fn enqueue(&mut self, inner: Local<I>) {
        self.inners.enqueue(inner);
    }

    /// Polls until everything waits or has ended.
    #[inline]
    fn advance<const EMIT: bool>(
        mut self: Pin<&mut Self>,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        loop {
            self.as_mut().project().inners.poll_runnable::<EMIT>(turn, sink)?;
            let pulled = self.upstream_is_next;
            if pulled {
                self.as_mut().pull::<EMIT>(turn, sink)?;
            }
            let this = self.as_mut().project();
            *this.upstream_is_next = true;
            if !this.inners.collect_woken(turn) && pulled {
                return Continue(());
            }
        }
    }

    /// Starts inners while there is room.
    #[inline]
    fn pull<const EMIT: bool>(
        self: Pin<&mut Self>,
        turn: Turn<'_>,
        sink: &mut impl Sink<I::Item>,
    ) -> ControlFlow<Halt> {
        let mut this = self.project();
        let Some(mut upstream) = this.upstream.as_mut().as_pin_mut() else { return Continue(()) };
        let (FlatMap { mapper, concurrency }, context) = (this.settings, &*this.context);
        let (mut waiting, mut ended, mut failure) = (false, false, None);
        let flow = this.inners.start_up_to::<EMIT>(
            *concurrency,
            #[inline(always)]
            |seat| {
                match upstream.as_mut().poll_next(turn) {
                    Poll::Ready(Some(Ok(item))) => {
                        mapper.start(item, context, PREFETCH, seat);
                        return true;
                    }
                    Poll::Ready(Some(Err(error))) => failure = Some(error),
                    Poll::Ready(None) => ended = true,
                    Poll::Pending => waiting = true,
                }
                false
            },
            turn,
            sink,
        );
        match failure.map_or(flow, |error| Break(Halt::Failed(error))) {
            Break(Halt::Yielded) => {}
            Continue(()) if waiting && turn.budget() == 0 => {}
            Break(halt) => return Break(halt),
            Continue(()) => {
                if ended {
                    this.upstream.set(None);
                } else if !waiting {
                    upstream.poll_progress(turn);
                }
                return Continue(());
            }
        }
        *this.upstream_is_next = false;
        Break(Halt::Yielded)
    }

    /// Deals with a halt, and tells whether the consumer paused.
    #[inline]
    fn halt(self: Pin<&mut Self>, halt: Halt, turn: Turn<'_>) -> bool {
        let mut this = self.project();
        match halt {
            Halt::Paused => return true,
            Halt::Yielded => _ = turn.yield_now::<()>(),
            Halt::Failed(error) => {
                this.upstream.set(None);
                this.inners.cancel();
                *this.failure = Some(error);
            }
        }
        false
    }
}

impl<S: Source, I: Source, M: Mapper<S::Item, Inner = I>, const ORDERED: bool> Source
    for FlatMapSource<S, M, I, ORDERED>
{
    type Item = I::Item;

    #[inline]
    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<I::Item>) -> Poll<Stop> {
        *self.as_mut().project().demanded = true;
        loop {
            let this = self.as_mut().project();
            if this.inners.flush(turn, sink).is_break() {
                return Poll::Ready(Stop::Paused);
            }
            if let Some(error) = this.failure.take() {
                return Poll::Ready(Stop::Failed(error));
            }
            let Break(halt) = self.as_mut().advance::<true>(turn, sink) else {
                let ended = self.upstream.is_none() && self.inners.len() == 0;
                return if ended { Poll::Ready(Stop::Complete) } else { Poll::Pending };
            };
            if self.as_mut().halt(halt, turn) {
                return Poll::Ready(Stop::Paused);
            }
            if self.failure.is_none() {
                return Poll::Pending;
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        if !self.demanded {
            return self.project().upstream.as_pin_mut().into_iter().for_each(|upstream| upstream.poll_progress(turn));
        }
        if self.failure.is_none()
            && let Break(halt) = self.as_mut().advance::<false>(turn, &mut |_| unreachable!("nothing is emitted"))
        {
            self.halt(halt, turn);
        }
    }
}
