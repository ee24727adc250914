//! Where redirects lead, and what goes along.

use crate::helpers::*;
use monoflux::http::{HeaderMap, HeaderName, HeaderValue};
use monoflux::reqwest::{Client, redirect::Policy};
use monoflux::{ErrorKind, Flux, ResponseError, WebClient};

/// `/<status>?<location>` redirects, and `/loop` does so for ever.
fn redirecting() -> Server {
    Server::start(|request, socket| {
        let (path, location) = request.target()[1..].split_once('?').unwrap_or_default();
        match path.parse() {
            Ok(status) => respond_with(socket, status, &format!("location: {location}\r\n"), "moved"),
            Err(_) => respond_with(socket, 200, "", "here"),
        }
    })
}

fn names(request: &Request) -> Vec<&str> {
    let mut names: Vec<_> = request.head.lines().skip(1).filter_map(|line| Some(line.split_once(':')?.0)).collect();
    names.sort();
    names
}

#[test]
fn only_harmless_headers_cross_to_another_origin_and_none_come_back() {
    let (a, b) = (redirecting(), redirecting());
    let builder = a.builder().default_header("x-api-key", "s3cret").default_header("accept-language", "ko");
    let client = builder.default_cookie("session", "s3cret").build().unwrap();
    let path = format!("/302?/307?{}/302?{}/end", b.url, a.url);
    let request = client.get(&path).bearer_auth("s3cret").header("x-token", "s3cret").header("range", "bytes=0-");
    assert_eq!(one(request.retrieve().body_to_text()), "here");
    let (at_a, at_b) = (a.requests.all(), b.requests.all());
    assert_eq!(at_a[0].head.matches("s3cret").count(), 4);
    assert_eq!(names(&at_a[1]), names(&at_a[0]));
    for request in [&at_b[0], &at_a[2]] {
        assert_eq!(names(request), ["accept", "accept-encoding", "host", "range", "user-agent"]);
    }
}

#[test]
fn default_headers_of_reqwest_reach_only_an_origin_that_is_trusted() {
    let secret = |name| (HeaderName::from_static(name), HeaderValue::from_static("s3cret"));
    let secrets = HeaderMap::from_iter(["authorization", "x-api-key"].map(secret));
    let adopted = |policy| {
        let http = Client::builder().no_proxy().default_headers(secrets.clone()).redirect(policy);
        WebClient::from_reqwest(http.build().unwrap())
    };
    let builders = [adopted(Policy::none()), adopted(Policy::default())];
    let configured =
        WebClient::builder().no_proxy().configure_reqwest(move |http| http.default_headers(secrets.clone()));
    for builder in builders.into_iter().chain([configured]) {
        let (a, b, c) = (redirecting(), redirecting(), redirecting());
        let trusted = c.url.clone();
        let client = builder.trust_redirects_to(move |url| url.as_str().starts_with(&trusted)).build().unwrap();
        let via_a = |status, to: &Server| {
            let request = client.get(&format!("{}/{status}?{}/end", a.url, to.url));
            request.header("x-token", "ours").retrieve().body_to_text()
        };
        for status in [301, 302, 307, 308] {
            let error = failure(via_a(status, &b));
            assert!(
                error.kind() == ErrorKind::Request && error.to_string().contains("`trust_redirects_to`"),
                "{error}"
            );
        }
        assert_eq!((one(via_a(302, &a)), one(via_a(302, &c)), b.requests.len()), ("here".into(), "here".into(), 0));
        assert!(!c.requests.all()[0].head.contains("ours"));
    }
}

#[test]
#[cfg(feature = "tls")]
fn the_https_of_the_same_host_needs_no_trust() {
    for (location, is_followed) in [("https://shop/", true), ("https://shop:8443/", false), ("https://bank/", false)] {
        let proxy = Server::start(move |_, socket| respond_with(socket, 301, &format!("location: {location}\r\n"), ""));
        let via = monoflux::reqwest::Proxy::all(&proxy.url).unwrap();
        let client = WebClient::builder().configure_reqwest(move |http| http.proxy(via.clone())).build().unwrap();
        failure(client.get("http://shop/").retrieve().body_to_text());
        assert_eq!(proxy.requests.all().iter().any(|request| request.head.starts_with("CONNECT")), is_followed);
    }
}

#[test]
fn an_adopted_client_that_goes_to_another_origin_by_itself_fails_the_call() {
    let (a, b) = (redirecting(), redirecting());
    let client = WebClient::from_reqwest(Client::builder().no_proxy().build().unwrap()).build().unwrap();
    let request = client.get(&format!("{}/303?{}/end", a.url, b.url)).bearer_auth("s3cret");
    let error = failure(request.retrieve().body_to_text());
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains("Policy::none()"), "{error}");
    assert!(!b.requests.all()[0].head.contains("s3cret"));
}

#[test]
fn the_status_decides_whether_the_method_and_the_body_are_kept() {
    let server = redirecting();
    let client = server.client();
    let cases = [
        (301, "POST", "GET"),
        (302, "POST", "GET"),
        (302, "PUT", "PUT"),
        (303, "PUT", "GET"),
        (307, "POST", "POST"),
        (308, "POST", "POST"),
    ];
    for (status, method, next) in cases {
        one(client.method(method.parse().unwrap(), &format!("/{status}?end")).body_value(7).retrieve().body_to_text());
        let last = server.requests.all().pop().unwrap();
        assert!(last.head.starts_with(&format!("{next} /end ")), "{status} after {method}: {}", last.head);
        assert_eq!((last.body == "7", last.head.contains("content-")), (next != "GET", next != "GET"));
    }
}

#[test]
fn ten_redirects_are_followed_and_no_more() {
    let client = redirecting().builder().max_connections(1).pending_acquire_max_count(0).build().unwrap();
    let after = |hops| client.get(&format!("{}/end", "/302?".repeat(hops))).retrieve().body_to_text();
    assert_eq!(one(after(10)), "here");
    let error = failure(after(11));
    assert!(error.kind() == ErrorKind::Request && error.to_string().contains("more than 10"), "{error}");
}

#[test]
fn a_redirect_that_is_not_followed_is_a_status_error() {
    let moved = |body: String| async move { (body.len(), axum::response::Redirect::temporary("/")).1 };
    let app = App::start(axum::Router::new().fallback(moved));
    let requests = [
        redirecting().builder().follow_redirects(false).build().unwrap().get("/307?/end"),
        redirecting().client().get("/307?mailto:someone"),
        app.client().post("/").body_flux(Flux::just(1)),
    ];
    for request in requests {
        assert_eq!(failure(request.retrieve().body_to_text()).downcast_ref::<ResponseError>().unwrap().status(), 307);
    }
}
