//! The library's own tokio runtime.

use std::sync::OnceLock;
use std::time::Instant;
use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};

static LIBRARY: OnceLock<Runtime> = OnceLock::new();

/// The runtime that drives timers and sockets where the caller's cannot. No pipeline is ever placed on it.
pub fn library() -> &'static Handle {
    let start = || Builder::new_multi_thread().thread_name("monoflux-io").enable_all().build();
    LIBRARY.get_or_init(|| start().expect("the system starts a thread")).handle()
}

/// The current runtime, unless it is the library's.
pub fn callers() -> Option<Handle> {
    Handle::try_current().ok().filter(|handle| LIBRARY.get().is_none_or(|library| library.handle().id() != handle.id()))
}

/// Whether the current runtime is a user's that runs only while its owner is inside `block_on`. One with a paused clock
/// does not count, since its timers can go nowhere else.
pub fn may_be_idle() -> bool {
    let has_real_clock = || {
        let (before, its_time) = (Instant::now(), tokio::time::Instant::now().into_std());
        (before..=Instant::now()).contains(&its_time)
    };
    let is_single = |runtime: Handle| runtime.runtime_flavor() == RuntimeFlavor::CurrentThread;
    callers().is_some_and(is_single) && !super::event_loop::is_current() && has_real_clock()
}

/// Calls `f` where tokio finds a runtime: the current one, or else the library's.
pub fn with_any<R>(f: impl FnOnce() -> R) -> R {
    let _entered = Handle::try_current().is_err().then(|| library().enter());
    f()
}
