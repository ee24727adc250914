//! Remembers which of many inners were woken, so that only those are polled.

use crate::sync::{AtomicBool, AtomicU64, Mutex, Ordering::*};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Wake, Waker};

const WORD: usize = u64::BITS as usize;

/// Some of the 64 indices of one word.
#[derive(Clone, Copy)]
pub struct Indices {
    word: usize,
    bits: u64,
}

impl Indices {
    pub const NONE: Self = Self { word: 0, bits: 0 };

    #[inline]
    pub fn only(index: usize) -> Self {
        Self { word: index / WORD, bits: 1 << (index % WORD) }
    }

    /// An empty set in the same word.
    #[inline]
    pub fn none_nearby(self) -> Self {
        Self { bits: 0, ..self }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.bits.count_ones() as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    #[inline]
    pub fn first(self) -> usize {
        self.word * WORD + self.bits.trailing_zeros() as usize
    }

    #[inline]
    pub fn remove_first(&mut self) {
        self.bits &= self.bits - 1;
    }

    /// `index` must be in this word.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.bits |= 1 << (index % WORD);
    }

    /// Takes in `other` if it is in the same word.
    #[inline]
    pub fn absorb(&mut self, other: Self) -> bool {
        self.bits |= if self.word == other.word { other.bits } else { 0 };
        self.word == other.word
    }
}

/// One bit for each inner. Only the first wake-up in a word takes a lock and wakes the task.
#[derive(Default)]
pub struct WakeSet {
    owner: Option<Arc<Owner>>,
    /// The addresses in the waker that the owner was last given.
    registered: (usize, usize),
    words: Vec<Arc<Word>>,
    wakers_made: usize,
    scratch: Vec<usize>,
}

struct Word {
    bits: AtomicU64,
    /// Whether the owner knows of this word's bits.
    announced: AtomicBool,
    index: usize,
    owner: Arc<Owner>,
}

#[derive(Default)]
struct Owner {
    news: Mutex<News>,
    /// Written under the lock. While it is clear the task's waker is in place, so a poll need not take the lock.
    has_news: AtomicBool,
}

#[derive(Default)]
struct News {
    words: Vec<usize>,
    task: Option<Waker>,
}

struct SlotWaker {
    word: Arc<Word>,
    bit: u64,
}

impl WakeSet {
    /// The waker for the next index, counting from 0.
    pub fn next_waker(&mut self) -> Waker {
        let (index, bit) = (self.wakers_made / WORD, self.wakers_made % WORD);
        self.wakers_made += 1;
        if bit == 0 {
            let owner = self.owner.get_or_insert_default().clone();
            self.words.push(Arc::new(Word {
                bits: AtomicU64::new(0),
                announced: AtomicBool::new(false),
                index,
                owner,
            }));
        }
        Arc::new(SlotWaker { word: self.words[index].clone(), bit: 1 << bit }).into()
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.has_news.load(Relaxed))
    }

    /// Adds the woken indices to `woken`, and has `task` woken at the next wake-up.
    #[inline]
    pub fn collect(&mut self, task: &Waker, woken: &mut VecDeque<Indices>) {
        if self.has_news() || self.registered != addresses(task) {
            self.register_and_collect(task, woken);
        }
    }

    fn register_and_collect(&mut self, task: &Waker, woken: &mut VecDeque<Indices>) {
        let Some(owner) = &self.owner else { return };
        let task = task.clone();
        self.registered = addresses(&task);
        let mut news = owner.news.lock();
        owner.has_news.store(false, Relaxed);
        let _previous = news.task.replace(task);
        std::mem::swap(&mut news.words, &mut self.scratch);
        drop(news);
        let take = |word: usize| Indices { word, bits: self.words[word].take() };
        woken.extend(self.scratch.drain(..).map(take));
    }
}

/// What `Waker::will_wake` compares.
#[inline]
fn addresses(waker: &Waker) -> (usize, usize) {
    (waker.data().addr(), std::ptr::from_ref(waker.vtable()).addr())
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.word.bits.fetch_or(self.bit, AcqRel);
        if !self.word.announced.load(Relaxed) {
            self.word.announce();
        }
    }
}

impl Word {
    /// A wake-up that misses this swap acquires it, and so sees that it must announce the word again.
    fn take(&self) -> u64 {
        self.announced.store(false, Relaxed);
        self.bits.swap(0, AcqRel)
    }

    #[inline(never)]
    fn announce(&self) {
        if !self.announced.swap(true, AcqRel) {
            let mut news = self.owner.news.lock();
            news.words.push(self.index);
            self.owner.has_news.store(true, Relaxed);
            let task = news.task.take();
            drop(news);
            task.into_iter().for_each(Waker::wake);
        }
    }
}
