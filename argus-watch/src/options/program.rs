//! An entry of the `programs` option.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// How to run a program again, from the project's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Program {
    /// A command and its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Or else a graph, as `MODULE:ATTR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph: Option<String>,
    /// The graph's `context`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Map<String, Json>>,
    /// The graph's `configurable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configurable: Option<Map<String, Json>>,
    /// Whether the user agrees that its tools have their real effects.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub real_tools: bool,
}
