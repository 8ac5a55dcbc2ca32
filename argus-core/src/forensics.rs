use serde::{Deserialize, Serialize};

/// Why a subject failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Forensics {
    /// The first thing that went wrong.
    pub root_cause: RootCause,
    /// The path of blame, from the root cause to the symptom.
    pub chain: Vec<Link>,
    /// How direct the evidence is, from 0 to 1. A rank, not a measured probability.
    pub confidence: f64,
}

impl Forensics {
    /// An explanation and its evidence.
    pub fn new(root_cause: RootCause, chain: Vec<Link>, confidence: f64) -> Self {
        Self { root_cause, chain, confidence }
    }
}

/// The first thing that went wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct RootCause {
    /// The node to change.
    pub node: Option<String>,
    /// The index of its step.
    pub step: Option<u32>,
    /// The field at fault.
    pub field: Option<String>,
    /// The tool at fault.
    pub tool: Option<String>,
    /// The agent at fault, where that has a name.
    pub agent: Option<String>,
    /// The index of the call at fault.
    pub call: Option<u32>,
    /// What happened, in plain English.
    pub explanation: String,
    /// The `file:line` of the tool, or else of the node.
    pub location: Option<String>,
    /// The step's id in the source that it was imported from.
    pub source_id: Option<String>,
}

/// One link of the path of blame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Link {
    /// The node.
    pub node: Option<String>,
    /// The index of its step.
    pub step: Option<u32>,
    /// The field that carried the fault.
    pub field: Option<String>,
    /// What happened there.
    pub message: String,
}

/// What a model was asked about a subject, and what that cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Review {
    /// The model's name.
    pub model: String,
    /// The model's account of the failure. It may be wrong.
    pub explanation: Option<String>,
    /// How many steps it gave a verdict on.
    pub judged_steps: u32,
    /// What it could not do, and why.
    pub note: Option<String>,
    /// The tokens that the review spent.
    pub usage: crate::Usage,
}
