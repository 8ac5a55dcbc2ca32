//! OpenTelemetry spans: their two encodings, their conventions, and the run that they make.

pub(crate) mod conventions;
mod envelopes;
mod events;
mod interpret;
mod metadata;
mod notes;
mod otlp;
mod trace;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;

use argus_core::{Failure, Message, Recorded, Timestamp, Usage, Value};
use rustc_hash::FxHashMap;

pub(crate) use interpret::tool_name;
pub use otlp::Telemetry;

/// A span in its producer's words.
#[derive(Default)]
pub(crate) struct Raw {
    pub(crate) id: String,
    pub(crate) parent: Option<String>,
    pub(crate) name: String,
    /// In nanoseconds since the Unix epoch.
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) attributes: Value,
    pub(crate) resource: Value,
    /// The status's message, if it is an error.
    pub(crate) failed: Option<String>,
    /// Each event's name and attributes.
    pub(crate) events: Vec<(String, Value)>,
}

/// Spans by the id of their trace.
#[derive(Default)]
#[non_exhaustive]
pub struct Traces {
    /// Each trace.
    pub by_id: BTreeMap<String, Trace>,
    /// How many spans, and log records with content, were left out for having no valid ids.
    pub rejected: u64,
    /// How many other log records and data points were left out.
    pub passed_over: u64,
}

impl Traces {
    pub(crate) fn add(&mut self, trace_id: String, span: Raw) {
        self.by_id.entry(trace_id).or_default().add(span);
    }
}

/// What a span stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    Model,
    Tool,
    Retriever,
    /// A graph's node itself, and not what it calls.
    Node,
    Agent,
    #[default]
    Other,
}

/// A span, in no convention's words.
#[derive(Clone, Debug, Default)]
struct Span {
    id: String,
    parent: Option<String>,
    name: String,
    /// In nanoseconds since the Unix epoch.
    start: u64,
    end: u64,
    role: Role,
    /// The graph's node, or else the agent, that it names.
    node: Option<String>,
    agent: Option<String>,
    /// The id under which a model asked for a tool.
    call_id: Option<String>,
    usage: Usage,
    /// Its `input`, `output`, `error`, `tools`, `thread`, `metadata` and `resource`, where it has them.
    data: Value,
    /// What a model was given, as positions in the trace's messages.
    history: Option<Vec<usize>>,
    reply: Option<usize>,
}

impl Span {
    fn started_at(&self) -> Timestamp {
        Timestamp::from_micros(self.start / 1000)
    }

    fn ended_at(&self) -> Timestamp {
        Timestamp::from_micros(self.end / 1000)
    }

    /// Adds to its data what it does not have yet.
    fn supply<'a>(&mut self, more: impl Iterator<Item = (&'a str, Value)>) {
        let lacking: Vec<_> = more.filter(|(key, _)| self.data.get(key).is_none()).collect();
        let own = self.data.entries().map(|(key, value)| (key, value.clone()));
        self.data = Value::map(own.chain(lacking));
    }

    /// With what only its wrapper has. A framework often records content, and the client
    /// library inside it does not.
    fn completed_by(&self, wrapper: &Self) -> Self {
        let mut span = self.clone();
        span.history = span.history.or_else(|| wrapper.history.clone());
        span.reply = span.reply.or(wrapper.reply);
        span.call_id = span.call_id.or_else(|| wrapper.call_id.clone());
        if span.usage.total() == 0 {
            span.usage = wrapper.usage;
        }
        // A model that answered has not failed, whatever became of its answer.
        let data =
            wrapper.data.entries().filter(|(key, _)| *key != "error" || self.role != Role::Model);
        span.supply(data.map(|(key, value)| (key, value.clone())));
        span
    }

    fn failure(&self) -> Option<Failure> {
        let error = self.data.get("error")?;
        let class = error.get_str("type").unwrap_or("Error");
        Some(Failure::new(class, error.get_str("message").unwrap_or_default()))
    }
}

/// The spans of one trace, in no order and perhaps with repeats.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    spans: Vec<Span>,
    notes: Vec<notes::Note>,
    /// Each model's span repeats the whole history, so a message is kept once.
    messages: Vec<Arc<Message>>,
    by_digest: FxHashMap<u64, usize>,
}

impl Trace {
    /// How many spans and log records it has.
    pub fn record_count(&self) -> usize {
        self.spans.len() + self.notes.len()
    }

    /// Whether its root, which ends last, is among them.
    pub fn has_root(&self) -> bool {
        self.spans.iter().any(|span| span.parent.is_none())
    }

    /// Visits whatever may hold a secret.
    pub fn visit(&mut self, visit: &mut dyn FnMut(Recorded<'_>)) {
        self.by_digest.clear();
        self.messages.iter_mut().for_each(|message| Arc::make_mut(message).visit(visit));
        for Span { name, node, agent, call_id, data, .. } in &mut self.spans {
            let names = [node, agent, call_id].into_iter().flatten().chain([name]);
            names.for_each(|name| visit(Recorded::Text(name)));
            visit(Recorded::Data(data));
        }
    }

    /// Drops its prompts and replies.
    pub fn forget_content(&mut self) {
        self.messages.clear();
        self.notes.clear();
        self.by_digest.clear();
        for span in &mut self.spans {
            span.history = None;
            span.reply = None;
            if !matches!(span.role, Role::Tool | Role::Retriever) {
                let rest = span
                    .data
                    .entries()
                    .filter(|(key, _)| !matches!(*key, "input" | "output" | "tools"));
                span.data = Value::map(rest.map(|(key, value)| (key, value.clone())));
            }
        }
    }

    fn keep(&mut self, message: Message) -> usize {
        let digest = message.digest();
        match self.by_digest.get(&digest) {
            Some(known) if *self.messages[*known] == message => *known,
            _ => {
                self.messages.push(Arc::new(message));
                self.by_digest.insert(digest, self.messages.len() - 1);
                self.messages.len() - 1
            }
        }
    }
}
