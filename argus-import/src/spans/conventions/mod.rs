//! What each convention calls the same things. To add one, write its file and list it in `ALL`.

mod adk;
mod flattened;
mod genai;
pub(crate) mod langfuse;
pub(crate) mod langsmith;
mod openinference;
mod openllmetry;
mod pydantic_ai;
mod vercel;

use argus_core::{Message, Usage, Value};

use super::{Raw, Role};
use crate::json::{count, first, parse, structured};

/// A span may use several at once. The first that has an answer gives it.
static ALL: [Convention; 8] = [
    langsmith::CONVENTION,
    adk::CONVENTION,
    openinference::CONVENTION,
    vercel::CONVENTION,
    genai::CONVENTION,
    openllmetry::CONVENTION,
    pydantic_ai::CONVENTION,
    langfuse::CONVENTION,
];

/// Names of attributes, of which the first that is there counts.
type Keys = &'static [&'static str];

/// Where one convention keeps each thing. The functions are given a span's attributes.
pub(super) struct Convention {
    /// It is only asked about spans with an attribute whose name's first part is one of these.
    namespaces: Keys,
    pub(super) role: fn(&Raw) -> Option<Role>,
    /// The graph's node that the span is, or is inside.
    pub(super) node: fn(&Value) -> Option<&str>,
    /// An agent's name, where it also names the agent's steps.
    pub(super) agent: Keys,
    /// An agent's name, where its steps are a graph's nodes.
    pub(super) graph_agent: fn(&Value) -> Option<&str>,
    pub(super) thread: Keys,
    pub(super) model: Keys,
    pub(super) finish_reason: Keys,
    pub(super) usage: fn(&Value) -> Usage,
    pub(super) history: fn(&Value) -> Option<Vec<Message>>,
    pub(super) reply: fn(&Value) -> Option<Message>,
    /// The definitions of the tools that a model is offered.
    pub(super) tools: fn(&Value) -> Option<Value>,
    pub(super) tool: Keys,
    pub(super) call_id: fn(&Value) -> Option<&str>,
    /// For a model, this is its request in the provider's own form.
    pub(super) input: fn(&Value) -> Option<Value>,
    pub(super) output: fn(&Value) -> Option<Value>,
    /// Whether it marks a failure that the span's status may not show.
    pub(super) has_failed: fn(&Value) -> bool,
}

/// What a convention says of the things that it has no word for.
const SILENT: Convention = Convention {
    namespaces: &[],
    role: |_| None,
    node: |_| None,
    agent: &[],
    graph_agent: |_| None,
    thread: &[],
    model: &[],
    finish_reason: &[],
    usage: |_| Usage::default(),
    history: |_| None,
    reply: |_| None,
    tools: |_| None,
    tool: &[],
    call_id: |_| None,
    input: |_| None,
    output: |_| None,
    has_failed: |_| false,
};

/// A span's attributes, read through the conventions that they use.
pub(super) struct Reading<'a> {
    attributes: &'a Value,
    used: Vec<&'static Convention>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(attributes: &'a Value) -> Self {
        let mut present: Vec<&str> = attributes
            .entries()
            .map(|(key, _)| key.split_once('.').map_or(key, |it| it.0))
            .collect();
        present.dedup();
        let is_used = |it: &&Convention| it.namespaces.iter().any(|name| present.contains(name));
        Self { attributes, used: ALL.iter().filter(is_used).collect() }
    }

    pub(super) fn find<T>(&self, ask: impl Fn(&Convention, &'a Value) -> Option<T>) -> Option<T> {
        self.used.iter().find_map(|convention| ask(convention, self.attributes))
    }

    pub(super) fn value(&self, keys: fn(&Convention) -> Keys) -> Option<&'a Value> {
        let filled = |key: &&str| self.attributes.get(key).filter(|value| !value.is_empty());
        self.used.iter().flat_map(|convention| keys(convention)).find_map(filled)
    }

    pub(super) fn text(&self, keys: fn(&Convention) -> Keys) -> Option<&'a str> {
        self.value(keys)?.as_str()
    }

    pub(super) fn role(&self, raw: &Raw) -> Role {
        let named = self.find(|convention, _| (convention.role)(raw));
        named.or_else(|| genai::implied_role(self.attributes)).unwrap_or_default()
    }
}

/// The first of `keys`, parsed if it is JSON text.
fn data(attributes: &Value, keys: Keys) -> Option<Value> {
    first(attributes, keys).map(structured)
}

/// Content that was written as JSON even if it was a text, which may then hold JSON itself.
pub(crate) fn decoded(written: &Value) -> Value {
    let quoted = written.as_str().filter(|text| text.starts_with('"'));
    let inner = quoted.and_then(|text| parse(text.as_bytes()).ok());
    structured(inner.as_ref().unwrap_or(written))
}

/// The role that a kind of span has, in the words that the conventions share.
fn role_named(kind: &str) -> Role {
    match &*kind.to_lowercase() {
        "llm" | "chat" | "completion" | "text_completion" | "generate_content" | "generate"
        | "generation" | "chat_model" => Role::Model,
        "tool" | "execute_tool" => Role::Tool,
        "retriever" | "retrieval" => Role::Retriever,
        "agent" | "invoke_agent" | "workflow" | "invoke_workflow" => Role::Agent,
        _ => Role::Other,
    }
}

/// Where a convention keeps its counts of tokens.
struct Tokens {
    input: Keys,
    output: Keys,
    total: Keys,
    cache_read: Keys,
    cache_write: Keys,
    reasoning: Keys,
}

impl Tokens {
    /// Cached and reasoning tokens should be parts of the input and output. Some producers pass on
    /// a provider's counts, which leave them out, and then the sums show it.
    fn read(&self, attributes: &Value) -> Usage {
        let [mut input, mut output, total, read, written, reasoning] = [
            self.input,
            self.output,
            self.total,
            self.cache_read,
            self.cache_write,
            self.reasoning,
        ]
        .map(|keys| count(attributes, keys));
        let cache = read.saturating_add(written);
        let missing = total.saturating_sub(input).saturating_sub(output);
        if cache > input || missing == cache {
            input = input.saturating_add(cache);
        } else if missing == reasoning {
            output = output.saturating_add(reasoning);
        }
        Usage::new(input, output).with_cached(read)
    }
}
