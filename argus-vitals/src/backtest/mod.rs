//! Scores the rules on logged runs against labels.
//!
//! Each trace goes through a [`Monitor`] step by step, exactly as it would live. Stored verdicts
//! and metrics are ignored, and nothing is judged in hindsight.

mod dataset;
mod labels;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use dataset::{BadLine, Dataset};
pub use labels::{Labels, Onsets, load_labels};

use crate::{Fault, Monitor, Snapshot};

/// A file or folder could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct BacktestError {
    path: PathBuf,
    cause: String,
}

impl BacktestError {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

fn read_text(path: &Path) -> Result<String, BacktestError> {
    let bytes = std::fs::read(path).map_err(|error| BacktestError::new(path, error))?;
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(BacktestError::new(path, "it is UTF-16; save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// How well one detector did, counted in traces. A figure that is undefined is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The detector, or `vitals.any`.
    pub name: String,
    /// Labelled and flagged.
    pub tp: u32,
    /// Flagged and not labelled.
    pub fp: u32,
    /// Labelled and not flagged.
    pub r#fn: u32,
    /// Neither.
    pub tn: u32,
    /// The share of flagged traces that were labelled.
    pub precision: f64,
    /// The share of labelled traces that were flagged.
    pub recall: f64,
    /// Their harmonic mean.
    pub f1: f64,
    /// Mean steps from the labelled onset to the first alarm. Negative if alarms came first.
    pub mean_delay: Option<f64>,
}

impl Score {
    /// Each outcome is the label's onsets, if it has this fault, and the step of the first alarm.
    fn of(
        name: String,
        outcomes: impl Iterator<Item = (Option<Option<u64>>, Option<u64>)>,
    ) -> Self {
        let mut score = Self { name, ..Self::default() };
        let mut delays = Vec::new();
        for (label, alarm) in outcomes {
            *match (label.is_some(), alarm.is_some()) {
                (true, true) => &mut score.tp,
                (false, true) => &mut score.fp,
                (true, false) => &mut score.r#fn,
                (false, false) => &mut score.tn,
            } += 1;
            delays.extend(
                label.flatten().zip(alarm).map(|(onset, alarm)| alarm as f64 - onset as f64),
            );
        }
        let share = |part: u32, rest: u32| f64::from(part) / f64::from((part + rest).max(1));
        score.precision = share(score.tp, score.fp);
        score.recall = share(score.tp, score.r#fn);
        score.f1 = share(2 * score.tp, score.fp + score.r#fn);
        score.mean_delay =
            (!delays.is_empty()).then(|| delays.iter().sum::<f64>() / delays.len() as f64);
        score
    }
}

/// The result of a backtest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// One score for each [`Fault`].
    pub detectors: Vec<Score>,
    /// Any alarm against any label.
    pub any: Score,
    /// The labels that matched no trace.
    pub unmatched_labels: Vec<String>,
}

/// Scores the rules with `monitor`'s thresholds. A trace takes the label of its id, or else of its
/// mission, and with neither it counts as healthy.
pub fn run<'a>(
    traces: impl IntoIterator<Item = (&'a String, &'a Vec<Snapshot>)>,
    labels: &Labels,
    monitor: &Monitor,
) -> Report {
    let healthy = Onsets::new();
    let mut unmatched: BTreeSet<&String> = labels.keys().collect();
    let mut label_of = |id: &String, steps: &[Snapshot]| {
        let of_mission = || labels.get_key_value(&*steps.first()?.mission_id);
        let (key, label) = labels.get_key_value(id).or_else(of_mission)?;
        unmatched.remove(key);
        Some(label)
    };
    let outcomes: Vec<_> = traces
        .into_iter()
        .map(|(id, steps)| (label_of(id, steps).unwrap_or(&healthy), first_alarms(steps, monitor)))
        .collect();
    let score = |fault: &Fault| {
        let outcomes = outcomes
            .iter()
            .map(|(label, alarms)| (label.get(fault).copied(), alarms.get(fault).copied()));
        Score::of(fault.to_string(), outcomes)
    };
    let any = outcomes.iter().map(|(label, alarms)| {
        (
            (!label.is_empty()).then(|| label.values().flatten().min().copied()),
            alarms.values().min().copied(),
        )
    });
    Report {
        detectors: Fault::ALL.iter().map(score).collect(),
        any: Score::of("vitals.any".to_owned(), any),
        unmatched_labels: unmatched.into_iter().cloned().collect(),
    }
}

/// A file may hold several runs, even interleaved, and each had a monitor of its own.
fn first_alarms(steps: &[Snapshot], template: &Monitor) -> BTreeMap<Fault, u64> {
    let mut monitors = BTreeMap::new();
    let mut first = BTreeMap::new();
    for step in steps {
        let (monitor, index) =
            monitors.entry(&step.run_id).or_insert_with(|| (template.fresh(), 0));
        if step.loop_index < *index {
            *monitor = template.fresh();
        }
        *index = step.loop_index;
        let reading = monitor.step_as_logged(&step.signals.vitals, step.output_similarity);
        for alarm in reading.map(|reading| reading.alarms).unwrap_or_default() {
            first.entry(alarm.fault()).or_insert(step.loop_index);
        }
    }
    first
}
