//! What only a watcher inside the process can see of a step. None of it is stored.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Value;

/// What was seen of a step while it ran, beside its input and its update.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Observed {
    /// The nodes that its own command named. Its edges and routers still apply.
    pub goto: Vec<String>,
    /// What its routers assigned to their input, which the graph throws away.
    pub router_wrote: Value,
    /// The keys that its graph was given or has written, and that a schema kept from it.
    pub withheld: Vec<String>,
    /// Likewise, from its routers.
    pub withheld_from_router: Vec<String>,
    /// If any key was kept from it: the fields of its input that have their schema's default.
    pub defaulted: Vec<String>,
    /// For the first step of a run on a thread that has a history: the fields that the caller gave.
    pub replaced: Vec<String>,
    /// The tools inside it whose commands were meant for its graph, and did not get there.
    pub lost_commands: Vec<String>,
    /// For the first step after a pause: the fields changed meanwhile, with their old values.
    pub edited: Value,
    /// The failures that its code caught, and did not make up for.
    pub caught: Vec<Caught>,
    /// Whether it may have caught failures that could not be seen.
    pub may_have_caught: bool,
    /// Whether it is a function that another step called, with arguments in place of a state.
    pub is_task: bool,
}

/// An exception, or a failed HTTP response, that a step's code carried on from.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Caught {
    /// The exception's class, or a status such as `HTTP 503`.
    pub name: String,
    /// The `file:line` of the statement that failed.
    pub place: String,
    /// Whether it was the graph's request to pause.
    pub is_pause: bool,
    /// Whether the handler names it, and it only says that something is not there.
    pub is_expected: bool,
    /// The words of the call that failed. Empty if it was made again, or the handler acted.
    pub attempt: String,
    /// The fields of the update that stand in for the real result.
    pub fallbacks: BTreeMap<String, Fallback>,
    /// The fields of the update that say that something went wrong.
    pub flags: Vec<String>,
}

/// How a value stands in for the result of a call that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fallback {
    /// It is a default, or a constant from the handler.
    MadeUp,
    /// It is the exception, or its text.
    Text,
    /// It was computed from one of those.
    Derived,
    /// The statement that was to fill it never ran.
    Unfilled,
}
