//! The messages of a conversation, in no provider's words.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Call, CallKind, Value};

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The program's instructions.
    System,
    /// A person, or code that speaks in their place.
    User,
    /// The agent.
    Assistant,
    /// The results of tools.
    Tool,
    /// A value from a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One piece of a message. Texts are [`Value`]s, so that they are shared and not copied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Words for the reader.
    Text {
        /// The words.
        text: Value,
    },
    /// A model's own thinking.
    Reasoning {
        /// The words.
        text: Value,
    },
    /// Words that the provider marks as a refusal.
    Refusal {
        /// The words.
        text: Value,
    },
    /// A request to run a tool.
    ToolCall {
        /// Its id, which may be empty or shared with other calls.
        id: String,
        /// The tool.
        name: String,
        /// A map, or the text that the model wrote if that does not parse.
        arguments: Value,
    },
    /// What a tool gave back.
    ToolResult {
        /// The id of its call, which may be empty.
        id: String,
        /// The tool, or nothing if the source does not repeat it.
        name: String,
        /// The result.
        content: Value,
        /// Whether the source marks it as a failure.
        is_error: bool,
    },
    /// The place of an image, a sound or a file, which is not kept.
    Media {
        /// What it was, such as `image`.
        kind: String,
    },
    /// Something that was present and not understood.
    Unread {
        /// What it was, such as "a part of type `chart`".
        what: String,
    },
    /// A part from a later release.
    #[serde(other)]
    Unknown,
}

impl Part {
    /// Words for the reader.
    pub fn text(text: impl Into<Value>) -> Self {
        Self::Text { text: text.into() }
    }

    /// A request to run a tool.
    pub fn tool_call(id: &str, name: &str, arguments: Value) -> Self {
        Self::ToolCall { id: id.to_owned(), name: name.to_owned(), arguments }
    }

    /// What a tool gave back.
    pub fn tool_result(id: &str, name: &str, content: Value, is_error: bool) -> Self {
        Self::ToolResult { id: id.to_owned(), name: name.to_owned(), content, is_error }
    }
}

/// One message. A run keeps each once, however many model calls were given it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Message {
    /// Its position among the run's messages. The recording sets it.
    pub index: u32,
    /// Who it is from.
    pub role: Role,
    /// What it says.
    pub parts: Vec<Part>,
    /// The agent that wrote it, where that has a name.
    pub agent: Option<String>,
    /// Why the model stopped, in its provider's words.
    pub finish_reason: Option<String>,
    /// Its id or position in its source.
    pub source_id: Option<String>,
    /// The message before it, where it was first seen. The recording sets it.
    pub follows: Option<u32>,
    /// The step that added it. There is none for a prompt, or for what came before the run.
    pub step: Option<u32>,
    /// That step's node.
    pub node: Option<String>,
}

impl Message {
    /// A message that is not yet part of a run.
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self { role, parts, ..Self::default() }
    }

    /// Its words for the reader, as one text.
    pub fn text(&self) -> Value {
        let texts: Vec<&Value> = (self.parts.iter())
            .filter_map(|part| match part {
                Part::Text { text } | Part::Refusal { text } => Some(text),
                _ => None,
            })
            .collect();
        match texts[..] {
            [only] => only.clone(),
            _ => texts.iter().filter_map(|text| text.as_str()).collect::<String>().into(),
        }
    }

    /// The id, tool and arguments of each call that it asks for.
    pub fn tool_calls(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall { id, name, arguments } => Some((&**id, &**name, arguments)),
            _ => None,
        })
    }

    /// A hash of what it says. It leaves out what a program drops when it sends a reply back as
    /// history, such as reasoning and the space around a text.
    pub fn digest(&self) -> u64 {
        let mix = |seed: u64, text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
        self.parts.iter().fold(self.role as u64, |seed, part| match part {
            Part::Text { text } | Part::Refusal { text } => match &*text.read().unwrap_or_default()
            {
                whole if whole.trim().is_empty() => seed,
                whole if whole.trim().len() == whole.len() => mix(seed ^ text.digest(), ""),
                whole => mix(seed ^ Value::from(whole.trim()).digest(), ""),
            },
            Part::ToolCall { id, name, arguments } => mix(mix(seed ^ arguments.digest(), id), name),
            Part::ToolResult { id, content, .. } => mix(seed ^ content.digest(), id),
            Part::Media { kind: what } | Part::Unread { what } => mix(seed, what),
            Part::Reasoning { .. } | Part::Unknown => seed,
        })
    }

    /// The calls that it asks for, with no result yet.
    pub fn requested_calls(&self) -> Vec<Call> {
        let requested = |(id, name, arguments): (&str, &str, &Value)| {
            let mut call = Call::new(CallKind::Tool, name);
            call.id = Some(id.to_owned());
            call.arguments = arguments.clone();
            call.asked_by = Some(self.index);
            call.agent.clone_from(&self.agent);
            call.step = self.step;
            call.node.clone_from(&self.node);
            call
        };
        self.tool_calls().map(requested).collect()
    }

    /// Whether it asks for any tool.
    pub fn asks_for_tools(&self) -> bool {
        self.tool_calls().next().is_some()
    }
}
