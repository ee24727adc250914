//! Plain `Vec` models of what a stage may emit, given what its inputs did.

use crate::audit::Audit;
use monoflux::{ErrorKind, Result};
use std::collections::HashMap;
use std::fmt;

/// The signals of one subscription. It has no end if it was cancelled, or cut short by a panic.
#[derive(Default)]
pub struct Trace {
    pub values: Vec<u64>,
    pub end: Option<Result<()>>,
}

impl Trace {
    pub fn completed(&self) -> bool {
        matches!(self.end, Some(Ok(())))
    }

    pub fn failed(&self) -> bool {
        matches!(self.end, Some(Err(_)))
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { values, end } = self;
        write!(f, "{} items {:?}, then {end:?}", values.len(), &values[..values.len().min(20)])
    }
}

#[derive(Debug, Default)]
pub struct Inputs {
    /// One for each attempt.
    pub upstreams: Vec<Trace>,
    pub others: Vec<Trace>,
    pub inners: Vec<Trace>,
}

pub fn each(traces: &[Trace]) -> Vec<Vec<u64>> {
    traces.iter().map(|trace| trace.values.clone()).collect()
}

impl Inputs {
    pub fn up(&self) -> Vec<u64> {
        each(&self.upstreams).concat()
    }

    pub fn other(&self) -> Vec<u64> {
        each(&self.others).concat()
    }

    pub fn all(&self) -> impl Iterator<Item = &Trace> {
        self.upstreams.iter().chain(&self.others).chain(&self.inners)
    }

    pub fn all_completed(&self) -> bool {
        self.all().all(Trace::completed)
    }
}

type Lanes = Box<dyn Fn(&Inputs) -> Vec<Vec<u64>> + Send + Sync>;
type MayComplete = Box<dyn Fn(&Inputs, usize) -> bool + Send + Sync>;

pub struct Law {
    /// The output is an interleaving of these.
    lanes: Lanes,
    /// Is told how many items came out.
    may_complete: MayComplete,
    may_skip: bool,
    may_stop_short: bool,
    error_overtakes: bool,
    reopens_lanes: bool,
    own_failure: Option<ErrorKind>,
}

/// The output interleaves the lanes, and keeps the order of each.
pub fn lanes(lanes: impl Fn(&Inputs) -> Vec<Vec<u64>> + Send + Sync + 'static) -> Law {
    Law { error_overtakes: true, lanes: Box::new(lanes), ..same() }
}

/// The output is this list. An error comes after all of it.
pub fn list(list: impl Fn(&Inputs) -> Vec<u64> + Send + Sync + 'static) -> Law {
    Law {
        lanes: Box::new(move |inputs| vec![list(inputs)]),
        may_complete: Box::new(|inputs, _| inputs.all_completed()),
        may_skip: false,
        may_stop_short: false,
        error_overtakes: false,
        reopens_lanes: false,
        own_failure: None,
    }
}

pub fn same() -> Law {
    list(Inputs::up)
}

/// The output is `model` of the upstream's items.
pub fn of<I: IntoIterator<Item = u64>>(model: impl Fn(std::vec::IntoIter<u64>) -> I + Send + Sync + 'static) -> Law {
    list(move |inputs| model(inputs.up().into_iter()).into_iter().collect())
}

pub fn first(count: usize) -> Law {
    of(move |up| up.take(count)).completes_if(move |inputs, emitted| emitted == count || inputs.all_completed())
}

impl Law {
    pub fn completes_if(self, may_complete: impl Fn(&Inputs, usize) -> bool + Send + Sync + 'static) -> Self {
        Self { may_complete: Box::new(may_complete), ..self }
    }

    /// Any item may be left out.
    pub fn skipping(self) -> Self {
        Self { may_skip: true, ..self.cut_short() }.completes_if(|inputs, _| inputs.upstreams[0].completed())
    }

    /// It may complete at any point.
    pub fn cut_short(self) -> Self {
        Self { may_stop_short: true, ..self.holding() }.completes_if(|_, _| true)
    }

    /// An error drops the items that it was holding back.
    pub fn holding(self) -> Self {
        Self { error_overtakes: true, ..self }
    }

    /// An error follows the items of all lanes.
    pub fn ending_last(self) -> Self {
        Self { error_overtakes: false, ..self }
    }

    /// A scheduler's refusal cancels a lane, whose later items go to a new one until the error has arrived.
    pub fn reopening(self) -> Self {
        Self { reopens_lanes: true, ..self }
    }

    pub fn failing(self, kind: ErrorKind) -> Self {
        Self { own_failure: Some(kind), ..self }
    }

    pub fn check(&self, inputs: &Inputs, output: &Trace, audit: &Audit) -> Result<(), &'static str> {
        let mut lanes = (self.lanes)(inputs);
        if self.reopens_lanes && audit.may_reject() && !output.completed() {
            lanes = lanes.concat().into_iter().map(|value| vec![value]).collect();
        }
        self.check_order(&lanes, &output.values)?;
        let is_short = output.values.len() < lanes.iter().map(Vec::len).sum();
        match &output.end {
            Some(Ok(())) if !(self.may_complete)(inputs, output.values.len()) => Err("it completed without cause"),
            Some(Ok(())) if is_short && !self.may_stop_short => Err("items were lost"),
            Some(Err(error)) if audit.excuses(error) || self.own_failure == Some(error.kind()) => Ok(()),
            Some(Err(_)) if !inputs.all().any(Trace::failed) => Err("it failed without cause"),
            Some(Err(_)) if is_short && !self.error_overtakes => Err("an error overtook items"),
            _ => Ok(()),
        }
    }

    fn check_order(&self, lanes: &[Vec<u64>], output: &[u64]) -> Result<(), &'static str> {
        let lane_of: HashMap<_, _> =
            lanes.iter().enumerate().flat_map(|(index, lane)| lane.iter().map(move |value| (value, index))).collect();
        let mut due: Vec<_> = lanes.iter().map(|lane| lane.iter()).collect();
        let is_due = |value| {
            let Some(lane) = lane_of.get(value).map(|&index| &mut due[index]) else { return false };
            if self.may_skip { lane.any(|due| due == value) } else { lane.next() == Some(value) }
        };
        output.iter().all(is_due).then_some(()).ok_or("an item is out of order")
    }
}
