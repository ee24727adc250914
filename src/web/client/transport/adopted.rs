//! Guards for a client given to `from_reqwest`, whose redirect policy can be neither read nor changed.

use crate::error::ErrorKind;
use crate::web::client::error::Problem;
use bytes::Bytes;
use hyper::body::{Body, Frame};
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};
use url::{Position, Url};

/// A body that reqwest cannot send twice, so that it hands over any redirect that would keep the body.
///
/// It has no size hint, since reqwest would replace a body that is known to be empty.
pub struct SentOnce(pub Bytes);

impl Body for SentOnce {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready((!self.0.is_empty()).then(|| Ok(Frame::data(std::mem::take(&mut self.0)))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }
}

/// Fails if reqwest has gone to another origin by itself, as it still can when a redirect drops the body.
pub fn check_origin(requested: &Url, answered: &Url) -> Result<(), Problem> {
    if requested[..Position::BeforePath] == answered[..Position::BeforePath] {
        return Ok(());
    }
    let what = "was redirected to another origin by the client given to `from_reqwest`, which takes custom headers \
                along; build that client with `.redirect(Policy::none())`";
    Err(Problem::new(ErrorKind::InvalidInput, what))
}
