use crate::error::{BoxError, Result};
use crate::operator::end::{self, Terminal};
use crate::plumbing::{Flux, Publisher};
use std::convert::Infallible;

/// # Consuming once
///
/// These subscribe once, so their closures may own or borrow anything, such as a writer. For that reason the closure
/// runs on whoever awaits or blocks on the [`Terminal`], as the body of a loop over [`into_stream`](Self::into_stream)
/// does, even below a `publish_on`. Work in flight upstream goes on while it is busy.
impl<T: Send + 'static, P: Publisher<T>> Flux<T, P> {
    /// Calls `f` with each item. Its first error cancels the upstream, and is the result.
    ///
    /// ```
    /// # use monoflux::*;
    /// use std::io::Write;
    ///
    /// let mut file = Vec::new();
    /// Flux::range(1, 2).try_for_each(|n| writeln!(file, "{n}")).block()?;
    /// assert_eq!(file, b"1\n2\n");
    /// # ok(())
    /// ```
    pub fn try_for_each<E: Into<BoxError> + 'static>(
        self,
        mut f: impl FnMut(T) -> Result<(), E>,
    ) -> Terminal<impl Future<Output = Result<()>>> {
        end::try_fold(self.0, (), move |(), item| f(item))
    }

    /// Like [`for_each`](Self::for_each), for a closure that borrows or cannot be cloned.
    ///
    /// ```
    /// # use monoflux::*;
    /// let mut seen = Vec::new();
    /// Flux::range(1, 2).for_each_local(|n| seen.push(n)).block()?;
    /// assert_eq!(seen, [1, 2]);
    /// # ok(())
    /// ```
    pub fn for_each_local(self, mut f: impl FnMut(T)) -> Terminal<impl Future<Output = Result<()>>> {
        self.fold_local((), move |(), item| f(item))
    }

    /// Like [`fold`](Self::fold), for a total or a closure that borrows or cannot be cloned.
    ///
    /// ```
    /// # use monoflux::*;
    /// let prices = vec![5, 7, 9];
    /// assert_eq!(Flux::from_iter([0, 2]).fold_local(0, |sum, index| sum + prices[index]).block()?, 14);
    /// # ok(())
    /// ```
    pub fn fold_local<A>(
        self,
        initial: A,
        mut combine: impl FnMut(A, T) -> A,
    ) -> Terminal<impl Future<Output = Result<A>>> {
        end::try_fold(self.0, initial, move |total, item| Ok::<A, Infallible>(combine(total, item)))
    }

    /// Awaits `f` for each item, one at a time. An `async` closure may use what it has captured across an `.await`.
    ///
    /// The compiler cannot prove that the call of an `async` closure is `Send` if that closure borrows. In a spawned task
    /// or a handler, `move` the writer in, or loop over [`into_stream`](Self::into_stream).
    ///
    /// ```
    /// # use monoflux::*;
    /// let mut seen = Vec::new();
    /// Flux::range(1, 2).for_each_async(async |n| seen.push(async { n * 10 }.await)).block()?;
    /// assert_eq!(seen, [10, 20]);
    /// # ok(())
    /// ```
    pub fn for_each_async(self, mut f: impl AsyncFnMut(T)) -> Terminal<impl Future<Output = Result<()>>> {
        self.try_for_each_async(async move |item| {
            f(item).await;
            Ok::<(), Infallible>(())
        })
    }

    /// Like [`for_each_async`](Self::for_each_async). The first error of `f` cancels the upstream, and is the result.
    ///
    /// ```
    /// # use monoflux::*;
    /// use tokio::io::AsyncWriteExt;
    ///
    /// let mut file = Vec::new();
    /// Flux::from_iter(["a", "b"]).try_for_each_async(async |text| file.write_all(text.as_bytes()).await).block()?;
    /// assert_eq!(file, b"ab");
    /// # ok(())
    /// ```
    pub fn try_for_each_async<E: Into<BoxError> + 'static>(
        self,
        f: impl AsyncFnMut(T) -> Result<(), E>,
    ) -> Terminal<impl Future<Output = Result<()>>> {
        end::try_for_each_async(self.0, f)
    }
}
