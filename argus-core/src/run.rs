use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Call, Exchange, Failure, Finding, Forensics, Message, Review, Step, Timestamp, Usage, Value,
};

/// How a run or a step ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It reached its end, with or without findings.
    #[default]
    Completed,
    /// It raised an exception.
    Failed,
    /// It paused, and can be resumed.
    Interrupted,
    /// Its caller stopped waiting for it.
    Cancelled,
    /// Argus stopped it, as the `halt` option asks.
    Halted,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a person knows of how a run turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It did its job.
    Pass,
    /// It did not.
    Fail,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a replay compares with its original.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Verdict {
    /// The original failed, and nothing fires now.
    #[serde(rename = "fixed")]
    Fixed,
    /// The original's first fault is still there.
    #[serde(rename = "still failing")]
    StillFailing,
    /// Something else fires.
    #[serde(rename = "failing differently")]
    FailingDifferently,
    /// Nothing fired in either.
    #[serde(rename = "still passing")]
    StillPassing,
    /// A value from a later release.
    #[serde(rename = "unknown", other)]
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Links a replay to its original.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replay {
    /// The original's id.
    pub of: String,
    /// The first step that ran again. Those before it are copies.
    pub from_step: u32,
    /// How it compares.
    pub verdict: Verdict,
    /// Why the verdict covers only the start of the run: what the model had no recorded reply to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_early: Option<String>,
}

impl Replay {
    /// A link to the run `of`.
    pub fn new(of: String, from_step: u32, verdict: Verdict) -> Self {
        Self { of, from_step, verdict, ended_early: None }
    }
}

/// A run without its data: what a listing shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its id.
    pub id: String,
    /// The name of its graph.
    pub graph: String,
    /// The conversation that it belongs to.
    pub thread_id: Option<String>,
    /// The caller's metadata.
    pub metadata: Value,
    /// How it ended.
    pub status: Status,
    /// When it started.
    pub started_at: Timestamp,
    /// How long it took.
    pub duration_ms: f64,
    /// How many steps it has.
    pub step_count: u32,
    /// Its calls, and their tokens.
    pub usage: Usage,
    /// The release of the agent that made it.
    pub release: Option<String>,
    /// What its tokens cost, if every model that it used has a price.
    pub cost_usd: Option<f64>,
    /// The same for each model that has one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cost_by_model: BTreeMap<String, f64>,
    /// Its label. Filled in when it is loaded.
    pub outcome: Option<Outcome>,
    /// The note that came with its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome_note: Option<String>,
    /// Names the rules that judged it, and their options. Empty if that is not known.
    pub rules_version: String,
    /// What the detectors found, in order of step.
    pub detections: Vec<Finding>,
    /// Why it went wrong.
    pub forensics: Option<Forensics>,
    /// What was present and could not be judged. A run that has any is never called clean.
    pub unread: Vec<String>,
    /// A model's part in the verdict, if one was asked.
    pub review: Option<Review>,
    /// The run that this one replays.
    pub replay: Option<Replay>,
    /// What the runs of one process, or of one scan, have in common. Only the store keeps it.
    #[serde(skip)]
    pub job: Option<String>,
    /// If it was read from a trace or a log: from how many spans or messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_size: Option<u64>,
    /// The ids of incidents on its workload at the time. Filled in when it is loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub incidents: Vec<String>,
}

impl RunSummary {
    /// The detections that count as alarms.
    pub fn alarms(&self) -> impl Iterator<Item = &Finding> {
        self.detections.iter().filter(|finding| finding.fires())
    }

    /// The alarm at the root cause, or else the first.
    pub fn main_alarm(&self) -> Option<&Finding> {
        let cause = self.forensics.as_ref().map(|forensics| &forensics.root_cause);
        let distance = |finding: &&Finding| {
            cause.map(|cause| (cause.step != finding.step, cause.call != finding.call))
        };
        self.alarms().min_by_key(distance)
    }

    /// Whether it is made from a trace whose root has not come.
    pub fn is_partial(&self) -> bool {
        self.metadata.at("partial").as_bool() == Some(true)
    }

    /// Whether any detection fired.
    pub fn is_failing(&self) -> bool {
        self.alarms().next().is_some()
    }
}

/// One invocation of an agent, with everything that was recorded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// Its identity and verdict.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// What it was given.
    pub input: Value,
    /// What it returned.
    pub output: Value,
    /// The exception that reached its caller.
    pub error: Option<Failure>,
    /// Its steps, each at its own index.
    pub steps: Vec<Step>,
    /// Its conversation: each message once, at its own index, in order of first sight.
    pub messages: Vec<Message>,
    /// Its HTTP requests, in order of starting, under `record_http`.
    pub http: Vec<Exchange>,
    /// What its framework needs to run it again, such as the answers to its interrupts.
    pub recipe: Value,
}

impl Run {
    /// Every call, in order of step.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.steps.iter().flat_map(|step| &step.calls)
    }

    /// Roughly how many bytes of memory it takes. Parts that steps share count once.
    pub fn size(&self) -> usize {
        const RECORD: usize = 500;
        const VALUE: usize = 32;
        fn size(value: &Value, seen: &mut HashSet<usize>) -> usize {
            if value.address().is_some_and(|address| !seen.insert(address)) {
                return 0;
            }
            let parts: usize = value.children().map(|child| size(child, seen)).sum();
            VALUE + value.as_str().map_or(parts, str::len)
        }
        let texts: Vec<Value> = self.messages.iter().map(Message::text).collect();
        let values = [&self.input, &self.output]
            .into_iter()
            .chain(self.steps.last().map(|step| &step.input))
            .chain(self.steps.iter().map(|step| &step.update))
            .chain(self.calls().flat_map(|call| [&call.arguments, &call.result]))
            .chain(&texts);
        let mut seen = HashSet::new();
        values.map(|value| RECORD + size(value, &mut seen)).sum()
    }

    /// The call with this index.
    pub fn call(&self, index: u32) -> Option<&Call> {
        self.calls().find(|call| call.index == index)
    }

    /// The message with this index.
    pub fn message(&self, index: u32) -> Option<&Message> {
        self.messages.get(index as usize)
    }
}
