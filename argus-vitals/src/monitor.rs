use std::collections::VecDeque;
use std::fmt;

use argus_core::Vitals;
use serde::{Deserialize, Serialize};

use crate::counters::Counters;
use crate::counting::{Counting, PerCall};
use crate::metrics::{Pace, Variation};
use crate::rules::{
    Burn, Confabulation, Outputs, Plateau, Repetition, Stagnation, Thrash, Verdict,
};
use crate::thresholds::require_share;
use crate::{Alarm, Fault, InvalidValue, Metrics, Thresholds};

/// How many steps are judged again when it turns out that the agent counts in another way.
const REMEMBERED: usize = 128;

/// An agent's state, which follows the alarms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Health {
    /// Nothing is wrong.
    #[default]
    Healthy,
    /// Evidence is building.
    Warning,
    /// An alarm stands.
    Critical,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The verdict after one step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The agent's state.
    pub health: Health,
    /// The alarms that stand, the most specific first, and at most one for each fault.
    pub alarms: Vec<Alarm>,
    /// The trends behind them.
    pub metrics: Metrics,
    /// The largest share of words that this step's output has in common with a recent one.
    pub output_similarity: Option<f64>,
}

impl Reading {
    /// Whether any alarm stands.
    pub fn any_failure(&self) -> bool {
        !self.alarms.is_empty()
    }

    /// The alarm for `fault`, if it stands.
    pub fn alarm(&self, fault: Fault) -> Option<&Alarm> {
        self.alarms.iter().find(|alarm| alarm.fault() == fault)
    }
}

/// Judges one run of one agent.
#[derive(Clone, Default)]
pub struct Monitor {
    thresholds: Thresholds,
    outputs: Outputs,
    counting: Counting,
    /// The latest steps as they were reported, each with the similarity of its output.
    recent: VecDeque<(Vitals, Option<f64>)>,
    judge: Judge,
}

/// The rules, applied to one way of reading the counts.
#[derive(Clone, Default)]
struct Judge {
    per_call: PerCall,
    totals: Vitals,
    counters: Counters,
    evidence: Evidence,
}

/// Everything that a restart of the agent's counters makes meaningless.
#[derive(Clone, Default)]
struct Evidence {
    coverage: (Pace, Variation),
    findings: (Pace, Variation),
    plateau: Plateau,
    repetition: Repetition,
    stagnation: Stagnation,
    thrash: Thrash,
    burn: Burn,
    confabulation: Confabulation,
}

impl Monitor {
    /// A monitor with other thresholds than the default ones.
    pub fn new(thresholds: Thresholds) -> Result<Self, InvalidValue> {
        thresholds.check()?;
        Ok(Self { thresholds, ..Self::default() })
    }

    /// A monitor with the same thresholds that has seen no steps.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self { thresholds: self.thresholds.clone(), ..Self::default() }
    }

    /// Takes the counters after a step, as running totals or as that call's own counts. An error
    /// leaves the monitor unchanged.
    pub fn step(&mut self, vitals: &Vitals) -> Result<Reading, InvalidValue> {
        self.step_as_logged(vitals, None)
    }

    /// Like [`step`](Self::step), for a logged step. Logs keep no `output_text`, and have its
    /// [`output_similarity`](Reading::output_similarity) instead.
    #[doc(hidden)]
    pub fn step_as_logged(
        &mut self,
        vitals: &Vitals,
        similarity: Option<f64>,
    ) -> Result<Reading, InvalidValue> {
        require_share("coverage_score", vitals.coverage_score)?;
        let output_similarity =
            vitals.output_text.as_deref().map_or(similarity, |text| self.outputs.push(text));
        let mut counts = vitals.clone();
        counts.output_text = None;
        let per_call = self.counting.note(&counts);
        if per_call != self.judge.per_call {
            self.judge = Judge { per_call, ..Judge::default() };
            for (earlier, similarity) in &self.recent {
                self.judge.step(earlier, *similarity, &self.thresholds);
            }
        }
        let reading = self.judge.step(&counts, output_similarity, &self.thresholds);
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back((counts, output_similarity));
        Ok(reading)
    }
}

impl Judge {
    fn step(
        &mut self,
        counts: &Vitals,
        output_similarity: Option<f64>,
        limits: &Thresholds,
    ) -> Reading {
        self.totals = self.per_call.totals(&self.totals, counts);
        let vitals = &self.totals;
        let delta = self.counters.advance(vitals, limits);
        if delta.is_restart {
            self.evidence = Evidence::default();
        }
        let seen = &mut self.evidence;
        seen.coverage.0.push(delta.gained, limits.loop_consecutive_count);
        seen.findings.0.push(delta.found as f64, limits.loop_consecutive_count);
        let metrics = Metrics {
            cv_coverage: seen.coverage.1.push(vitals.coverage_score),
            cv_findings_rate: seen.findings.1.push(delta.found as f64),
            dm_coverage: seen.coverage.0.of_coverage(),
            dm_findings: seen.findings.0.of_findings(),
        };
        let mut reading = Reading { metrics, output_similarity, ..Reading::default() };
        for verdict in [
            seen.burn.judge(&delta, &metrics, limits),
            seen.thrash.judge(&delta, limits),
            seen.confabulation.judge(vitals, &delta),
            seen.repetition.judge(output_similarity, &delta, limits),
            seen.plateau.judge(&delta, limits),
            if self.per_call.coverage {
                Verdict::Fine
            } else {
                seen.stagnation.judge(
                    &delta,
                    vitals.coverage_score,
                    &seen.coverage.0,
                    &metrics,
                    limits,
                )
            },
        ] {
            match verdict {
                Verdict::Fine => {}
                Verdict::Building => reading.health = reading.health.max(Health::Warning),
                Verdict::Alarm(reason) => {
                    reading.health = Health::Critical;
                    if reading.alarm(Alarm(reason).fault()).is_none() {
                        reading.alarms.push(Alarm(reason));
                    }
                }
            }
        }
        reading
    }
}
