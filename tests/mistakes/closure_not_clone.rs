// Says: put a value that is not `Clone` in an `Arc`
use monoflux::Flux;
use std::sync::Mutex;

fn main() {
    let seen = Mutex::new(Vec::new());
    Flux::range(1, 3).do_on_next(move |n| seen.lock().unwrap().push(*n)).subscribe(drop);
}
