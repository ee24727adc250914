//! The input that signals first goes on alone.

use super::many::Inputs;
use crate::error::{Error, ErrorKind};
use crate::operator::conduct::Sides;
use crate::operator::hold::Hold;
use crate::operator::source::publisher;
use crate::protocol::{BoxSource, Flux, Sink, Source, Stop, Turn};
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn first_with_signal<T: Send + 'static>(inputs: Inputs<T>) -> Flux<T> {
    race(inputs, false)
}

pub fn first_with_value<T: Send + 'static>(inputs: Inputs<T>) -> Flux<T> {
    race(inputs, true)
}

fn race<T: Send + 'static>(inputs: Inputs<T>, needs_value: bool) -> Flux<T> {
    Flux::new(publisher(move |scope| {
        Hold::new(Race { runners: inputs.subscribe(scope), winner: None, needs_value, errors: Vec::new() })
    }))
    .boxed()
}

struct Race<T> {
    runners: Sides<T>,
    winner: Option<BoxSource<T>>,
    /// Whether an input that ends without an item only drops out.
    needs_value: bool,
    errors: Vec<Error>,
}

impl<T: Send + 'static> Race<T> {
    /// Ready with the winner's first item, or with the end of the race.
    fn poll_first(&mut self, turn: Turn<'_>) -> Poll<Result<T, Stop>> {
        while !self.runners.is_empty() {
            if !self.runners.has_runnable() && !self.runners.collect_woken(turn) {
                return Poll::Pending;
            }
            ready!(turn.poll_step());
            match self.runners.next_signal(true, turn) {
                Some((id, Some(Ok(item)))) => {
                    self.winner = Some(self.runners.take_and_cancel_others(id));
                    return Poll::Ready(Ok(item));
                }
                Some((_, end)) if self.needs_value => self.errors.extend(end.and_then(Result::err)),
                Some((_, end)) => return Poll::Ready(Err(end.transpose().map(drop).into())),
                None => {}
            }
        }
        Poll::Ready(Err(if self.needs_value { no_value(std::mem::take(&mut self.errors)) } else { Stop::Complete }))
    }
}

impl<T: Send + 'static> Source for Race<T> {
    type Item = T;

    fn poll_drain(mut self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        loop {
            if let Some(winner) = &mut self.winner {
                return Pin::new(winner).poll_drain(turn, sink);
            }
            match ready!(self.poll_first(turn)).map(&mut *sink) {
                Ok(flow) if flow.is_continue() => {}
                Ok(_) => return Poll::Ready(Stop::Paused),
                Err(end) => return Poll::Ready(end),
            }
        }
    }

    fn poll_progress(mut self: Pin<&mut Self>, turn: Turn<'_>) {
        self.winner.iter_mut().for_each(|winner| Pin::new(winner).poll_progress(turn));
    }
}

#[cold]
fn no_value(errors: Vec<Error>) -> Stop {
    const WHY: &str = "every source ended without a value";
    Stop::Failed(match Error::all_of(errors) {
        Ok(()) => Error::of_kind(ErrorKind::NoSuchElement, WHY),
        Err(cause) => Error::caused_by(ErrorKind::NoSuchElement, WHY, cause),
    })
}
