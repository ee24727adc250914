// Says: `Mono::once` takes a value that is not
use monoflux::Mono;

fn main() {
    Mono::just(std::io::stdin()).subscribe(drop);
}
