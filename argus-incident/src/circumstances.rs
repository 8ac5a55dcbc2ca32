//! What surrounds a cluster's fault: since when, how bad, and what was changed.

use std::fmt;

use argus_core::{Subject, Timestamp};
use serde::{Deserialize, Serialize};

/// One change to one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Edit {
    /// When.
    pub at: Timestamp,
    /// The object.
    pub subject: Subject,
    /// The field manager that made it, such as `helm` or `kubectl-edit`, if the cluster says.
    pub manager: Option<String>,
    /// What happened to the object, as in "was deleted". It quotes no ConfigMap's value.
    pub what: String,
}

impl Edit {
    /// The [`what`](Self::what) of a deletion.
    pub const DELETED: &str = "was deleted";

    /// A change.
    pub fn new(at: Timestamp, subject: Subject, manager: Option<String>, what: String) -> Self {
        Self { at, subject, manager, what }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.subject, self.what)?;
        self.manager.iter().try_for_each(|manager| write!(f, " (by {manager})"))
    }
}

/// The pods of the workloads that suffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Pods {
    /// How many are ready, with nothing wrong.
    pub serving: u32,
    /// How many there should be.
    pub wanted: u32,
}

impl fmt::Display for Pods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} pods serve", self.serving, self.wanted)
    }
}

/// What is known around a cluster's fault. An agent's has none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Circumstances {
    /// When it began, as far as the cluster tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began_at: Option<Timestamp>,
    /// How many pods still serve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<Pods>,
    /// What changed shortly before it began, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Edit>,
    /// What has changed since. None of it is the cause, and it may be the fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_changes: Vec<Edit>,
}

impl Circumstances {
    /// Whether so many pods serve that nobody suffers yet.
    pub(crate) fn serves_in_full(&self) -> bool {
        self.pods.is_some_and(|pods| pods.wanted > 0 && pods.serving >= pods.wanted)
    }

    /// Whether no pod serves, if that is known.
    pub fn is_an_outage(&self) -> Option<bool> {
        self.pods.map(|pods| pods.serving == 0)
    }
}
