//! The calls that are known to belong together, and how long to wait for more.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use argus_core::{Message, Part, Timestamp, Value};

use crate::call::ModelCall;

/// The quiet spell after an answer. A later turn is a new run of the same thread.
const AFTER_ANSWER: Duration = Duration::from_secs(5);
/// A client may wait a minute before it tries again.
const BEFORE_RETRY: Duration = Duration::from_secs(75);
/// How long a tool may take.
const FOR_TOOLS: Duration = Duration::from_secs(600);
/// How long a model may take.
const FOR_REPLY: Duration = Duration::from_secs(3600);
const MOST_CALLS: usize = 1000;
const MOST_BYTES: usize = 32 << 20;

/// The open tool call that a conversation began during, and so may be the work of.
#[derive(Clone, Copy)]
pub(crate) struct Inside {
    /// The model call that asked for the tool.
    pub(crate) call: u64,
    /// Whether it began on the thread or task that the tool ran on.
    pub(crate) is_in_line: bool,
    /// Whether it was given the tool's arguments as its task.
    pub(crate) is_asked: bool,
}

#[derive(Clone)]
pub(crate) struct Conversation {
    pub(crate) id: String,
    pub(crate) thread: String,
    pub(crate) block: Option<u64>,
    /// In order of starting.
    pub(crate) calls: Vec<ModelCall>,
    pub(crate) inside: Option<Inside>,
    pub(crate) unread: Vec<String>,
    /// Each header once, by its hash.
    pub(crate) unrecorded: BTreeMap<u64, Value>,
    pub(crate) started_at: Timestamp,
    pub(crate) active_at: Timestamp,
    pub(crate) bytes: usize,
}

impl Conversation {
    pub(crate) fn new(id: String, block: Option<u64>, now: Timestamp) -> Self {
        Self {
            thread: id.clone(),
            id,
            block,
            calls: Vec::new(),
            inside: None,
            unread: Vec::new(),
            unrecorded: BTreeMap::new(),
            started_at: now,
            active_at: now,
            bytes: 0,
        }
    }

    pub(crate) fn add(&mut self, mut call: ModelCall, unrecorded: Value) {
        // What has not changed since the last call is held once.
        let last = self.calls.last();
        if let Some(last) = last.filter(|last| last.tools == call.tools) {
            call.tools = last.tools.clone();
        }
        let earlier =
            last.into_iter().flat_map(|last| &last.instructions).zip(&mut call.instructions);
        earlier.filter(|(old, new)| old == &&**new).for_each(|(old, new)| *new = Arc::clone(old));
        let is_new = |message: &&Arc<Message>| Arc::strong_count(message) <= 2;
        let all = call.instructions.iter().chain(&call.history);
        self.bytes += all.filter(is_new).map(|message| size_of_message(message)).sum::<usize>();
        self.active_at = self.active_at.max(call.started_at);
        self.calls.push(call);
        self.know(&unrecorded);
    }

    /// Keeps a request's headers, whose secrets may recur in the run.
    pub(crate) fn know(&mut self, unrecorded: &Value) {
        for (name, value) in unrecorded.entries() {
            let entry = Value::map([(name, value.clone())]);
            self.unrecorded.entry(entry.digest()).or_insert(entry);
        }
    }

    pub(crate) fn note_unread(&mut self, what: String) {
        if !self.unread.contains(&what) {
            self.unread.push(what);
        }
    }

    /// Takes in another. `parent` is the id of the tool call that it ran inside.
    pub(crate) fn absorb(&mut self, mut other: Self, parent: Option<&str>) {
        for call in other.calls.iter_mut().filter(|call| call.parent.is_none()) {
            call.parent = parent.map(str::to_owned);
        }
        self.calls.append(&mut other.calls);
        self.calls.sort_by_key(|call| (call.started_at, call.id));
        other.unread.into_iter().for_each(|what| self.note_unread(what));
        self.unrecorded.append(&mut other.unrecorded);
        self.started_at = self.started_at.min(other.started_at);
        self.active_at = self.active_at.max(other.active_at);
        self.bytes += other.bytes;
    }

    pub(crate) fn call(&self, id: u64) -> Option<&ModelCall> {
        self.calls.iter().rfind(|call| call.id == id)
    }

    pub(crate) fn is_in_flight(&self) -> bool {
        self.calls.iter().any(|call| call.ended_at.is_none())
    }

    /// Whether the agent is in the middle of its work.
    pub(crate) fn is_under_way(&self) -> bool {
        self.is_in_flight() || self.calls.last().is_some_and(ModelCall::awaits_tools)
    }

    pub(crate) fn is_full(&self) -> bool {
        (self.calls.len() >= MOST_CALLS || self.bytes >= MOST_BYTES) && !self.is_in_flight()
    }

    /// How long it may be quiet before it is taken to have ended.
    pub(crate) fn patience(&self) -> Duration {
        let Some(last) = self.calls.last() else { return AFTER_ANSWER };
        // With stop words and no tools, a model writes its calls as text, and the program runs them.
        let may_have_written_a_call = last.has_stop_words && last.tools.is_empty();
        match &last.response.error {
            _ if self.is_in_flight() => FOR_REPLY,
            _ if last.awaits_tools() => FOR_TOOLS,
            Some(error) if is_worth_retrying(error) => BEFORE_RETRY,
            None if may_have_written_a_call => BEFORE_RETRY,
            _ => AFTER_ANSWER,
        }
    }
}

pub(crate) fn is_worth_retrying(error: &argus_core::Failure) -> bool {
    error.http_status().is_none_or(|status| matches!(status, ..400 | 408 | 409 | 429 | 500..))
}

pub(crate) fn size_of_message(message: &Message) -> usize {
    fn size(value: &Value) -> usize {
        32 + value.as_str().map_or_else(|| value.children().map(size).sum(), str::len)
    }
    let part = |part: &Part| match part {
        Part::Text { text: value }
        | Part::Reasoning { text: value }
        | Part::ToolCall { arguments: value, .. }
        | Part::ToolResult { content: value, .. } => size(value),
        _ => 0,
    };
    200 + message.parts.iter().map(part).sum::<usize>()
}
