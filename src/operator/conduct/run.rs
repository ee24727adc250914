//! A run of items from the upstream, through the rule, to a consumer that is asking.

use super::pace::{EMITTED_ITEM, MOST_ITEMS_UNSEEN, Pace};
use super::{Desk, Rule};
use crate::protocol::Sink;
use std::ops::ControlFlow::{Break, Continue};

pub struct Run {
    /// Items until the clock must be looked at, if a timer is set.
    until_look: usize,
    items_unseen: usize,
    /// Whether the item that ended the run left something for the consumer.
    pub is_answered: bool,
    pub consumer_paused: bool,
}

impl Run {
    #[inline]
    pub fn new(pace: &Pace) -> Self {
        let items_unseen = pace.items_unseen();
        Self { until_look: items_unseen + 1, items_unseen, is_answered: false, consumer_paused: false }
    }

    /// The sink that breaks as soon as anything else needs the engine's attention.
    #[inline]
    pub fn feeding<T, U, V: Send + 'static, R: Rule<T, U, V>>(
        &mut self,
        rule: &mut R,
        hand: &mut R::Hand,
        desk: &mut Desk<U, V>,
        consumer: &mut dyn Sink<U>,
    ) -> impl Sink<T> {
        #[inline(always)]
        move |item| {
            self.until_look -= 1;
            if !rule.on_item(hand, item, desk) && self.until_look > 0 {
                return Continue(());
            }
            let is_answered = !desk.waiting.is_empty();
            // At an end the inputs are dropped before the last items go on.
            let goes_on = desk.end.is_none() && (desk.is_asked || !is_answered);
            if goes_on && is_answered {
                self.until_look = self.until_look.saturating_sub(EMITTED_ITEM);
                self.consumer_paused = desk.hand_over(consumer).is_break();
            }
            let must_look = desk.has_timer() && self.until_look.min(self.items_unseen) == 0;
            if !goes_on || self.consumer_paused || must_look || desk.upstream_paused || desk.sides.need_attention() {
                self.is_answered = is_answered;
                return Break(());
            }
            self.until_look = match (desk.has_timer(), self.until_look) {
                (true, left) => left.min(self.items_unseen),
                (false, 0) => MOST_ITEMS_UNSEEN,
                (false, left) => left,
            };
            desk.upstream_was_read = true;
            Continue(())
        }
    }
}
