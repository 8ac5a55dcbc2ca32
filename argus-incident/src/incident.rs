//! The state of an incident.

use argus_core::{Forensics, Severity, Subject, Timestamp, Usage};
use serde::{Deserialize, Serialize};

use crate::{
    Application, Approval, Circumstances, Proposal, PullState, Recommendation, Recurrence,
    Regression, Symptom, Validation,
};

/// How far an incident has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Seen, and not yet often enough to count.
    Detection,
    /// Being explained.
    Analysis,
    /// Explained, with guidance for a person.
    Recommendation,
    /// A plan waits for a person.
    Approve,
    /// An approved plan is being carried out.
    Apply,
    /// The change has landed, and must now hold.
    Validate,
    /// Over.
    Resolved,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

/// How an incident ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resolution {
    /// An approved change passed validation.
    Fixed,
    /// The fault went away without one.
    Recovered,
    /// A person closed it.
    Closed,
    /// A person said that nothing is wrong. Its cause stays silent.
    FalseAlarm,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

/// One fault, from first sight to resolution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Incident {
    /// Its id.
    pub id: String,
    /// How far it has come.
    pub stage: Stage,
    /// How it ended.
    pub resolution: Option<Resolution>,
    /// That of its worst symptom.
    pub severity: Severity,
    /// What needs changing.
    pub subject: Subject,
    /// The identity of the subject's cluster.
    pub cluster_id: Option<String>,
    /// The key of its fault.
    pub key: String,
    /// The workloads that suffer from it.
    pub workloads: Vec<Subject>,
    /// How often its most frequent symptom has fired. For an agent, in how many runs.
    pub occurrences: u64,
    /// When it was first seen.
    pub first_seen: Timestamp,
    /// When it was last seen.
    pub last_seen: Timestamp,
    /// Whether its subject can be seen now. If not, silence means nothing.
    pub in_sight: bool,
    /// It sends no notices before this time.
    pub muted_until: Option<Timestamp>,
    /// What was seen.
    pub symptoms: Vec<Symptom>,
    /// The diagnosis that needs no model.
    pub forensics: Forensics,
    /// A model's own diagnosis.
    pub investigation: Option<Investigation>,
    /// Where the fix belongs, and what it is.
    pub recommendation: Recommendation,
    /// The approval of the current plan.
    pub approval: Option<Approval>,
    /// The latest attempt to carry a plan out.
    pub application: Option<Application>,
    /// The evidence that the fault is gone.
    pub validation: Validation,
    /// The latest things that happened to it, oldest first.
    pub history: Vec<Entry>,
    /// For an agent's failure: its cause, and its runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recurrence: Option<Recurrence>,
    /// For an agent's release that does worse than the one before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regression: Option<Regression>,
    /// For a cluster's fault: since when, how bad, and what was changed.
    #[serde(flatten)]
    pub circumstances: Circumstances,
    /// How it had ended before an undo was proposed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) before_undo: Option<Resolution>,
    /// Whether the object has moved on since the last change, which so cannot be taken back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_overtaken: bool,
    /// The last change that landed, and the object's version since.
    pub(crate) landed: Option<(Proposal, String)>,
    /// Digests that a person has turned down.
    pub(crate) declined: Vec<String>,
    /// Closed while its fault stands, so that the fault opens no new incident.
    pub(crate) absorbs: bool,
}

impl Incident {
    /// Whether it is unresolved, and has been seen often enough to count.
    pub fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Detection | Stage::Resolved)
    }

    /// Whether it still takes news, of its fault or of its pull request.
    pub fn is_live(&self) -> bool {
        self.has_its_fault() || self.awaits_merge()
    }

    pub(crate) fn has_its_fault(&self) -> bool {
        self.stage != Stage::Resolved || self.absorbs
    }

    /// Whether a change was made in place, and its pull request is still open.
    pub fn awaits_merge(&self) -> bool {
        let applied = self.application.as_ref().filter(|attempt| attempt.applied_at.is_some());
        let pull = applied.and_then(|attempt| attempt.pull_request.as_ref());
        pull.is_some_and(|pull| pull.state == PullState::Open)
    }

    /// The last change that landed.
    pub fn landed(&self) -> Option<&Proposal> {
        self.landed.as_ref().map(|(proposal, _)| proposal)
    }

    /// Whether a person closed it while its fault still stands.
    pub fn can_reopen(&self) -> bool {
        self.resolution == Some(Resolution::Closed) && self.absorbs && !self.is_of_an_agent()
    }

    /// Whether it is muted at `now`.
    pub fn is_muted(&self, now: Timestamp) -> bool {
        self.muted_until.is_some_and(|until| now < until)
    }

    /// Whether it is about `subject`, or `subject` suffers from it.
    pub fn concerns(&self, subject: &Subject) -> bool {
        self.subject == *subject || self.workloads.contains(subject)
    }

    /// Whether it stands in the way of `other`'s validation.
    pub fn is_open_sibling_of(&self, other: &Incident) -> bool {
        // Two fixes that have both held must not wait for each other.
        let has_held = self.stage == Stage::Validate && self.validation.is_quiet();
        self.id != other.id
            && self.is_open()
            && !has_held
            && self.cluster_id == other.cluster_id
            && other.workloads.iter().chain([&other.subject]).any(|theirs| self.concerns(theirs))
    }

    /// Whether it is about an agent, and so never has a plan to approve, apply or validate.
    pub fn is_of_an_agent(&self) -> bool {
        self.cluster_id.is_none()
    }

    /// Whether there is a change, or the verdict of a false alarm, that could be taken back.
    pub fn can_undo(&self) -> bool {
        if self.resolution == Some(Resolution::FalseAlarm) {
            return true;
        }
        let is_busy = matches!(self.stage, Stage::Apply) || self.awaits_undo();
        !is_busy
            && !self.is_overtaken
            && self.landed.as_ref().is_some_and(|(plan, at)| plan.inverse(at).is_some())
    }

    /// Whether an undo waits to be approved or carried out.
    pub fn awaits_undo(&self) -> bool {
        matches!(self.stage, Stage::Approve | Stage::Apply)
            && self.recommendation.plan.as_ref().is_some_and(Proposal::is_undo)
    }
}

/// A line of an incident's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// What happened.
    pub message: String,
    /// Whether it records that the fault was found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_detection: bool,
}

/// What a model made of an incident. It may be wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Investigation {
    /// The model's name.
    pub model: String,
    /// Its root cause, unless it failed.
    pub root_cause: Option<String>,
    /// Its own confidence, from 0 to 1.
    pub confidence: f64,
    /// Every tool call, in order.
    pub chain: Vec<ToolUse>,
    /// The digest of the menu's entry that it chose.
    pub choice: Option<String>,
    /// Why it gave no answer.
    pub note: Option<String>,
    /// The tokens that it spent.
    pub usage: Usage,
}

/// A tool call and its reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ToolUse {
    /// The tool.
    pub tool: String,
    /// Its arguments, as the model wrote them.
    pub arguments: String,
    /// What came back.
    pub reply: String,
}
