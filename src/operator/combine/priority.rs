//! Of the items that are ready when the consumer asks, the least.

use super::input::Input;
use super::subscribe_all;
use crate::operator::source::publisher;
use crate::protocol::{BoxSource, Flux, Shareable, Sink, Source, Stop, Turn};
use std::cmp::Ordering;
use std::pin::Pin;
use std::task::{Poll, ready};

pub fn merge_priority<T: Send + 'static>(
    inputs: Vec<Flux<T>>,
    compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> Flux<T> {
    Flux::new(publisher(move |scope| Priority {
        inputs: subscribe_all(inputs, false, scope).map(|input| Box::pin(Input::new(input))).collect(),
        compare,
    }))
    .boxed()
}

struct Priority<T: Send + 'static, F> {
    inputs: Vec<Pin<Box<Input<BoxSource<T>>>>>,
    compare: F,
}

impl<T: Send + 'static, F> Unpin for Priority<T, F> {}

impl<T: Send + 'static, F: FnMut(&T, &T) -> Ordering + Send + 'static> Source for Priority<T, F> {
    type Item = T;

    fn poll_drain(self: Pin<&mut Self>, turn: Turn<'_>, sink: &mut impl Sink<T>) -> Poll<Stop> {
        let Self { inputs, compare } = self.get_mut();
        turn.note_overlap();
        loop {
            ready!(turn.poll_step());
            inputs.iter_mut().for_each(|input| turn.aside(|| input.as_mut().poll_head(turn)));
            let failure = inputs.iter().find_map(|input| input.failure().cloned());
            if failure.is_some() {
                inputs.iter_mut().for_each(|input| input.as_mut().cancel());
            }
            let heads = inputs.iter().enumerate().filter_map(|(index, input)| Some((index, input.peek()?)));
            let least = heads.min_by(|(_, a), (_, b)| compare(a, b)).map(|(index, _)| index);
            match least.and_then(|index| inputs[index].as_mut().pop()).map(&mut *sink) {
                Some(flow) if flow.is_break() => return Poll::Ready(Stop::Paused),
                Some(_) => {}
                None if inputs.iter().any(|input| !input.is_exhausted()) => return Poll::Pending,
                None => return Poll::Ready(failure.map_or(Stop::Complete, Stop::Failed)),
            }
        }
    }

    fn poll_progress(self: Pin<&mut Self>, turn: Turn<'_>) {
        self.get_mut().inputs.iter_mut().for_each(|input| input.as_mut().poll_progress(turn));
    }
}
