//! Against software that we did not write. `.ci/web` starts nginx and runs these.

use crate::helpers::*;
use axum::Router;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use monoflux::http::Version;
use monoflux::reqwest::Certificate;
use monoflux::{ErrorKind, Flux, ResponseError, Retry, ServerSentEvent, SignalType, WebClient, WebClientBuilder};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

/// The folder of a running nginx: its certificate authority `ca.pem`, its port in `port`, and its files in `www`.
fn nginx_folder() -> PathBuf {
    std::env::var_os("MONOFLUX_NGINX").expect("`.ci/web` sets MONOFLUX_NGINX").into()
}

fn untrusting() -> WebClientBuilder {
    let port = std::fs::read_to_string(nginx_folder().join("port")).unwrap();
    WebClient::builder().base_url(&format!("https://127.0.0.1:{}", port.trim())).no_proxy()
}

fn nginx() -> WebClientBuilder {
    let authority = Certificate::from_pem(&std::fs::read(nginx_folder().join("ca.pem")).unwrap()).unwrap();
    untrusting().configure_reqwest(move |http| http.tls_certs_only([authority.clone()]))
}

fn publish(name: &str, contents: impl AsRef<[u8]>) {
    std::fs::write(nginx_folder().join("www").join(name), contents).unwrap();
}

fn records() -> Vec<Value> {
    (0..20_000).map(|id| json!({"id": id, "name": "Zürich 부산"})).collect()
}

#[test]
#[ignore = "needs nginx; run .ci/web"]
fn nginx_streams_compressed_json_over_tls_with_either_version_of_http() {
    publish("a b.json", json!(records()).to_string());
    publish("a b.ndjson", records().iter().map(|record| format!("{record}\r\n")).collect::<String>());
    let versions =
        [(nginx(), Version::HTTP_2), (nginx().configure_reqwest(|http| http.http1_only()), Version::HTTP_11)];
    for (builder, version) in versions {
        let client = builder.build().unwrap();
        for name in ["a b.json", "a b.ndjson"] {
            let entity = one(client.get("/{name}").uri_var("name", name).retrieve().to_entity_flux::<Value>());
            // nginx weakens the tag of a file that it compresses.
            assert!(entity.headers()["etag"].as_bytes().starts_with(b"W/"));
            assert_eq!(entity.version(), version);
            assert_eq!(all(entity.into_body()), records());
        }
        assert_eq!(one(client.head("/a b.json").retrieve().body_to_bytes().optional()), None);
        let limited = client.mutate().max_in_memory_size(200_000).build().unwrap();
        assert_eq!(failure(limited.get("/a b.json").retrieve().body_to_bytes()).kind(), ErrorKind::Limit);
        let firsts =
            Flux::range(0, 200).flat_map(move |_| client.get("/a b.json").retrieve().body_to_flux::<Value>().take(1));
        assert_eq!(all(firsts), vec![records().remove(0); 200]);
    }
}

#[test]
#[ignore = "needs nginx; run .ci/web"]
fn nginx_stores_a_streamed_upload_redirects_and_refuses() {
    let client = nginx().build().unwrap();
    let stored = client.put("/up/index.json").body_flux(Flux::from_iter(records())).retrieve().to_bodiless_entity();
    assert!(one(stored).status().is_success());
    // nginx redirects a folder to its name with a slash.
    assert_eq!(all(client.get("/up").retrieve().body_to_flux::<Value>()), records());
    let error = failure(client.get("/missing").retrieve().body_to_mono::<Value>());
    let error = error.downcast_ref::<ResponseError>().unwrap();
    assert!(error.status() == 404 && error.body_text().contains("nginx"));
}

#[test]
#[ignore = "needs nginx; run .ci/web"]
fn an_unknown_certificate_is_refused_and_not_retried() {
    let error =
        failure(untrusting().build().unwrap().get("/").retrieve().body_to_text().retry_when(Retry::transient_http(1)));
    assert!(error.kind() == ErrorKind::Connect && error.to_string().contains("certificate"), "{error}");
}

/// The exit code and the output.
fn curl(app: &App, version: &str, path: &str, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new("curl");
    command.args(["-q", "--silent", "--noproxy", "*", "--max-time", "30", version]).args(arguments);
    let output = command.arg(format!("{}{path}", app.url)).output().expect("curl is installed");
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

const VERSIONS: [&str; 2] = ["--http1.1", "--http2-prior-knowledge"];

#[test]
#[ignore = "needs curl; run .ci/web"]
fn curl_reads_every_format_and_uploads_a_stream() {
    let event = ServerSentEvent::new(String::from("a\nb")).with_event("note").with_id("7");
    let router = Router::new()
        .route("/", get(|request: HeaderMap| Flux::range(1, 2).into_negotiated(&request)))
        .route("/event", get(|| Flux::just(event).into_sse_text()))
        .route("/sum", post(|numbers: Flux<i32>| numbers.fold(0, |sum, n| sum + n).into_json()));
    let app = App::start(router);
    let upload =
        ["-H", "Content-Type: application/x-ndjson", "-H", "Expect: 100-continue", "--data-binary", "1\r\n2\r\n"];
    let calls: [(&str, &[&str], &str); 5] = [
        ("/", &[], "[1,2]"),
        ("/", &["-H", "Accept: application/x-ndjson"], "1\n2\n"),
        ("/", &["-H", "Accept: text/event-stream"], "data: 1\n\ndata: 2\n\n"),
        ("/event", &[], "event: note\nid: 7\ndata: a\ndata: b\n\n"),
        ("/sum", &upload, "3"),
    ];
    for (version, (path, arguments, expected)) in
        VERSIONS.into_iter().flat_map(|version| calls.map(|call| (version, call)))
    {
        assert_eq!(curl(&app, version, path, arguments), (0, expected.into()), "{version}");
    }
    let chunked = [&upload[..], &["-H", "Transfer-Encoding: chunked"]].concat();
    assert_eq!(curl(&app, VERSIONS[0], "/sum", &chunked), (0, "3".into()));
}

#[test]
#[ignore = "needs curl; run .ci/web"]
fn curl_sees_early_and_late_failures_and_its_leaving_cancels() {
    let ends = Log::new();
    let open = Flux::just(1).concat_with(Flux::never()).do_finally(ends.pusher());
    let router = Router::new()
        .route("/early", get(|| Flux::<i32>::error("internal").into_ndjson()))
        .route("/late", get(|| Flux::range(1, 2).concat_with(Flux::error("internal")).into_ndjson()))
        .route("/open", get(|| open.into_ndjson()));
    let app = App::start(router);
    // curl's codes for an error status, a partial transfer, a reset stream and its own time limit.
    let (refused, partial, reset, timed_out) = (22, 18, 92, 28);
    for (version, cut) in VERSIONS.into_iter().zip([partial, reset]) {
        assert_eq!(curl(&app, version, "/early", &["--fail"]).0, refused);
        // A curl that is kept off the CPU finds the items together with the reset, and discards them.
        let late = [(); 3].map(|()| curl(&app, version, "/late", &[]));
        assert!(late.iter().all(|(code, _)| *code == cut) && late.contains(&(cut, "1\n2\n".into())), "{late:?}");
        assert_eq!(curl(&app, version, "/open", &["--max-time", "1"]), (timed_out, "1\n".into()));
    }
    assert_eq!(ends.wait_for(2), [SignalType::Cancel; 2]);
}
