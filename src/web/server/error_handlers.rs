//! One place where a service's own errors become responses.

use super::ResponseStatusError;
use crate::error::Error;
use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};
use tokio::task::futures::TaskLocalFuture;
use tower_layer::Layer;
use tower_service::Service;

type Handler = Arc<dyn Fn(&(dyn StdError + 'static)) -> Option<ResponseStatusError> + Send + Sync>;

tokio::task_local! {
    /// The handlers of the layers that the request has passed, from the innermost out.
    static CURRENT: ErrorHandlers;
}

/// A layer for a router that says how errors of your own types are answered, as Spring's `@ExceptionHandler` does.
///
/// It applies wherever an [`Error`] becomes a response: in `into_json` and its siblings, and where a handler returns
/// one. The error is searched from the outside in, as by [`Error::downcast_ref`], for the first cause that has a handler
/// or is a [`ResponseStatusError`]. A handler for `Error` itself gets all the rest. Inner layers go before outer ones.
///
/// ```
/// # use axum::{Router, routing::get};
/// # use monoflux::{ErrorHandlers, Mono, ResponseStatusError, http::{Request, StatusCode}};
/// # use tower_service::Service;
/// #[derive(Debug, thiserror::Error)]
/// #[error("there is no user {0}")]
/// struct NoSuchUser(u32);
///
/// # #[tokio::main] async fn main() -> Result<(), monoflux::BoxError> {
/// let not_found = |error: &NoSuchUser| ResponseStatusError::new(StatusCode::NOT_FOUND, error.to_string());
/// let mut app = Router::new()
///     .route("/", get(|| Mono::<String>::error(NoSuchUser(7)).into_json()))
///     .layer(ErrorHandlers::new().on(not_found));
/// assert_eq!(app.call(Request::new(String::new())).await?.status(), 404);
/// # Ok(()) }
/// ```
#[doc(alias("ExceptionHandler", "ControllerAdvice"))]
#[derive(Clone, Default)]
#[must_use = "give it to `Router::layer`"]
pub struct ErrorHandlers(Arc<[Handler]>);

impl ErrorHandlers {
    /// A layer without handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers errors of type `E` with what `respond` makes of them.
    pub fn on<E: StdError + 'static>(
        self,
        respond: impl Fn(&E) -> ResponseStatusError + Send + Sync + 'static,
    ) -> Self {
        let handler: Handler = Arc::new(move |error| error.downcast_ref().map(&respond));
        self.followed_by(&[handler])
    }

    fn followed_by(&self, others: &[Handler]) -> Self {
        Self(self.0.iter().chain(others).cloned().collect())
    }

    /// What the layers around the current request make of `error`.
    pub(super) fn handle(error: &Error) -> Option<ResponseStatusError> {
        let Self(handlers) = CURRENT.try_with(Self::clone).ok()?;
        let respond = |cause| handlers.iter().find_map(|handler| handler(cause));
        for cause in error.links().filter(|cause| !cause.is::<Error>()) {
            match respond(cause) {
                None if !cause.is::<ResponseStatusError>() => {}
                response => return response,
            }
        }
        respond(error)
    }
}

impl fmt::Debug for ErrorHandlers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ErrorHandlers").finish_non_exhaustive()
    }
}

impl<S> Layer<S> for ErrorHandlers {
    type Service = ErrorHandling<S>;

    fn layer(&self, inner: S) -> ErrorHandling<S> {
        ErrorHandling { inner, handlers: self.clone() }
    }
}

/// A service under [`ErrorHandlers`].
#[derive(Clone, Debug)]
pub struct ErrorHandling<S> {
    inner: S,
    handlers: ErrorHandlers,
}

impl<R, S: Service<R>> Service<R> for ErrorHandling<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = TaskLocalFuture<ErrorHandlers, S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: R) -> Self::Future {
        let with_outer = CURRENT.try_with(|outer| self.handlers.followed_by(&outer.0));
        let handlers = with_outer.unwrap_or_else(|_| self.handlers.clone());
        let response = CURRENT.sync_scope(handlers.clone(), || self.inner.call(request));
        CURRENT.scope(handlers, response)
    }
}
