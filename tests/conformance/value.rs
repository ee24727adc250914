//! The values and functions of the case format.

use monoflux::Shareable;
use serde_json::Value as Json;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Int(u64),
    List(Vec<Value>),
}

impl Value {
    pub fn sum(&self) -> u64 {
        match self {
            Self::Int(n) => *n,
            Self::List(values) => values.iter().map(Self::sum).sum(),
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Int(n) => (*n).into(),
            Self::List(values) => values.iter().map(Self::to_json).collect(),
        }
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(n: $integer) -> Self {
                Self::Int(n.try_into().unwrap())
            }
        }
    )*};
}
from_integers!(u64, usize, bool);

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::List(Vec::new())
    }
}

impl From<Duration> for Value {
    fn from(time: Duration) -> Self {
        Self::Int(time.as_millis() as u64)
    }
}

impl From<Vec<Value>> for Value {
    fn from(values: Vec<Value>) -> Self {
        Self::List(values)
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        Self::List(vec![a.into(), b.into()])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct UserError(pub u64);

impl std::fmt::Display for UserError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "user error {}", self.0)
    }
}

impl std::error::Error for UserError {}

pub fn int(json: &Json) -> u64 {
    json.as_u64().unwrap_or_else(|| panic!("{json} is not an integer"))
}

pub fn size(json: &Json) -> usize {
    int(json) as usize
}

pub fn value(json: &Json) -> Value {
    Value::Int(int(json))
}

pub fn millis(json: &Json) -> Duration {
    Duration::from_millis(int(json))
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().unwrap_or_else(|| panic!("{json} is not a list"))
}

pub fn name(form: &Json) -> &str {
    form[0].as_str().unwrap_or_else(|| panic!("{form} has no name"))
}

pub fn function(form: &Json) -> impl Fn(&Value) -> Value + Shareable + use<> {
    let apply: fn(u64, u64) -> u64 = match name(form) {
        "add" => |s, k| s + k,
        "mul" => |s, k| s * k,
        "mod" => |s, k| s % k,
        "div" => |s, k| s / k,
        other => panic!("unknown function {other}"),
    };
    let k = int(&form[1]);
    move |value| Value::Int(apply(value.sum(), k))
}

pub fn predicate(form: &Json) -> impl Fn(&Value) -> bool + Shareable + use<> {
    let test: fn(u64, u64, u64) -> bool = match name(form) {
        "lt" => |s, k, _| s < k,
        "gt" => |s, k, _| s > k,
        "eq" => |s, k, _| s == k,
        "mod_eq" => |s, k, r| s % k == r,
        "mod_ne" => |s, k, r| s % k != r,
        other => panic!("unknown predicate {other}"),
    };
    let (k, r) = (int(&form[1]), form[2].as_u64().unwrap_or(0));
    move |value| test(value.sum(), k, r)
}

pub fn reducer(form: &Json) -> fn(Value, Value) -> Value {
    match form.as_str() {
        Some("sum") => |a, b| Value::Int(a.sum() + b.sum()),
        Some("poly") => |a, b| Value::Int((3 * a.sum() + b.sum()) % 1000),
        _ => panic!("unknown reducer {form}"),
    }
}

pub fn spread(form: &Json) -> impl Fn(Value) -> Vec<Value> + Shareable + use<> {
    assert!(matches!(name(form), "items" | "fan"), "unknown iterator {form}");
    let fan = form[1].as_u64();
    move |value| match (fan, value) {
        (Some(k), value) => (0..value.sum() % k).map(|i| Value::Int(10 * value.sum() + i)).collect(),
        (None, Value::List(values)) => values,
        (None, int) => vec![int],
    }
}
