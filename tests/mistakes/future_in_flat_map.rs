// Says: for a future `map_async`
use monoflux::Flux;

fn main() {
    Flux::range(1, 3).flat_map(|n| async move { n * 2 }).subscribe(drop);
}
