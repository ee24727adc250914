//! A chat room on WebSockets: one shared sink, and a bounded queue for each member.
//!
//! A member that stops reading fills only its own queue, and is then disconnected. The others get every message.
//!
//! It serves `ws://127.0.0.1:<port>/chat/<name>` until a line is typed, and then says goodbye to its members.

use axum::Router;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use futures::{SinkExt, StreamExt};
use monoflux::sinks::Many;
use monoflux::{BoxError, Flux, HttpServer, RunningServer, Shutdown, Sinks};
use std::time::Duration;

/// How many messages a member may fall behind, beyond what its socket holds.
const BACKLOG: usize = 1024;
const LONGEST_MESSAGE: usize = 16 << 10;

/// Each member gets a clone of a message, which for `Utf8Bytes` copies nothing.
type Room = Many<Utf8Bytes>;

fn new_room() -> Room {
    Sinks::many().multicast().on_backpressure_buffer(256)
}

async fn join(
    State(room): State<Room>,
    Path(name): Path<String>,
    end: Shutdown,
    request: WebSocketUpgrade,
) -> Response {
    request.max_message_size(LONGEST_MESSAGE).on_upgrade(async move |socket| {
        if let Err(error) = take_part(socket, &room, &name, end).await {
            println!("{name} is disconnected: {error}");
        }
    })
}

async fn take_part(socket: WebSocket, room: &Room, name: &str, end: Shutdown) -> Result<(), BoxError> {
    let (mut to_member, mut from_member) = socket.split();

    // The subscriber only moves messages into the member's own queue, so the room never waits for a socket.
    let (queue, too_slow) = (Sinks::many().unicast().on_backpressure_buffer(BACKLOG), Sinks::empty());
    let (messages, overflowed) = (queue.as_flux(), too_slow.as_mono());
    let listening = room.as_flux().subscribe(move |message| {
        if queue.try_emit_next(message).is_err() {
            too_slow.try_emit_empty().ok();
        }
    });

    let goodbye = Message::Close(Some(CloseFrame { code: close_code::AWAY, reason: "the room is closing".into() }));
    let outgoing = messages.map(Message::Text).take_until_other(end.begun()).concat_with(Flux::just(goodbye));
    let write = async {
        let mut outgoing = outgoing.into_stream();
        while let Some(message) = outgoing.next().await {
            to_member.send(message?).await?;
        }
        monoflux::ok(())
    };
    let read = async {
        room.emit_next(format!("{name} has joined").into()).await?;
        while let Some(message) = from_member.next().await {
            if let Message::Text(text) = message? {
                room.emit_next(format!("{name}: {text}").into()).await?;
            }
        }
        monoflux::ok(())
    };
    let outcome = tokio::select! {
        outcome = write => outcome,
        outcome = read => outcome,
        _ = overflowed.optional() => Err(format!("more than {BACKLOG} messages behind").into()),
    };
    listening.dispose();
    outcome
}

fn serve(room: Room) -> monoflux::Result<RunningServer> {
    HttpServer::new(Router::new().route("/chat/{name}", get(join)).with_state(room)).bind("127.0.0.1:0")
}

fn main() -> Result<(), BoxError> {
    let server = serve(new_room())?;
    println!("join at ws://{}/chat/<name>; press Enter to close the room", server.local_addr());
    std::io::stdin().read_line(&mut String::new())?;
    Ok(server.shutdown(Duration::from_secs(5)).block()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::net::TcpStream;
    use tokio_tungstenite::tungstenite::Message;
    use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

    /// A guard against hangs.
    const PATIENCE: Duration = Duration::from_secs(30);

    type Member = WebSocketStream<MaybeTlsStream<TcpStream>>;

    async fn next(member: &mut Member) -> Message {
        tokio::time::timeout(PATIENCE, member.next()).await.expect("the room is stuck").unwrap().unwrap()
    }

    async fn enter(server: &RunningServer, name: &str) -> Member {
        let (mut member, _) = connect_async(format!("ws://{}/chat/{name}", server.local_addr())).await.unwrap();
        assert_eq!(next(&mut member).await, Message::text(format!("{name} has joined")));
        member
    }

    #[tokio::test]
    async fn a_stuck_member_is_disconnected_and_the_others_get_every_message() {
        let room = new_room();
        let server = serve(room.clone()).unwrap();
        let _stuck = enter(&server, "stuck").await;
        let (mut bo, mut ann) = (enter(&server, "bo").await, enter(&server, "ann").await);
        assert_eq!((next(&mut bo).await, room.subscriber_count()), (Message::text("ann has joined"), 3));

        // Far more than the stuck member's socket, its queue and the room can hold.
        for number in 0..5 * BACKLOG {
            let text = format!("{number:8000}");
            ann.send(Message::text(&text)).await.unwrap();
            for member in [&mut ann, &mut bo] {
                assert!(next(member).await == Message::text(format!("ann: {text}")), "message {number}");
            }
        }
        assert_eq!(room.subscriber_count(), 2);
    }

    #[tokio::test]
    async fn a_shutdown_says_goodbye() {
        let server = serve(new_room()).unwrap();
        let mut ann = enter(&server, "ann").await;
        server.shutdown(2 * PATIENCE).timeout(PATIENCE).await.unwrap();
        assert!(matches!(next(&mut ann).await, Message::Close(Some(frame)) if frame.reason == "the room is closing"));
    }
}
