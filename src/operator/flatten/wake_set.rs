//! Remembers which of many inners were woken, so that only those are polled.

use crate::sync::{AtomicU64, AtomicWaker, Mutex, Ordering::AcqRel};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Wake, Waker};

const WORD: usize = u64::BITS as usize;

/// Up to 64 neighbouring indices.
#[derive(Clone, Copy)]
pub struct Indices {
    first: usize,
    bits: u64,
}

impl Indices {
    #[inline]
    pub fn only(index: usize) -> Self {
        Self { first: index, bits: 1 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let offset = (!self.is_empty()).then(|| self.bits.trailing_zeros())?;
        self.bits &= self.bits - 1;
        Some(self.first + offset as usize)
    }
}

/// One bit for each inner. Only the first wake-up in a word takes a lock and wakes the task.
#[derive(Default)]
pub struct WakeSet {
    words: Vec<Arc<Word>>,
    wakers_made: usize,
    scratch: Vec<usize>,
}

struct Word {
    bits: AtomicU64,
    index: usize,
    owner: Arc<Owner>,
}

#[derive(Default)]
struct Owner {
    woken_words: Mutex<Vec<usize>>,
    task: AtomicWaker,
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
            let owner = self.words.first().map(|word| word.owner.clone()).unwrap_or_default();
            self.words.push(Arc::new(Word { bits: AtomicU64::new(0), index, owner }));
        }
        Arc::new(SlotWaker { word: self.words[index].clone(), bit: 1 << bit }).into()
    }

    /// Adds the woken indices to `woken`, and has `task` woken at the next wake-up.
    pub fn collect(&mut self, task: &Waker, woken: &mut VecDeque<Indices>) {
        let Some(Word { owner, .. }) = self.words.first().map(Arc::as_ref) else { return };
        owner.task.register(task);
        std::mem::swap(&mut *owner.woken_words.lock(), &mut self.scratch);
        let take = |word: usize| Indices { first: word * WORD, bits: self.words[word].bits.swap(0, AcqRel) };
        woken.extend(self.scratch.drain(..).map(take));
    }
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.word.bits.fetch_or(self.bit, AcqRel) == 0 {
            self.word.announce();
        }
    }
}

impl Word {
    #[inline(never)]
    fn announce(&self) {
        self.owner.woken_words.lock().push(self.index);
        self.owner.task.wake();
    }
}
