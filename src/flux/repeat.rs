use crate::operator::select::pulses;
use crate::operator::sequence::policy;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::ops::ControlFlow::{Break, Continue};

/// # Repeating
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// On completion, subscribes again, `times` more times.
    ///
    /// ```text
    /// -1-2|
    /// repeat(1)
    /// -1-2-1-2|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).repeat(1).collect_list().block()?, [1, 2, 1, 2]);
    /// # ok(())
    /// ```
    pub fn repeat(self, times: usize) -> Flux<T, impl Publisher<T>> {
        self.lift(policy::resubscribe_times(Some(times), false))
    }

    /// Like [`repeat`](Self::repeat), without a limit.
    ///
    /// ```
    /// # use monoflux::*;
    /// assert_eq!(Flux::range(1, 2).repeat_forever().take(5).collect_list().block()?, [1, 2, 1, 2, 1]);
    /// # ok(())
    /// ```
    #[doc(alias("cycle"))]
    pub fn repeat_forever(self) -> Flux<T, impl Publisher<T>> {
        self.lift(policy::resubscribe_times(None, false))
    }

    /// On completion, subscribes again if `again` is true.
    ///
    /// ```
    /// # use monoflux::*;
    /// let mut rounds = 0;
    /// let twice = Flux::just(1).repeat_while(move || {
    ///     rounds += 1;
    ///     rounds < 2
    /// });
    /// assert_eq!(twice.collect_list().block()?, [1, 1]);
    /// # ok(())
    /// ```
    pub fn repeat_while(self, mut again: impl FnMut() -> bool + Shareable) -> Flux<T, impl Publisher<T>> {
        self.lift(policy::resubscribe_while(move |end| end.is_ok() && again())).boxed()
    }

    /// At each completion, sends the number of items of that round through `companion`, and subscribes again at the
    /// companion's next item. The companion's end is the end; it is only looked at between rounds.
    ///
    /// ```text
    /// -1|
    /// repeat_when(rounds => rounds.delay_elements(3).take(2))
    /// -1----1----1|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let polling = Flux::just(1).repeat_when(|rounds| rounds.delay_elements(Duration::from_millis(10)).take(2));
    /// assert_eq!(polling.collect_list().await?, [1, 1, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias("repeatWhen"))]
    pub fn repeat_when<Q: IntoFlux>(
        self,
        companion: impl FnOnce(Flux<u64>) -> Q + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        let describe = |end: crate::Result<()>, items, _: &_| if end.is_ok() { Continue(items) } else { Break(end) };
        self.lift(policy::resubscribe_when(describe, |rounds| pulses(companion(rounds)), false)).boxed()
    }
}
