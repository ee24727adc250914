//! A backend's HTTP/1.1, on a raw socket so that it can fail at any byte.

use super::backends::{Answer, Fault, Shared, cut, trickle_size};
use fastrand::Rng;
use std::io;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::sleep;

pub async fn serve(socket: TcpStream, shared: Shared, mut rng: Rng) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    while let Some(head) = read_head(&mut socket).await {
        let path = head.split(' ').nth(1).unwrap();
        let answer = Answer::to(path, head.contains("authorization: Bearer soak\r\n"), &mut rng);
        let response = framed(answer, &mut rng);
        let start = &response[..cut(response.len(), &mut rng)];
        match shared.draw_fault("HTTP/1.1", path, &mut rng) {
            None => socket.write_all(&response).await?,
            Some(Fault::Unavailable) => socket.write_all(b"HTTP/1.1 503 X\r\ncontent-length: 4\r\n\r\nbusy").await?,
            Some(Fault::Reset) => return socket.write_all(start).await.and(socket.get_ref().set_zero_linger()),
            Some(Fault::Truncate) => return socket.write_all(start).await,
            Some(Fault::Stall) => {
                socket.write_all(start).await?;
                // It outlives a restart, as the connection to a host that has lost power does.
                let stalled = shared.stall();
                tokio::spawn(async move { drop((socket.fill_buf().await, stalled)) });
                break;
            }
            Some(Fault::Trickle) => {
                for piece in response.chunks(trickle_size(response.len(), &mut rng)) {
                    socket.write_all(piece).await?;
                    sleep(Duration::from_millis(1)).await;
                }
            }
        }
    }
    Ok(())
}

/// No request of the gateway has a body.
async fn read_head(socket: &mut BufReader<TcpStream>) -> Option<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        socket.read_line(&mut head).await.ok().filter(|&read| read > 0)?;
    }
    Some(head)
}

/// With a length or in chunks.
fn framed(Answer { content_type, is_gzip, body }: Answer, rng: &mut Rng) -> Vec<u8> {
    let coding = if is_gzip { "content-encoding: gzip\r\n" } else { "" };
    let head = format!("HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\n{coding}");
    if rng.bool() {
        return [format!("{head}content-length: {}\r\n\r\n", body.len()).into_bytes(), body].concat();
    }
    let chunk = |bytes: &[u8]| [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
    let chunks = body.chunks(rng.usize(1..200).max(body.len() / 10_000)).chain([&[][..]]).flat_map(chunk);
    format!("{head}transfer-encoding: chunked\r\n\r\n").bytes().chain(chunks).collect()
}
