//! One step as it is logged, in the format of the `agent-vitals` package.

use std::borrow::Cow;
use std::sync::Arc;

use argus_core::{Timestamp, Value, Vitals};
use serde::{Deserialize, Serialize};

use crate::thresholds::{require, require_share};
use crate::{Alarm, Fault, Health, InvalidValue, Metrics, Reading};

/// The vitals, and counters that are only logged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "no rule reads these, so they mean whatever the agent says")]
pub struct Signals {
    /// What the rules read.
    #[serde(flatten)]
    pub vitals: Vitals,
    #[serde(default)]
    pub objectives_covered: u64,
    #[serde(default)]
    pub query_count: u64,
    #[serde(default)]
    pub unique_domains: u64,
    #[serde(default)]
    pub prompt_tokens: u64,
    #[serde(default)]
    pub completion_tokens: u64,
    #[serde(default)]
    pub api_calls: u64,
    #[serde(default)]
    pub refinement_count: u64,
    #[serde(default)]
    pub confidence_score: f64,
    #[serde(default)]
    pub convergence_delta: f64,
}

impl Signals {
    /// Says which signal is out of range, if any is.
    pub fn check(&self) -> Result<(), InvalidValue> {
        require_share("coverage_score", self.vitals.coverage_score)?;
        require_share("confidence_score", self.confidence_score)?;
        require("convergence_delta", self.convergence_delta, true, "a number")
    }
}

impl From<Vitals> for Signals {
    fn from(vitals: Vitals) -> Self {
        Self { vitals, ..Self::default() }
    }
}

type Trigger = Option<Cow<'static, str>>;

/// A step's signals and the verdict on them. Only `signals` is needed to read one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// What was reported.
    pub signals: Signals,
    /// When.
    #[serde(default)]
    pub timestamp: Timestamp,
    /// The task.
    #[serde(default)]
    pub mission_id: Arc<str>,
    /// The attempt at the task.
    pub run_id: Option<Arc<str>>,
    /// The conversation.
    pub thread_id: Option<Arc<str>>,
    /// The step, from 0.
    #[serde(default)]
    pub loop_index: u64,
    /// The trends.
    #[serde(default)]
    pub metrics: Metrics,
    /// See [`Reading::output_similarity`].
    pub output_similarity: Option<f64>,
    /// The agent's state.
    #[serde(default)]
    pub health_state: Health,
    /// Whether the state changed in this step.
    #[serde(default)]
    pub health_state_changed: bool,
    /// What it changed from.
    pub previous_health_state: Option<Health>,
    /// Whether the loop alarm stands.
    #[serde(default)]
    pub loop_detected: bool,
    /// See [`Alarm::confidence`].
    #[serde(default)]
    pub loop_confidence: f64,
    /// The loop alarm's trigger.
    pub loop_trigger: Trigger,
    /// Whether the stuck or the runaway-cost alarm stands.
    #[serde(default)]
    pub stuck_detected: bool,
    /// See [`Alarm::confidence`].
    #[serde(default)]
    pub stuck_confidence: f64,
    /// The trigger of the most specific alarm other than a loop.
    pub stuck_trigger: Trigger,
    /// Whether the thrash alarm stands.
    #[serde(default)]
    pub thrash_detected: bool,
    /// Whether the runaway-cost alarm stands.
    #[serde(default)]
    pub runaway_cost_detected: bool,
    /// Whether the confabulation alarm stands.
    #[serde(default)]
    pub confabulation_detected: bool,
    /// Why each alarm stands, with the numbers.
    #[serde(default)]
    pub reasons: Vec<String>,
    /// What the caller did about it. Argus never sets this.
    #[serde(default)]
    pub intervention: Value,
}

impl Snapshot {
    /// The snapshot of a step, whose ids, index and time are for the caller to fill in.
    /// `before` is the agent's state after the step before.
    pub fn new(mut signals: Signals, reading: &Reading, before: Health) -> Self {
        signals.vitals.output_text = None;
        let stands = |fault| reading.alarm(fault).is_some();
        let looping = reading.alarm(Fault::Loop);
        let other = reading.alarms.iter().find(|alarm| alarm.fault() != Fault::Loop);
        Self {
            signals,
            metrics: reading.metrics,
            output_similarity: reading.output_similarity,
            health_state: reading.health,
            health_state_changed: reading.health != before,
            previous_health_state: Some(before).filter(|before| *before != reading.health),
            loop_detected: looping.is_some(),
            loop_confidence: looping.map_or(0.0, Alarm::confidence),
            loop_trigger: looping.map(|alarm| alarm.trigger().into()),
            stuck_detected: stands(Fault::Stuck) || stands(Fault::RunawayCost),
            stuck_confidence: other.map_or(0.0, Alarm::confidence),
            stuck_trigger: other.map(|alarm| alarm.trigger().into()),
            thrash_detected: stands(Fault::Thrash),
            runaway_cost_detected: stands(Fault::RunawayCost),
            confabulation_detected: stands(Fault::Confabulation),
            reasons: reading
                .alarms
                .iter()
                .map(|alarm| format!("{}: {alarm}", alarm.fault()))
                .collect(),
            timestamp: Timestamp::default(),
            mission_id: Arc::default(),
            run_id: None,
            thread_id: None,
            loop_index: 0,
            intervention: Value::NULL,
        }
    }

    /// Whether any alarm stands.
    pub fn any_failure(&self) -> bool {
        self.loop_detected
            || self.stuck_detected
            || self.thrash_detected
            || self.runaway_cost_detected
            || self.confabulation_detected
    }
}
