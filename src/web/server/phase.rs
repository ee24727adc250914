//! The steps by which a server stops.

use crate::plumbing::Mono;
use futures_util::future::{Either, select};
use std::pin::pin;
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    Serving,
    Draining,
    Stopped,
}

/// Moves on to `next`, unless the server is past it, and waits for the listener and all connections to end.
pub fn enter(phase: &watch::Sender<Phase>, next: Phase) -> Mono<()> {
    let wait = move |phase: watch::Sender<Phase>| async move {
        phase.send_modify(|now| *now = if *now < next { next } else { *now });
        phase.closed().await;
    };
    Mono::just(phase.clone()).map_async(wait).boxed()
}

/// The output of `work`, unless the server reaches `end` first.
pub async fn before<F: Future>(end: Phase, phase: &mut watch::Receiver<Phase>, work: F) -> Option<F::Output> {
    let reached = async { drop(phase.wait_for(|now| *now >= end).await) };
    match select(pin!(reached), pin!(work)).await {
        Either::Left(_) => None,
        Either::Right((output, _)) => Some(output),
    }
}
