//! What the engine asks of a handler. Most handlers are closures.

use super::{Event, SelectState};
use crate::plumbing::PollContext;

pub trait Handler<T, U, V>: Send + 'static {
    /// The state that each item changes. It is a local during a run of items, so that it can live in registers.
    type Locals;

    /// Any event but an item of the upstream.
    fn on_event(&mut self, event: Event<T, V>, state: &mut SelectState<U, V>);

    fn take_locals(&mut self) -> Self::Locals;

    fn restore_locals(&mut self, locals: Self::Locals);

    /// Tells whether it may have changed `state`, on which it must first have called `begin_event`.
    fn on_item(&mut self, locals: &mut Self::Locals, item: T, state: &mut SelectState<U, V>, cx: PollContext) -> bool;
}

impl<T, U, V: Send + 'static, F: FnMut(Event<T, V>, &mut SelectState<U, V>) + Send + 'static> Handler<T, U, V> for F {
    type Locals = ();

    #[inline]
    fn on_event(&mut self, event: Event<T, V>, state: &mut SelectState<U, V>) {
        self(event, state);
    }

    #[inline]
    fn take_locals(&mut self) {}

    #[inline]
    fn restore_locals(&mut self, (): ()) {}

    #[inline(always)]
    fn on_item(&mut self, (): &mut (), item: T, state: &mut SelectState<U, V>, cx: PollContext) -> bool {
        state.begin_event(cx.stamp());
        self(Event::Item(item), state);
        true
    }
}
