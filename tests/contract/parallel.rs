//! An example of each of `ParallelFlux`'s operators.

use crate::*;
use monoflux::{ParallelFlux, Scheduler, ok};

/// With more, which rail takes an item would depend on the real clock.
fn one_rail(upstream: Flux<Item>) -> ParallelFlux<Item> {
    upstream.parallel_rails(1)
}

fn many() -> Flux<Item> {
    counted(Flux::range(10, 2).delay_elements(TICK))
}

entries! { "ParallelFlux", one_rail, up;
    Plain {
        from_flux = ParallelFlux::from_flux(up.sequential(), 2).sorted_by(Ord::cmp);
        from_rails = ParallelFlux::from_rails([up.sequential(), many()]).sequential();
        sequential(); ordered_by(Ord::cmp); sorted_by(Ord::cmp); collect_sorted_list_by(Ord::cmp);
        reduce(|_, last| last); then(); groups().concat_all();
        apply(ParallelFlux::sequential); transform(|rails| rails).sequential();
        transform_groups(Flux::count).sequential();
        run_on(Scheduler::from_handle(tokio::runtime::Handle::current())).sequential();
        map(|item| item.0).sequential(); try_map(ok).sequential(); filter(|item| item.0 > 1).sequential();
        flat_map(|_| many()).sequential(); flat_map_concurrent(2, |_| many()).sequential();
        flat_map_delay_error(2, |_| many()).sequential();
        concat_map(|_| many()).sequential(); concat_map_delay_error(|_| many()).sequential();
        fold_with(|| item(0), |_, last| last).sequential(); collect_with(Vec::new, Vec::push).sequential();
        log("rail").sequential(); checkpoint("rail").sequential();
        do_on_subscribe(|| ()).sequential(); do_on_next(|_| ()).sequential(); do_on_each(|_| ()).sequential();
        do_on_error(|_| ()).sequential(); do_on_complete(|| ()).sequential(); do_on_cancel(|| ()).sequential();
        do_on_terminate(|| ()).sequential(); do_after_terminate(|| ()).sequential();
    }
}
