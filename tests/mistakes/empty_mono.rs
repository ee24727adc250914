// Says: `optional()` gives `None` instead
use monoflux::Mono;

fn main() -> monoflux::Result<()> {
    println!("{}", Mono::just(1).filter(|n| *n > 1).block()?);
    Ok(())
}
