//! The steps by which a server stops.

use crate::plumbing::Mono;
use axum::extract::FromRequestParts;
use futures_util::future::{Either, select};
use http::request::Parts;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Phase {
    #[default]
    Serving,
    Draining,
    Stopped,
}

/// Tells a handler that [`RunningServer::shutdown`](super::RunningServer::shutdown) has begun, so that it can end a
/// stream or a WebSocket in good order. Under any other server it never begins.
///
/// ```
/// # use axum::{Router, routing::get};
/// # use monoflux::{Flux, HttpServer, Shutdown, WebClient};
/// # use std::time::Duration;
/// let feed = |shutdown: Shutdown| Flux::<u32>::never().take_until_other(shutdown.begun()).into_sse();
/// let server = HttpServer::new(Router::new().route("/", get(feed))).bind("127.0.0.1:0")?;
/// let client = WebClient::builder().base_url(&format!("http://{}", server.local_addr())).no_proxy().build()?;
/// let events = client.get("/").retrieve().to_entity_flux::<u32>().block()?.into_body();
/// server.shutdown(Duration::from_secs(30)).block()?;
/// assert_eq!(events.count().block()?, 0);
/// # monoflux::ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Shutdown(
    /// Each connection has an `Arc` of its own, so that requests on different threads share no counter.
    Arc<watch::Sender<Phase>>,
);

impl Shutdown {
    /// Emits when the shutdown begins, or at once if it has.
    pub fn begun(&self) -> Mono<()> {
        Mono::just(self.clone()).map_async(|this| async move { this.reached(Phase::Draining).await }).boxed()
    }

    pub(super) fn for_connection(&self) -> Self {
        Self(Arc::new((*self.0).clone()))
    }

    /// Moves on to `next`, unless the server is past it.
    pub(super) fn enter(&self, next: Phase) {
        self.0.send_modify(|now| *now = if *now < next { next } else { *now });
    }

    /// The output of `work`, unless the server reaches `end` first.
    pub(super) async fn before<F: Future>(&self, end: Phase, work: F) -> Option<F::Output> {
        match select(pin!(self.reached(end)), pin!(work)).await {
            Either::Left(_) => None,
            Either::Right((output, _)) => Some(output),
        }
    }

    async fn reached(&self, phase: Phase) {
        self.0.subscribe().wait_for(|now| *now >= phase).await.ok();
    }
}

impl<S: Sync> FromRequestParts<S> for Shutdown {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(request.extensions.get().cloned().unwrap_or_default())
    }
}
