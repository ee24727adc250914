// Says: end it with `subscribe`
#![deny(unused_must_use)]
use monoflux::Flux;

fn main() {
    Flux::range(1, 3).do_on_next(|n| println!("{n}"));
}
