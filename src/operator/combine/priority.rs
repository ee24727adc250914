//! Of the items that are ready when the consumer asks, the least.

use super::many::Inputs;
use super::tournament::Tournament;
use crate::error::Result;
use crate::operator::select::{Event, SelectState};
use crate::plumbing::{Flux, Shareable};
use std::cmp::Ordering;

/// Takes the error of an input as its last item, since that follows the items that the others have ready.
pub fn merge_priority<T: Send + 'static>(
    inputs: Inputs<Result<T>>,
    mut compare: impl FnMut(&T, &T) -> Ordering + Shareable,
) -> Flux<T> {
    inputs.select(|count, state| {
        state.wants_idle = true;
        // An input is paused while it has a head.
        let (mut heads, mut ranking) = (Vec::from_iter((0..count).map(|_| None)), Tournament::of(count));
        let mut end = Ok(());
        move |event, state: &mut SelectState<T, Result<T>>| {
            let change = match event {
                Event::SideItem(id, Ok(item)) => Some((id.index, Some(item))),
                Event::SideItem(_, Err(error)) => {
                    state.sides.cancel_all();
                    end = Err(error);
                    None
                }
                Event::Idle => ranking.least().map(|index| (index, None)),
                _ => None,
            };
            if let Some((index, item)) = change {
                let has_item = item.is_some();
                state.out().extend(std::mem::replace(&mut heads[index], item));
                let head = |index: usize| heads[index].as_ref().expect("only inputs with an item are compared");
                ranking.replay(index, has_item, |a, b| compare(head(a), head(b)));
                state.sides.set_paused(index, has_item);
            }
            if state.sides.is_empty() && ranking.least().is_none() {
                state.end(end.clone());
            }
        }
    })
}
