use super::{ClientRequest, ClientResponse};
use crate::error::Result;
use crate::operator::source::{future_source, publisher};
use crate::plumbing::{BoxSource, Mono, Publisher, Scope};
use std::fmt;
use std::sync::Arc;

/// The rest of a request's way: the filters that follow, and the transport.
///
/// See [`WebClientBuilder::filter`](super::WebClientBuilder::filter).
#[derive(Clone)]
pub struct ExchangeFunction(Arc<Subscribe>);

type Subscribe = dyn Fn(ClientRequest, &mut Scope<'_>) -> BoxSource<ClientResponse> + Send + Sync;

impl ExchangeFunction {
    pub(super) fn from_async<F>(send: impl Fn(ClientRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ClientResponse>> + Send + 'static,
    {
        Self(Arc::new(move |request, scope| BoxSource::new(future_source(scope.context(), || send(request)))))
    }

    /// For a user's function, which may make up a response that knows nothing of its request.
    pub(super) fn adopting(send: impl Fn(ClientRequest) -> Mono<ClientResponse> + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |request, scope| {
            let (target, limit) = (request.target.clone(), request.max_in_memory_size);
            BoxSource::new(send(request).map(move |response| response.answering(target, limit)).0.subscribe(scope))
        }))
    }

    /// Passes `request` on, once for each subscription.
    pub fn exchange(&self, request: ClientRequest) -> Mono<ClientResponse> {
        self.clone().send(Ok(request)).boxed()
    }

    pub(super) fn send(self, request: Result<ClientRequest>) -> Mono<ClientResponse, impl Publisher<ClientResponse>> {
        Mono::new(publisher(move |scope| match request {
            Ok(request) => self.0(ClientRequest { context: scope.context().clone(), ..request }, scope),
            Err(mistake) => BoxSource::failed(mistake),
        }))
    }
}

impl fmt::Debug for ExchangeFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExchangeFunction").finish_non_exhaustive()
    }
}
