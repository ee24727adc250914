//! What one case holds on to, and what it has done wrong.

use monoflux::{Error, ErrorKind};
use std::cell::OnceCell;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

/// What the names of a case's own threads start with.
pub const OWN_THREAD: &str = "case";

/// The text of every error and panic that a case causes on purpose.
pub const INJECTED: &str = "injected";

/// Something that must be gone when a case is over.
#[derive(Clone, Copy, Debug)]
pub enum Held {
    Item,
    Subscription,
    Resource,
    Thread,
}

#[derive(Default)]
struct Books {
    held: [AtomicUsize; 4],
    violations: Mutex<Vec<String>>,
    watched: Mutex<Vec<Weak<dyn Display + Send + Sync>>>,
    has_panicked: AtomicBool,
    may_reject: AtomicBool,
}

#[derive(Clone, Default)]
pub struct Audit(Arc<Books>);

impl Audit {
    pub fn item(&self, value: u64) -> Item {
        Item { value, _token: self.hold(Held::Item) }
    }

    pub fn resource(&self) -> Resource {
        Resource(Arc::new(Releases(AtomicUsize::new(0), self.hold(Held::Resource))))
    }

    pub fn hold(&self, what: Held) -> Token {
        self.0.held[what as usize].fetch_add(1, SeqCst);
        Token(self.clone(), what)
    }

    /// Counts this thread until it exits, if it is one of the case's own.
    pub fn note_thread(&self) {
        thread_local!(static NOTED: OnceCell<Option<Token>> = const { OnceCell::new() });
        let is_own = || std::thread::current().name().is_some_and(|name| name.starts_with(OWN_THREAD));
        NOTED.with(|noted| _ = noted.get_or_init(|| is_own().then(|| self.hold(Held::Thread))));
    }

    pub fn leftovers(&self) -> Vec<String> {
        let left = |what: Held| match self.0.held[what as usize].load(SeqCst) {
            0 => None,
            count => Some(format!("left behind: {what:?} x {count}")),
        };
        [Held::Item, Held::Subscription, Held::Resource, Held::Thread].into_iter().filter_map(left).collect()
    }

    pub fn note_watch(&self, watch: Weak<dyn Display + Send + Sync>) {
        self.0.watched.lock().unwrap().push(watch);
    }

    /// How far each subscription that is still there has got.
    pub fn open_watches(&self) -> Vec<String> {
        let watched = self.0.watched.lock().unwrap().clone();
        watched.iter().filter_map(Weak::upgrade).map(|watch| watch.to_string()).collect()
    }

    pub fn may_reject(&self) -> bool {
        self.0.may_reject.load(SeqCst)
    }

    pub fn violated(&self, what: String) {
        self.0.violations.lock().unwrap().push(what);
    }

    pub fn violations(&self) -> Vec<String> {
        self.0.violations.lock().unwrap().clone()
    }

    /// Goes past the panic hook, which so hears only of panics that nobody intended.
    pub fn panic(&self) -> ! {
        self.0.has_panicked.store(true, SeqCst);
        std::panic::resume_unwind(Box::new(INJECTED))
    }

    pub fn allow_rejections(&self) {
        self.0.may_reject.store(true, SeqCst);
    }

    /// Whether `error` may come out of any stage, without an input of that stage having failed.
    pub fn excuses(&self, error: &Error) -> bool {
        let (has_panicked, may_reject) = (self.0.has_panicked.load(SeqCst), self.may_reject());
        error.errors().iter().any(|error| match error.kind() {
            ErrorKind::Panic => has_panicked,
            ErrorKind::Rejected => may_reject,
            ErrorKind::Abandoned => has_panicked || may_reject,
            _ => false,
        })
    }
}

pub struct Token(Audit, Held);

impl Clone for Token {
    fn clone(&self) -> Self {
        self.0.hold(self.1)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.0.held[self.1 as usize].fetch_sub(1, SeqCst);
    }
}

#[derive(Clone)]
pub struct Item {
    pub value: u64,
    _token: Token,
}

/// It must be released exactly once before its last clone is dropped.
#[derive(Clone)]
pub struct Resource(Arc<Releases>);

struct Releases(AtomicUsize, Token);

impl Resource {
    pub fn release(self) {
        self.0.0.fetch_add(1, SeqCst);
    }
}

impl Drop for Releases {
    fn drop(&mut self) {
        let Self(times, Token(audit, _)) = self;
        if *times.get_mut() != 1 {
            audit.violated(format!("a resource was released {times:?} times"));
        }
    }
}
