//! The transport's settings, and what `mutate` shares.

use super::Transport;
use super::connector::Connector;
use super::multiplex::STREAMS_PER_CONNECTION;
use super::pool::{Pool, PoolLimits};
use super::recipe::Recipe;
use super::redirect::Trust;
use crate::error::Result;
use crate::web::client::{ExchangeFunction, invalid};
use http::HeaderMap;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Options {
    pub response_timeout: Duration,
    pub read_timeout: Option<Duration>,
    pub follow_redirects: bool,
    pub decompress: bool,
    pub streams_per_connection: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            response_timeout: Duration::from_secs(60),
            read_timeout: None,
            follow_redirects: true,
            decompress: true,
            streams_per_connection: STREAMS_PER_CONNECTION,
        }
    }
}

#[derive(Clone, Default)]
pub struct TransportBuilder {
    pub options: Options,
    pub trust: Option<Trust>,
    recipe: Recipe,
    pool_limits: PoolLimits,
    adopted: Option<reqwest::Client>,
    /// What an earlier `build` made, for as long as its settings stand.
    connector: Option<Arc<Connector>>,
    pool: Option<Arc<Pool>>,
}

impl TransportBuilder {
    pub fn adopt(&mut self, http: reqwest::Client) {
        self.adopted = Some(http);
    }

    pub fn recipe(&mut self) -> &mut Recipe {
        self.connector = None;
        &mut self.recipe
    }

    pub fn pool_limits(&mut self) -> &mut PoolLimits {
        self.pool = None;
        &mut self.pool_limits
    }

    pub fn build(&mut self, default_headers: &HeaderMap) -> Result<ExchangeFunction> {
        if self.pool_limits.max_connections == 0 {
            return Err(invalid("`max_connections` must be at least 1"));
        }
        if self.options.streams_per_connection == 0 {
            return Err(invalid("`max_streams_per_connection` must be at least 1"));
        }
        let connector = self.connector.clone().map_or_else(|| self.new_connector().map(Arc::new), Ok)?;
        self.connector = Some(connector.clone());
        let transport = Arc::new(Transport {
            connector,
            pool: self.pool.get_or_insert_with(|| Arc::new(Pool::new(self.pool_limits))).clone(),
            options: self.options,
            trust: self.trust.clone(),
            default_headers: default_headers.clone(),
        });
        Ok(ExchangeFunction::from_async(move |request| transport.clone().exchange(request)))
    }

    fn new_connector(&self) -> Result<Connector> {
        match &self.adopted {
            None => Connector::build(self.recipe.clone()),
            Some(http) if self.recipe.is_empty() => Ok(Connector::new(http.clone(), None)),
            Some(_) => Err(invalid(
                "`connect_timeout`, `no_proxy` and `configure_reqwest` cannot change a client given to `from_reqwest`",
            )),
        }
    }
}
