use crate::error::BoxError;
use crate::operator::resource::{self, Outcome};
use crate::operator::select::pulses;
use crate::plumbing::{Flux, IntoFlux, Publisher, Shareable};
use std::convert::Infallible;

/// # Resources
impl<T: Send + 'static> Flux<T> {
    /// Acquires a resource for each subscriber, emits what `consume` makes of it, and releases it when that has
    /// completed, failed or been cancelled.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, released) = std::sync::mpsc::channel();
    /// let lines = Flux::using(|| vec![1, 2], |file| Flux::from_iter(file.clone()), move |file| send.send(file).unwrap());
    /// assert_eq!(lines.block_first()?, 1);
    /// assert_eq!(released.try_recv()?, [1, 2]);
    /// # ok(())
    /// ```
    pub fn using<R: Send + 'static, Q: IntoFlux<Item = T>>(
        acquire: impl Fn() -> R + Send + Sync + 'static,
        consume: impl FnOnce(&R) -> Q + Shareable,
        release: impl FnOnce(R) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        Self::try_using(move || Ok::<R, Infallible>(acquire()), consume, release)
    }

    /// Like [`using`](Self::using), and fails if `acquire` does.
    ///
    /// ```
    /// # use monoflux::*;
    /// let sizes = Flux::try_using(|| std::fs::File::open("/no/such/file"), |_| Flux::just(0), drop);
    /// assert!(sizes.block_last().is_err());
    /// ```
    pub fn try_using<R: Send + 'static, E: Into<BoxError> + 'static, Q: IntoFlux<Item = T>>(
        acquire: impl Fn() -> Result<R, E> + Send + Sync + 'static,
        consume: impl FnOnce(&R) -> Q + Shareable,
        release: impl FnOnce(R) + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        Self::defer(move || {
            acquire().map_or_else(Self::error, |held| resource::using(held, consume.clone(), release.clone()))
        })
    }

    /// Like [`using`](Self::using), with a resource that is the first item of `acquire`, and a release that is
    /// asynchronous. The end waits for the release, and a failed release is an error.
    ///
    /// If the subscriber leaves, an acquisition or a release that has begun is finished by a task, and what was
    /// acquired is released.
    ///
    /// ```text
    /// acquire  --r|
    /// consume    -1-2|
    /// release        ---|
    ///          ---1-2---|
    /// ```
    ///
    /// ```
    /// # use monoflux::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> Result<(), BoxError> {
    /// let (send, released) = std::sync::mpsc::channel();
    /// let close = move |connection| Mono::delay(Duration::from_millis(5)).map(move |_| send.send(connection));
    /// assert_eq!(Flux::using_when(Mono::just("db"), |_| Flux::range(1, 2), close).collect_list().await?, [1, 2]);
    /// assert_eq!(released.try_recv()?, "db");
    /// # Ok(()) }
    /// ```
    #[doc(alias("usingWhen", "bracket"))]
    pub fn using_when<R: Send + 'static, Q: IntoFlux<Item = T>, C: IntoFlux>(
        acquire: impl IntoFlux<Item = R>,
        consume: impl FnOnce(&R) -> Q + Shareable,
        release: impl FnOnce(R) -> C + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        Self::using_when_outcome(acquire, consume, |resource, _| release(resource))
    }

    /// Like [`using_when`](Self::using_when), with a release that is told how the use ended.
    ///
    /// ```
    /// # use monoflux::*;
    /// let (send, ending) = std::sync::mpsc::channel();
    /// let finish = move |_, outcome| {
    ///     let statement = if matches!(outcome, Outcome::Complete) { "COMMIT" } else { "ROLLBACK" };
    ///     Mono::just(statement).map(move |statement| send.send(statement))
    /// };
    /// let rows = Flux::using_when_outcome(Mono::just("tx"), |_| Flux::<i32>::error("conflict"), finish);
    /// assert!(rows.block_last().is_err());
    /// assert_eq!(ending.try_recv()?, "ROLLBACK");
    /// # ok(())
    /// ```
    pub fn using_when_outcome<R: Send + 'static, Q: IntoFlux<Item = T>, C: IntoFlux>(
        acquire: impl IntoFlux<Item = R>,
        consume: impl FnOnce(&R) -> Q + Shareable,
        release: impl FnOnce(R, Outcome) -> C + Shareable,
    ) -> Flux<T, impl Publisher<T>> {
        let acquire = acquire.into_flux().take(1).boxed();
        resource::using_when(
            acquire,
            |held| consume(held).into_flux().boxed(),
            |held, outcome| pulses(release(held, outcome)),
        )
    }
}
