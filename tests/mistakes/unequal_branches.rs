// Says: `.boxed()` makes it a plain `Mono<U>`
use monoflux::{Flux, Mono};

fn main() {
    Flux::range(1, 3).flat_map(|n| if n > 1 { Mono::just(n).map(|n| n * 2) } else { Mono::empty() }).subscribe(drop);
}
