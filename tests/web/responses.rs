//! Statuses, entities and limits.

use crate::helpers::*;
use monoflux::http::{StatusCode, Version};
use monoflux::{BodyError, Error, ErrorKind, Mono, ResponseError, ResponseSpec};
use serde_json::{Value, json};
use std::io::Write;
use std::time::Duration;

fn status_error(response: ResponseSpec) -> ResponseError {
    failure(response.body_to_mono::<Value>()).downcast_ref::<ResponseError>().expect("a status error").clone()
}

#[test]
fn a_failure_with_an_empty_body_is_not_an_empty_result() {
    for status in [500, 499, 302, 304] {
        let response = Server::answering(status, "application/json", "").client().get("/").retrieve();
        assert_eq!(status_error(response.clone()).status(), status);
        let reading = response.on_status(|_| true, |response| response.body_to_text().map(Error::new));
        assert_eq!(status_error(reading).status(), status);
    }
}

#[test]
fn a_handler_that_cannot_decode_the_body_leaves_the_status_error() {
    let response = Server::answering(502, "text/html", "<h1>Bad gateway").client().get("/").retrieve();
    let error =
        status_error(response.on_status(|_| true, |response| response.body_to_mono::<String>().map(Error::new)));
    assert_eq!((error.status().as_u16(), &*error.body_text()), (502, "<h1>Bad gateway"));
}

#[test]
fn the_first_matching_handler_wins_and_an_empty_one_lets_the_body_through() {
    let named = |name: &'static str| move |_| Mono::just(Error::new(name));
    let server = Server::answering(404, "application/json", "7");
    let client = server.builder().default_status_handler(|status| status == 404, named("client")).build().unwrap();
    let response = client.get("/").retrieve().on_status(|status| status == 500, named("other"));
    assert_eq!(failure(response.clone().body_to_text()).to_string(), "client");
    let both = response.clone().on_status(|_| true, named("first")).on_status(|_| true, named("second"));
    assert_eq!(failure(both.body_to_text()).to_string(), "first");
    assert_eq!(one(response.on_status(|_| true, |_| Mono::empty()).body_to_mono::<i32>()), 7);
}

#[test]
fn a_status_error_tells_all_about_the_response_but_shows_no_secret() {
    let server = Server::start(|_, socket| respond_with(socket, 409, "set-cookie: s3cret\r\n", r#"{"key":"s3cret"}"#));
    let error = failure(server.client().put("/a?key=s3cret").retrieve().body_to_text());
    assert!(!everything_about(&error).contains("s3cret"));
    let error = error.downcast_ref::<ResponseError>().unwrap();
    assert_eq!((error.method().unwrap().as_str(), error.url()), ("PUT", Some(format!("{}/a", server.url))));
    assert_eq!(error.headers()["set-cookie"], "s3cret");
    assert_eq!(error.body_as().unwrap(), Some(json!({"key": "s3cret"})));
}

#[test]
fn retry_after_is_read_as_seconds_or_as_a_date() {
    let date = "date: Sun, 06 Nov 1994 08:49:37 GMT\r\n";
    let waits = [
        ("120", Some(120)),
        ("Sun, 06 Nov 1994 08:50:37 GMT", Some(60)),
        ("Sun Nov  6 08:00:00 1994", Some(0)),
        ("soon", None),
    ];
    for (value, seconds) in waits {
        let server =
            Server::start(move |_, socket| respond_with(socket, 503, &format!("{date}retry-after: {value}\r\n"), ""));
        assert_eq!(status_error(server.client().get("/").retrieve()).retry_after(), seconds.map(Duration::from_secs));
    }
}

#[test]
fn an_endless_or_stalled_error_body_is_cut_short() {
    let endless = Server::start(|_, socket| {
        start_chunked(socket, 500, "text/plain");
        while chunk(socket, &[b'x'; 100]) {}
        false
    });
    let error = status_error(endless.builder().max_in_memory_size(1024).build().unwrap().get("/").retrieve());
    assert_eq!((error.status().as_u16(), error.body_bytes().len()), (500, 1024));
    let stalled = Server::start(|_, socket| start_chunked(socket, 500, "text/plain") && chunk(socket, b"so far"));
    assert_eq!(status_error(stalled.client().get("/").retrieve()).body_text(), "so far");
}

#[test]
fn entities_hold_the_status_the_headers_and_the_body() {
    let server = Server::start(|_, socket| respond_with(socket, 201, "location: /7\r\n", "[1,2]"));
    let response = server.client().post("/").retrieve();
    let entity = one(response.clone().to_entity::<Vec<i32>>());
    assert_eq!((entity.status(), entity.version()), (StatusCode::CREATED, Version::HTTP_11));
    assert_eq!(entity.into_body(), Some(vec![1, 2]));
    assert_eq!(one(response.clone().to_entity_list::<i32>()).into_body(), [1, 2]);
    assert_eq!(one(response.clone().to_bodiless_entity()).headers()["location"], "/7");
    let unread = one(response.to_entity_flux::<i32>()).into_body();
    assert_eq!(all(unread.clone()), [1, 2]);
    assert_eq!(collect(unread).1.unwrap().kind(), ErrorKind::AlreadyConsumed);
    let no_content = Server::answering(204, "text/html", "").client().get("/").retrieve();
    assert_eq!(one(no_content.to_entity::<i32>()).into_body(), None);
}

#[test]
fn an_exchange_gets_any_status() {
    let request = Server::answering(404, "application/json", "[1,2]").client().get("/");
    assert_eq!(all(request.clone().exchange_to_flux(|response| response.body_to_flux::<i32>())), [1, 2]);
    assert_eq!(one(request.clone().exchange_to_mono(|response| response.body_to_bytes())), "[1,2]");
    let error = failure(request.exchange_to_mono(|response| response.create_error::<()>()));
    assert_eq!(error.downcast_ref::<ResponseError>().unwrap().body_text(), "[1,2]");
}

#[test]
fn the_limit_is_exact_also_when_chunked_or_compressed() {
    let server = Server::start(|request, socket| {
        let (how, size) = request.target()[1..].split_once('/').unwrap();
        let body = format!("\"{}\"", "x".repeat(size.parse::<usize>().unwrap() - 2)).into_bytes();
        match how {
            "gzip" => respond_with(socket, 200, "content-encoding: gzip\r\n", gzip(&body)),
            "plain" => respond_with(socket, 200, "", body),
            _ => {
                start_chunked(socket, 200, "text/plain")
                    && body.chunks(100).chain([&[][..]]).all(|piece| chunk(socket, piece))
            }
        }
    });
    let client = server.builder().max_in_memory_size(1024).build().unwrap();
    let readers: [fn(ResponseSpec) -> Mono<()>; 6] = [
        |response| response.body_to_mono::<String>().then().boxed(),
        |response| response.body_to_flux::<String>().then().boxed(),
        |response| response.to_entity_list::<String>().then().boxed(),
        |response| response.body_to_text().then().boxed(),
        |response| response.body_to_lines().then().boxed(),
        |response| response.body_to_bytes().then().boxed(),
    ];
    for (how, read) in ["plain", "chunked", "gzip"].into_iter().flat_map(|how| readers.map(|read| (how, read))) {
        one(read(client.get(&format!("/{how}/1024")).retrieve()));
        let error = failure(read(client.get(&format!("/{how}/1025")).retrieve()));
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.to_string().contains("1024 bytes, the limit set by `max_in_memory_size`"), "{error}");
    }
}

#[test]
fn many_small_elements_pass_a_limit_that_their_sum_does_not() {
    let server = Server::json(&json!(vec!["x".repeat(98); 1000]).to_string());
    let response = server.builder().max_in_memory_size(1024).build().unwrap().get("/").retrieve();
    assert_eq!(all(response.clone().body_to_flux::<String>()).len(), 1000);
    assert_eq!(failure(response.to_entity_list::<String>()).kind(), ErrorKind::Limit);
}

#[test]
fn a_cut_body_fails_every_reader_and_keeps_its_status() {
    let compressed = gzip(b"data: 1\n\n");
    let servers = [
        Server::start(|_, socket| {
            socket
                .write_all(
                    b"HTTP/1.1 200 X\r\ncontent-type: text/event-stream\r\ncontent-length: 99\r\n\r\ndata: 1\n\n",
                )
                .is_err()
        }),
        Server::start(|_, socket| !(start_chunked(socket, 200, "text/event-stream") && chunk(socket, b"data: 1\n\n"))),
        Server::start(move |_, socket| {
            let headers = "content-type: text/event-stream\r\ncontent-encoding: gzip\r\n";
            respond_with(socket, 200, headers, &compressed[..compressed.len() - 4])
        }),
    ];
    for server in servers {
        let response = server.client().get("/?key=s3cret").retrieve();
        let errors = [
            failure(response.clone().body_to_text()),
            failure(response.clone().body_to_chunks().then()),
            failure(response.clone().body_to_lines().then()),
            failure(response.body_to_sse::<i32>().then()),
        ];
        for error in errors {
            assert_eq!(
                (error.kind(), error.downcast_ref::<BodyError>().unwrap().status()),
                (ErrorKind::Truncated, StatusCode::OK)
            );
            assert!(!everything_about(&error).contains("s3cret"));
        }
    }
}

#[test]
fn a_body_that_is_not_the_gzip_it_claims_to_be_is_malformed_unless_it_is_empty() {
    let claiming = |body: Vec<u8>| {
        let server = Server::start(move |_, socket| respond_with(socket, 200, "content-encoding: gzip\r\n", &body));
        server.client().get("/").retrieve().body_to_text()
    };
    for body in [b"plain text, as it happens".into(), [gzip(b"text"), b"and then plain text".into()].concat()] {
        assert_eq!(failure(claiming(body)).kind(), ErrorKind::Decode);
    }
    assert_eq!(one(claiming(Vec::new()).optional()), None);
}

#[test]
fn every_member_of_a_gzip_body_is_read_however_it_is_cut() {
    let text = ["first\n".repeat(50_000), String::new(), "last\n".into()];
    let body = text.iter().flat_map(|member| gzip(member.as_bytes())).collect::<Vec<_>>();
    let server = Server::start(move |request, socket| {
        socket.write_all(b"HTTP/1.1 200 X\r\ncontent-encoding: GZip\r\ntransfer-encoding: chunked\r\n\r\n").is_ok()
            && body.chunks(request.target()[1..].parse().unwrap()).chain([&[][..]]).all(|piece| chunk(socket, piece))
    });
    for size in ["/1", "/7", "/99999"] {
        assert!(one(server.client().get(size).retrieve().body_to_text()) == text.concat(), "in chunks of {size}");
    }
}

#[test]
fn a_compressed_stream_gives_all_that_the_server_has_flushed() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&b"1\n".repeat(100_000)).and(encoder.flush()).unwrap();
    let flushed = encoder.get_ref().clone();
    let server = Server::start(move |_, socket| {
        socket.write_all(b"HTTP/1.1 200 X\r\ncontent-encoding: gzip\r\ntransfer-encoding: chunked\r\n\r\n").is_ok()
            && chunk(socket, &flushed)
    });
    assert_eq!(all(server.client().get("/").retrieve().body_to_lines().take(100_000)).len(), 100_000);
}

#[test]
fn without_decompression_gzip_is_not_asked_for_and_comes_as_it_is() {
    let server = Server::start(|_, socket| respond_with(socket, 200, "content-encoding: gzip\r\n", gzip(b"text")));
    let client = server.builder().decompress(false).build().unwrap();
    assert_eq!(one(client.get("/").retrieve().body_to_bytes()), gzip(b"text"));
    assert!(header_values(&server.requests.all()[0], "accept-encoding").is_empty());
}

#[test]
fn a_damaged_or_cut_gzip_body_never_passes_for_another() {
    let text: String = (0..100).map(|number| format!("{number} ")).collect();
    let whole = gzip(text.as_bytes());
    let flipped = (0..8 * whole.len()).map(|bit| {
        let mut body = whole.clone();
        body[bit / 8] ^= 1 << (bit % 8);
        body
    });
    let cut = (1..whole.len()).map(|length| whole[..length].to_vec());
    let bodies = std::sync::Arc::new(Vec::from_iter(cut.chain(flipped)));
    let count = bodies.len();
    let server = Server::start(move |request, socket| {
        let body = &bodies[request.target()[1..].parse::<usize>().unwrap()];
        respond_with(socket, 200, "content-encoding: gzip\r\n", body)
    });
    let client = server.client();
    for index in 0..count {
        let is_cut = index + 1 < whole.len();
        match client.get(&format!("/{index}")).retrieve().body_to_text().block_timeout(PATIENCE) {
            // The checksum does not cover the header, with its time and system.
            Ok(read) => assert!(!is_cut && read == text, "body {index}"),
            Err(error) if is_cut => assert_eq!(error.kind(), ErrorKind::Truncated, "{error}"),
            Err(error) => assert!(matches!(error.kind(), ErrorKind::Decode | ErrorKind::Truncated), "{error}"),
        }
    }
}

#[test]
fn folded_and_numerous_header_lines_are_read() {
    let headers = format!("x-long: a\r\n b\r\n{}", "set-cookie: a=1\r\n".repeat(500));
    let server = Server::start(move |_, socket| respond_with(socket, 200, &headers, "1"));
    let entity = one(server.client().get("/").retrieve().to_bodiless_entity());
    assert_eq!(entity.headers()["x-long"], "a b");
    assert_eq!(entity.headers().get_all("set-cookie").iter().count(), 500);
}
