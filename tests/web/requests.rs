//! URIs, headers and cookies as they go out.

use crate::helpers::*;
use monoflux::http::{HeaderMap, Method};
use monoflux::{ErrorKind, Mono, RequestSpec, WebClient};
use proptest::prelude::*;

fn sent(server: &Server, request: RequestSpec) -> Request {
    one(request.retrieve().to_bodiless_entity());
    server.requests.all().pop().unwrap()
}

#[test]
fn every_method_is_sent_and_those_for_bodies_state_a_length() {
    let server = Server::json("");
    let client = server.client();
    let custom = client.method(Method::from_bytes(b"PURGE").unwrap(), "/");
    let requests = [client.get("/"), client.head("/"), client.delete("/"), client.options("/"), custom];
    let lines: Vec<_> = (requests.into_iter().chain([client.post("/"), client.put("/"), client.patch("/")]))
        .map(|request| sent(&server, request))
        .map(|seen| {
            format!("{}{}", seen.head.split(' ').next().unwrap(), header_values(&seen, "content-length").concat())
        })
        .collect();
    assert_eq!(lines, ["GET", "HEAD", "DELETE", "OPTIONS", "PURGE", "POST0", "PUT0", "PATCH0"]);
}

#[test]
fn template_values_are_escaped_and_literal_escapes_are_kept() {
    let server = Server::json("");
    let client = server.builder().base_url(&format!("{}/api/v1/", server.url)).build().unwrap();
    let target = |request| sent(&server, request).target().strip_prefix("/api/v1").unwrap().to_owned();
    let escaped = "/f/a%2Fb%20c?q=1%2B1%26x%3D%7By%7D%25";
    assert_eq!(target(client.get("/f/{n}?q={q}").uri_var("q", "1+1&x={y}%").uri_var("n", "a/b c")), escaped);
    assert_eq!(target(client.get("f/{n}?q={q}").uri_vars(["a/b c", "1+1&x={y}%"])), escaped);
    assert_eq!(target(client.get("/a%20b c\\é/100%#part")), "/a%20b%20c%5C%C3%A9/100%25");
    assert_eq!(target(client.get(r#"/?filter={"a":{n}}"#).uri_var("n", 1)), "/?filter=%7B%22a%22:1%7D");
    assert_eq!(target(client.get("/old").uri("/{a}.{b}/{a}").uri_var("a", 1).uri_vars([2])), "/1.2/1");
    let paged = client.get("/s?a=1").query_param("b c", "x+y").query_param_if_present("no", None::<i32>);
    assert_eq!(target(paged.query_param_if_present("page", Some(2))), "/s?a=1&b%20c=x%2By&page=2");
    let link = format!("{}/api/v1/next?x={{raw}}", server.url).parse().unwrap();
    assert_eq!(target(client.get("/ignored").url(link)), "/next?x={raw}");
}

#[test]
fn a_faulty_request_fails_with_its_cause_before_anything_is_sent() {
    let server = Server::json("");
    let client = server.client();
    let faulty = [
        (client.get("/users/{id}"), "`{id}` has no value"),
        (client.get("/users/:id").uri_var("id", "s3cret"), "no variable `{id}`"),
        (client.get("/{a}").uri_vars([1, 2]), "more values"),
        (client.get("/users/{id}/keys").uri_var("id", ".."), "another path"),
        (client.get("/users/{id}").uri_var("id", "."), "another path"),
        (client.delete("/users/{id}").uri_var("id", ""), "another path"),
        (client.get("/users/%2e{a}").uri_var("a", "."), "another path"),
        (client.get("ftp://127.0.0.1/?key=s3cret"), "http://"),
        (client.get("/").header("x-note", "s3cret\r\nx-admin: 1"), "`x-note`"),
        (client.get("/").header("no spaces", "s3cret"), "header name"),
        (client.get("/").bearer_auth("s3cret\n"), "`authorization`"),
        (client.get("/").cookie("session", "s3cret; admin=1"), "`session`"),
        (client.get("/").cookie("a=b", "s3cret"), "cookie name"),
        (client.get("/").basic_auth("a:b", "s3cret"), "user name"),
        (client.post("/").body_form([[1, 2, 3]]), "as a form"),
        (client.post("/").body_value(std::collections::HashMap::from([((1, 2), 3)])), "as JSON"),
    ];
    for (request, cause) in faulty {
        let error = failure(request.retrieve().body_to_text());
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(cause) && !everything_about(&error).contains("s3cret"), "{error}");
    }
    assert_eq!(server.requests.len(), 0);
    assert!(WebClient::builder().default_header("x", "a\nb").build().is_err());
    assert!(WebClient::builder().max_connections(0).build().unwrap_err().to_string().contains("`max_connections`"));
}

#[test]
fn a_header_or_cookie_of_the_request_replaces_the_defaults_of_its_name() {
    let server = Server::json("");
    let mut defaults = HeaderMap::new();
    for (name, value) in [("x-tag", "a"), ("x-tag", "b"), ("x-team", "red"), ("x-team", "blue")] {
        defaults.append(name, value.parse().unwrap());
    }
    let builder = server.builder().default_headers(&defaults).default_cookie("lang", "en").default_cookie("id", "1");
    let client = builder.build().unwrap();
    let seen = sent(&server, client.get("/").header("X-Team", "x").header("x-team", 7).cookie("id", "2").accept("a/b"));
    let values = ["x-tag", "x-team", "cookie", "accept"].map(|name| header_values(&seen, name).join("|"));
    assert_eq!(values, ["a|b", "x|7", "lang=en; id=2", "a/b"]);
}

#[test]
fn credentials_are_sent_and_stay_out_of_debug_output() {
    let server = Server::json("");
    let in_url = server.builder().base_url(&server.url.replace("//", "//me:s3cret%21@")).build().unwrap();
    let requests = [
        (in_url.get("/"), "Basic bWU6czNjcmV0IQ=="),
        (server.client().get("/").basic_auth("me", "s3cret!"), "Basic bWU6czNjcmV0IQ=="),
        (
            in_url.get("/?key=s3cret").bearer_auth("old").bearer_auth("s3cret").header("x-key", "s3cret"),
            "Bearer s3cret",
        ),
    ];
    for (request, expected) in requests {
        let shown = format!("{request:?} {:?}", request.clone().retrieve());
        assert!(
            shown.contains("GET http://127.0.0.1") && !shown.contains("s3cret") && !shown.contains("bWU6"),
            "{shown}"
        );
        assert_eq!(header_values(&sent(&server, request), "authorization"), [expected]);
    }
}

#[test]
fn mutate_leaves_the_original_alone_and_shares_its_connections() {
    let server = Server::json("");
    let original = server.builder().default_header("x-role", "user").max_connections(1).build().unwrap();
    let changed = original.mutate().default_header("x-role", "admin").build().unwrap();
    for client in [&original, &changed].repeat(5) {
        sent(&server, client.get("/"));
    }
    let seen = server.requests.all();
    assert_eq!([1, 2].map(|index| header_values(&seen[index], "x-role").concat()), ["admin", "user"]);
    assert!(seen.windows(2).any(|pair| pair[0].connection == pair[1].connection));
}

#[test]
fn a_reqwest_client_and_its_proxy_settings_are_used() {
    let proxy = Server::json("7");
    let via = monoflux::reqwest::Proxy::http(&proxy.url).unwrap();
    let http = monoflux::reqwest::Client::builder().redirect(monoflux::reqwest::redirect::Policy::none());
    let adopted = WebClient::from_reqwest(http.proxy(via.clone()).build().unwrap());
    let configured = WebClient::builder().configure_reqwest(move |http| http.proxy(via.clone()));
    let origin = Server::json("0");
    for builder in [adopted.clone(), configured] {
        assert_eq!(one(builder.base_url(&origin.url).build().unwrap().get("/x").retrieve().body_to_mono::<i32>()), 7);
        assert_eq!(proxy.requests.all().pop().unwrap().target(), format!("{}/x", origin.url));
    }
    assert!(adopted.no_proxy().build().unwrap_err().to_string().contains("`from_reqwest`"));
}

#[test]
fn a_user_agent_is_sent_unless_another_is_set() {
    let server = Server::json("");
    let agent = |builder: monoflux::WebClientBuilder| {
        sent(&server, builder.build().unwrap().get("/"));
        header_values(&server.requests.all().pop().unwrap(), "user-agent")
    };
    assert_eq!(agent(server.builder()), [concat!("monoflux/", env!("CARGO_PKG_VERSION"))]);
    assert_eq!(agent(server.builder().default_header("user-agent", "shop")), ["shop"]);
    assert_eq!(agent(server.builder().configure_reqwest(|http| http.user_agent("shop"))), ["shop"]);
}

#[test]
fn a_filter_sees_the_template_unless_the_url_was_finished() {
    let (server, templates) = (Server::json(""), Log::new());
    let note = templates.pusher();
    let noting = server.builder().filter(move |request, next| {
        note(request.uri_template().map(String::from));
        next.exchange(request)
    });
    let client = noting.build().unwrap();
    sent(&server, client.get("/users/{id}").uri_var("id", 7).query_param("page", 2));
    sent(&server, client.get("/").url(server.url.parse().unwrap()));
    assert_eq!(templates.all(), [Some("/users/{id}".into()), None]);
}

/// The test runs again in a process whose store of certificates is empty.
#[test]
#[cfg(all(feature = "tls", target_os = "linux"))]
fn without_root_certificates_http_works_and_https_says_why_it_does_not() {
    if std::env::var_os("SSL_CERT_FILE").is_none_or(|file| file != "/dev/null") {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", &thread_name()]).env("SSL_CERT_FILE", "/dev/null").env_remove("SSL_CERT_DIR");
        let report = String::from_utf8(again.output().unwrap().stdout).unwrap();
        return assert!(report.contains("1 passed"), "{report}");
    }
    let server = Server::json("7");
    assert_eq!(one(server.client().get("/").retrieve().body_to_mono::<u8>()), 7);
    let error = failure(server.client().get(&server.url.replace("http", "https")).retrieve().body_to_text());
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains("No CA certificates"), "{error}");
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_text_in_a_variable_comes_out_as_that_text(value in "(?s)([%/?#&=+ .{}\\\\]|.){1,12}") {
        prop_assume!(!matches!(&*value, "." | ".."));
        let urls = Log::new();
        let record = urls.pusher();
        let client = WebClient::builder().base_url("http://shop/api").exchange_function(move |request| {
            record(request.url().clone());
            Mono::empty()
        });
        let request = client.build().unwrap().get("/{v}/end?a={v}").uri_var("v", &value).query_param("b", &value);
        request.retrieve().body_to_text().block_optional().unwrap();
        let url = urls.all().pop().unwrap();
        let segments: Vec<_> = url.path_segments().unwrap().collect();
        prop_assert_eq!((segments.len(), segments[0], segments[2]), (3, "api", "end"));
        prop_assert_eq!(url.query().unwrap(), format!("a={0}&b={0}", segments[1]));
        prop_assert!(url.query_pairs().all(|(_, text)| text == value));
    }
}
