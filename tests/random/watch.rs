//! Records what goes into one subscription of a stage and what comes out, and judges that when all of it is gone.
//!
//! Each stage is held to the signals that it really got, so its model is exact even below a race.

use crate::audit::{Audit, Held, Item, Token};
use crate::law::{Inputs, Law, Trace};
use monoflux::{Flux, Signal, SignalType};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

/// A value tells the input that it came from, and its position there.
const POSITIONS: u64 = 1_000_000;

pub fn position(value: u64) -> usize {
    (value % POSITIONS) as usize
}

pub fn one_line(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Upstream,
    Other,
    Inner,
}

#[derive(Clone)]
pub struct Watch(Arc<Record>);

struct Record {
    stage: &'static str,
    law: OnceLock<Law>,
    /// The output, and then each subscription to an input.
    taps: Mutex<Vec<Tap>>,
    audit: Audit,
    _token: Token,
}

#[derive(Default)]
struct Tap {
    role: Option<Role>,
    trace: Trace,
    is_subscribed: bool,
    finals: Vec<SignalType>,
}

impl Watch {
    pub fn new(stage: &'static str, audit: &Audit) -> Self {
        let (taps, _token) = (Mutex::new(vec![Tap::default()]), audit.hold(Held::Subscription));
        let record = Arc::new(Record { stage, law: OnceLock::new(), taps, audit: audit.clone(), _token });
        audit.note_watch(Arc::<Record>::downgrade(&record));
        Self(record)
    }

    pub fn hold_to(&self, law: Law) {
        self.0.law.get_or_init(|| law);
    }

    /// The input is on record at once, so that a stage that never subscribes to it is found out.
    pub fn input(&self, role: Role, input: Flux<Item>) -> Flux<Item> {
        let (watch, first, is_used) = (self.clone(), self.add(role), AtomicBool::new(false));
        let subscribe = move || {
            let index = if is_used.swap(true, SeqCst) { watch.add(role) } else { first };
            let number = move |(position, mut item): (usize, Item)| {
                item.value = index as u64 * POSITIONS + position as u64;
                item
            };
            watch.tap(index, input.clone().index().map(number).boxed())
        };
        Flux::defer(subscribe).boxed()
    }

    pub fn output(&self, output: Flux<Item>) -> Flux<Item> {
        self.tap(0, output)
    }

    /// For an output that is a subscriber.
    pub fn deliver(&self, signal: Signal<&Item>) {
        self.record(0, signal);
    }

    fn add(&self, role: Role) -> usize {
        let mut taps = self.0.taps.lock().unwrap();
        taps.push(Tap { role: Some(role), ..Tap::default() });
        taps.len() - 1
    }

    fn tap(&self, index: usize, flux: Flux<Item>) -> Flux<Item> {
        self.0.taps.lock().unwrap()[index].is_subscribed = true;
        let (each, last) = (self.clone(), self.clone());
        flux.do_on_each(move |signal| each.record(index, signal))
            .do_finally(move |how| last.0.taps.lock().unwrap()[index].finals.push(how))
            .boxed()
    }

    fn record(&self, index: usize, signal: Signal<&Item>) {
        self.0.audit.note_thread();
        let trace = &mut self.0.taps.lock().unwrap()[index].trace;
        match signal {
            _ if trace.end.is_some() => self.0.audit.violated(format!("`{}`: a signal followed the end", self.0.stage)),
            Signal::Next(item) => trace.values.push(item.value),
            Signal::Complete => trace.end = Some(Ok(())),
            Signal::Error(error) => trace.end = Some(Err(error)),
        }
    }
}

impl Tap {
    fn check_finally(&self) -> Result<(), String> {
        let due = match self.trace.end {
            Some(Ok(())) => SignalType::Complete,
            Some(Err(_)) => SignalType::Error,
            None => SignalType::Cancel,
        };
        match !self.is_subscribed || self.finals == [due] {
            true => Ok(()),
            false => Err(format!("do_finally got {:?} instead of {due:?}", self.finals)),
        }
    }
}

impl Record {
    fn judge(&mut self) -> Result<(), String> {
        let taps = std::mem::take(self.taps.get_mut().unwrap());
        taps.iter().try_for_each(Tap::check_finally)?;
        let (mut inputs, mut output) = (Inputs::default(), Trace::default());
        for Tap { role, trace, .. } in taps {
            match role {
                Some(Role::Upstream) => inputs.upstreams.push(trace),
                Some(Role::Other) => inputs.others.push(trace),
                Some(Role::Inner) => inputs.inners.push(trace),
                None => output = trace,
            }
        }
        let verdict = self.law.get().map_or(Ok(()), |law| law.check(&inputs, &output, &self.audit));
        verdict.map_err(|what| format!("{what}\n    {inputs:?}\n    output: {output:?}"))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "still open: `{}`", one_line(self.stage))?;
        let taps = self.taps.lock().unwrap();
        taps.iter().try_for_each(|Tap { role, trace, .. }| match role {
            Some(role) => write!(f, "\n    {role:?}: {trace:?}"),
            None => write!(f, "\n    output: {trace:?}"),
        })
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        if let Err(what) = self.judge() {
            self.audit.violated(format!("`{}`: {what}", one_line(self.stage)));
        }
    }
}
