//! How the reqwest clients behind one `WebClient` are built.

use super::multiplex::{CONNECTION_WINDOW, STREAM_WINDOW};
use crate::runtime;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
use std::sync::Arc;
use std::time::Duration;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const USER_AGENT: &str = concat!("monoflux/", env!("CARGO_PKG_VERSION"));

/// hyper's own limits, of 100 lines and 16 KiB, refuse responses that set many cookies.
const HTTP1_HEADER_LINES: usize = 1000;
const HTTP2_HEADER_BYTES: u32 = 256 << 10;

#[derive(Clone, Default)]
pub struct Recipe {
    steps: Vec<Arc<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>>,
    /// Whether a step is the user's own. It may then set anything, and reqwest does not tell what.
    pub is_custom: bool,
}

impl Recipe {
    pub fn push(&mut self, step: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static) {
        self.steps.push(Arc::new(step));
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn builder(&self) -> ClientBuilder {
        self.steps.iter().fold(defaults(), |builder, step| step(builder)).redirect(Policy::none())
    }
}

fn defaults() -> ClientBuilder {
    let builder = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(USER_AGENT)
        .no_decompression()
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_max_headers(HTTP1_HEADER_LINES)
        .http2_max_header_list_size(HTTP2_HEADER_BYTES)
        .http2_initial_stream_window_size(STREAM_WINDOW)
        .http2_initial_connection_window_size(CONNECTION_WINDOW);
    // reqwest's 30 seconds would end an upload to a busy server before `response_timeout` does.
    #[cfg(any(target_os = "android", target_os = "fuchsia", target_os = "linux"))]
    let builder = builder.tcp_user_timeout(None);
    builder
}

/// Builds on a thread that may block, since building reads the root certificates from disk.
pub async fn build_aside(builder: ClientBuilder) -> Option<Arc<Client>> {
    runtime::library().spawn_blocking(|| builder.build().ok().map(Arc::new)).await.ok().flatten()
}
