use crate::operator::once_ref;
use crate::operator::step::filter;
use crate::protocol::{Mono, Publisher, Shareable};

/// # Filtering
impl<T: Send + 'static, P: Publisher<T>> Mono<T, P> {
    /// Completes empty unless `keep` is true of the value.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Mono::just(3).filter(|n| n % 2 == 0).block_optional()?, None);
    /// # ok(())
    /// ```
    #[inline]
    pub fn filter(self, keep: impl FnOnce(&T) -> bool + Shareable) -> Mono<T, impl Publisher<T>> {
        self.lift(filter::filter(once_ref(keep)))
    }
}
