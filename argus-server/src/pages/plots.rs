//! Figures for the charts, in percent of their boxes.

use std::collections::HashSet;

use argus_core::{Run, Step};
use argus_incident::Period;

const MOST_POINTS: usize = 200;

/// A running total over a run's steps.
pub(super) struct Line {
    pub(super) title: &'static str,
    pub(super) total: u64,
    pub(super) points: String,
}

impl Line {
    fn new(title: &'static str, run: &Run, mut amount: impl FnMut(&Step) -> u64) -> Self {
        let sums = run.steps.iter().scan(0_u64, |sum, step| {
            *sum = sum.saturating_add(amount(step));
            Some(*sum)
        });
        let sums: Vec<u64> = [0].into_iter().chain(sums).collect();
        let (last, total) = (sums.len() - 1, sums[sums.len() - 1]);
        let point = |at: usize| {
            format!(
                "{:.1},{:.1} ",
                100.0 * at as f64 / last.max(1) as f64,
                96.0 - 92.0 * sums[at] as f64 / total.max(1) as f64
            )
        };
        Self {
            title,
            total,
            points: (0..last).step_by(last / MOST_POINTS + 1).chain([last]).map(point).collect(),
        }
    }

    pub(super) fn vitals(run: &Run) -> Vec<Self> {
        let mut seen = HashSet::new();
        vec![
            Self::new("Tokens", run, |step| step.usage().total()),
            Self::new("Distinct results", run, |step| {
                u64::from(!step.update.is_empty() && seen.insert(step.update.digest()))
            }),
            Self::new("Exceptions", run, |step| {
                (step.calls.iter().filter(|call| call.error.is_some()).count() as u64)
                    .max(step.error.is_some().into())
            }),
        ]
    }
}

pub(super) struct Bar {
    pub(super) x: f64,
    pub(super) height: f64,
    pub(super) label: String,
    pub(super) has_runs: bool,
}

/// The share of runs that failed, in each period.
#[derive(Default)]
pub(super) struct Bars {
    pub(super) bars: Vec<Bar>,
    pub(super) width: f64,
    /// The share at the top of the chart.
    pub(super) top: f64,
    pub(super) since: String,
    pub(super) runs: u64,
    pub(super) rate: f64,
}

impl Bars {
    pub(super) fn of(periods: &[Period]) -> Self {
        let rate = |period: &Period| period.failed as f64 / period.runs.max(1) as f64;
        let (top, step) = (
            ((periods.iter().map(rate).fold(0.01, f64::max)) * 10.0).ceil() / 10.0,
            100.0 / periods.len() as f64,
        );
        let bar = |(at, period): (usize, &Period)| Bar {
            x: step * at as f64,
            height: (100.0 * rate(period) / top).max(1.5),
            label: format!(
                "{} UTC: {} of {} failed",
                &period.from.to_the_second()[..16],
                period.failed,
                period.runs
            ),
            has_runs: period.runs > 0,
        };
        let (runs, failed) = periods
            .iter()
            .fold((0, 0), |(runs, failed), period| (runs + period.runs, failed + period.failed));
        let since = periods
            .first()
            .map(|first| first.from.to_the_second()[..16].to_owned())
            .unwrap_or_default();
        Self {
            bars: periods.iter().enumerate().map(bar).collect(),
            width: step * 0.8,
            top,
            since,
            runs,
            rate: failed as f64 / runs.max(1) as f64,
        }
    }
}
