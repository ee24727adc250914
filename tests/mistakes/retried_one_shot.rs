// Says: build it inside `defer`
use monoflux::Mono;

fn main() -> monoflux::Result<()> {
    Mono::try_from_future(async { Err("the service is down") }).retry(3).block()
}
