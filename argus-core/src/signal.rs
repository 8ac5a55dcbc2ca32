use serde::{Deserialize, Serialize};

use crate::{Call, Failure, Message, Status, Step, Subject, Value};

/// Something that a subject gave off.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Signal<'a> {
    /// A step of an agent is about to run. It has its input, and no result yet.
    StepStarted(&'a Step),
    /// A step of an agent has ended.
    Step(&'a Step),
    /// A message has joined the run's conversation.
    Message(&'a Message),
    /// A call of a model or a tool has ended. A model's reply has been signalled before it.
    Call(&'a Call),
    /// An agent's counters after a step.
    Vitals(&'a Vitals),
    /// A step of a mission, whose update is the snapshot that `agent_vitals` made of it.
    MissionStep(&'a Step),
    /// A cluster object, as it is now.
    Object(&'a Object),
    /// A time that the probe asked for has come.
    Tick,
    /// Signals may have been missed, so silence does not mean health.
    SightLost,
    /// The subject has ended.
    End(&'a Ending),
}

/// A set of kinds of [`Signal`], as in `Signals::CALL | Signals::END`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signals(u32);

// Plugins send these bits, so they never change.
#[allow(missing_docs, reason = "each is named after its signal")]
impl Signals {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    pub const STEP_STARTED: Self = Self(1 << 1);
    pub const STEP: Self = Self(1 << 2);
    pub const VITALS: Self = Self(1 << 3);
    pub const OBJECT: Self = Self(1 << 4);
    pub const TICK: Self = Self(1 << 5);
    pub const SIGHT_LOST: Self = Self(1 << 6);
    pub const END: Self = Self(1 << 7);
    pub const MESSAGE: Self = Self(1 << 8);
    pub const CALL: Self = Self(1 << 9);
    pub const MISSION_STEP: Self = Self(1 << 10);

    /// Whether `signal` is of one of these kinds.
    #[inline]
    pub fn has(self, signal: Signal<'_>) -> bool {
        let kind = match signal {
            Signal::StepStarted(_) => Self::STEP_STARTED,
            Signal::Step(_) => Self::STEP,
            Signal::Message(_) => Self::MESSAGE,
            Signal::Call(_) => Self::CALL,
            Signal::Vitals(_) => Self::VITALS,
            Signal::MissionStep(_) => Self::MISSION_STEP,
            Signal::Object(_) => Self::OBJECT,
            Signal::Tick => Self::TICK,
            Signal::SightLost => Self::SIGHT_LOST,
            Signal::End(_) => Self::END,
        };
        self.0 & kind.0 != 0
    }
}

impl std::ops::BitOr for Signals {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An agent's vital signs. Counters are cumulative.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vitals {
    /// Results produced.
    pub findings_count: u64,
    /// The share of the task that is done, from 0 to 1.
    pub coverage_score: f64,
    /// Tokens spent.
    pub total_tokens: u64,
    /// Errors met.
    pub error_count: u64,
    /// Sources consulted, or 0 if the agent does not count them.
    #[serde(default)]
    pub sources_count: u64,
    /// Sources that were checked and exist.
    #[serde(default)]
    pub verified_sources_count: u64,
    /// Sources that were checked and could not be confirmed.
    #[serde(default)]
    pub unverified_sources_count: u64,
    /// What the agent wrote in this step. It is never serialised.
    #[serde(skip_serializing)]
    pub output_text: Option<String>,
}

impl Vitals {
    /// The four numbers that every rule can work from.
    pub fn new(
        findings_count: u64,
        coverage_score: f64,
        total_tokens: u64,
        error_count: u64,
    ) -> Self {
        Self { findings_count, coverage_score, total_tokens, error_count, ..Self::default() }
    }
}

/// An object in a cluster.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Object {
    /// Which object it is.
    pub subject: Subject,
    /// Its manifest: `metadata`, `spec`, `status` and so on.
    pub body: Value,
}

impl Object {
    /// An object and its manifest.
    pub fn new(subject: Subject, body: Value) -> Self {
        Self { subject, body }
    }
}

/// How a subject ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// How it ended.
    pub status: Status,
    /// What a run returned.
    pub output: Value,
    /// The exception that reached the caller.
    pub error: Option<Failure>,
    /// The limit that ended it, in its source's words, such as on cost or steps.
    pub limit: Option<String>,
    /// The tool calls that were asked for and got no result. The recording sets them.
    pub unanswered: Vec<Call>,
}

impl Ending {
    /// An ending with no output and no error.
    pub fn new(status: Status) -> Self {
        Self { status, output: Value::NULL, error: None, limit: None, unanswered: Vec::new() }
    }
}
