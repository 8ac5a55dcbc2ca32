use serde::{Deserialize, Serialize};

use crate::{
    Call, CallKind, Code, Contract, Field, Message, Observed, Status, Timestamp, Usage, Value,
};

/// One attempt at one node of an agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Step {
    /// Its position in the run, from 0, in order of starting.
    pub index: u32,
    /// The node's name; `parent/child` inside a subgraph.
    pub node: String,
    /// Steps of one round run side by side, and cannot see each other's updates.
    pub round: u32,
    /// The steps that this one runs inside, outermost first.
    pub ancestors: Vec<u32>,
    /// Whether other steps ran inside this one.
    pub has_children: bool,
    /// How it ended.
    pub status: Status,
    /// When it started.
    pub started_at: Timestamp,
    /// How long it took.
    pub duration_ms: f64,
    /// The node's `file:line`.
    pub location: Option<String>,
    /// Its id in the source that it was imported from.
    pub source_id: Option<String>,
    /// The state that the node was given.
    pub input: Value,
    /// The fields that the node returned.
    pub update: Value,
    /// The fields of its input that the node changed in place, with their new values.
    pub mutated: Value,
    /// The nodes that it or its router chose to run next.
    pub routes: Vec<String>,
    /// The models and tools that it called, in order of ending.
    pub calls: Vec<Call>,
    /// The exception that it raised.
    pub error: Option<Failure>,
    /// The messages that its update adds to a conversation. Known only while recording.
    #[serde(skip)]
    pub said: Vec<Message>,
    /// The fields of its update that hold messages, and are no part of the state for the rules.
    #[serde(skip)]
    pub message_fields: Vec<String>,
    /// What the user's validators held against it.
    #[serde(skip)]
    pub rejections: Vec<Rejection>,
    /// What the graph and the node's source say about it. Known only while recording.
    #[serde(skip)]
    pub contract: Option<Contract>,
    /// What else was seen of it. Known only while recording.
    #[serde(skip)]
    pub observed: Observed,
}

impl Step {
    /// A step of `node` that turned `input` into `update`.
    pub fn new(node: impl Into<String>, input: Value, update: Value) -> Self {
        Self { node: node.into(), input, update, ..Self::default() }
    }

    /// The step that this one runs directly inside.
    pub fn parent(&self) -> Option<u32> {
        self.ancestors.last().copied()
    }

    /// What the node's source does with the state.
    pub fn code(&self) -> &Code {
        self.contract.as_ref().map_or(Code::unknown(), |contract| &contract.node().code)
    }

    /// What the node's routers do with the state, if it has any.
    pub fn router(&self) -> Option<&Code> {
        self.contract.as_ref()?.node().router.as_deref()
    }

    /// How the graph declares a field.
    pub fn declared(&self, field: &str) -> Option<&Field> {
        self.contract.as_ref()?.graph().schema.field(field)
    }

    /// Whether the node is only a subgraph, whose update is its children's work.
    pub fn is_subgraph(&self) -> bool {
        self.contract.as_ref().is_some_and(|contract| contract.node().is_subgraph)
    }

    /// The fields of the update that differ from the input, or that a reducer will merge.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.update.entries().filter(|(field, value)| {
            self.input.get(field) != Some(value)
                || self.declared(field).is_some_and(|declared| declared.has_reducer)
        })
    }

    /// The fields of the update that are not messages.
    pub fn state_update(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.update.entries().filter(|(field, _)| !self.message_fields.iter().any(|f| f == field))
    }

    /// The tool whose exception ended it.
    pub fn tool_that_raised(&self) -> Option<&Call> {
        let class = &self.error.as_ref()?.class;
        let has_raised = |call: &&Call| call.error.as_ref().is_some_and(|it| it.class == *class);
        self.calls.iter().filter(|call| call.kind != CallKind::Model).rfind(has_raised)
    }

    /// The tokens of all its model calls.
    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.calls.iter().for_each(|call| total += call.usage);
        total
    }
}

/// An exception.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Failure {
    /// Its class, such as `KeyError`.
    #[serde(rename = "type")]
    pub class: String,
    /// Its text.
    pub message: String,
    /// The frames of the user's own code, outermost first, as `file:line`.
    pub traceback: Vec<String>,
}

impl Failure {
    /// An exception with no traceback.
    pub fn new(class: impl Into<String>, message: impl Into<String>) -> Self {
        Self { class: class.into(), message: message.into(), traceback: Vec::new() }
    }

    /// A response with an error's status.
    pub fn of_response(status: u16, message: impl Into<String>) -> Self {
        Self::new(format!("HTTP {status}"), message)
    }

    /// The status, if it was made by [`Failure::of_response`].
    pub fn http_status(&self) -> Option<u16> {
        self.class.strip_prefix("HTTP ")?.parse().ok()
    }

    /// Its class, unless that says nothing. Some sources name the class only in the message.
    pub fn specific_class(&self) -> Option<&str> {
        let is_specific =
            |class: &&str| !matches!(*class, "" | "Error" | "Exception" | "ToolError");
        let is_a_class = |word: &&str| {
            word.starts_with(char::is_uppercase)
                && (word.ends_with("Error") || word.ends_with("Exception"))
        };
        let words = self.message.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        [&*self.class].into_iter().chain(words.take(8).filter(is_a_class)).find(is_specific)
    }

    /// `Class: message`, on one short line.
    pub fn brief(&self) -> String {
        match crate::excerpt(&self.message, 160) {
            message if message.is_empty() => self.class.clone(),
            message => format!("{}: {message}", self.class),
        }
    }
}

/// A validator's verdict against a step.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Rejection {
    /// The field that it checked, or none if it checked the whole update.
    pub field: Option<String>,
    /// Why it rejected the step.
    pub reason: String,
}
