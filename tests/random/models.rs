//! The laws that several stages share, or that are too long for their table.

use crate::law::{Inputs, Law, Trace, each, lanes, list, of, same};

pub fn counting(len: usize) -> Law {
    list(move |_| (0..len as u64).collect())
}

pub fn flattened(inputs: &Inputs, _: usize) -> bool {
    inputs.all_completed() && inputs.inners.len() == inputs.up().len()
}

pub fn concatenated() -> Law {
    list(|inputs| each(&inputs.inners).concat()).completes_if(flattened)
}

pub fn merged() -> Law {
    lanes(|inputs| each(&inputs.inners)).completes_if(flattened)
}

pub fn switched(inputs: &Inputs, _: usize) -> bool {
    inputs.upstreams[0].completed() && inputs.inners.last().is_none_or(Trace::completed)
}

pub fn any_order() -> Law {
    lanes(|inputs| inputs.up().into_iter().map(|value| vec![value]).collect())
}

pub fn both() -> Law {
    lanes(|inputs| vec![inputs.up(), inputs.other()])
}

pub fn one_of_both() -> Law {
    let is_whole = |trace: &Trace, emitted| trace.completed() && trace.values.len() == emitted;
    both().cut_short().completes_if(move |inputs, emitted| inputs.all().any(|trace| is_whole(trace, emitted)))
}

pub fn zipped() -> Law {
    let pairs = list(|inputs| inputs.up().into_iter().zip(inputs.other()).flat_map(<[u64; 2]>::from).collect());
    let is_used_up = |trace: &Trace, emitted| trace.completed() && trace.values.len() * 2 == emitted;
    pairs.holding().completes_if(move |inputs, emitted| inputs.all().any(|trace| is_used_up(trace, emitted)))
}

pub fn first_pair() -> Law {
    let pair = list(|inputs| inputs.up().into_iter().zip(inputs.other()).take(1).flat_map(<[u64; 2]>::from).collect());
    let is_empty = |trace: &Trace| trace.completed() && trace.values.is_empty();
    pair.holding().completes_if(move |inputs, emitted| emitted == 2 || inputs.all().any(is_empty))
}

pub fn upstream_completed(inputs: &Inputs, _: usize) -> bool {
    inputs.upstreams[0].completed()
}

pub fn replaced(inputs: &Inputs, _: usize) -> bool {
    inputs.upstreams[0].completed() && inputs.up().is_empty() == inputs.others[0].completed()
}

pub fn grouped() -> Law {
    lanes(|inputs| (0..3).map(|group| inputs.up().into_iter().filter(|&value| key(value) == group).collect()).collect())
}

/// Three items from every second one.
pub fn sliding() -> Law {
    of(|up| (0..up.len()).step_by(2).flat_map(move |start| up.clone().skip(start).take(3)))
}

pub fn first_window(size: usize) -> impl Fn(&Inputs, usize) -> bool {
    move |inputs, emitted| emitted == size || inputs.all_completed()
}

pub fn retried() -> Law {
    same().completes_if(|inputs, _| {
        let (last, earlier) = inputs.upstreams.split_last().unwrap();
        last.completed() && earlier.len() <= 2 && earlier.iter().all(Trace::failed)
    })
}

pub fn repeated() -> Law {
    same().completes_if(|inputs, _| inputs.all_completed() && inputs.upstreams.len() == 3)
}

pub fn resumed(inputs: &Inputs, _: usize) -> bool {
    inputs.upstreams[0].completed() || inputs.upstreams[0].failed() && inputs.others[0].completed()
}

pub fn key(value: u64) -> u64 {
    (value % 7).pow(2) % 7 % 3
}
