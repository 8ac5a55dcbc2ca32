//! The parts of a chat completion that are read.

use argus_core::{Usage, excerpt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::LlmError;

#[derive(Deserialize)]
pub(crate) struct Completion {
    choices: Vec<Choice>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
}

#[derive(Default, Deserialize)]
pub(crate) struct Message {
    /// A text, or for Mistral's reasoning models a list of parts.
    #[serde(default)]
    pub(crate) content: Json,
    refusal: Option<String>,
    pub(crate) tool_calls: Option<Vec<Request>>,
}

#[derive(Deserialize)]
pub(crate) struct Request {
    pub(crate) id: String,
    pub(crate) function: Function,
    /// Gemini's `thought_signature`, without which it refuses the next request.
    extra_content: Option<Json>,
}

impl Request {
    /// As it is sent back in the history.
    pub(crate) fn echo(&self) -> Json {
        let Function { name, arguments } = &self.function;
        let function = json!({"name": name, "arguments": arguments});
        let mut call = json!({"id": self.id, "type": "function", "function": function});
        if let Some(extra) = &self.extra_content {
            call["extra_content"] = extra.clone();
        }
        call
    }
}

#[derive(Deserialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// JSON, as text.
    pub(crate) arguments: String,
}

impl Completion {
    pub(crate) fn into_message(self, usage: &mut Usage) -> Message {
        if let Some(Tokens { prompt_tokens, completion_tokens }) = self.usage {
            *usage += Usage::new(prompt_tokens.unwrap_or(0), completion_tokens.unwrap_or(0));
        }
        self.choices.into_iter().next().map(|choice| choice.message).unwrap_or_default()
    }
}

impl Message {
    /// The JSON object in the reply, which models often wrap in prose or a code fence.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, LlmError> {
        let parts = self.content.as_array().into_iter().flatten();
        let joined: String = parts.filter_map(|part| part["text"].as_str()).collect();
        let refusal = self.refusal.as_deref().filter(|text| !text.is_empty());
        let text = refusal.or(self.content.as_str()).unwrap_or(&joined);
        let read =
            |(at, _)| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok();
        let found = text.match_indices('{').take(20).find_map(read);
        found.ok_or_else(|| LlmError::Nonsense(format!("\"{}\"", excerpt(text, 80))))
    }
}
