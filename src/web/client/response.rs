use super::ResponseError;
use super::request::Target;
use super::transport::{codings, read_some};
use crate::error::{Error, ErrorKind};
use crate::plumbing::{Flux, Mono, Publisher};
use crate::web::codec::{Body, DEFAULT_LIMIT, Media, fail_unless_empty, too_large};
use bytes::Bytes;
use http::{HeaderMap, Response, StatusCode, Version};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// An error body is for diagnosis, so one that is endless or stalls is cut short.
const ERROR_BODY_LIMIT: usize = 64 << 10;
const ERROR_BODY_PATIENCE: Duration = Duration::from_secs(2);

/// A response whose headers have come, and whose body is still to be read.
///
/// The body of a real response can be read once, by this value or by a clone. Dropping them all frees the connection.
/// For a test, make one with [`new`](Self::new) or from an [`http::Response`].
#[derive(Clone)]
pub struct ClientResponse {
    pub(super) status: StatusCode,
    pub(super) version: Version,
    pub(super) headers: HeaderMap,
    pub(super) chunks: Flux<Bytes>,
    /// `None` in a response that was made up, until it is returned to a client.
    pub(super) request: Option<Arc<Target>>,
    pub(super) max_in_memory_size: usize,
    /// False for a body that ends by closing the connection, and so looks the same whole or cut.
    pub(super) is_framed: bool,
    /// Tells the transport that the body is read as one value, and so is no stream that may rightly fall silent.
    pub(super) is_read_whole: Option<Arc<AtomicBool>>,
}

impl ClientResponse {
    /// A response without headers or body.
    pub fn new(status: StatusCode) -> Self {
        Self {
            status,
            version: Version::default(),
            headers: HeaderMap::new(),
            chunks: Flux::empty(),
            request: None,
            max_in_memory_size: DEFAULT_LIMIT,
            is_framed: true,
            is_read_whole: None,
        }
    }

    /// This response with another body.
    #[must_use]
    pub fn with_body(self, chunks: Flux<Bytes, impl Publisher<Bytes>>) -> Self {
        Self { chunks: chunks.boxed(), ..self }
    }

    /// The status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The version of HTTP that carried it.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The headers. `Content-Encoding` and `Content-Length` are gone from a response that is being decompressed.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The headers, to change them.
    pub fn headers_mut(&mut self) -> &mut HeaderMap {
        &mut self.headers
    }

    /// Fails with the [`ResponseError`] for this response, whatever its status.
    pub fn create_error<T: Send + 'static>(self) -> Mono<T> {
        let fail = |response: Self| async {
            let body =
                read_some(response.chunks.clone().into_stream(), response.error_body_limit(), ERROR_BODY_PATIENCE);
            Err::<T, Error>(ResponseError::of(response, body.await))
        };
        Mono::just(self).try_map_async(fail).boxed()
    }

    pub(super) fn error_body_limit(&self) -> usize {
        self.max_in_memory_size.min(ERROR_BODY_LIMIT)
    }

    pub(super) fn answering(self, request: Arc<Target>, max_in_memory_size: usize) -> Self {
        Self { request: self.request.or(Some(request)), max_in_memory_size, ..self }
    }

    /// Fails the body once it passes `limit` bytes in all.
    pub(super) fn capped(self, limit: usize, setting: &'static str) -> Self {
        let mut left = limit;
        let chunks = self.chunks.concat_map(move |chunk: Bytes| {
            let allowed = chunk.slice(..chunk.len().min(left));
            left -= allowed.len();
            match allowed.len() == chunk.len() {
                true => Flux::just(chunk),
                false => Flux::just(allowed).concat_with(Flux::error(too_large("the body", limit, setting))).boxed(),
            }
        });
        Self { chunks: chunks.boxed(), ..self }
    }

    pub(super) fn whole(self) -> Self {
        self.is_read_whole.iter().for_each(|flag| flag.store(true, Relaxed));
        self
    }

    /// The body for a reader of text, which fails if it is still compressed.
    pub(super) fn body(self) -> Body {
        let chunks = match codings(&self.headers).last() {
            Some(coding) => {
                let why = format!("the body has the content coding `{coding}`, and was not decompressed");
                fail_unless_empty(self.chunks, Error::of_kind(ErrorKind::ContentType, why))
            }
            None => self.chunks,
        };
        Body { media: Media::of(&self.headers), chunks, limit: self.max_in_memory_size, is_framed: self.is_framed }
    }
}

impl<B: Into<Bytes>> From<Response<B>> for ClientResponse {
    fn from(response: Response<B>) -> Self {
        let (head, body) = response.into_parts();
        Self { version: head.version, headers: head.headers, chunks: Flux::just(body.into()), ..Self::new(head.status) }
    }
}

/// Leaves out the headers, which may hold secrets.
impl fmt::Debug for ClientResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientResponse").field("status", &self.status).finish_non_exhaustive()
    }
}
