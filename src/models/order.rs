//! Signals that another thread sends to several inputs, or to a shared source and its groups.

use super::*;
use crate::Sinks;

#[test]
fn two_sinks_are_merged_in_the_order_in_which_another_thread_sent_to_them() {
    model(|| {
        let [first, second] = [(); 2].map(|()| Sinks::many().unicast().on_backpressure_buffer(4));
        let mut merged = subscribe(second.as_flux().merge_with(first.as_flux()).boxed());
        let sender = spawn(move || {
            first.try_emit_next(1).unwrap();
            second.try_emit_next(2).unwrap();
            (first, second)
        });
        assert_eq!([(); 2].map(|()| next(&mut merged).unwrap().unwrap()), [1, 2]);
        drop((merged, sender.join().unwrap()));
    });
}

#[test]
fn the_subscribers_of_one_sink_see_an_item_in_the_order_of_their_subscription() {
    model(|| {
        let sink = Sinks::many().multicast().direct_best_effort(4);
        let mut merged = subscribe(sink.as_flux().merge_with(sink.as_flux().map(|n| n * 10)).boxed());
        let sender = spawn(move || (sink.try_emit_next(1).unwrap(), sink));
        assert_eq!([(); 2].map(|()| next(&mut merged).unwrap().unwrap()), [1, 10]);
        drop((merged, sender.join().unwrap()));
    });
}

#[test]
fn a_group_that_is_read_on_another_thread_gets_its_items_and_its_end() {
    model(|| {
        let mut groups = subscribe(Flux::range(1, 2).group_by(|_| ()).boxed());
        let group = subscribe(next(&mut groups).unwrap().unwrap().boxed());
        let reader = spawn(|| drain(group));
        assert!(next(&mut groups).is_none());
        assert_eq!(reader.join().unwrap(), (vec![1, 2], None));
    });
}
