//! Ready-made filters for [`WebClientBuilder::filter`](crate::WebClientBuilder::filter).

use super::headers::basic_credentials;
use super::{ClientRequest, ClientResponse, ExchangeFunction};
use crate::error::{BoxError, Error};
use crate::plumbing::{Mono, Shareable};
use http::StatusCode;
use http::header::AUTHORIZATION;

/// Gives every request basic authentication, in place of any other.
pub fn basic_auth(
    user: &str,
    password: &str,
) -> impl Fn(ClientRequest, ExchangeFunction) -> Mono<ClientResponse> + Shareable + use<> {
    let credentials = basic_credentials(user, password);
    move |mut request, next| match credentials.clone() {
        Ok(credentials) => {
            request.headers_mut().insert(AUTHORIZATION, credentials);
            next.exchange(request)
        }
        Err(mistake) => Mono::error(mistake),
    }
}

/// Fails with `error` when the status `matches`, also under `exchange_to_mono` and `exchange_to_flux`.
pub fn status_error<E: Into<BoxError> + 'static>(
    matches: impl Fn(StatusCode) -> bool + Shareable,
    error: impl Fn(ClientResponse) -> E + Shareable,
) -> impl Fn(ClientRequest, ExchangeFunction) -> Mono<ClientResponse> + Shareable {
    move |request, next| {
        let (matches, error) = (matches.clone(), error.clone());
        let check = move |response: ClientResponse| match matches(response.status()) {
            true => Err(Error::new(error(response))),
            false => Ok(response),
        };
        next.exchange(request).try_map(check).boxed()
    }
}

/// Fails a body, even a streamed one, with a `Limit` error once it passes `limit` bytes.
pub fn limit_response_size(
    limit: usize,
) -> impl Fn(ClientRequest, ExchangeFunction) -> Mono<ClientResponse> + Shareable {
    move |request, next| {
        next.exchange(request).map(move |response| response.capped(limit, "limit_response_size")).boxed()
    }
}
