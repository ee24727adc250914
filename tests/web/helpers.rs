//! What the HTTP tests share.

pub use crate::support::server::*;
pub use crate::support::*;

use axum::Router;
use futures::executor::block_on_stream;
use monoflux::http::StatusCode;
use monoflux::{Bytes, ClientResponse, Error, Flux, HttpServer, Mono, Publisher, RunningServer};
use monoflux::{WebClient, WebClientBuilder};
use std::io::{Read, Write};
use std::net::TcpStream;

/// The items, and the error if there is one.
pub fn collect<T: Send + 'static>(items: Flux<T, impl Publisher<T>>) -> (Vec<T>, Option<Error>) {
    let mut failure = None;
    let results = block_on_stream(items.timeout(PATIENCE).into_stream());
    (results.filter_map(|result| result.map_err(|error| failure = Some(error)).ok()).collect(), failure)
}

#[track_caller]
pub fn all<T: Send + 'static>(items: Flux<T, impl Publisher<T>>) -> Vec<T> {
    one(items.collect_list())
}

#[track_caller]
pub fn one<T: Send + 'static>(value: Mono<T, impl Publisher<T>>) -> T {
    value.block_timeout(PATIENCE).unwrap()
}

#[track_caller]
pub fn failure<T: Send + 'static>(value: Mono<T, impl Publisher<T>>) -> Error {
    let error = value.block_optional_timeout(PATIENCE).err().expect("it should fail");
    assert!(!error.to_string().ends_with("of blocking"), "it hangs");
    error
}

/// The text of an error and of all its sources, in both formats.
pub fn everything_about(error: &Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.map(|error| format!("{error} {error:?}\n")).collect()
}

pub fn response_of(content_type: &str, chunks: Flux<Bytes, impl Publisher<Bytes>>) -> ClientResponse {
    let mut response = ClientResponse::new(StatusCode::OK).with_body(chunks);
    response.headers_mut().insert("content-type", content_type.parse().unwrap());
    response
}

pub fn pieces(body: impl AsRef<[u8]>, size: usize) -> Flux<Bytes> {
    Flux::from_iter(body.as_ref().chunks(size).map(Bytes::copy_from_slice).collect::<Vec<_>>()).boxed()
}

/// `headers` are whole lines, each with its CRLF.
pub fn respond_with(socket: &mut TcpStream, status: u16, headers: &str, body: impl AsRef<[u8]>) -> bool {
    let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n", body.as_ref().len());
    socket.write_all(&[head.as_bytes(), body.as_ref()].concat()).is_ok()
}

/// Returns when the client hangs up.
pub fn wait_for_close(socket: &mut TcpStream) {
    while socket.read(&mut [0; 1024]).is_ok_and(|read| read > 0) {}
}

pub fn header_values(request: &Request, name: &str) -> Vec<String> {
    request.head.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).map(String::from).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A router on one event-loop thread, `web-1`.
pub struct App {
    pub server: RunningServer,
    pub url: String,
}

impl App {
    pub fn start(router: Router) -> Self {
        Self::of(HttpServer::new(router))
    }

    pub fn of(server: HttpServer) -> Self {
        let server = server.run_on(event_loop("web")).bind("127.0.0.1:0").unwrap();
        Self { url: format!("http://{}", server.local_addr()), server }
    }

    pub fn builder(&self) -> WebClientBuilder {
        WebClient::builder().base_url(&self.url).no_proxy()
    }

    pub fn client(&self) -> WebClient {
        self.builder().build().unwrap()
    }

    pub fn http2_client(&self) -> WebClient {
        self.builder().configure_reqwest(|http| http.http2_prior_knowledge()).build().unwrap()
    }

    /// One for HTTP/1.1 and one for HTTP/2.
    pub fn clients(&self) -> [WebClient; 2] {
        [self.client(), self.http2_client()]
    }
}
