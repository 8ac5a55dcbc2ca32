use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// How many steps a coefficient of variation covers.
const VARIATION_STEPS: usize = 5;
/// However fast it began, no agent is expected to keep covering more than this in a step.
const FASTEST_COVERAGE: f64 = 0.04;

/// Trends in an agent's vitals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metrics {
    /// The standard deviation of the last five coverage scores, over their mean.
    pub cv_coverage: f64,
    /// The same for new findings in each step.
    pub cv_findings_rate: f64,
    /// The recent pace of coverage as a share of its earlier pace, from 0 to 1.
    pub dm_coverage: f64,
    /// The same for findings.
    pub dm_findings: f64,
}

/// The coefficient of variation of the last few values.
#[derive(Clone, Default)]
pub(crate) struct Variation {
    values: [f64; VARIATION_STEPS],
    count: usize,
}

impl Variation {
    pub(crate) fn push(&mut self, value: f64) -> f64 {
        self.values[self.count % VARIATION_STEPS] = value;
        self.count += 1;
        let values = &self.values[..self.count.min(VARIATION_STEPS)];
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64;
        if mean > 1e-12 { variance.sqrt() / mean } else { 0.0 }
    }
}

/// The gains of the last few steps, against those of all the steps before.
#[derive(Clone, Default)]
pub(crate) struct Pace {
    /// The running total after each step of the window, and after the one before it.
    totals: VecDeque<f64>,
    total: f64,
    earlier: Earlier,
}

#[derive(Clone, Default)]
struct Earlier {
    total: f64,
    largest: f64,
    steps: u32,
}

impl Pace {
    pub(crate) fn push(&mut self, gain: f64, window: u32) {
        self.total += gain;
        self.totals.push_back(self.total);
        if self.totals.len() > window as usize
            && let Some(total) = self.totals.pop_front()
        {
            let gain = total - self.earlier.total;
            self.earlier.total = total;
            self.earlier.largest = self.earlier.largest.max(gain);
            self.earlier.steps = self.earlier.steps.saturating_add(1);
        }
    }

    /// What the window gained, once there has been a step before it.
    pub(crate) fn recent(&self) -> Option<f64> {
        (self.earlier.steps > 0).then_some(self.total - self.earlier.total)
    }

    /// One leap, such as a head start, is no pace to hold an agent to, so it is left out.
    fn momentum(&self, fastest: f64) -> f64 {
        let recent = (self.total - self.earlier.total) / self.totals.len().max(1) as f64;
        let steps = f64::from(self.earlier.steps.max(2) - 1);
        let usual = ((self.earlier.total - self.earlier.largest) / steps).min(fastest);
        if recent <= 0.0 { 0.0 } else { (recent / usual.max(recent)).min(1.0) }
    }

    pub(crate) fn of_coverage(&self) -> f64 {
        self.momentum(FASTEST_COVERAGE)
    }

    pub(crate) fn of_findings(&self) -> f64 {
        self.momentum(f64::INFINITY)
    }
}
