//! A source on one thread, read on another.

use super::*;
use crate::channel::{Demand, Receiver, link};
use crate::runtime::Task;
use crate::sync::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;
use std::task::Poll;

fn linked(flux: Flux<i32>, demand: Demand) -> Receiver<i32> {
    let receiver = link(subscribe(flux), demand);
    receiver.task().run_on(&Threads);
    receiver
}

#[test]
fn every_item_and_then_the_error_crosses_the_ring() {
    for prefetch in [0, 2] {
        model(move || {
            let failing = Flux::just(1).concat_with(Flux::error("late")).boxed();
            assert_eq!(drain(linked(failing, Demand::Ahead(prefetch))), (vec![1], Some("late".into())));
        });
    }
}

#[test]
fn a_cancellation_that_races_the_task_drops_the_source_once() {
    model(|| {
        let (endings, (report, ended)) = (Arc::new(AtomicUsize::new(0)), loom::sync::mpsc::channel());
        let (counter, report) = (endings.clone(), Arc::new(crate::sync::Mutex::new(report)));
        let source = Flux::range(1, 2).concat_with(Flux::never()).do_finally(move |_| {
            counter.fetch_add(1, SeqCst);
            report.lock().send(()).unwrap();
        });
        let mut receiver = linked(source.boxed(), Demand::Ahead(1));
        assert_eq!(next(&mut receiver).unwrap().unwrap(), 1);
        drop(receiver);
        ended.recv().unwrap();
        assert_eq!(endings.load(SeqCst), 1);
    });
}

#[test]
fn a_task_that_moves_while_it_runs_loses_nothing() {
    model(|| {
        let receiver = linked(Flux::just(1), Demand::Single);
        Task::run_on(receiver.task(), &Threads);
        assert_eq!(drain(receiver), (vec![1], None));
    });
}

#[test]
fn the_last_item_of_a_streaming_writer_arrives_while_its_source_blocks() {
    model(|| {
        let (arrived, mut polls) = (Arc::new(AtomicUsize::new(0)), 0);
        let awaited = arrived.clone();
        let source = futures_util::stream::poll_fn(move |cx| {
            polls += 1;
            match polls {
                1 | 2 | 4 => Poll::Ready(Some(polls)),
                // Ends the run after which the writer streams.
                3 => {
                    cx.waker().wake_by_ref();
                    Poll::Pending
                }
                _ => {
                    while awaited.load(SeqCst) != 4 {
                        loom::thread::yield_now();
                    }
                    Poll::Ready(None)
                }
            }
        });
        let mut receiver = linked(Flux::from_stream(source).boxed(), Demand::Ahead(8));
        while let Some(item) = next(&mut receiver) {
            arrived.store(item.unwrap() as usize, SeqCst);
        }
        assert_eq!(arrived.load(SeqCst), 4);
    });
}
