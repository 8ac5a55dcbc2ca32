//! Loop: neither findings nor coverage have reached a new high for several steps.

use super::{Verdict, extend};
use crate::Thresholds;
use crate::alarm::Reason;
use crate::counters::Delta;

#[derive(Clone, Default)]
pub(crate) struct Plateau {
    steps: u32,
    /// The latest of those, which winding up does not excuse.
    unexcused: u32,
}

impl Plateau {
    pub(crate) fn judge(&mut self, delta: &Delta, limits: &Thresholds) -> Verdict {
        let steps = extend(&mut self.steps, !(delta.is_progress() || delta.is_restart));
        let unexcused = extend(&mut self.unexcused, steps > 0 && !delta.is_winding_up);
        Verdict::of_streak(unexcused, limits.loop_consecutive_count, Reason::Plateau { steps })
    }
}
