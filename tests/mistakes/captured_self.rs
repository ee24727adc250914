// Says: borrowed data escapes outside of method
use monoflux::{Mono, mono};

struct Repository(Vec<i32>);

impl Repository {
    fn count(&self) -> Mono<usize> {
        mono! { Ok(self.0.len()) }
    }
}

fn main() {
    Repository(vec![1]).count().subscribe(drop);
}
