//! The reqwest clients behind a `WebClient`.

use crate::error::{Error, ErrorKind, Result};
use crate::scheduler::runtime;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::OnceCell;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub type Configure = Arc<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>;

pub struct Connector {
    pooled: Client,
    configuration: Vec<Configure>,
    unpooled: OnceCell<Client>,
}

impl Connector {
    pub fn build(configuration: Vec<Configure>) -> Result<Self> {
        let unfit = |error: reqwest::Error| {
            Error::caused_by(ErrorKind::InvalidInput, "cannot build the HTTP client", error.without_url())
        };
        Ok(Self {
            pooled: configured(&configuration).build().map_err(unfit)?,
            configuration,
            unpooled: OnceCell::new(),
        })
    }

    /// The settings of `http` are not known, so it also has to serve as the fresh one.
    pub fn adopt(http: Client) -> Self {
        Self { pooled: http.clone(), configuration: Vec::new(), unpooled: http.into() }
    }

    pub fn pooled(&self) -> &Client {
        &self.pooled
    }

    /// A client that opens a new connection each time: where one idle connection has died, the others probably have too.
    pub async fn fresh(&self) -> &Client {
        let build = async || {
            let builder = configured(&self.configuration).pool_max_idle_per_host(0);
            // Building reads the root certificates from disk.
            runtime::library().spawn_blocking(|| builder.build().ok()).await.ok().flatten().ok_or(())
        };
        self.unpooled.get_or_try_init(build).await.unwrap_or(&self.pooled)
    }
}

fn configured(configuration: &[Configure]) -> ClientBuilder {
    let defaults = Client::builder().connect_timeout(CONNECT_TIMEOUT);
    configuration.iter().fold(defaults, |builder, configure| configure(builder)).redirect(Policy::none())
}
