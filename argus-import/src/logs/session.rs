//! Builds a run from a log's messages, in the order in which they were written.

use std::sync::Arc;

use argus_core::{Call, CallKind, Ending, Event, Failure, Message, Part, Role, Status};
use argus_core::{Timestamp, Transcript, Usage, Value, excerpt};

use super::Output;
use crate::json;

pub(super) struct Session {
    transcript: Transcript,
    /// What came before the first reply.
    opening: Vec<Arc<Message>>,
    /// The latest time that the log has given.
    time: Option<Timestamp>,
    message_count: u64,
    metadata: Vec<(&'static str, Value)>,
    pub(super) model: String,
    pub(super) agent: Option<String>,
    pub(super) tools: Value,
}

/// Where a reply is among a session's events.
#[derive(Clone, Copy)]
pub(super) struct ReplyId(usize);

impl Session {
    /// The run's id is a hash of `identity`, which should stay the same while its log grows.
    pub(super) fn new(name: &str, identity: &Value) -> Self {
        Self {
            transcript: Transcript::new(
                format!("{:016x}", identity.digest()),
                name,
                Timestamp::default(),
            ),
            opening: Vec::new(),
            time: None,
            message_count: 0,
            metadata: Vec::new(),
            model: "model".to_owned(),
            agent: None,
            tools: Value::NULL,
        }
    }

    pub(super) fn set_thread(&mut self, id: &Value) {
        self.transcript.run.summary.thread_id = id.as_str().map(|id| excerpt(id, 200));
    }

    /// Adds to the run's metadata, if the log has this.
    pub(super) fn describe(&mut self, key: &'static str, value: &Value) {
        if !value.is_empty() && value.children().next().is_none() {
            self.metadata.push((key, value.clone()));
        }
    }

    pub(super) fn set_model(&mut self, name: &Value) {
        if let Some(name) = name.as_str().filter(|name| *name != self.model) {
            name.clone_into(&mut self.model);
        }
    }

    /// Says when the next thing happened, if `written` is a time.
    pub(super) fn set_time(&mut self, written: &Value) {
        let Some(time) = json::time(written) else { return };
        if self.time.is_none() {
            self.transcript.run.summary.started_at = time;
        }
        self.time = self.time.max(Some(time));
    }

    pub(super) fn note_unread(&mut self, what: String) {
        let unread = &mut self.transcript.run.summary.unread;
        if unread.len() < 10 && !unread.contains(&what) {
            unread.push(what);
        }
    }

    /// Adds tokens that belong to no single call.
    pub(super) fn add_tokens(&mut self, usage: Usage) {
        self.transcript.run.summary.usage += usage;
    }

    pub(super) fn has_reply(&self) -> bool {
        !self.transcript.events.is_empty()
    }

    /// Adds a message from anyone. A model's is a reply that has no tokens of its own.
    pub(super) fn add(&mut self, message: Message) {
        if message.role == Role::Assistant {
            self.reply(message, Usage::default());
        } else if self.has_reply() {
            self.message_count += 1;
            self.transcript.events.push(Event::Message(message));
        } else {
            self.add_context(message);
        }
    }

    /// Adds a message that came before the run.
    pub(super) fn add_context(&mut self, message: Message) {
        self.message_count += 1;
        self.opening.push(Arc::new(message));
    }

    pub(super) fn say(&mut self, role: Role, text: impl Into<Value>) {
        self.add(Message::new(role, vec![Part::text(text)]));
    }

    pub(super) fn add_result(&mut self, id: &str, content: Value, is_error: bool) {
        self.add(Message::new(Role::Tool, vec![Part::tool_result(id, "", content, is_error)]));
    }

    pub(super) fn reply(&mut self, message: Message, usage: Usage) -> ReplyId {
        let mut call = self.model_call();
        call.usage = usage;
        // Whatever seemed to end the run did not.
        self.transcript.ending = Ending::new(Status::Completed);
        self.push_call(Event::call(call, Some(message)))
    }

    /// Adds an item of a reply that a log writes in several. It joins the reply just before it,
    /// unless both have words.
    pub(super) fn add_piece(&mut self, piece: Message) {
        let has_words = |message: &Message| !message.text().is_empty();
        match self.transcript.events.last_mut() {
            Some(Event::Call { reply: Some(reply), .. })
                if piece.role == Role::Assistant && !(has_words(reply) && has_words(&piece)) =>
            {
                self.message_count += 1;
                reply.parts.extend(piece.parts);
            }
            _ => self.add(piece),
        }
    }

    /// Adds `more` to a reply, whose tokens are now `usage`.
    pub(super) fn extend_reply(&mut self, id: ReplyId, more: Message, usage: Usage) {
        if let Some(Event::Call { call, reply: Some(reply), .. }) =
            self.transcript.events.get_mut(id.0)
        {
            self.message_count += 1;
            call.usage = usage;
            reply.finish_reason = more.finish_reason.or(reply.finish_reason.take());
            let new: Vec<_> =
                more.parts.into_iter().filter(|part| !reply.parts.contains(part)).collect();
            reply.parts.extend(new);
        }
    }

    /// Adds tokens to the latest model call.
    pub(super) fn charge_last_reply(&mut self, usage: Usage) {
        let last = self.transcript.events.iter_mut().rev().find_map(|event| match event {
            Event::Call { call, .. } => Some(call),
            _ => None,
        });
        match last {
            Some(call) => call.usage += usage,
            None => self.add_tokens(usage),
        }
    }

    /// Says that the history was replaced, as by a summary.
    pub(super) fn compact(&mut self, history: Vec<Message>) {
        if self.has_reply() {
            self.transcript
                .events
                .push(Event::History(history.into_iter().map(Arc::new).collect()));
        } else {
            history.into_iter().for_each(|message| self.add_context(message));
        }
    }

    /// Ends the run with an error, unless a reply follows. One that names a limit is that limit.
    pub(super) fn fail(&mut self, class: &str, message: &str) {
        if names_a_limit(class) || names_a_limit(message) {
            return self.reach_limit(if message.is_empty() { class } else { message });
        }
        self.transcript.ending = Ending::new(Status::Failed);
        self.transcript.ending.error = Some(Failure::new(class, message));
    }

    /// Ends the run on a limit, unless a reply follows.
    pub(super) fn reach_limit(&mut self, limit: &str) {
        self.transcript.ending = Ending::new(Status::Completed);
        self.transcript.ending.limit = Some(excerpt(limit, 200));
    }

    /// Says that a person stopped the agent. That ends the run, unless a reply follows.
    pub(super) fn interrupt(&mut self) {
        self.transcript.ending = Ending::new(Status::Cancelled);
    }

    fn model_call(&self) -> Call {
        let mut call = Call::new(CallKind::Model, &self.model);
        call.node = Some("assistant".to_owned());
        call.agent.clone_from(&self.agent);
        call.tools = self.tools.clone();
        call.started_at = self.time;
        call
    }

    fn push_call(&mut self, event: Event) -> ReplyId {
        if !self.has_reply() {
            self.transcript.events.push(Event::History(std::mem::take(&mut self.opening)));
        }
        self.message_count += 1;
        self.transcript.events.push(event);
        ReplyId(self.transcript.events.len() - 1)
    }

    /// For a log that is written as its agent works: in mid-turn, the run has not ended.
    pub(super) fn may_go_on(mut self) -> Self {
        let is_mid_turn = match self.transcript.events.last() {
            Some(Event::Call { reply: Some(reply), .. }) => {
                reply.asks_for_tools() || reply.text().is_empty()
            }
            Some(Event::Message(message)) => message.role == Role::Tool,
            _ => false,
        };
        let ending = &mut self.transcript.ending;
        if is_mid_turn && ending.status == Status::Completed && ending.limit.is_none() {
            ending.status = Status::Interrupted;
        }
        self
    }

    /// Hands over the run, unless no model was ever asked.
    pub(super) fn finish_if_begun(self, output: &mut Output<'_>) {
        let ending = &self.transcript.ending;
        if self.has_reply() || ending.error.is_some() || ending.limit.is_some() {
            self.finish(output);
        }
    }

    pub(super) fn finish(mut self, output: &mut Output<'_>) {
        // The error came in the place of the next reply.
        if let Some(error) = self.transcript.ending.error.clone() {
            let mut call = self.model_call();
            call.error = Some(error);
            self.push_call(Event::Call {
                call: Box::new(call),
                reply: None,
                status: Status::Failed,
            });
        } else if !self.has_reply() {
            self.transcript.events.push(Event::History(self.opening));
        }
        let summary = &mut self.transcript.run.summary;
        if self.time.is_none() {
            summary.started_at = output.now;
        }
        if !self.metadata.is_empty() {
            summary.metadata = Value::map(self.metadata);
        }
        summary.imported_size = Some(self.message_count);
        self.transcript.ended_at = self.time.unwrap_or(output.now);
        output.hand_over(self.transcript);
    }
}

/// A command's result and whether it failed, from its exit code and what it printed.
pub(super) fn command_result(code: i64, printed: &str) -> (Value, bool) {
    match code {
        0 => (printed.into(), false),
        _ => (format!("Exit code {code}\n{printed}").into(), true),
    }
}

/// Whether a program's notice says that a limit stopped its agent.
pub(super) fn names_a_limit(notice: &str) -> bool {
    const LIMITS: [&str; 7] = [
        "limitreached",
        "limitsexceeded",
        "hityour",
        "reachedmax",
        "reachedthemax",
        "promptistoolong",
        "contextwindow",
    ];
    let said = excerpt(notice, 200).to_lowercase().replace(' ', "");
    said.starts_with("maxiterations") || LIMITS.iter().any(|limit| said.contains(limit))
}
