//! Helpers for the tests.

#[cfg(feature = "client")]
pub mod server;

use futures::StreamExt;
use monoflux::{Flux, Mono, Publisher, Scheduler};
use proptest::test_runner::{Config, RngSeed};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::Duration;

/// A guard against hangs, far above any time that a passing test takes.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn after<T: Clone + Send + Sync + 'static>(millis: u64, value: T) -> Mono<T> {
    Mono::delay(ms(millis)).map(move |_| value).boxed()
}

pub fn endless() -> Flux<u64> {
    Flux::from_iter(0..).boxed()
}

pub fn thread_name() -> String {
    std::thread::current().name().unwrap_or_default().to_owned()
}

pub fn event_loop(name: &str) -> Scheduler {
    Scheduler::event_loop(name).threads(1).build().unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0x6d6f_6e6f), failure_persistence: None, ..Config::default() }
}

/// Runs `test` on a thread named `caller`, and fails if it hangs.
pub fn guarded<R: Send + 'static>(test: impl FnOnce() -> R + Send + 'static) -> R {
    let (done, outcome) = mpsc::channel();
    let thread = std::thread::Builder::new().name("caller".into()).spawn(move || drop(done.send(test()))).unwrap();
    match outcome.recv_timeout(PATIENCE) {
        Ok(result) => result,
        Err(mpsc::RecvTimeoutError::Timeout) => panic!("the test hangs"),
        Err(mpsc::RecvTimeoutError::Disconnected) => std::panic::resume_unwind(thread.join().unwrap_err()),
    }
}

pub fn one_thread_runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// Runs `test` with a clock that jumps ahead whenever everything waits.
pub fn on_virtual_time(test: impl Future<Output = ()> + Send + 'static) {
    guarded(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build().unwrap();
        runtime.block_on(test);
    });
}

/// Milliseconds since it was made, by tokio's clock.
#[derive(Clone, Copy)]
pub struct Stopwatch(tokio::time::Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(tokio::time::Instant::now())
    }

    pub fn ms(self) -> u64 {
        self.0.elapsed().as_millis() as u64
    }
}

/// The items, and the error's text if there is one.
pub async fn signals<T: Send + 'static>(flux: Flux<T, impl Publisher<T>>) -> (Vec<T>, Option<String>) {
    let (mut items, mut failure, mut stream) = (Vec::new(), None, flux.into_stream());
    while let Some(next) = stream.next().await {
        assert!(failure.is_none(), "a signal followed the error");
        match next {
            Ok(item) => items.push(item),
            Err(error) => failure = Some(error.to_string()),
        }
    }
    (items, failure)
}

/// Events from any thread, in the order in which they happened.
pub struct Log<T>(Arc<(Mutex<Vec<T>>, Condvar)>);

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + Send + 'static> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, event: T) {
        self.0.0.lock().unwrap().push(event);
        self.0.1.notify_all();
    }

    pub fn pusher(&self) -> impl Fn(T) + Clone + Send + Sync + use<T> {
        let log = self.clone();
        move |event| log.push(event)
    }

    pub fn all(&self) -> Vec<T> {
        self.0.0.lock().unwrap().clone()
    }

    pub fn len(&self) -> usize {
        self.0.0.lock().unwrap().len()
    }

    /// Blocks until there are at least `count` events.
    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Vec<T> {
        let (events, wait) =
            self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), PATIENCE, |all| all.len() < count).unwrap();
        assert!(!wait.timed_out(), "only {} of {count} events happened", events.len());
        events.clone()
    }
}

/// A blocking call that returns when the test lets it.
#[derive(Clone)]
pub struct Latch {
    entered: Log<()>,
    opened: Log<()>,
}

impl Latch {
    pub fn new() -> Self {
        Self { entered: Log::new(), opened: Log::new() }
    }

    pub fn wait(&self) {
        self.entered.push(());
        self.opened.wait_for(1);
    }

    pub fn call(&self) -> Mono<()> {
        let latch = self.clone();
        Mono::from_fn(move || latch.wait()).boxed()
    }

    #[track_caller]
    pub fn wait_until_entered(&self, callers: usize) {
        self.entered.wait_for(callers);
    }

    pub fn open(&self) {
        self.opened.push(());
    }
}

/// Records its own drop.
pub struct Tracked(pub Log<()>);

impl Drop for Tracked {
    fn drop(&mut self) {
        self.0.push(());
    }
}

/// The lines that `run` logs through `tracing` on this thread.
pub fn traced(run: impl FnOnce()) -> Vec<String> {
    struct Lines(Log<String>);
    impl std::io::Write for Lines {
        fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
            self.0.push(String::from_utf8_lossy(line).trim().to_owned());
            Ok(line.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let log = Log::new();
    let lines = log.clone();
    let format = tracing_subscriber::fmt().without_time().with_ansi(false).with_writer(move || Lines(lines.clone()));
    // While only one subscriber exists, tracing asks just the current thread's whether an event is wanted.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(format.finish(), run);
    log.all()
}
