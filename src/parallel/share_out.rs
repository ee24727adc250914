//! Sharing a source out among rails.

use super::{Assignment, Plan};
use crate::channel::rail_queue;
use crate::plumbing::Flux;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Release};

pub(super) fn plan<T: Send + 'static>(source: Flux<T>, rails: usize, assignment: Assignment) -> Plan<T> {
    let (writer, readers) = rail_queue(rails, assignment == Assignment::InTurn);
    let rails =
        readers.into_iter().map(|reader| Flux::try_from_stream(reader).flat_map_iter(|batch| batch).boxed()).collect();
    let (fail, source_has_failed) = (writer.failer(), Arc::new(AtomicBool::new(false)));
    let has_failed = source_has_failed.clone();
    let source = source.do_on_error(move |error| {
        has_failed.store(true, Release);
        fail(error);
    });
    Plan { rails, source_has_failed, feeder: source.forward(writer).on_error_complete().flux().boxed() }
}
