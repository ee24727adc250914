// Says: cannot move out of `seen`, a captured variable in an `FnMut` closure
use monoflux::Flux;
use std::collections::HashSet;

fn main() {
    let mut seen = HashSet::new();
    Flux::range(1, 3).map_async(move |n| async move { seen.insert(n) }).subscribe(drop);
}
