//! Notices work that holds an event-loop thread for too long.
//!
//! A loop counts its polls. One monitor thread looks at the counts a few times per threshold while any loop is awake,
//! and otherwise sleeps until one wakes up.

use parking_lot::Mutex;
use std::cell::OnceCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::{Arc, LazyLock, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

pub const DEFAULT_THRESHOLD: Duration = Duration::from_millis(100);

const LOOKS_PER_THRESHOLD: u32 = 4;

/// The least time between two log records about one scheduler. Hooks hear of every stall.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Work that is holding an event-loop thread; see [`Scheduler::on_stall`](crate::Scheduler::on_stall).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stall {
    /// The thread's name.
    pub thread: String,
    /// How long it has been held so far, at the least.
    pub elapsed: Duration,
    /// Where the pipeline was put on the loop; `None` for a plain tokio task.
    pub location: Option<&'static Location<'static>>,
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the event loop `{}` has been held for {} ms by ", self.thread, self.elapsed.as_millis())?;
        match self.location {
            Some(location) => write!(f, "the pipeline that was put on it at {location}"),
            None => f.write_str("a tokio task"),
        }
    }
}

type Hook = Arc<dyn Fn(&Stall) + Send + Sync>;

/// What the threads of one scheduler share.
pub struct Detector {
    threshold: Duration,
    hooks: Mutex<Vec<Hook>>,
    /// When a stall was last logged, and how many have not been since.
    log: Mutex<(Option<Instant>, u64)>,
}

impl Detector {
    pub fn new(threshold: Duration) -> Arc<Self> {
        Arc::new(Self { threshold, hooks: Mutex::default(), log: Mutex::default() })
    }

    pub fn add_hook(&self, hook: Hook) {
        self.hooks.lock().push(hook);
    }

    fn report(&self, stall: &Stall) {
        self.log_unless_recent(stall);
        let hooks = self.hooks.lock().clone();
        // The panic has been printed, and the monitor serves other schedulers too.
        hooks.iter().for_each(|hook| drop(catch_unwind(AssertUnwindSafe(|| hook(stall)))));
    }

    fn log_unless_recent(&self, stall: &Stall) {
        let (last, unlogged) = &mut *self.log.lock();
        if last.is_some_and(|last| last.elapsed() < LOG_INTERVAL) {
            *unlogged += 1;
        } else {
            *last = Some(Instant::now());
            let unlogged = std::mem::take(unlogged);
            tracing::warn!(target: "monoflux", unlogged, "{stall}; move blocking calls to `Scheduler::bounded_elastic()`");
        }
    }
}

/// The signs of life of one thread.
pub struct Pulse {
    thread: String,
    detector: Arc<Detector>,
    awake: AtomicBool,
    beats: AtomicU64,
    location: Mutex<Option<&'static Location<'static>>>,
    /// Queues a beat on a tokio loop, whose other tasks make none. Without it, the thread is awake only in `watch`.
    pub probe: std::sync::OnceLock<Box<dyn Fn() + Send + Sync>>,
}

thread_local!(static PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() });

impl Pulse {
    pub fn new(thread: String, detector: Arc<Detector>) -> Arc<Self> {
        let (awake, beats, location, probe) = Default::default();
        let pulse = Arc::new(Self { thread, detector, awake, beats, location, probe });
        if pulse.detector.threshold != Duration::MAX {
            MONITOR.newcomers.lock().push(Arc::downgrade(&pulse));
            MONITOR.thread.unpark();
        }
        pulse
    }

    pub fn attach_to_this_thread(self: &Arc<Self>) {
        PULSE.with(|pulse| drop(pulse.set(self.clone())));
    }

    pub fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed).wrapping_add(1), Relaxed);
    }

    pub fn set_awake(&self, awake: bool) {
        self.beat();
        self.awake.store(awake, SeqCst);
        if awake && MONITOR_SLEEPS.load(SeqCst) && MONITOR_SLEEPS.swap(false, SeqCst) {
            MONITOR.thread.unpark();
        }
    }
}

/// Runs one poll of a job that was put on this event loop at `location`.
pub fn watch<R>(location: Option<&'static Location<'static>>, poll: impl FnOnce() -> R) -> R {
    let mark = |location: Option<&'static Location<'static>>| {
        PULSE.with(|pulse| {
            let Some(pulse) = pulse.get() else { return };
            *pulse.location.lock() = location;
            if pulse.probe.get().is_some() { pulse.beat() } else { pulse.set_awake(location.is_some()) }
        });
    };
    location.into_iter().for_each(|location| mark(Some(location)));
    let result = poll();
    location.into_iter().for_each(|_| mark(None));
    result
}

struct Monitor {
    thread: Thread,
    newcomers: Mutex<Vec<Weak<Pulse>>>,
}

static MONITOR_SLEEPS: AtomicBool = AtomicBool::new(false);
static MONITOR: LazyLock<Monitor> = LazyLock::new(|| {
    let thread =
        thread::Builder::new().name("monoflux-stalls".into()).spawn(monitor).expect("the system starts a thread");
    Monitor { thread: thread.thread().clone(), newcomers: Mutex::default() }
});

struct Watched {
    pulse: Weak<Pulse>,
    beats: u64,
    since: Instant,
    probed: bool,
    reported: bool,
}

impl Watched {
    /// Gives the time until the next look, if the thread has been awake since the last.
    fn look(&mut self) -> Option<Duration> {
        let pulse = self.pulse.upgrade()?;
        let (awake, beats, threshold) = (pulse.awake.load(SeqCst), pulse.beats.load(Relaxed), pulse.detector.threshold);
        if beats != self.beats {
            (self.beats, self.since, self.probed, self.reported) = (beats, Instant::now(), false, false);
        } else if !awake {
            return None;
        } else if !std::mem::replace(&mut self.probed, true) {
            pulse.probe.get().into_iter().for_each(|probe| probe());
        } else if self.since.elapsed() >= threshold && !std::mem::replace(&mut self.reported, true) {
            let location = *pulse.location.lock();
            pulse.detector.report(&Stall { thread: pulse.thread.clone(), elapsed: self.since.elapsed(), location });
        }
        Some((threshold / LOOKS_PER_THRESHOLD).max(Duration::from_millis(1)))
    }
}

fn monitor() {
    let mut watched = Vec::<Watched>::new();
    loop {
        let newcomers = std::mem::take(&mut *MONITOR.newcomers.lock());
        watched.retain(|one| one.pulse.strong_count() > 0);
        watched.extend(newcomers.into_iter().map(|pulse| Watched {
            pulse,
            beats: u64::MAX,
            since: Instant::now(),
            probed: false,
            reported: false,
        }));
        match watched.iter_mut().filter_map(Watched::look).min() {
            Some(wait) => {
                MONITOR_SLEEPS.store(false, SeqCst);
                thread::park_timeout(wait);
            }
            // One more look after saying so: a loop that wakes meanwhile is either seen, or sees the flag.
            None if !MONITOR_SLEEPS.swap(true, SeqCst) => {}
            None => thread::park(),
        }
    }
}
