// Says: end with `monoflux::ok(value)`
use monoflux::Flux;

fn main() {
    Flux::just("1").try_map(|text| Ok(text.parse::<i32>()? + 1)).subscribe(drop);
}
