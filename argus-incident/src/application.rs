//! What becomes of an approved plan: the attempt to carry it out, and the checks that it worked.

use argus_core::Timestamp;
use serde::{Deserialize, Serialize};

/// An attempt to carry out an approved plan. It is stored before anything is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Application {
    /// The nonce of its approval.
    pub nonce: String,
    /// The digest of its plan, if an agent claimed the approval.
    pub plan: Option<String>,
    /// When it began.
    pub started_at: Timestamp,
    /// When the object was changed, after a rehearsal that passed.
    pub applied_at: Option<Timestamp>,
    /// Why nothing was written.
    pub refusal: Option<String>,
    /// Why it was given up, when something may have been written.
    pub doubt: Option<String>,
    /// Its pull request.
    pub pull_request: Option<PullRequest>,
}

impl Application {
    pub(crate) fn is_given_up(&self) -> bool {
        self.refusal.is_some() || self.doubt.is_some()
    }
}

/// A pull request that Argus opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PullRequest {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// How far it has come.
    pub state: PullState,
}

impl PullRequest {
    /// A pull request.
    pub fn new(number: u64, url: String, state: PullState) -> Self {
        Self { number, url, state }
    }
}

/// How far a pull request has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PullState {
    /// It waits for a person.
    Open,
    /// It was closed without merging.
    Closed,
    /// It is merged, and the reconciler has not applied it yet.
    Merged,
    /// The reconciler has applied its commit, or a descendant.
    Synced,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

/// The three checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Validation {
    /// How long the symptoms must stay away.
    pub grace_ms: u64,
    /// How long they have, counting only time in sight.
    pub quiet_ms: u64,
    /// Whether every changed field held its value when last checked.
    pub holds: Option<bool>,
    /// The ids of other open incidents on the same workload.
    pub siblings: Vec<String>,
    /// For an agent: the clean runs through the node since it last failed.
    pub clean_runs: u64,
    /// Time in sight since the change landed.
    pub(crate) watched_ms: u64,
    /// The last look, unless sight has been lost since, and whether it was quiet.
    pub(crate) last_look: Option<(Timestamp, bool)>,
}

impl Validation {
    /// Whether the symptoms have stayed away for the grace period.
    pub fn is_quiet(&self) -> bool {
        matches!(self.last_look, Some((_, true))) && self.quiet_ms >= self.grace_ms
    }

    /// The seconds of quiet that are still needed.
    pub fn seconds_left(&self) -> u64 {
        self.grace_ms.saturating_sub(self.quiet_ms).div_ceil(1000)
    }
}
