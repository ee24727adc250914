//! A backend's HTTP/2, in small frames. A fault hits one stream, or the connection with all its streams.

use super::backends::{Answer, Fault, Shared, cut, trickle_size};
use fastrand::Rng;
use h2::server::{Builder, SendResponse};
use h2::{Reason, RecvStream};
use monoflux::http::{Request, Response};
use monoflux::{BoxError, Bytes};
use std::future::poll_fn;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::sleep;

/// Fewer streams than the gateway has in progress, so that it needs several connections.
const MAX_STREAMS: u32 = 20;

/// Asks for the connection to be dropped.
struct Hangup;

pub async fn serve(socket: TcpStream, shared: Shared, mut rng: Rng) -> Result<(), BoxError> {
    let mut builder = Builder::new();
    // The gateway rightly cancels many calls at once when its own client leaves.
    builder.max_concurrent_streams(MAX_STREAMS).max_pending_accept_reset_streams(1000);
    let (mut connection, mut streams) = (builder.handshake(socket).await?, JoinSet::new());
    loop {
        tokio::select! {
            accepted = connection.accept() => {
                let Some((request, respond)) = accepted.transpose()? else { return Ok(()) };
                streams.spawn(answer(request, respond, shared.clone(), rng.fork()));
            }
            Some(ended) = streams.join_next() => {
                if let Ok(Some(Hangup)) = ended? {
                    return Ok(());
                }
            }
        }
    }
}

async fn answer(
    request: Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
    shared: Shared,
    mut rng: Rng,
) -> Result<Option<Hangup>, BoxError> {
    let is_authorized = request.headers().get("authorization").is_some_and(|value| value == "Bearer soak");
    let Answer { content_type, is_gzip, body } = Answer::to(request.uri().path(), is_authorized, &mut rng);
    let fault = shared.draw_fault("HTTP/2", request.uri().path(), &mut rng);
    let (length, size) = match fault {
        Some(Fault::Unavailable) => {
            respond.send_response(Response::builder().status(503).body(())?, true)?;
            return Ok(None);
        }
        Some(Fault::Trickle) => (body.len(), trickle_size(body.len(), &mut rng)),
        Some(_) => (cut(body.len(), &mut rng), rng.usize(20..200)),
        None => (body.len(), rng.usize(20..200)),
    };
    let head = Response::builder().header("content-type", content_type);
    let head = if is_gzip { head.header("content-encoding", "gzip") } else { head };
    let mut stream = respond.send_response(head.body(())?, false)?;
    for piece in body[..length].chunks(size) {
        stream.send_data(Bytes::copy_from_slice(piece), false)?;
        if let Some(Fault::Trickle) = fault {
            sleep(Duration::from_millis(1)).await;
        }
    }
    match fault {
        Some(Fault::Stall) => {
            let _stalled = shared.stall();
            poll_fn(|cx| stream.poll_reset(cx)).await?;
        }
        Some(Fault::Reset | Fault::Truncate) => {
            // This lets the start of the body out, which a reset would discard.
            sleep(Duration::from_millis(2)).await;
            stream.send_reset(Reason::INTERNAL_ERROR);
        }
        _ => stream.send_data(Bytes::new(), true)?,
    }
    Ok(matches!(fault, Some(Fault::Truncate)).then_some(Hangup))
}
