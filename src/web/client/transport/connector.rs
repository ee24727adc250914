//! The reqwest clients behind a `WebClient`, and the runtimes that drive their connections.
//!
//! hyper runs a connection on the runtime that is current when it opens. A caller's runtime may be gone, or idle, by the
//! time that another caller takes the connection from the pool, so connections run on the library's. Our own event loops
//! are always driven: a busy one gets a pool to itself, which saves each exchange two trips between threads.

use super::multiplex::{StreamSlot, Streams};
use super::per_origin::PerOrigin;
use super::recipe::{Recipe, build_aside};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{self, Executor};
use crate::sync::Mutex;
use foldhash::HashMap;
use reqwest::{Client, ClientBuilder};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock, Weak};
use tokio::runtime::{Handle, Id};
use tokio::sync::OnceCell;
use url::Url;

/// Exchanges after which an event loop is worth a client of its own, with its copy of the root certificates.
const BUSY: usize = 100;

pub struct Connector {
    shared: Arc<Client>,
    /// `None` if the client came ready-made, so that no other like it can be built.
    recipe: Option<Recipe>,
    /// Why HTTPS cannot be used, on a system without root certificates.
    tls_failure: Option<Error>,
    unpooled: OnceCell<Arc<Client>>,
    by_loop: Mutex<HashMap<Id, LoopClient>>,
    streams: PerOrigin<Streams>,
    /// The clients for the HTTP/2 streams that the first has no room for, by their index.
    further: Mutex<HashMap<usize, Arc<OnceCell<Arc<Client>>>>>,
}

thread_local! {
    /// Shows whether a loop's thread is still there.
    static THREAD: Arc<()> = Arc::new(());
}

struct LoopClient {
    thread: Weak<()>,
    exchanges: usize,
    http: Arc<OnceLock<Arc<Client>>>,
}

/// The way that one attempt takes. An event loop goes on running for as long as a route through it is held.
pub struct Route {
    pub http: Arc<Client>,
    pub slot: Option<StreamSlot>,
    pub is_adopted: bool,
    event_loop: Option<(Arc<dyn Executor>, Handle)>,
}

impl Connector {
    pub fn build(recipe: Recipe) -> Result<Self> {
        let build = |recipe: Recipe| recipe.builder().build().map(|http| Self::new(http, Some(recipe)));
        let built = build(recipe.clone());
        // reqwest cannot be built without root certificates, although plain HTTP needs none.
        #[cfg(feature = "tls")]
        let built = built.or_else(|error| {
            let mut recipe = recipe;
            recipe.push(|http| http.tls_certs_only([]));
            let why = crate::web::client::error::root_cause(&error);
            let tls_failure = Some(Error::of_kind(ErrorKind::InvalidInput, format!("cannot use HTTPS: {why}")));
            build(recipe).map(|connector| Self { tls_failure, ..connector })
        });
        built.map_err(|error| {
            Error::caused_by(ErrorKind::InvalidInput, "cannot build the HTTP client", error.without_url())
        })
    }

    pub fn new(http: Client, recipe: Option<Recipe>) -> Self {
        let (tls_failure, unpooled, by_loop, streams, further) = Default::default();
        Self { shared: http.into(), recipe, tls_failure, unpooled, by_loop, streams, further }
    }

    /// Whether reqwest has settings that we cannot see, such as default headers.
    pub fn is_custom(&self) -> bool {
        self.recipe.as_ref().is_none_or(|recipe| recipe.is_custom)
    }

    pub fn check_scheme(&self, url: &Url) -> Result<()> {
        self.tls_failure.clone().filter(|_| url.scheme() == "https").map_or(Ok(()), Err)
    }

    pub async fn pooled(&self, url: &Url, streams_per_connection: usize) -> Route {
        let may_multiplex = self.recipe.as_ref().is_some_and(|recipe| recipe.is_custom || url.scheme() == "https");
        let reserve = || self.streams.get_or_insert_with(url, Streams::default).reserve(streams_per_connection);
        let slot = may_multiplex.then(reserve);
        let route = match slot.as_ref().map_or(0, |slot| slot.client) {
            0 => self.on_this_loop().unwrap_or_else(|| self.route(&self.shared)),
            index => {
                let client = self.further.lock().entry(index).or_default().clone();
                Box::pin(self.built_on_demand(&client, |http| http)).await
            }
        };
        Route { slot, ..route }
    }

    /// Opens a new connection: where one idle connection has died, the others probably have too.
    pub async fn fresh(&self) -> Route {
        self.built_on_demand(&self.unpooled, |http| http.pool_max_idle_per_host(0)).await
    }

    /// If building fails this time, the shared client still serves.
    async fn built_on_demand(
        &self,
        client: &OnceCell<Arc<Client>>,
        adjust: fn(ClientBuilder) -> ClientBuilder,
    ) -> Route {
        let build = async || build_aside(adjust(self.recipe.as_ref().ok_or(())?.builder())).await.ok_or(());
        self.route(client.get_or_try_init(build).await.unwrap_or(&self.shared))
    }

    fn route(&self, http: &Arc<Client>) -> Route {
        Route { http: http.clone(), slot: None, is_adopted: self.recipe.is_none(), event_loop: None }
    }

    fn on_this_loop(&self) -> Option<Route> {
        let (recipe, (event_loop, handle)) = (self.recipe.as_ref()?, runtime::current_loop()?);
        let mut by_loop = self.by_loop.lock();
        if !by_loop.contains_key(&handle.id()) {
            by_loop.retain(|_, client| client.thread.strong_count() > 0);
        }
        let unused = || LoopClient { thread: THREAD.with(Arc::downgrade), exchanges: 0, http: Arc::default() };
        let client = by_loop.entry(handle.id()).or_insert_with(unused);
        client.exchanges = client.exchanges.saturating_add(1);
        if client.exchanges == BUSY {
            let (slot, recipe) = (client.http.clone(), recipe.clone());
            runtime::library().spawn(async move { build_aside(recipe.builder()).await.map(|http| slot.set(http)) });
        }
        Some(Route { event_loop: Some((event_loop, handle)), ..self.route(client.http.get()?) })
    }
}

impl Route {
    pub fn runtime(&self) -> &Handle {
        self.event_loop.as_ref().map_or_else(|| runtime::library(), |(_, handle)| handle)
    }

    /// Calls `f` so that the connections and timers which it starts run on this route's runtime.
    pub fn enter<R>(&self, f: impl FnOnce() -> R) -> R {
        let _entered = self.runtime().enter();
        f()
    }

    pub fn drive<F: Future>(&self, mut future: Pin<&mut F>) -> impl Future<Output = F::Output> {
        poll_fn(move |cx| self.enter(|| future.as_mut().poll(cx)))
    }
}
