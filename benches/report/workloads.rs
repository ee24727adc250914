//! The rows of the report, and their targets.

use Rival::{BestPeer, Named};
use Target::{All, Below, Either};

pub struct Workload {
    /// Its criterion group, or the name under which it is recorded. Its JMH methods have this name too.
    pub id: &'static str,
    pub work: &'static str,
    pub source: Source,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Timed by criterion in this benchmark.
    Timed(&'static str),
    /// Stored with `record` by this benchmark.
    Recorded { bench: &'static str, unit: &'static str },
}

/// Whom monoflux is compared with, and the least ratio of their figure to its own.
pub type Goal = (Rival, f64);

pub enum Target {
    All(&'static [Goal]),
    Either([Goal; 2]),
    /// A bound on monoflux's own figure.
    Below(f64),
}

#[derive(Clone, Copy)]
pub enum Rival {
    BestPeer,
    /// The best of the contenders whose names start with this.
    Named(&'static str),
}

/// The starts of names that are not peers: monoflux's own variants, and floors that do only part of a library's job.
pub const NOT_PEERS: &[&str] = &["monoflux", "loop", "serde_json"];

const fn timed(bench: &'static str, id: &'static str, work: &'static str, target: Target) -> Workload {
    Workload { id, work, source: Source::Timed(bench), target }
}

const fn recorded(
    bench: &'static str,
    unit: &'static str,
    id: &'static str,
    work: &'static str,
    target: Target,
) -> Workload {
    Workload { id, work, source: Source::Recorded { bench, unit }, target }
}

/// At most 1.15 times the rival's time.
const NEAR: f64 = 1.0 / 1.15;
/// At most 1.25 times what the rival uses.
const AS_SMALL: f64 = 1.0 / 1.25;
const DECODING: Target = Either([(Named("reqwest-streams"), 2.0), (Named("serde_json"), NEAR)]);

#[rustfmt::skip]
pub const WORKLOADS: &[Workload] = &[
    timed("core", "chain", "range, map, filter, map, fold", All(&[(Named("futures"), 2.0), (Named("loop"), NEAR)])),
    timed("core", "chain_boxed", "the same through `boxed()`", All(&[(BestPeer, 1.5)])),
    timed("core", "concat_map_1", "inners of one item", All(&[(BestPeer, 1.2)])),
    timed("core", "concat_map_1000", "inners of 1,000", All(&[(BestPeer, 2.0)])),
    timed("core", "flat_map_1", "inners of one item", All(&[(BestPeer, 4.0)])),
    timed("core", "flat_map_1000", "inners of 1,000", All(&[(BestPeer, 1.7)])),
    timed("core", "async_ready", "ready futures, 256 at once", All(&[(BestPeer, 4.0)])),
    timed("core", "async_pending", "futures that wait once", All(&[(BestPeer, 3.0)])),
    timed("core", "hop", "from one thread to another", All(&[(BestPeer, 4.0)])),

    timed("operators", "hop_one_core", "the same on one core", All(&[(BestPeer, 1.5)])),
    timed("operators", "merge", "8 channels", All(&[(BestPeer, 2.0)])),
    timed("operators", "async_ordered", "futures that wait once, in order", All(&[(BestPeer, 2.0)])),
    timed("operators", "timeout", "one for each item, never firing", All(&[(BestPeer, 5.0)])),
    timed("operators", "buffer_timeout", "batches of 100", All(&[(BestPeer, 2.0)])),
    timed("operators", "group_by", "a sum for each of 1,000 keys", All(&[(BestPeer, 2.0)])),
    timed("operators", "multicast", "a delivery to one of 8 subscribers", All(&[(BestPeer, 2.0)])),
    timed("operators", "sink", "2 producer threads", All(&[(BestPeer, 2.0)])),
    timed("operators", "offload", "tiny blocking jobs, 256 at once", All(&[(BestPeer, 2.0)])),
    timed("operators", "parallel", "1 µs of work, on all cores", All(&[(BestPeer, 1.2)])),
    timed("operators", "mono", "just, map, flat_map, zip_with, await", All(&[(Named("Reactor"), 4.0)])),

    timed("web", "http_get", "small JSON responses, 64 at once", All(&[(Named("reqwest"), 0.95), (Named("Spring"), 2.0)])),
    timed("web", "json_array", "100 MB of 200-byte objects", DECODING),
    timed("web", "ndjson", "the same, one per line", DECODING),
    timed("web", "sse", "small events", All(&[(BestPeer, 2.0)])),
    timed("web", "serve_ndjson", "serving small items", All(&[(BestPeer, 2.0)])),

    recorded("memory", "B", "idle_memory", "a waiting `Mono::delay(..).map(..)`", All(&[(BestPeer, AS_SMALL)])),
    recorded("memory", "", "chain_allocations", "a fused chain of ten million items", All(&[(Named("monoflux-1M"), 1.0)])),
    recorded("memory", "B", "peak_memory", "ten million items through `flat_map`, a hop and `buffer`", All(&[(Named("monoflux-1M"), AS_SMALL)])),
    recorded("web", "MB", "http_memory", "peak growth while streaming 1 GB", Below(16.0)),

    recorded("latency", "µs", "latency_median", "one item's trip across `publish_on`", All(&[(BestPeer, 1.0)])),
    recorded("latency", "µs", "latency_p99", "the same at the 99th percentile", All(&[(BestPeer, 1.0)])),
    recorded("latency", "µs", "trickle_cpu", "CPU time for each of 1,000 items a second", All(&[(BestPeer, AS_SMALL)])),
    recorded("latency", "µs", "idle_cpu", "CPU time in a second of waiting", Below(1.0)),

    recorded("compile", "s", "compile_debug", "what 40 mixed operators add to a build", Below(3.0)),
    recorded("compile", "s", "compile_release", "the same with optimizations", Below(10.0)),
];
