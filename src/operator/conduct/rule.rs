//! What the engine asks of a rule. Most rules are closures.

use super::{Desk, Event};

pub trait Rule<T, U, V>: Send + 'static {
    /// The state that each item changes. It is a local during a run of items, so that it can live in registers.
    type Hand;

    /// Any event but an item.
    fn on_event(&mut self, event: Event<T, V>, desk: &mut Desk<U, V>);

    fn pick_up(&mut self) -> Self::Hand;

    fn put_down(&mut self, hand: Self::Hand);

    /// Tells whether it may have changed the desk.
    fn on_item(&mut self, hand: &mut Self::Hand, item: T, desk: &mut Desk<U, V>) -> bool;
}

impl<T, U, V, F: FnMut(Event<T, V>, &mut Desk<U, V>) + Send + 'static> Rule<T, U, V> for F {
    type Hand = ();

    #[inline]
    fn on_event(&mut self, event: Event<T, V>, desk: &mut Desk<U, V>) {
        self(event, desk);
    }

    #[inline]
    fn pick_up(&mut self) {}

    #[inline]
    fn put_down(&mut self, (): ()) {}

    #[inline(always)]
    fn on_item(&mut self, (): &mut (), item: T, desk: &mut Desk<U, V>) -> bool {
        self(Event::Item(item), desk);
        true
    }
}
