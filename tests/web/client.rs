//! `WebClient` against a server on loopback.

use crate::support::server::*;
use crate::support::*;
use futures::executor::{block_on, block_on_stream};
use monoflux::{Error, ErrorKind, ResponseError, WebClient};
use serde_json::{Value, json};
use std::io::Write;

fn items(client: &WebClient) -> (Vec<Value>, Option<Error>) {
    let results: Vec<_> = block_on_stream(client.get("/").retrieve().body_to_flux::<Value>().into_stream()).collect();
    (results.iter().flatten().cloned().collect(), results.into_iter().find_map(Result::err))
}

fn value(client: &WebClient) -> monoflux::Result<Option<Value>> {
    client.get("/").retrieve().body_to_mono().block_optional_timeout(PATIENCE)
}

#[test]
fn nothing_is_sent_before_subscription_and_each_subscription_sends_again() {
    let server = Server::json("7");
    let call = server.client().post("/orders").body_value(json!({"id": 1})).retrieve().body_to_mono::<i32>();
    assert_eq!(server.requests.len(), 0);
    assert_eq!((call.clone().block().unwrap(), call.block().unwrap()), (7, 7));
    let requests = server.requests.all();
    assert_eq!(requests.len(), 2);
    for request in requests {
        assert!(request.head.starts_with("POST /orders ") && request.head.contains("content-type: application/json"));
        assert_eq!(request.body, r#"{"id":1}"#);
    }
}

#[test]
fn a_path_is_appended_to_the_base() {
    let server = Server::json("7");
    let client = WebClient::builder().base_url(&format!("{}/api/v1?key=1", server.url)).no_proxy().build().unwrap();
    for uri in ["/users", "users?next=http://x", "", &format!("{}/whole", server.url)] {
        client.get(uri).retrieve().body_to_mono::<i32>().block().unwrap();
    }
    let targets: Vec<_> = server.requests.all().iter().map(|request| request.target().to_owned()).collect();
    assert_eq!(targets, ["/api/v1/users?key=1", "/api/v1/users?key=1&next=http://x", "/api/v1?key=1", "/whole"]);
    assert_eq!(WebClient::create("localhost:8080").unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn elements_come_as_they_arrive_and_cancelling_closes_the_connection() {
    let closed = Log::new();
    let log = closed.clone();
    let server = Server::start(move |_, socket| {
        let _ = start_chunked(socket, 200, "application/json") && chunk(socket, br#"[{"n":1}"#);
        log.push(std::io::Read::read(socket, &mut [0]).unwrap_or(0));
        false
    });
    assert_eq!(
        server.client().get("/").retrieve().body_to_flux::<Value>().block_first_timeout(PATIENCE).unwrap(),
        json!({"n": 1})
    );
    assert_eq!(closed.wait_for(1), [0]);
}

#[test]
fn a_refused_connection_names_its_cause_and_no_secret() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let client =
        WebClient::builder().base_url(&format!("http://me:s3cret@{address}?key=s3cret")).no_proxy().build().unwrap();
    let error = value(&client).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connect);
    assert!(error.to_string().contains("refused") && error.to_string().contains(&address.to_string()), "{error}");
    assert!(!format!("{client:?} {:?}", anyhow::Error::from(error)).contains("s3cret"));
}

#[test]
fn an_error_status_keeps_its_body() {
    let error = value(&Server::answering(404, "text/plain; charset=latin1", b"caf\xe9").client()).unwrap_err();
    let response = error.downcast_ref::<ResponseError>().unwrap();
    assert_eq!(
        (error.kind(), response.status().as_u16(), response.body_text()),
        (ErrorKind::Status, 404, "café".into())
    );
    assert!(error.to_string().ends_with("answered 404 Not Found"), "{error}");
}

#[test]
fn a_malformed_body_and_a_cut_one_differ_and_follow_the_good_elements() {
    let cut_by_the_socket =
        Server::start(|_, socket| socket.write_all(b"HTTP/1.1 200 X\r\ncontent-length: 99\r\n\r\n[1,2]").is_err());
    let cases = [
        (Server::json("[1,2,oops]"), ErrorKind::Decode),
        (Server::json("[1,2 3]"), ErrorKind::Decode),
        (Server::json("[1,2,"), ErrorKind::Truncated),
        (Server::json("[1,2,30"), ErrorKind::Truncated),
        (cut_by_the_socket, ErrorKind::Truncated),
    ];
    for (server, kind) in cases {
        let client = server.client();
        let (items, error) = items(&client);
        assert_eq!((items, error.unwrap().kind()), (vec![json!(1), json!(2)], kind));
        assert_eq!(value(&client).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_page_of_html_is_not_taken_for_json() {
    assert_eq!(
        value(&Server::answering(200, "text/html", "<html>").client()).unwrap_err().kind(),
        ErrorKind::ContentType
    );
}

#[test]
fn an_empty_body_or_null_gives_an_empty_mono() {
    for server in [Server::answering(204, "text/html", ""), Server::json("null"), Server::json("\r\n")] {
        assert_eq!(value(&server.client()).unwrap(), None);
    }
}

#[test]
fn ordinary_bodies_read_like_clean_ones_byte_by_byte() {
    let bodies: [(&str, &[u8]); 4] = [
        ("Application/JSON ; Charset=\"UTF-8\"", "\u{feff}[\r\n \"é\" ,\r\n\r\n [1] ]\r\n".as_bytes()),
        ("application/json;charset=ISO-8859-1", b"[\"\xe9\",[1]]"),
        ("text/plain", b"\xff\xfe[\0\"\0\xe9\0\"\0,\0[\x001\0]\0]\0"),
        ("application/x-ndjson", "\"é\"\r\n\r\n[1]".as_bytes()),
    ];
    for (content_type, body) in bodies {
        let server = Server::start(move |_, socket| {
            start_chunked(socket, 200, content_type)
                && body.chunks(1).all(|byte| chunk(socket, byte))
                && chunk(socket, b"")
        });
        let (items, error) = items(&server.client());
        assert_eq!((items, error.map(|error| error.to_string())), (vec![json!("é"), json!([1])], None));
    }
}

#[test]
fn the_size_limit_holds_for_a_body_and_for_each_element() {
    let limited = |body: String| Server::json(&body).builder().max_in_memory_size(1024).build().unwrap();
    let text = |bytes: usize| format!("\"{}\"", "x".repeat(bytes - 2));
    assert!(value(&limited(text(1024))).is_ok());
    assert!(value(&limited(text(1025))).unwrap_err().to_string().contains("`max_in_memory_size`"));
    let (items, error) = items(&limited(format!("[{0},{0},{1}]", text(1024), text(1025))));
    assert_eq!((items.len(), error.unwrap().kind()), (2, ErrorKind::Limit));
}

#[test]
fn a_silent_server_times_out() {
    let client = Server::start(|_, _| true).builder().response_timeout(ms(50)).build().unwrap();
    assert!(value(&client).unwrap_err().to_string().contains("`response_timeout`"));
}

#[test]
fn a_pooled_connection_does_not_depend_on_the_runtime_that_opened_it() {
    let server = Server::json("7");
    let call = server.client().get("/").retrieve().body_to_mono::<i32>();
    guarded(move || {
        let on = |runtime: &tokio::runtime::Runtime| runtime.block_on(call.clone().into_future()).unwrap();
        let (first, second) = (one_thread_runtime(), one_thread_runtime());
        assert_eq!((on(&first), on(&second)), (7, 7));
        drop(first);
        assert_eq!((on(&second), call.clone().block().unwrap(), block_on(call.into_future()).unwrap()), (7, 7, 7));
    });
    assert!(server.requests.all().iter().all(|request| request.connection < 4), "no connection was reused");
}
