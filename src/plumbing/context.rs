//! Values that travel from a subscriber up to the sources.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::num::NonZeroU64;
use std::sync::Arc;

/// Immutable values, keyed by their type, that a subscription carries to everything upstream, across threads.
/// Async code in a pipeline reads them with [`current`](Self::current), and passes them to the pipelines that it awaits.
///
/// ```
/// # use monoflux::{Context, Mono};
/// struct User(&'static str);
///
/// let name = Mono::defer_contextual(|context| Mono::just(context.get::<User>().map_or("nobody", |user| user.0)));
/// assert_eq!(name.context_write(|context| context.put(User("root"))).block()?, "root");
/// # monoflux::ok(())
/// ```
#[derive(Clone, Default)]
pub struct Context {
    pub(super) entries: Option<Arc<Vec<Entry>>>,
    /// Whether an operator downstream compares the order or the times of signals, so that hot sources must stamp them.
    needs_stamps: bool,
    /// The `.await` or `block()` that waits for the releases of this subscription.
    awaiter: Option<NonZeroU64>,
    /// Whether this part may go on after that has its result, as a shared source or an open window does.
    may_outlive: bool,
}

/// In a context, sees each rewrite further upstream.
#[cfg(feature = "testing")]
pub struct Probe(pub Box<dyn Fn(&Context) + Send + Sync>);

#[derive(Clone)]
pub(super) struct Entry {
    key: TypeId,
    /// `None` for the library's own entries, which users neither see nor remove.
    name: Option<&'static str>,
    value: Arc<dyn Any + Send + Sync>,
    /// Whether it has come across an `.await`, instead of being written in this pipeline.
    pub(super) is_inherited: bool,
}

impl Entry {
    fn new<V: Send + Sync + 'static>(name: Option<&'static str>, value: V) -> Self {
        Self { key: TypeId::of::<V>(), name, value: Arc::new(value), is_inherited: false }
    }

    pub(super) fn is_private(&self) -> bool {
        self.name.is_none()
    }

    pub(super) fn inherited(self, is_inherited: bool) -> Self {
        Self { is_inherited, ..self }
    }
}

impl Context {
    /// An empty context.
    pub const fn new() -> Self {
        Self { entries: None, needs_stamps: false, awaiter: None, may_outlive: false }
    }

    /// This context with `value` in place of any other of its type.
    #[must_use]
    pub fn put<V: Send + Sync + 'static>(self, value: V) -> Self {
        self.with(Entry::new(Some(type_name::<V>()), value))
    }

    /// This context with all the values of `other`, which win over its own.
    #[must_use]
    pub fn put_all(self, other: &Self) -> Self {
        other.entries().iter().map(|entry| entry.clone().inherited(false)).fold(self, Self::with)
    }

    /// This context without its value of type `V`.
    #[must_use]
    pub fn remove<V: 'static>(mut self) -> Self {
        self.entries_mut().retain(|entry| entry.key != TypeId::of::<V>());
        self
    }

    /// The value of type `V`.
    pub fn get<V: 'static>(&self) -> Option<&V> {
        self.entries().iter().find(|entry| entry.key == TypeId::of::<V>())?.value.downcast_ref()
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.names().count()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn put_private<V: Send + Sync + 'static>(self, value: V) -> Self {
        self.with(Entry::new(None, value))
    }

    #[inline]
    pub(crate) fn needs_stamps(&self) -> bool {
        self.needs_stamps
    }

    #[inline]
    pub(crate) fn with_stamps(&self) -> Self {
        Self { needs_stamps: true, ..self.clone() }
    }

    #[inline]
    pub(crate) fn awaited_by(self, awaiter: NonZeroU64) -> Self {
        Self { awaiter: Some(awaiter), may_outlive: false, ..self }
    }

    pub(crate) fn awaiter(&self) -> Option<NonZeroU64> {
        self.awaiter
    }

    pub(crate) fn outliving(&self) -> Self {
        Self { may_outlive: true, ..self.clone() }
    }

    pub(crate) fn may_outlive(&self) -> bool {
        self.may_outlive
    }

    /// Applies a user's rewrite, keeping the library's entries even if it starts from an empty context.
    pub(crate) fn rewritten(&self, rewrite: impl FnOnce(Self) -> Self) -> Self {
        let own = self.entries().iter().filter(|entry| entry.name.is_none()).cloned();
        let rewritten = Self { entries: own.fold(rewrite(self.clone()), Self::with).entries, ..*self };
        #[cfg(feature = "testing")]
        if let Some(Probe(observe)) = self.get() {
            observe(&rewritten);
        }
        rewritten
    }

    pub(super) fn with(mut self, entry: Entry) -> Self {
        let entries = self.entries_mut();
        entries.retain(|other| other.key != entry.key);
        entries.push(entry);
        self
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.entries().iter().filter_map(|entry| entry.name)
    }

    pub(super) fn entries(&self) -> &[Entry] {
        self.entries.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(super) fn entries_mut(&mut self) -> &mut Vec<Entry> {
        Arc::make_mut(self.entries.get_or_insert_default())
    }
}

/// Lists the types only: the values may be secrets.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Context ")?;
        f.debug_set().entries(self.names()).finish()
    }
}
