use super::{ClientRequest, ClientResponse};
use crate::operator::source::publisher;
use crate::protocol::{Mono, Publisher};
use std::fmt;
use std::sync::Arc;

/// The rest of a request's way: the filters that follow, and the transport.
///
/// See [`WebClientBuilder::filter`](super::WebClientBuilder::filter).
#[derive(Clone)]
pub struct ExchangeFunction(Arc<dyn Fn(ClientRequest) -> Mono<ClientResponse> + Send + Sync>);

impl ExchangeFunction {
    pub(super) fn new(send: impl Fn(ClientRequest) -> Mono<ClientResponse> + Send + Sync + 'static) -> Self {
        Self(Arc::new(send))
    }

    /// For a user's function, which may make up a response that knows nothing of its request.
    pub(super) fn adopting(send: impl Fn(ClientRequest) -> Mono<ClientResponse> + Send + Sync + 'static) -> Self {
        Self::new(move |request| {
            let (target, limit) = (request.target.clone(), request.max_in_memory_size);
            send(request).map(move |response| response.answering(target, limit)).boxed()
        })
    }

    /// Passes `request` on, once for each subscription.
    pub fn exchange(&self, request: ClientRequest) -> Mono<ClientResponse> {
        let send = self.0.clone();
        let sent = publisher(move |scope| {
            send(ClientRequest { context: scope.context().clone(), ..request }).0.subscribe(scope)
        });
        Mono::new(sent).boxed()
    }
}

impl fmt::Debug for ExchangeFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExchangeFunction").finish_non_exhaustive()
    }
}
