//! Only the newest inner runs.

use crate::operator::conduct::{Desk, Event, Upstream::Detached, conduct};
use crate::protocol::{IntoFlux, Operator, Shareable};

pub fn switch_map<T: Send + 'static, Q: IntoFlux>(
    mut f: impl FnMut(T) -> Q + Shareable,
) -> impl Operator<T, Out = Q::Item> {
    conduct(Detached, |_, _| {
        let mut completed = false;
        move |event, desk: &mut Desk<Q::Item, Q::Item>| {
            match event {
                Event::Item(item) => {
                    (desk.eager_upstream, desk.upstream_replaces_sides) = (true, true);
                    desk.waiting.clear();
                    desk.sides.cancel_all();
                    desk.watch(f(item).into_flux());
                }
                Event::SideItem(_, item) => desk.emit(item),
                Event::Complete => completed = true,
                _ => {}
            }
            if completed && desk.sides.is_empty() {
                desk.complete();
            }
        }
    })
}
