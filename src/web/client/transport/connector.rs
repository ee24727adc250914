//! The reqwest clients behind a `WebClient`, and the runtimes that drive their connections.
//!
//! hyper runs a connection on the runtime that is current when it opens. A caller's runtime may be gone, or idle, by the
//! time that another caller takes the connection from the pool, so connections run on the library's. Our own event loops
//! are always driven: a busy one gets a pool to itself, which saves each exchange two trips between threads.

use crate::error::{Error, ErrorKind, Result};
use crate::plumbing::Executor;
use crate::scheduler::{self, runtime};
use crate::sync::Mutex;
use crate::web::client::invalid;
use foldhash::HashMap;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use tokio::runtime::{Handle, Id};
use tokio::sync::OnceCell;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Exchanges after which an event loop is worth a client of its own, with its copy of the root certificates.
const BUSY: usize = 100;

pub type Configure = Arc<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>;

pub struct Connector {
    shared: Arc<Client>,
    /// `None` if the client came ready-made, so that no other like it can be built.
    configuration: Option<Vec<Configure>>,
    unpooled: OnceCell<Option<Arc<Client>>>,
    by_loop: Mutex<HashMap<Id, LoopClient>>,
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
    event_loop: Option<(Arc<dyn Executor>, Handle)>,
}

impl Connector {
    pub fn build(configuration: Vec<Configure>) -> Result<Self> {
        let unfit = |error: reqwest::Error| {
            Error::caused_by(ErrorKind::InvalidInput, "cannot build the HTTP client", error.without_url())
        };
        let http = configured(&configuration).build().map_err(unfit)?;
        Ok(Self::new(http, Some(configuration)))
    }

    /// A finished client's redirect policy cannot be changed, and only its `Debug` output tells it.
    pub fn adopt(http: Client) -> Result<Self> {
        if !format!("{http:?}").contains(&format!("{:?}", Policy::none())) {
            return Err(invalid(
                "the client given to `from_reqwest` would take custom headers along to other origins; \
                 build it with `.redirect(Policy::none())`, and the `WebClient` follows redirects safely",
            ));
        }
        Ok(Self::new(http, None))
    }

    fn new(http: Client, configuration: Option<Vec<Configure>>) -> Self {
        Self { shared: http.into(), configuration, unpooled: OnceCell::new(), by_loop: Mutex::default() }
    }

    pub fn pooled(&self) -> Route {
        self.on_this_loop().unwrap_or_else(|| Route { http: self.shared.clone(), event_loop: None })
    }

    /// Opens a new connection: where one idle connection has died, the others probably have too.
    pub async fn fresh(&self) -> Route {
        let build = async || build_aside(configured(self.configuration.as_ref()?).pool_max_idle_per_host(0)).await;
        Route {
            http: self.unpooled.get_or_init(build).await.as_ref().unwrap_or(&self.shared).clone(),
            event_loop: None,
        }
    }

    fn on_this_loop(&self) -> Option<Route> {
        let (configuration, (event_loop, handle)) = (self.configuration.as_ref()?, scheduler::current_loop()?);
        let mut by_loop = self.by_loop.lock();
        if !by_loop.contains_key(&handle.id()) {
            by_loop.retain(|_, client| client.thread.strong_count() > 0);
        }
        let unused = || LoopClient { thread: THREAD.with(Arc::downgrade), exchanges: 0, http: Arc::default() };
        let client = by_loop.entry(handle.id()).or_insert_with(unused);
        client.exchanges = client.exchanges.saturating_add(1);
        if client.exchanges == BUSY {
            let (slot, configuration) = (client.http.clone(), configuration.clone());
            runtime::library()
                .spawn(async move { build_aside(configured(&configuration)).await.map(|http| slot.set(http)) });
        }
        Some(Route { http: client.http.get()?.clone(), event_loop: Some((event_loop, handle)) })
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

fn configured(configuration: &[Configure]) -> ClientBuilder {
    let defaults = Client::builder().connect_timeout(CONNECT_TIMEOUT).no_gzip();
    configuration.iter().fold(defaults, |builder, configure| configure(builder)).redirect(Policy::none())
}

/// Building reads the root certificates from disk. If it fails this time, the shared client still serves.
async fn build_aside(builder: ClientBuilder) -> Option<Arc<Client>> {
    runtime::library().spawn_blocking(|| builder.build().ok().map(Arc::new)).await.ok().flatten()
}
