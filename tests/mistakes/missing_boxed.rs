// Says: `.boxed()` makes it a plain `Flux<U>`
use monoflux::Flux;

fn doubled(numbers: Flux<i32>) -> Flux<i32> {
    numbers.map(|n| n * 2)
}

fn main() {
    doubled(Flux::just(1)).subscribe(drop);
}
