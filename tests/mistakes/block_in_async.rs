// Says: use `.await` or `flat_map` instead
use monoflux::{BoxError, Mono};

fn main() -> Result<(), BoxError> {
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(runtime.spawn(async { Mono::just(1).block() }))??;
    Ok(())
}
