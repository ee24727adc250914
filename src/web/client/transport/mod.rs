//! Exchanges over the network, through reqwest.

mod adopted;
mod attempt;
mod builder;
mod clock;
mod coding;
mod connector;
mod download;
mod multiplex;
mod partial;
mod per_origin;
mod pool;
mod read_ahead;
mod recipe;
mod redirect;
mod upload;

pub use builder::TransportBuilder;
pub use coding::codings;
pub use partial::{discard, read_some};

use super::error::Problem;
use super::request::Target;
use super::{ClientRequest, ClientResponse};
use crate::error::{ErrorKind, Result};
use attempt::{Answer, Failure, attempt};
use builder::Options;
use connector::Connector;
use http::HeaderMap;
use pool::Pool;
use redirect::Trust;
use std::sync::Arc;

struct Transport {
    connector: Arc<Connector>,
    pool: Arc<Pool>,
    options: Options,
    trust: Option<Trust>,
    default_headers: HeaderMap,
}

impl Transport {
    /// Every call allocates this future, so what is rare is boxed and stays out of it.
    async fn exchange(self: Arc<Self>, mut request: ClientRequest) -> Result<ClientResponse> {
        let (mut name, mut options) = (request.target.clone(), self.options);
        // A request with a limit of its own, such as a long poll, may need more time than the client gives.
        options.response_timeout = options.response_timeout.max(request.timeout.unwrap_or_default());
        for _ in 0..=redirect::LIMIT {
            self.connector.check_scheme(request.url())?;
            let permit = self.pool.acquire(request.url()).await.map_err(|problem| problem.of_request(&name))?;
            let unwanted = {
                let answer = self.send(&request, &options).await.map_err(|failure| failure.of_request(&name))?;
                let mut response = download::start(answer, permit, &name, &options);
                response.max_in_memory_size = request.max_in_memory_size;
                let next = options.follow_redirects.then(|| redirect::next(&request, &response, &self.default_headers));
                let Some(next) = next.flatten() else {
                    if options.decompress {
                        coding::decompress(&mut response, &name);
                    }
                    return Ok(response);
                };
                if self.connector.is_custom() {
                    let checked = redirect::check_trust(request.url(), next.url(), self.trust.as_ref());
                    checked.map_err(|problem| problem.of_request(&name))?;
                }
                request = next;
                response.chunks
            };
            Box::pin(discard(unwanted.into_stream())).await;
            // A redirect may turn a POST into a GET, but trying again would start with the POST.
            name = Arc::new(Target { method: name.method.clone(), url: request.url().clone() });
        }
        let what = format!("was redirected more than {} times", redirect::LIMIT);
        Err(Problem::new(ErrorKind::Request, what).of_request(&name))
    }

    async fn send(&self, request: &ClientRequest, options: &Options) -> Result<Answer, Failure> {
        let is_buffered = request.payload.bytes().is_some();
        let route = self.connector.pooled(request.url(), options.streams_per_connection).await;
        let pause = match attempt(route, request, options, upload::PAUSE).await {
            Err(Failure::Closed(_)) if is_buffered && request.method().is_idempotent() => upload::PAUSE_AFTER_CLOSE,
            Err(Failure::Refused(_)) if is_buffered => upload::PAUSE,
            outcome => return outcome,
        };
        Box::pin(async move { attempt(self.connector.fresh().await, request, options, pause).await }).await
    }
}
