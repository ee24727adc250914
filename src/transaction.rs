//! Lending a transaction to async code.

use crate::error::{BoxError, Error, Result};
use crate::operator::resource::Outcome;
use crate::plumbing::{Mono, Publisher, Shareable};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use std::fmt;
use std::sync::Arc;
use tokio::sync::Mutex;

type Finish<Tx> = Arc<dyn Fn(Tx) -> BoxFuture<'static, Result<()>> + Send + Sync>;

/// How to begin, commit and roll back transactions of type `Tx`, so that async code can [`run`](Self::run) in one.
///
/// With sqlx it is `Transactional::new(mono! { Ok(pool.begin().await?) }, Transaction::commit, Transaction::rollback)`.
///
/// ```
/// # use monoflux::*;
/// let (database, committed) = std::sync::mpsc::channel();
/// let commit = move |rows: Vec<i32>| std::future::ready(database.send(rows));
/// let transactional = Transactional::new(Mono::just(Vec::new()), commit, async |_| ok(()));
///
/// let insert = |n| transactional.run(async move |rows| {
///     rows.push(n);
///     if n < 0 { Err("negative") } else { Ok(rows.len()) }
/// });
/// assert_eq!(insert(7).block()?, 1);
/// assert!(insert(-1).block().is_err());
/// assert_eq!(Vec::from_iter(committed.try_iter()), [[7]]);
/// # ok(())
/// ```
#[doc(alias("TransactionalOperator", "transaction"))]
pub struct Transactional<Tx> {
    begin: Mono<Tx>,
    commit: Finish<Tx>,
    rollback: Finish<Tx>,
}

impl<Tx: Send + 'static> Transactional<Tx> {
    /// Each subscription to `begin` must give a new transaction.
    pub fn new<C, R, CE: Into<BoxError> + 'static, RE: Into<BoxError> + 'static>(
        begin: Mono<Tx, impl Publisher<Tx>>,
        commit: impl Fn(Tx) -> C + Send + Sync + 'static,
        rollback: impl Fn(Tx) -> R + Send + Sync + 'static,
    ) -> Self
    where
        C: Future<Output = Result<(), CE>> + Send + 'static,
        R: Future<Output = Result<(), RE>> + Send + 'static,
    {
        Self {
            begin: begin.boxed(),
            commit: Arc::new(move |tx| commit(tx).map_err(Error::new).boxed()),
            rollback: Arc::new(move |tx| rollback(tx).map_err(Error::new).boxed()),
        }
    }

    /// For each subscriber, begins a transaction and lends it to a clone of the `async` closure `body`.
    ///
    /// If that succeeds, the transaction is committed, and then the value is given. If it fails, panics or is cancelled,
    /// the transaction is rolled back. A failed commit is the result; a failed rollback joins the error of `body` in one
    /// of kind `Multiple`. A begin, commit or rollback that has started is finished even if the subscriber leaves, as in
    /// [`using_when`](crate::Flux::using_when).
    pub fn run<T: Send + 'static, E: Into<BoxError> + Send + 'static, B>(&self, body: B) -> Mono<T>
    where
        B: AsyncFnOnce(&mut Tx) -> Result<T, E> + for<'a> SendBody<'a, Tx, Result<T, E>> + Shareable,
    {
        let Self { begin, commit, rollback } = self.clone();
        // The use of a resource is dropped before its release starts, so the lock is never waited for.
        let lend = |shared: &Arc<Mutex<Option<Tx>>>| {
            let shared = shared.clone();
            Mono::try_from_future(async move {
                let mut tx = shared.lock().await;
                body.start(tx.as_mut().expect("only the release takes the transaction")).await
            })
        };
        let finish = move |shared: Arc<Mutex<Option<Tx>>>, outcome| {
            let finish = if matches!(outcome, Outcome::Complete) { commit } else { rollback };
            Mono::try_from_future(async move {
                let tx = shared.lock().await.take();
                finish(tx.expect("a resource is released once")).await
            })
        };
        Mono::using_when_outcome(begin.map(|tx| Arc::new(Mutex::new(Some(tx)))), lend, finish).boxed()
    }
}

impl<Tx> Clone for Transactional<Tx> {
    fn clone(&self) -> Self {
        Self { begin: self.begin.clone(), commit: self.commit.clone(), rollback: self.rollback.clone() }
    }
}

impl<Tx> fmt::Debug for Transactional<Tx> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transactional<{}>", std::any::type_name::<Tx>())
    }
}

/// Says that the future of an async closure is `Send`, which a bound on `AsyncFnOnce` cannot.
pub trait SendBody<'a, Tx, R> {
    fn start(self, tx: &'a mut Tx) -> BoxFuture<'a, R>;
}

impl<'a, Tx: 'static, R, F: Future<Output = R> + Send + 'a, B: FnOnce(&'a mut Tx) -> F> SendBody<'a, Tx, R> for B {
    fn start(self, tx: &'a mut Tx) -> BoxFuture<'a, R> {
        Box::pin(self(tx))
    }
}
