//! Runaway cost: steps cost a multiple of what they used to, and find nothing.
//!
//! The usual cost follows the run, so a growing context is fine, and so is a dearer phase that
//! keeps producing. Only ratios count, never the number of tokens.

use super::{Verdict, extend};
use crate::alarm::Reason;
use crate::counters::Delta;
use crate::{Metrics, Thresholds};

/// The first step is often only set-up, so the dearer of this many sets the usual cost.
const WARM_UP: u32 = 2;
/// The weight of each new step in the usual cost.
const ADAPTATION: f64 = 0.2;
/// Waste of this many burning steps' worth is an alarm, however few steps it took.
const GROSS_WASTE: f64 = 5.0;
/// This many productive steps in a row make a higher cost the usual one.
const NEW_NORMAL: u32 = 3;
/// Coverage that grows at this share of its earlier pace is worth paying for.
const KEEPING_PACE: f64 = 0.9;
/// Keeps rounding from deciding a ratio that is exactly at the limit.
const MARGIN: f64 = 1.0 + 1e-9;

#[derive(Clone, Default)]
pub(crate) struct Burn {
    usual: f64,
    spending_steps: u32,
    streak: Streak,
}

/// Burning steps in a row.
#[derive(Clone, Default)]
struct Streak {
    steps: u32,
    spent: u64,
    last: u64,
    has_levelled: bool,
    barren_steps: u32,
    productive_in_a_row: u32,
    /// Tokens spent in steps with no progress of any kind.
    wasted: f64,
    is_alarm: bool,
}

impl Burn {
    pub(crate) fn judge(
        &mut self,
        delta: &Delta,
        metrics: &Metrics,
        limits: &Thresholds,
    ) -> Verdict {
        let spent = delta.spent as f64;
        if self.spending_steps < WARM_UP {
            self.spending_steps += u32::from(delta.spent > 0);
            self.usual = self.usual.max(spent);
            return Verdict::Fine;
        }
        let limit = self.usual * limits.burn_rate_multiplier;
        if spent <= limit * MARGIN {
            // A step that calls no model says nothing about what one costs.
            if delta.spent > 0 {
                self.usual += ADAPTATION * (spent - self.usual);
            }
            if delta.spent > 0 || delta.is_progress() {
                self.streak = Streak::default();
            }
            return self.verdict();
        }
        let streak = &mut self.streak;
        // A dearer phase that still gains coverage is fine if its cost levels off.
        streak.has_levelled |= delta.spent <= streak.last;
        streak.last = delta.spent;
        let is_moderate = spent <= 2.0 * limit * MARGIN;
        let keeps_pace = is_moderate
            && delta.gained > 0.0
            && metrics.dm_coverage >= KEEPING_PACE
            && streak.has_levelled;
        let is_barren = delta.found == 0 && !keeps_pace;
        streak.steps = streak.steps.saturating_add(1);
        streak.spent = streak.spent.saturating_add(delta.spent);
        streak.barren_steps = streak.barren_steps.saturating_add(is_barren.into());
        // A finished task may end with one dear step, such as writing the report.
        streak.wasted += if delta.is_progress() || delta.is_winding_up { 0.0 } else { spent };
        let lasts = streak.steps >= 3 && streak.barren_steps >= 2;
        streak.is_alarm |= is_barren && (lasts || streak.wasted * MARGIN >= GROSS_WASTE * limit);
        if extend(&mut streak.productive_in_a_row, !is_barren) >= NEW_NORMAL {
            self.usual = spent;
            self.streak = Streak::default();
        } else if is_moderate && !is_barren && !streak.is_alarm && streak.wasted > 0.0 {
            // Work that comes in bursts has paid for the idle steps before it.
            self.usual += ADAPTATION * (spent - self.usual);
            streak.barren_steps = streak.barren_steps.saturating_sub(1);
        }
        self.verdict()
    }

    fn verdict(&self) -> Verdict {
        let Streak { steps, spent, .. } = self.streak;
        if self.streak.is_alarm {
            Verdict::Alarm(Reason::Burn { steps, spent, usual: self.usual })
        } else if self.streak.wasted > 0.0 {
            Verdict::Building
        } else {
            Verdict::Fine
        }
    }
}
