//! Pairs of items whose lifetimes overlap.

use super::many::Inputs;
use crate::operator::batch::{Cut, windows};
use crate::operator::select::{HOT_READ_AHEAD, SelectState, SideId};
use crate::plumbing::{Flux, Shareable};
use std::collections::BTreeMap;

enum Change<L, R> {
    Left(L, Flux<()>),
    Right(R, Flux<()>),
    Expired(u64),
}

/// What a join does about each change, given the items that are alive, by the order of their arrival.
enum Step<'a, L, R> {
    Left(u64, &'a L, &'a BTreeMap<u64, R>),
    Right(&'a R, &'a BTreeMap<u64, L>),
    LeftExpired(u64),
}

/// Each side's items come with the trigger that ends their life.
type Side<T> = Flux<(T, Flux<()>)>;

fn track<L: Send + 'static, R: Send + 'static, U: Send + 'static>(
    left: Side<L>,
    right: Side<R>,
    mut act: impl FnMut(Step<'_, L, R>, &mut std::collections::VecDeque<U>) + Shareable,
) -> Flux<U> {
    let inputs = Inputs::pair(
        left.map(|(item, end)| Change::Left(item, end)),
        right.map(|(item, end)| Change::Right(item, end)),
    );
    inputs.run(|mut running, state| {
        state.read_ahead = HOT_READ_AHEAD;
        let (mut lefts, mut rights, mut serial, mut ended) = (BTreeMap::new(), BTreeMap::new(), 0, [false; 2]);
        move |id: SideId, change, state: &mut SelectState<U, Change<L, R>>| {
            let end = match change {
                Some(Change::Left(item, end)) => {
                    act(Step::Left(serial, &item, &rights), state.out());
                    lefts.insert(serial, item);
                    end
                }
                Some(Change::Right(item, end)) => {
                    act(Step::Right(&item, &lefts), state.out());
                    rights.insert(serial, item);
                    end
                }
                Some(Change::Expired(serial)) => {
                    rights.remove(&serial);
                    return lefts.remove(&serial).into_iter().for_each(|_| act(Step::LeftExpired(serial), state.out()));
                }
                None => {
                    // The two inputs have the first two indices until they end.
                    running -=
                        usize::from(ended.get_mut(id.index).is_some_and(|ended| !std::mem::replace(ended, true)));
                    return if running == 0 {
                        state.complete()
                    };
                }
            };
            state.watch(end.map(move |()| Change::Expired(serial)));
            serial += 1;
        }
    })
}

pub fn join<L: Clone + Send + 'static, R: Clone + Send + 'static>(left: Side<L>, right: Side<R>) -> Flux<(L, R)> {
    track(left, right, |step, out| match step {
        Step::Left(_, left, rights) => out.extend(rights.values().map(|right| (left.clone(), right.clone()))),
        Step::Right(right, lefts) => out.extend(lefts.values().map(|left| (left.clone(), right.clone()))),
        Step::LeftExpired(_) => {}
    })
}

pub fn group_join<L: Clone + Send + 'static, R: Clone + Send + 'static>(
    left: Side<L>,
    right: Side<R>,
) -> Flux<(L, Flux<R>)> {
    let cuts = track(left, right, |step, out| match step {
        Step::Left(id, left, rights) => {
            out.push_back(Cut::Open(id, left.clone()));
            out.extend(rights.values().map(|right| Cut::Item(id, right.clone())));
        }
        Step::Right(right, lefts) => out.extend(lefts.keys().map(|&id| Cut::Item(id, right.clone()))),
        Step::LeftExpired(id) => out.push_back(Cut::Close(id)),
    });
    windows(cuts, |left, rights| (left, rights))
}
