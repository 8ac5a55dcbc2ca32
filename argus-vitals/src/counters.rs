//! Turns running totals into what one step did.

use argus_core::Vitals;

use crate::Thresholds;

/// Coverage from which a plateau may mean that the work is done.
const COMPLETE: f64 = 0.95;
/// Winding up may take this many times `loop_consecutive_count` steps,
const WINDING_UP: u64 = 5;
/// or one step for this many that the work took.
const WORK_PER_WINDING_UP: u64 = 10;
/// A gain of this much shows that the work was not done yet.
const FURTHER: f64 = 0.001;
/// A smaller change in coverage is rounding.
const NOISE: f64 = 1e-9;

/// What one step did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Delta {
    /// The counters began again, so nothing can be compared with earlier steps.
    pub(crate) is_restart: bool,
    /// Findings beyond the most that there have been.
    pub(crate) found: u64,
    /// Coverage beyond the highest that there has been.
    pub(crate) gained: f64,
    pub(crate) lost_coverage: bool,
    /// The work is done, and the agent has not gone on for longer than it takes to wind up.
    pub(crate) is_winding_up: bool,
    pub(crate) spent: u64,
    pub(crate) errors: u64,
}

impl Delta {
    pub(crate) fn is_progress(&self) -> bool {
        self.found > 0 || self.gained > 0.0
    }
}

#[derive(Clone, Default)]
pub(crate) struct Counters {
    last: Option<(f64, u64, u64)>,
    most_findings: u64,
    best_coverage: f64,
    steps: u64,
    /// The coverage at which the agent last got further, and its steps of spending since.
    resting_at: f64,
    resting_steps: u64,
}

impl Counters {
    pub(crate) fn advance(&mut self, now: &Vitals, limits: &Thresholds) -> Delta {
        let (coverage, tokens, errors) = self.last.unwrap_or_default();
        let is_restart = self.last.is_none() || now.total_tokens < tokens;
        if is_restart {
            *self = Self::default();
        }
        self.last = Some((now.coverage_score, now.total_tokens, now.error_count));
        let found = now.findings_count.saturating_sub(self.most_findings);
        let gained = now.coverage_score - self.best_coverage;
        let spent = now.total_tokens - if is_restart { 0 } else { tokens };
        self.most_findings = self.most_findings.max(now.findings_count);
        self.best_coverage = self.best_coverage.max(now.coverage_score);
        Delta {
            is_restart,
            found,
            gained: if gained > NOISE { gained } else { 0.0 },
            lost_coverage: now.coverage_score < coverage - NOISE,
            is_winding_up: self.is_winding_up(now, found, spent, limits),
            spent,
            errors: now.error_count.saturating_sub(errors),
        }
    }

    fn is_winding_up(&mut self, now: &Vitals, found: u64, spent: u64, limits: &Thresholds) -> bool {
        self.steps += 1;
        // Full coverage cannot rise, so there findings are the only progress that can show.
        if now.coverage_score >= self.resting_at + FURTHER || now.coverage_score >= 1.0 && found > 0
        {
            self.resting_at = now.coverage_score;
            self.resting_steps = 0;
        } else if spent > 0 || now.total_tokens == 0 {
            // Waiting costs nothing, but an agent that reports no tokens may well be spending.
            self.resting_steps += 1;
        }
        let allowed = (WINDING_UP * u64::from(limits.loop_consecutive_count))
            .max((self.steps - self.resting_steps) / WORK_PER_WINDING_UP);
        now.coverage_score >= COMPLETE && self.resting_steps <= allowed
    }
}
