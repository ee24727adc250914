//! A connection's socket, which the server can still close after hyper or a WebSocket has been given it.

use super::stall::StallTimer;
use crate::runtime::{TaskTracker, TrackerToken};
use crate::sync::Mutex;
use socket2::SockRef;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::net::Shutdown;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::timeout;

/// How long a client that has been answered may go on sending, and how long it may be silent meanwhile.
const LINGER: Duration = Duration::from_secs(30);
const LINGER_SILENCE: Duration = Duration::from_secs(2);

/// The server's handle. Dropping it ends the connection, even if the [`SocketIo`] is still in use.
pub struct Socket {
    stream: Arc<Mutex<TcpStream>>,
    users: TaskTracker,
}

/// The socket for reading and writing. A write fails once the client has taken nothing for too long.
pub struct SocketIo {
    stream: Arc<Mutex<TcpStream>>,
    write_stall: StallTimer,
    _in_use: TrackerToken,
}

impl Socket {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        // Otherwise a write waits until megabytes have left the send buffer, and a slow client looks like a stuck one.
        // Not every kernel has the option, and the rest works without it.
        #[cfg(any(target_os = "android", target_os = "linux"))]
        SockRef::from(&stream).set_tcp_notsent_lowat(256 << 10).ok();
        Ok(Self { stream: Arc::new(Mutex::new(stream)), users: TaskTracker::default() })
    }

    pub fn io(&self, write_timeout: Duration) -> SocketIo {
        let write_stall = StallTimer::new(write_timeout);
        SocketIo { stream: self.stream.clone(), write_stall, _in_use: self.users.token() }
    }

    /// Waits for whoever has the socket after an upgrade, and then closes it without losing what was written.
    ///
    /// Closing with input unread resets the connection, and the client may then never see the response (RFC 9112,
    /// section 9.6). So if more input is there or `is_expected`, it is read and dropped first.
    pub async fn close(self, is_expected: bool) {
        self.users.wait().await;
        let mut scrap = vec![0; 16 << 10];
        if is_expected || self.stream.lock().try_read(&mut scrap).is_ok() {
            self.shut_down(Shutdown::Write);
            let drain = async { while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, self.read(&mut scrap)).await {} };
            timeout(LINGER, drain).await.ok();
        }
    }

    /// Ends the connection with a reset, for a client that would take an orderly close for the end of its body.
    pub fn reset(self) {
        self.stream.lock().set_zero_linger().ok();
    }

    async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(buffer);
        poll_fn(|cx| Pin::new(&mut *self.stream.lock()).poll_read(cx, &mut buffer)).await?;
        Ok(buffer.filled().len())
    }

    fn shut_down(&self, how: Shutdown) {
        SockRef::from(&*self.stream.lock()).shutdown(how).ok();
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if Arc::strong_count(&self.stream) > 1 {
            self.shut_down(Shutdown::Both);
        }
    }
}

impl AsyncRead for SocketIo {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_read(cx, buffer)
    }
}

impl AsyncWrite for SocketIo {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, write_stall, .. } = self.get_mut();
        let written = Pin::new(&mut *stream.lock()).poll_write_vectored(cx, pieces);
        write_stall.check(written, cx).map(|written| {
            written.unwrap_or_else(|| {
                // After an orderly close the system would keep the unsent data for minutes.
                stream.lock().set_zero_linger()?;
                let why =
                    format!("the client took nothing for {:?}, the limit set by `write_timeout`", write_stall.limit);
                Err(io::Error::new(io::ErrorKind::TimedOut, why))
            })
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream.lock()).poll_shutdown(cx)
    }
}
