//! What a status means for `retrieve`.

use super::{ClientResponse, ResponseError};
use crate::error::{Error, ErrorKind};
use crate::plumbing::{Flux, Mono, Publisher};
use crate::sync::Mutex;
use http::StatusCode;
use std::sync::Arc;

#[derive(Clone)]
pub struct StatusHandler {
    matches: Arc<dyn Fn(StatusCode) -> bool + Send + Sync>,
    handle: Arc<dyn Fn(ClientResponse) -> Mono<Error> + Send + Sync>,
}

impl StatusHandler {
    pub fn new<P: Publisher<Error>>(
        matches: impl Fn(StatusCode) -> bool + Send + Sync + 'static,
        handle: impl Fn(ClientResponse) -> Mono<Error, P> + Send + Sync + 'static,
    ) -> Self {
        Self { matches: Arc::new(matches), handle: Arc::new(move |response| handle(response).boxed()) }
    }

    /// A handler that reads the body for its error has none to give if the body is empty, or is not what it expects.
    /// The status must not get lost then.
    fn apply(&self, response: ClientResponse) -> Mono<ClientResponse> {
        let (watched, seen) = watch_body(response.clone());
        let verdict = move |outcome: Result<Option<Error>, Error>| match (outcome, seen.lock().take()) {
            (Ok(None), None) => Ok(response),
            (Ok(None), Some(body)) => Err(ResponseError::of(response, body.into())),
            (Err(error), Some(body)) if is_unreadable(&error) => Err(ResponseError::of(response, body.into())),
            (Ok(Some(error)) | Err(error), _) => Err(error),
        };
        (self.handle)(watched)
            .optional()
            .map(Ok)
            .on_error_resume(|error| Mono::just(Err(error)))
            .try_map(verdict)
            .boxed()
    }
}

/// The response, if its body is to be read, by the first of `handlers` that matches or else by the rule for all.
pub fn check<'a>(
    response: ClientResponse,
    mut handlers: impl Iterator<Item = &'a StatusHandler>,
) -> Mono<ClientResponse> {
    match handlers.find(|handler| (handler.matches)(response.status)) {
        Some(handler) => handler.apply(response),
        None if response.status.is_success() => Mono::just(response),
        None => response.create_error(),
    }
}

/// Keeps the start of the body, which is `None` as long as nobody has subscribed to it.
fn watch_body(response: ClientResponse) -> (ClientResponse, Arc<Mutex<Option<Vec<u8>>>>) {
    let seen = Arc::new(Mutex::new(None));
    let (chunks, limit, record) = (response.chunks.clone(), response.error_body_limit(), seen.clone());
    let watched = Flux::defer(move || {
        let record = record.clone();
        *record.lock() = Some(Vec::new());
        chunks.clone().do_on_next(move |chunk| {
            record
                .lock()
                .iter_mut()
                .for_each(|start: &mut Vec<u8>| start.extend(chunk.iter().take(limit - start.len())));
        })
    });
    (response.with_body(watched), seen)
}

fn is_unreadable(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::ContentType | ErrorKind::Decode | ErrorKind::Truncated | ErrorKind::Limit)
}
