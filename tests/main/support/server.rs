//! A scripted HTTP/1.1 server on loopback.

use super::Log;
use monoflux::{WebClient, WebClientBuilder};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
    /// Counts the server's connections from 0.
    pub connection: usize,
}

impl Request {
    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }
}

pub struct Server {
    pub url: String,
    pub requests: Log<Request>,
}

impl Server {
    /// `answer` writes the raw response; the connection stays open if it returns true.
    pub fn start(answer: impl Fn(&Request, &mut TcpStream) -> bool + Clone + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Log::new() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (connection, socket) in listener.incoming().map(Result::unwrap).enumerate() {
                let (answer, requests) = (answer.clone(), requests.clone());
                std::thread::spawn(move || {
                    socket.set_nodelay(true).unwrap();
                    let mut socket = BufReader::new(socket);
                    while let Some(request) = read_request(&mut socket, connection) {
                        requests.push(request.clone());
                        if !answer(&request, socket.get_mut()) {
                            break;
                        }
                    }
                });
            }
        });
        server
    }

    pub fn answering(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        Self::start(move |_, socket| respond(socket, status, content_type, &body))
    }

    pub fn json(body: &str) -> Self {
        Self::answering(200, "application/json", body)
    }

    pub fn builder(&self) -> WebClientBuilder {
        WebClient::builder().base_url(&self.url).no_proxy()
    }

    pub fn client(&self) -> WebClient {
        self.builder().build().unwrap()
    }
}

pub fn respond(socket: &mut TcpStream, status: u16, content_type: &str, body: &[u8]) -> bool {
    let head = format!("HTTP/1.1 {status} X\r\ncontent-type: {content_type}\r\ncontent-length: {}\r\n\r\n", body.len());
    socket.write_all(&[head.as_bytes(), body].concat()).is_ok()
}

pub fn start_chunked(socket: &mut TcpStream, status: u16, content_type: &str) -> bool {
    write!(socket, "HTTP/1.1 {status} X\r\ncontent-type: {content_type}\r\ntransfer-encoding: chunked\r\n\r\n").is_ok()
}

/// An empty chunk ends the body.
pub fn chunk(socket: &mut TcpStream, bytes: &[u8]) -> bool {
    socket.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()).is_ok()
}

fn read_request(socket: &mut BufReader<TcpStream>, connection: usize) -> Option<Request> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        socket.read_line(&mut head).ok().filter(|&read| read > 0)?;
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |n| n.parse().unwrap());
    let mut body = String::new();
    socket.take(length).read_to_string(&mut body).ok()?;
    Some(Request { head, body, connection })
}
