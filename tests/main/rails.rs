//! `ParallelFlux`.

use crate::support::*;
use futures::executor::block_on;
use monoflux::{Flux, Scheduler, SignalType};

fn two_threads() -> Scheduler {
    Scheduler::pool("rail").core_threads(2).build().unwrap()
}

#[test]
fn a_free_rail_takes_the_work_that_a_busy_one_cannot() {
    let (latch, others) = (Latch::new(), Log::new());
    let work = move |n| {
        match n {
            0 => latch.wait(),
            _ => others.push(()),
        }
        if others.len() == 999 {
            latch.open();
        }
        thread_name()
    };
    let rails = Flux::range(0, 1000).parallel_rails(2).run_on(two_threads()).map(work);
    assert_eq!(
        rails
            .collect_with(Vec::new, Vec::push)
            .map(|names| names.len())
            .sorted_by(Ord::cmp)
            .collect_list()
            .block()
            .unwrap(),
        [1, 999]
    );
}

#[test]
fn every_item_is_handled_once_for_each_subscriber_and_the_source_stays_on_the_caller() {
    let source = Flux::range(0, 20_000).map(|n| (n, thread_name()));
    let rails =
        source.parallel_rails(3).run_on(Scheduler::parallel()).filter(|(_, thread)| thread == "caller").map(|(n, _)| n);
    for joined in [rails.clone().sequential().sort().boxed(), rails.ordered_by(Ord::cmp)] {
        assert_eq!(guarded(|| joined.collect_list().block()).unwrap(), Vec::from_iter(0..20_000));
    }
}

#[test]
fn a_second_run_on_moves_only_what_follows() {
    let rails = Flux::just(()).parallel().run_on(event_loop("a")).map(|()| thread_name()).run_on(event_loop("b"));
    assert_eq!(rails.map(|first| [first, thread_name()]).sequential().block_last().unwrap(), ["a-1", "b-1"]);
}

#[test]
fn an_error_of_the_source_follows_its_items() {
    let rails = Flux::range(0, 500).concat_with(Flux::error("late")).parallel_rails(2).run_on(two_threads());
    let (items, failure) = block_on(signals(rails.sequential()));
    assert_eq!((items.len(), failure), (500, Some("late".into())));
}

#[test]
fn the_source_is_cancelled_when_a_rail_fails_or_all_have_ended() {
    for source in [endless(), Flux::range(0, 9).concat_with(Flux::never()).boxed()] {
        let endings = Log::new();
        let rails = source.do_finally(endings.pusher()).parallel_rails(2).run_on(two_threads());
        assert!(
            rails.clone().try_map(|_| Err::<(), _>("down")).then().block_timeout(PATIENCE).unwrap_err().to_string()
                == "down"
        );
        rails.transform_groups(|rail| rail.take_for(ms(5))).then().block_timeout(PATIENCE).unwrap();
        assert_eq!(endings.wait_for(2), [SignalType::Cancel; 2]);
    }
}

#[test]
fn rails_take_cheap_items_in_batches() {
    let in_turns = |rails: Vec<_>| Flux::zip(<(_, _)>::from(<[_; 2]>::try_from(rails).unwrap()));
    let pairs = Flux::range(0, 100_000).parallel_rails(2).groups().buffer(2).concat_map(in_turns);
    assert!(pairs.take(200).any(|(first, second)| first + 1 != *second).block_timeout(PATIENCE).unwrap());
}

#[test]
fn groups_can_be_collected_before_they_are_read_and_each_ends_as_the_source_does() {
    let sources = [
        (Flux::range(0, 5000).concat_with(Flux::error("late")).boxed(), "late"),
        (Flux::range(0, 5001).do_on_next(|&n| assert!(n < 5000)).boxed(), "the source of this rail was lost"),
    ];
    for (source, failure) in sources {
        let groups = source.parallel_rails(2).groups().collect_list().block_timeout(PATIENCE).unwrap();
        let read = guarded(|| groups.into_iter().map(|rail| block_on(signals(rail))).collect::<Vec<_>>());
        assert_eq!(read, [(Vec::from_iter(0..5000), Some(failure.into())), (vec![], Some(failure.into()))]);
    }
}
