//! How long an input that is always ready may keep the others waiting.

/// Many, so that synchronous inputs keep their order and a backlog of updates is read to its end.
const SIGNALS_IN_A_ROW: u16 = 8192;

/// Enough for that many signals from a tokio channel, which gives 128 in a turn.
const TURNS_IN_A_ROW: u16 = 64;

/// Few, since each goes at the pace of the consumer, which may be slow.
const ANSWERS_IN_A_ROW: u16 = 32;

/// What has been read without giving way.
#[derive(Default)]
pub struct Streak {
    pub signals: u16,
    /// The turns whose budget it has spent.
    pub turns: u16,
    /// The signals for which the rule emitted something.
    pub answers: u16,
}

impl Streak {
    #[inline]
    pub fn is_long(&self) -> bool {
        self.signals >= SIGNALS_IN_A_ROW || self.turns >= TURNS_IN_A_ROW
    }

    #[inline]
    pub fn has_many_answers(&self) -> bool {
        self.answers >= ANSWERS_IN_A_ROW
    }
}
