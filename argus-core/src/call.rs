//! Calls to models, tools and retrievers.

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};

use crate::{Failure, Timestamp, Value};

/// What a step called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallKind {
    /// A language model.
    Model,
    /// A tool.
    #[default]
    Tool,
    /// A document retriever.
    Retriever,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

/// One call to a model, tool or retriever. Messages are named by their position in the run's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Call {
    /// What was called.
    pub kind: CallKind,
    /// The name of the tool or model.
    pub name: String,
    /// The id under which a model asked for this tool call. Code that calls a tool gives none.
    pub id: Option<String>,
    /// A tool's arguments or a retriever's query.
    pub arguments: Value,
    /// A tool's result, or the text of a model's reply.
    pub result: Value,
    /// The names of the tools that a model's reply asks for.
    pub requested_tools: Vec<String>,
    /// Why a model stopped, in its provider's words.
    pub finish_reason: Option<String>,
    /// A model's tokens.
    pub usage: Usage,
    /// What they cost, if the model has a price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// How the call failed.
    pub error: Option<Failure>,
    /// The agent that made it, where that has a name.
    pub agent: Option<String>,
    /// When it started, if the source tells.
    pub started_at: Option<Timestamp>,
    /// How long it took, if the source tells.
    pub duration_ms: Option<f64>,
    /// A tool's own `file:line`.
    pub location: Option<String>,
    /// Its id in the source that it was imported from.
    pub source_id: Option<String>,
    /// The tools that a model was offered, each a map of `name`, `description` and `parameters`.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub tools: Value,
    /// For a sub-agent's call: the id of the tool call that it ran inside.
    pub parent: Option<String>,
    /// Its position among the run's calls. The recording sets this and what follows.
    pub index: u32,
    /// The messages that a model was given.
    pub given: Vec<Range<u32>>,
    /// The message that holds a model's reply or a tool's result.
    pub reply: Option<u32>,
    /// The message that asked for a tool call.
    pub asked_by: Option<u32>,
    /// For a model call: the other agent whose conversation it takes over.
    pub handed_from: Option<String>,
    /// The step that made it. There is none for a call that came before the run.
    #[serde(skip)]
    pub step: Option<u32>,
    /// That step's node.
    #[serde(skip)]
    pub node: Option<String>,
}

impl Call {
    /// A call that has no result yet.
    pub fn new(kind: CallKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), ..Self::default() }
    }

    /// Whether a model was given this message.
    pub fn was_given(&self, message: u32) -> bool {
        self.given.iter().any(|range| range.contains(&message))
    }
}

/// Tokens spent, and the calls that were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens sent to models.
    pub input_tokens: u64,
    /// Tokens that models produced.
    pub output_tokens: u64,
    /// The part of `input_tokens` that came from a provider's cache.
    pub cached_tokens: u64,
    /// Calls to models.
    pub model_calls: u64,
    /// Calls to tools, those that got no result included.
    pub tool_calls: u64,
    /// Calls to tools that raised, or that their source marks as failed.
    pub failed_tool_calls: u64,
}

impl Usage {
    /// Tokens in and out.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// The same, with `tokens` of the input read from a cache.
    #[must_use]
    pub fn with_cached(self, tokens: u64) -> Self {
        Self { cached_tokens: tokens.min(self.input_tokens), ..self }
    }

    /// Both directions together.
    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.model_calls = self.model_calls.saturating_add(other.model_calls);
        self.tool_calls = self.tool_calls.saturating_add(other.tool_calls);
        self.failed_tool_calls = self.failed_tool_calls.saturating_add(other.failed_tool_calls);
    }
}
