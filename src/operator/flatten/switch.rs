//! Only the newest inner runs.

use crate::operator::select::{Event, HOT_READ_AHEAD, SelectState, Upstream::Detached, select};
use crate::plumbing::{IntoFlux, Operator, Shareable};

/// Its upstream must read one item ahead, so that a new item is heard of while an inner that never waits has the turn.
pub fn switch_map<T: Send + 'static, Q: IntoFlux>(
    mut f: impl FnMut(T) -> Q + Shareable,
) -> impl Operator<T, Out = Q::Item> {
    select(Detached, |state, _| {
        (state.fills_ahead, state.read_ahead) = (true, HOT_READ_AHEAD);
        let mut completed = false;
        move |event, state: &mut SelectState<Q::Item, Q::Item>| {
            match event {
                Event::Item(item) => {
                    // A cold inner would have made these only when asked, and a hot one keeps what came before the switch.
                    if state.upstream_has_waited && state.hot_stamp().is_none() {
                        state.drop_waiting();
                    }
                    state.sides.cancel_all();
                    state.follow(f(item).into_flux());
                }
                Event::SideItem(_, item) => state.emit(item),
                Event::Complete => completed = true,
                _ => {}
            }
            if completed && state.sides.is_empty() {
                state.complete();
            }
        }
    })
}
