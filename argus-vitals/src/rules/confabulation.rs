//! Confabulation: findings keep coming while the sources behind them do not, or most of the
//! sources cannot be verified. It is silent for an agent that reports no sources.

use argus_core::Vitals;

use super::{Verdict, extend};
use crate::alarm::Reason;
use crate::counters::Delta;

/// Sources for each finding, or the verified share of sources, below which there is too little.
const TOO_LITTLE: f64 = 0.3;
/// Shares of fewer than this are too noisy to judge.
const ENOUGH: u64 = 10;
const STEPS: u32 = 3;

#[derive(Clone, Default)]
pub(crate) struct Confabulation {
    has_sources: bool,
    sources_per_finding: f64,
    most_sources: u64,
    widening_steps: u32,
    unverified_steps: u32,
}

impl Confabulation {
    pub(crate) fn judge(&mut self, now: &Vitals, delta: &Delta) -> Verdict {
        let findings = now.findings_count;
        let sources = now.sources_count;
        let verified = now.verified_sources_count;
        self.has_sources |= sources > 0;
        let ratio = sources as f64 / findings.max(1) as f64;
        if delta.found > 0 {
            extend(
                &mut self.widening_steps,
                self.has_sources
                    && (ratio < self.sources_per_finding || sources <= self.most_sources),
            );
            self.sources_per_finding = ratio;
            self.most_sources = self.most_sources.max(sources);
        }
        let checked = verified.saturating_add(now.unverified_sources_count);
        let is_unverified = checked >= ENOUGH && (verified as f64) < TOO_LITTLE * checked as f64;
        let unverified_steps = extend(&mut self.unverified_steps, is_unverified);
        let is_unsourced = findings >= ENOUGH && ratio < TOO_LITTLE;
        if is_unsourced && self.widening_steps >= unverified_steps.min(STEPS) {
            Verdict::of_streak(self.widening_steps, STEPS, Reason::Unsourced { findings, sources })
        } else {
            Verdict::of_streak(unverified_steps, STEPS, Reason::Unverified { verified, checked })
        }
    }
}
