//! One call to a model, as a part of a conversation.

use std::sync::Arc;

use argus_core::{Message, Role, Timestamp, Value};
use argus_detectors::{finishes, handed_to};
use argus_import::wire::{Request, Response};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Caller;

/// A shorter text turns up in another by chance.
pub(crate) const SHORTEST_QUOTE: usize = 20;

pub(crate) type Messages = Vec<Arc<Message>>;

/// A request's messages, apart from its instructions.
pub(crate) struct Sent {
    pub(crate) messages: Messages,
    /// At each position, a hash of the messages before it.
    prefixes: Vec<u64>,
}

impl Sent {
    pub(crate) fn new(messages: Messages) -> Self {
        let mut prefixes = vec![0];
        for (at, message) in messages.iter().enumerate() {
            prefixes.push(xxh3_64_with_seed(&message.digest().to_le_bytes(), prefixes[at]));
        }
        Self { messages, prefixes }
    }

    pub(crate) fn prefix(&self, length: usize) -> Option<u64> {
        self.prefixes.get(length).copied()
    }

    fn outline(&self) -> Outline {
        let length = self.messages.len();
        Outline {
            length,
            hash: self.prefixes[length],
            hash_before_last: self.prefixes[length.saturating_sub(1)],
            last: self.messages.last().cloned(),
        }
    }
}

/// Enough of a request to tell whether a later one goes on from it.
#[derive(Clone)]
pub(crate) struct Outline {
    pub(crate) length: usize,
    pub(crate) hash: u64,
    pub(crate) hash_before_last: u64,
    pub(crate) last: Option<Arc<Message>>,
}

#[derive(Clone)]
pub(crate) struct ModelCall {
    pub(crate) id: u64,
    pub(crate) after: Option<u64>,
    pub(crate) model: String,
    pub(crate) agent: Option<String>,
    /// The same for all the calls of one kind of agent: a hash of its tools, or else its instructions.
    pub(crate) persona: u64,
    pub(crate) tools: Value,
    pub(crate) instructions: Messages,
    /// What the model was given, with each earlier reply as the model wrote it.
    pub(crate) history: Messages,
    pub(crate) sent: Outline,
    /// The ids under which the server keeps its history: of a response, and of a conversation.
    pub(crate) previous_response: Option<String>,
    pub(crate) kept_conversation: Option<String>,
    pub(crate) has_stop_words: bool,
    pub(crate) started_at: Timestamp,
    pub(crate) ended_at: Option<Timestamp>,
    pub(crate) response: Response,
    pub(crate) reply: Option<Arc<Message>>,
    /// The id of the tool call that it ran inside.
    pub(crate) parent: Option<String>,
    pub(crate) is_continued: bool,
    /// Whether another agent has been given its answer, or has taken over from it.
    pub(crate) is_quoted: bool,
}

impl ModelCall {
    pub(crate) fn new(id: u64, request: Request, caller: &Caller, now: Timestamp) -> (Self, Sent) {
        let mut instructions: Messages = request.history.into_iter().map(Arc::new).collect();
        let count = instructions.iter().take_while(|it| it.role == Role::System).count();
        let sent = Sent::new(instructions.split_off(count));
        let persona = match request.tools.is_empty() {
            true => instructions.iter().fold(0, |hash, message| hash ^ message.digest()),
            false => request.tools.items().fold(0, |hash, tool| hash ^ tool.at("name").digest()),
        };
        let call = Self {
            id,
            after: caller.after,
            model: request.model,
            agent: caller.agent.clone(),
            persona,
            tools: request.tools,
            instructions,
            history: Vec::new(),
            sent: sent.outline(),
            previous_response: request.previous_response,
            kept_conversation: request.conversation,
            has_stop_words: request.has_stop_words,
            started_at: now,
            ended_at: None,
            response: Response::default(),
            reply: None,
            parent: None,
            is_continued: false,
            is_quoted: false,
        };
        (call, sent)
    }

    /// The id, tool and arguments of each call that its reply asks for.
    pub(crate) fn tool_calls(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.reply.iter().flat_map(|reply| reply.tool_calls())
    }

    /// Whether its reply asks for a tool whose result the model has not been sent.
    pub(crate) fn awaits_tools(&self) -> bool {
        !self.is_continued
            && self.response.is_whole
            && self.tool_calls().any(|(_, name, arguments)| !finishes(name, arguments))
    }

    /// The agent that its reply hands over to.
    pub(crate) fn handed_to(&self) -> Option<&str> {
        self.tool_calls().find_map(|(_, name, arguments)| handed_to(name, arguments))
    }

    /// What its reply says, in words or in the arguments of a closing call.
    pub(crate) fn answer(&self) -> Option<String> {
        let reply = self.reply.as_ref().filter(|_| !self.awaits_tools())?;
        let texts = self.tool_calls().flat_map(|(.., arguments)| texts_in(arguments));
        let longest = texts.max_by_key(|text| text.len()).map(str::to_owned);
        Some(longest.unwrap_or_else(|| words_of(reply)).trim().to_owned())
    }
}

pub(crate) fn words_of(message: &Message) -> String {
    message.text().as_str().unwrap_or_default().to_owned()
}

/// The texts among a call's arguments.
pub(crate) fn texts_in(arguments: &Value) -> impl Iterator<Item = &str> {
    arguments.children().filter_map(Value::as_str)
}

/// Whether any of `messages` has `text` among its words.
pub(crate) fn quotes(messages: &[Arc<Message>], text: &str) -> bool {
    messages.iter().any(|message| message.text().as_str().is_some_and(|all| all.contains(text)))
}
