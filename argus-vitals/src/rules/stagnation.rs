//! Stuck: coverage has all but stopped, compared with this agent's own earlier pace.

use super::{Verdict, extend};
use crate::alarm::Reason;
use crate::counters::Delta;
use crate::metrics::Pace;
use crate::{Metrics, Thresholds};

const TREND_STEPS: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct Stagnation {
    flat_steps: u32,
    /// The most steps that coverage has stood still before rising again.
    longest_pause: u32,
    /// The latest scores, oldest first.
    scores: [f64; 2 * TREND_STEPS],
}

impl Stagnation {
    pub(crate) fn judge(
        &mut self,
        delta: &Delta,
        coverage: f64,
        pace: &Pace,
        metrics: &Metrics,
        limits: &Thresholds,
    ) -> Verdict {
        if delta.gained > 0.0 {
            self.longest_pause = self.longest_pause.max(self.flat_steps);
        }
        let flat_steps = extend(&mut self.flat_steps, delta.gained == 0.0 && !delta.is_restart);
        self.scores.copy_within(1.., 0);
        self.scores[2 * TREND_STEPS - 1] = coverage;
        let window = limits.loop_consecutive_count;
        // Coverage often stays at zero until a first objective is met, so that gets twice as long.
        if delta.is_winding_up || coverage == 0.0 && flat_steps < 2 * window {
            return Verdict::Fine;
        }
        let is_slow = metrics.dm_coverage < limits.stuck_dm_threshold
            && metrics.cv_coverage < limits.stuck_cv_threshold;
        let is_excused = || {
            metrics.dm_findings > 0.0
                && (self.is_between_milestones() || self.climbs_through_noise())
        };
        match pace.recent() {
            Some(gained) if is_slow && !is_excused() => Verdict::Alarm(Reason::Stagnation {
                steps: window.max(flat_steps),
                gained,
                coverage,
            }),
            _ if flat_steps > 0 && flat_steps + 1 == window => Verdict::Building,
            _ => Verdict::Fine,
        }
    }

    fn is_between_milestones(&self) -> bool {
        (1..=self.longest_pause.saturating_add(self.longest_pause / 2)).contains(&self.flat_steps)
    }

    /// One high reading sets a mark that a steady climb takes long to pass.
    fn climbs_through_noise(&self) -> bool {
        let mut scores = self.scores;
        let (earlier, later) = scores.split_at_mut(TREND_STEPS);
        let median =
            |scores: &mut [f64]| *scores.select_nth_unstable_by(TREND_STEPS / 2, f64::total_cmp).1;
        let is_noisy =
            !self.scores.is_sorted() || self.flat_steps as usize >= self.scores.len() - 1;
        is_noisy && median(later) > median(earlier)
    }
}
