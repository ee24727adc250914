//! A gateway that streams offers: each product of a catalog service, with its price from a pricing service.
//!
//! Both services want a token, which is fetched once and cached. The catalog is briefly unavailable, and is retried with
//! a backoff. One price never comes, and the list price stands in for it.

#[cfg(all(test, target_os = "linux"))]
#[path = "support/soak/mod.rs"]
mod soak;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header::AUTHORIZATION};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use monoflux::{BoxError, ErrorKind, Flux, HttpServer, Mono, ResponseStatusError, Retry, RunningServer};
use monoflux::{WebClient, WebClientBuilder};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone, Serialize, Deserialize)]
struct Product {
    name: String,
    list_price: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Offer {
    name: String,
    price: u32,
    is_live: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Token {
    value: String,
    expires_in: u64,
}

#[derive(Clone)]
struct Gateway {
    catalog: WebClient,
    pricing: WebClient,
    price_timeout: Duration,
}

impl Gateway {
    fn new(
        http: WebClientBuilder,
        [auth, catalog, pricing]: [String; 3],
        price_timeout: Duration,
    ) -> monoflux::Result<Self> {
        // Without `read_timeout`, a service that stalls within a stream would be waited for as long as it likes.
        let limited = http.response_timeout(4 * price_timeout).read_timeout(4 * price_timeout);
        let plain = limited.base_url(&auth).no_proxy().build()?;
        // Concurrent calls share one fetch. A failure is not kept, so the next call tries again.
        let lifetime = |token: &Token| Duration::from_secs(token.expires_in) * 9 / 10;
        let fetch = plain.post("/token").retrieve().body_to_mono::<Token>().single();
        let fetch = fetch.retry_when(Retry::backoff(2, Duration::from_millis(100)));
        let token = fetch.cache_with_ttl(lifetime, |_| Duration::ZERO, Duration::ZERO);
        let authorized = plain.mutate().filter(move |mut request, next| {
            let bearer = token.clone().try_map(|token| HeaderValue::try_from(format!("Bearer {}", token.value)));
            bearer.flat_map(move |mut bearer| {
                bearer.set_sensitive(true);
                request.headers_mut().insert(AUTHORIZATION, bearer);
                next.exchange(request)
            })
        });
        let client_for = |url| authorized.clone().base_url(url).build();
        Ok(Self { catalog: client_for(&catalog)?, pricing: client_for(&pricing)?, price_timeout })
    }

    fn router(self) -> Router {
        Router::new().route("/offers", get(offers)).with_state(self)
    }

    /// In the order in which the prices come, with up to 16 calls at once.
    fn offers(self) -> Flux<Offer> {
        let products = self.catalog.get("/products").retrieve().body_to_flux().retry_when(Retry::transient_http(3));
        products.flat_map_concurrent(16, move |product| self.offer(product)).boxed()
    }

    fn offer(&self, Product { name, list_price }: Product) -> Mono<Offer> {
        let live = self.pricing.get("/prices/{name}").uri_var("name", &name).retrieve().body_to_mono::<u32>();
        let live = live.retry_when(Retry::transient_http(2)).timeout(self.price_timeout).optional();
        let price = live.on_error_resume(|error| match error.kind() {
            ErrorKind::Timeout | ErrorKind::Truncated | ErrorKind::RetryExhausted => Mono::just(None),
            _ => Mono::error(error),
        });
        price.map(move |price| Offer { name, price: price.unwrap_or(list_price), is_live: price.is_some() }).boxed()
    }
}

async fn offers(State(gateway): State<Gateway>, request: HeaderMap) -> Response {
    gateway.offers().into_negotiated(&request).await
}

/// The requests that the services behind the gateway got.
#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<&'static str>>>);

impl Calls {
    fn note(&self, name: &'static str) {
        self.0.lock().unwrap().push(name);
    }

    fn count(&self, name: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|&&call| call == name).count()
    }
}

fn authorize(request: &HeaderMap) -> Result<(), ResponseStatusError> {
    let is_known = request.get(AUTHORIZATION).is_some_and(|value| value == "Bearer demo");
    is_known.then_some(()).ok_or_else(|| ResponseStatusError::new(StatusCode::UNAUTHORIZED, "a token is needed"))
}

async fn token(State(calls): State<Calls>) -> Json<Token> {
    calls.note("token");
    Json(Token { value: "demo".into(), expires_in: 3600 })
}

async fn products(State(calls): State<Calls>, request: HeaderMap) -> Result<Response, ResponseStatusError> {
    authorize(&request)?;
    calls.note("products");
    if calls.count("products") <= 2 {
        return Err(ResponseStatusError::new(StatusCode::SERVICE_UNAVAILABLE, "warming up"));
    }
    let product = |(name, list_price): (&str, u32)| Product { name: name.into(), list_price };
    Ok(Flux::from_iter([("kettle", 40), ("tea pot", 25), ("mug", 8)]).map(product).into_ndjson().await)
}

async fn price(Path(name): Path<String>, request: HeaderMap) -> Result<Response, ResponseStatusError> {
    authorize(&request)?;
    let price = match &*name {
        "tea pot" => Mono::just(21),
        "mug" => Mono::just(7),
        _ => Mono::never(),
    };
    Ok(price.into_json().await)
}

fn serve(router: Router) -> monoflux::Result<RunningServer> {
    HttpServer::new(router).bind("127.0.0.1:0")
}

fn url_of(server: &RunningServer) -> String {
    format!("http://{}", server.local_addr())
}

fn run(calls: &Calls, price_timeout: Duration) -> Result<Vec<Offer>, BoxError> {
    let service = |path, handler| serve(Router::new().route(path, handler).with_state(calls.clone()));
    let services =
        [service("/token", post(token))?, service("/products", get(products))?, service("/prices/{name}", get(price))?];
    let gateway = Gateway::new(WebClient::builder(), services.each_ref().map(url_of), price_timeout)?;
    let server = serve(gateway.router())?;

    let client = WebClient::builder().base_url(&url_of(&server)).no_proxy().build()?;
    let offers = client.get("/offers").accept("application/x-ndjson").retrieve().body_to_flux::<Offer>();
    Ok(offers.do_on_next(|offer| println!("{offer:?}")).collect_list().block()?)
}

fn main() -> Result<(), BoxError> {
    let calls = Calls::default();
    run(&calls, Duration::from_millis(500))?;
    println!(
        "the token was fetched {} time, and the catalog asked {} times",
        calls.count("token"),
        calls.count("products")
    );
    Ok(())
}

#[test]
fn offers_survive_an_outage_and_a_silent_price_on_one_token() {
    let calls = Calls::default();
    let offers = run(&calls, Duration::from_secs(3)).unwrap();
    let mut offers: Vec<_> = offers.iter().map(|offer| (&*offer.name, offer.price, offer.is_live)).collect();
    assert_eq!(offers.pop(), Some(("kettle", 40, false)), "the first product's fallback holds up no other");
    offers.sort();
    assert_eq!(offers, [("mug", 7, true), ("tea pot", 21, true)]);
    assert_eq!((calls.count("token"), calls.count("products")), (1, 3));
}
