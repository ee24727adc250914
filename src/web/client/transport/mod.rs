//! Exchanges over the network, through reqwest.

mod attempt;
mod builder;
mod clock;
mod connector;
mod download;
mod gzip;
mod partial;
mod pool;
mod read_ahead;
mod redirect;
mod upload;

pub use builder::TransportBuilder;
pub use partial::{discard, read_some};

use super::error::Problem;
use super::request::Target;
use super::{ClientRequest, ClientResponse};
use crate::error::{ErrorKind, Result};
use attempt::{Failure, attempt};
use builder::Options;
use connector::{Connector, Route};
use http::HeaderMap;
use pool::Pool;
use std::sync::Arc;

struct Transport {
    connector: Arc<Connector>,
    pool: Arc<Pool>,
    options: Options,
    default_headers: HeaderMap,
}

impl Transport {
    /// Every call allocates this future, so what is rare is boxed and stays out of it.
    async fn exchange(self: Arc<Self>, mut request: ClientRequest) -> Result<ClientResponse> {
        let mut name = request.target.clone();
        for _ in 0..=redirect::LIMIT {
            let permit = self.pool.acquire(request.url()).await.map_err(|problem| problem.of_request(&name))?;
            let unwanted = {
                let (response, route) = self.send(&request).await.map_err(|failure| failure.of_request(&name))?;
                let Options { follow_redirects, decompress, .. } = self.options;
                let mut response = download::start(response, &name, (permit, route), &self.options);
                response.max_in_memory_size = request.max_in_memory_size;
                let next = follow_redirects.then(|| redirect::next(&request, &response, &self.default_headers));
                let Some(next) = next.flatten() else {
                    if decompress {
                        gzip::decompress(&mut response, &name);
                    }
                    return Ok(response);
                };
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

    async fn send(&self, request: &ClientRequest) -> Result<(reqwest::Response, Route), Failure> {
        let can_resend = request.method().is_idempotent() && request.payload.bytes().is_some();
        match attempt(self.connector.pooled(), request, &self.options).await {
            Err(Failure::Closed(_)) if can_resend => {}
            outcome => return outcome,
        }
        Box::pin(async { attempt(self.connector.fresh().await, request, &self.options).await }).await
    }
}
