use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Subject, Value};

/// How much harm a plan could do if it is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Risk {
    /// It touches only what is already broken.
    Low,
    /// It replaces something that works.
    Medium,
    /// It can cause an outage or lose data.
    High,
    /// A value from a later release, taken as the highest.
    #[serde(other)]
    Unknown,
}

/// Whether a plan can be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reversibility {
    /// Writing the old values back restores the old state.
    Reversible,
    /// It cannot be undone.
    Irreversible,
    /// A value from a later release, for which no undo is offered.
    #[serde(other)]
    Unknown,
}

/// One field that a plan changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    /// The path of the field.
    pub field: String,
    /// The value that it must still have.
    pub old: Value,
    /// The value to write.
    pub new: Value,
}

/// Exactly what a plan was built from. It applies to nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Basis {
    /// The identity of the target's cluster, or of whatever else it is part of.
    pub cluster_id: String,
    /// The target's path in that cluster's API.
    pub path: String,
    /// The target's UID, which is new if it is deleted and made again.
    pub uid: String,
    /// Changes when the target is edited, and not when its status does.
    pub version: String,
}

/// A fix, as plain data that a person can read and approve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The menu entry that it carries out.
    pub action: String,
    /// What it changes.
    pub target: Subject,
    /// The state of the target that it was built from.
    pub basis: Basis,
    /// Exactly how.
    pub changes: Vec<Change>,
    /// Assigned by code, never by a model.
    pub risk: Risk,
    /// Assigned by code, never by a model.
    pub reversibility: Reversibility,
}

impl Plan {
    /// A reversible plan.
    pub fn new(
        action: &str,
        target: Subject,
        basis: Basis,
        changes: Vec<Change>,
        risk: Risk,
    ) -> Self {
        let reversibility = Reversibility::Reversible;
        Self { action: action.to_owned(), target, basis, changes, risk, reversibility }
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Reversibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What came of a write, or of its rehearsal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WriteOutcome {
    /// It was accepted.
    Accepted,
    /// It was refused, for this reason, and nothing changed.
    Rejected(String),
    /// It was not tried, since this kind of subject has no rehearsal.
    Skipped,
    /// No answer came. Call [`Remediation::verify`] before trying again.
    #[serde(other)]
    Unknown,
}

/// Plans and carries out fixes for one kind of subject.
pub trait Remediation {
    /// A typed entry of the menu. A model may choose one, and never writes a patch.
    type Action;
    /// A plan with proof that a person approved it. Only the code that checks the approval may be
    /// able to construct it, so that no write can skip the check.
    type Approved: AsRef<Plan>;
    /// Why a stage could not be carried out.
    type Error: std::error::Error;

    /// The actions that are safe to offer for `subject`. Empty means that a person has to act.
    fn menu(&self, subject: &Subject) -> Vec<Self::Action>;

    /// Turns an action into exact changes against `subject` as it is now.
    fn plan(&self, subject: &Subject, action: &Self::Action) -> Result<Plan, Self::Error>;

    /// Asks whether the plan would be accepted, and changes nothing. Leave it out if there is no
    /// way to ask.
    fn rehearse(
        &self,
        _plan: &Plan,
    ) -> impl Future<Output = Result<WriteOutcome, Self::Error>> + Send {
        async { Ok(WriteOutcome::Skipped) }
    }

    /// Makes the change.
    fn apply(
        &self,
        approved: &Self::Approved,
    ) -> impl Future<Output = Result<WriteOutcome, Self::Error>> + Send;

    /// Whether every changed field holds its new value.
    fn verify(&self, plan: &Plan) -> impl Future<Output = Result<bool, Self::Error>> + Send;
}
