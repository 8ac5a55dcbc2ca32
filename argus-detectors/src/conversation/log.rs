//! What has happened in a conversation so far, with each tool call's outcome worked out once.

use std::borrow::Cow;

use argus_core::{
    Call, CallKind, Failure, Finding, Kind, Message, Part, Role, Status, Step, Value, excerpt,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::supplied::Supplied;
use super::test_runs::{self, TestRun};
use crate::heuristics::edits::{self, Edit};
use crate::heuristics::outcome::{Cause, Outcome, names_no_tool};
use crate::heuristics::tool::{self, Effect};
use crate::heuristics::{failure, fresh, head, leaves};

/// A tool call, and what it amounts to.
pub(crate) struct ToolUse {
    pub(crate) call: Call,
    pub(crate) effect: Effect,
    pub(crate) outcome: Outcome,
    /// The changes to files that it asks for.
    pub(crate) edits: Vec<Edit>,
    /// How much had been supplied when it was asked for.
    pub(crate) asked_at: usize,
    /// How many messages there were when it ended.
    pub(crate) messages_before: u32,
}

impl ToolUse {
    pub(crate) fn worked(&self) -> bool {
        self.outcome == Outcome::Worked
    }

    /// The changes to files that it made.
    pub(crate) fn edited(&self) -> impl Iterator<Item = &Edit> {
        let went_through = !self.outcome.is_failure() && self.outcome != Outcome::Declined;
        self.edits.iter().filter(move |_| went_through)
    }

    /// All that the tool said.
    pub(crate) fn output(&self) -> Cow<'_, str> {
        match (&self.call.error, self.call.result.as_str()) {
            (Some(error), _) => Cow::Borrowed(&error.message),
            (None, Some(text)) => text.into(),
            (None, None) => leaves(&self.call.result).join("\n").into(),
        }
    }

    /// What the tool said, in brief.
    pub(crate) fn said(&self) -> String {
        match &self.call.error {
            Some(error) if error.class != "ToolError" => error.brief(),
            Some(error) => Value::from(failure::without_heading(&error.message)).brief(),
            None => match self.call.result.as_str() {
                Some(text) => Value::from(failure::without_heading(text)).brief(),
                None => self.call.result.brief(),
            },
        }
    }

    /// Places a finding on it, with its arguments as evidence.
    pub(crate) fn place(&self, finding: Finding) -> Finding {
        let finding = finding
            .on_call(&self.call)
            .with_evidence("tool", &*self.call.name)
            .with_evidence("arguments", self.call.arguments.clone());
        let in_words = self.call.result.as_str().filter(|_| self.outcome.is_failure());
        let in_words = in_words.map(|text| Failure::new("", head(text, 200)));
        match self.call.error.as_ref().or(in_words.as_ref()).and_then(Failure::specific_class) {
            Some(class) => finding.with_evidence(Finding::EXCEPTION, class),
            None => finding,
        }
    }
}

/// Words that an agent gave as a result.
pub(crate) struct Answer {
    pub(crate) message: Message,
    pub(crate) text: Value,
    /// Whether it stands in the conversation, and was not only put in a graph's state.
    pub(crate) is_spoken: bool,
    /// How many tool calls came before it.
    pub(crate) uses_before: usize,
}

impl Answer {
    pub(crate) fn text(&self) -> &str {
        self.text.as_str().unwrap_or_default()
    }

    pub(crate) fn speaker(&self) -> String {
        speaker(self.message.agent.as_deref(), self.message.node.as_deref())
    }

    pub(crate) fn quoted(&self) -> String {
        format!("\"{}\"", excerpt(self.text(), 100))
    }

    pub(crate) fn place(&self, finding: Finding) -> Finding {
        finding.on_message(&self.message)
    }
}

/// An agent in a sentence: by its name, or else by its node's.
pub(crate) fn speaker(agent: Option<&str>, node: Option<&str>) -> String {
    format!("`{}`", agent.or(node).unwrap_or("assistant"))
}

/// A harness that cannot run what the model wrote says so in the user's place.
pub(crate) fn is_complaint(message: &Message) -> bool {
    message.role == Role::User
        && message.step.is_some()
        && message.text().as_str().is_some_and(failure::is_error_text)
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) messages: Vec<Message>,
    pub(crate) uses: Vec<ToolUse>,
    pub(crate) supplied: Supplied,
    /// The tools that the last model call was offered, if that is known.
    pub(crate) tools: Value,
    /// Whether the record may lack something that the agent was told.
    pub(crate) has_gaps: bool,
    /// This turn's answers, in order. Sub-agents and workers give theirs before the last.
    pub(crate) answers: Vec<Answer>,
    pub(crate) last_test_run: Option<TestRun>,
    /// By reply: the tools that its model was offered. Another agent may be called before they run.
    tools_of_reply: FxHashMap<u32, Value>,
    /// By message: how much had been supplied before it.
    marks: Vec<usize>,
    first_use_of_turn: usize,
    /// The user's messages that this turn answers, and those that have come for the next.
    requests: Vec<u32>,
    next_requests: Vec<u32>,
    give_data: FxHashSet<String>,
    /// How many messages there were when the run last paused.
    paused_at: u32,
}

impl Log {
    pub(super) fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.uses.is_empty()
    }

    pub(crate) fn message(&self, index: Option<u32>) -> Option<&Message> {
        self.messages.get(index? as usize)
    }

    pub(crate) fn uses_of_turn(&self) -> &[ToolUse] {
        &self.uses[self.first_use_of_turn..]
    }

    /// Whether this is an agent that acts through tools.
    pub(crate) fn has_tools(&self) -> bool {
        !self.tools.is_empty() || self.uses.iter().any(|used| used.call.id.is_some())
    }

    pub(crate) fn offered(&self, name: &str) -> Option<&Value> {
        self.tools.items().find(|tool| tool.get_str("name") == Some(name))
    }

    /// What the user has asked for in this turn, in lower case.
    pub(crate) fn request(&self) -> String {
        let texts = self.requests.iter().take(8).filter_map(|index| self.message(Some(*index)));
        texts
            .map(|message| message.text().to_string().to_lowercase())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The turn's last answer, unless the agent went on to call tools.
    pub(super) fn answer(&self) -> Option<&Answer> {
        let closing =
            || self.answers.iter().rev().take_while(|answer| answer.uses_before == self.uses.len());
        // Code may go on to store, label or log what was said.
        closing().find(|answer| answer.is_spoken).or_else(|| closing().next())
    }

    pub(super) fn is_reply_to_answer(&self, message: &Message) -> bool {
        self.answer()
            .is_some_and(|answer| answer.is_spoken && message.follows == Some(answer.message.index))
    }

    pub(super) fn begin_turn(&mut self) {
        self.first_use_of_turn = self.uses.len();
        self.requests = std::mem::take(&mut self.next_requests);
        self.answers.clear();
    }

    pub(super) fn add_source(&mut self, source: &Value) {
        self.supplied.add(source);
    }

    pub(super) fn add_message(&mut self, message: &Message) {
        self.marks.push(self.supplied.mark());
        let is_hidden = |part: &Part| matches!(part, Part::Media { .. } | Part::Unread { .. });
        self.has_gaps |= message.parts.iter().any(is_hidden);
        match message.role {
            Role::Assistant if message.asks_for_tools() => self.add_request(message),
            Role::Assistant => self.add_answer(message.clone(), message.text(), true),
            Role::User if self.is_reply_to_answer(message) || !self.next_requests.is_empty() => {
                self.next_requests.push(message.index)
            }
            Role::User => self.requests.push(message.index),
            _ => {}
        }
        // What the agent said in earlier turns came from sources that may be gone.
        if message.role != Role::Assistant || message.step.is_none() {
            self.supplied.add(&message.text());
        }
        self.messages.push(message.clone());
    }

    fn add_request(&mut self, message: &Message) {
        let finishing =
            message.tool_calls().find(|(_, name, arguments)| tool::finishes(name, arguments));
        match finishing
            .map(|(.., arguments)| leaves(arguments).join(" "))
            .filter(|text| !text.is_empty())
        {
            Some(text) => self.add_answer(message.clone(), text.into(), false),
            // What it said before was not its last word.
            None => self
                .answers
                .iter_mut()
                .rev()
                .take_while(|answer| answer.uses_before == self.uses.len())
                .for_each(|answer| answer.is_spoken = false),
        }
    }

    fn add_answer(&mut self, message: Message, text: Value, is_spoken: bool) {
        self.answers.push(Answer { message, text, is_spoken, uses_before: self.uses.len() });
    }

    pub(super) fn add_model_call(&mut self, call: &Call) {
        self.has_gaps |=
            call.given.is_empty() || self.requests.is_empty() && self.next_requests.is_empty();
        if !call.tools.is(&self.tools) && !call.tools.is_null() {
            self.supplied.add(&call.tools);
            // The reply was logged before this, and the model had seen them by then.
            self.marks.last_mut().into_iter().for_each(|mark| *mark += 1);
        }
        if !call.tools.is_null() || !call.requested_tools.is_empty() {
            self.tools = call.tools.clone();
        }
        if let Some(reply) = call.reply.filter(|_| !call.requested_tools.is_empty()) {
            self.tools_of_reply.insert(reply, call.tools.clone());
        }
    }

    pub(super) fn add_tool_call(&mut self, call: &Call) {
        let effect = Effect::of(&call.name, &call.arguments);
        let outcome = self.outcome_of(call, effect);
        let asked_at = call.asked_by.and_then(|index| self.marks.get(index as usize).copied());
        let asked_at = asked_at.unwrap_or(self.supplied.mark());
        if outcome == Outcome::Worked
            && matches!(call.result.kind(), Kind::Map | Kind::List)
            && !self.give_data.contains(&call.name)
        {
            self.give_data.insert(call.name.clone());
        }
        self.has_gaps |= call.result.as_placeholder().is_some();
        self.supplied.add(&call.result);
        self.supplied
            .add(&call.error.as_ref().map_or(Value::NULL, |error| error.message.as_str().into()));
        // The call that carries an answer is part of giving it.
        if let Some(answer) = self.answers.last_mut().filter(|answer| {
            Some(answer.message.index) == call.asked_by && outcome == Outcome::Worked
        }) {
            answer.uses_before += 1;
        }
        let messages_before = self.messages.len() as u32;
        let edits =
            if effect == Effect::Reads { Vec::new() } else { edits::edits(&call.arguments) };
        let used =
            ToolUse { call: call.clone(), effect, outcome, edits, asked_at, messages_before };
        test_runs::follow(&mut self.last_test_run, &used, self.uses.len());
        self.uses.push(used);
    }

    fn outcome_of(&self, call: &Call, effect: Effect) -> Outcome {
        let outcome = Outcome::of(call, effect, self.give_data.contains(&call.name));
        let asker = self.message(call.asked_by);
        let waited_for_person = asker.is_some_and(|asker| {
            asker.index < self.paused_at || asker.step.is_none() && call.step.is_some()
        });
        if call.error.is_some() && call.duration_ms.is_none() && waited_for_person {
            return Outcome::Declined;
        }
        let is_in_words = call.result.as_str().is_some() && call.duration_ms.is_none();
        match self.misfit(call) {
            Some(cause)
                if outcome.is_failure()
                    || is_in_words && cause != Cause::Unparsed && effect != Effect::HandsOff =>
            {
                Outcome::Failed(cause)
            }
            _ if effect != Effect::Runs && names_no_tool(&call.result) => {
                Outcome::Failed(Cause::UnknownTool)
            }
            _ => outcome,
        }
    }

    /// What is wrong with a call on its face.
    pub(crate) fn misfit(&self, call: &Call) -> Option<Cause> {
        if call.arguments.as_str().is_some_and(|text| text.trim_start().starts_with('{')) {
            return Some(Cause::Unparsed);
        }
        let asker = self.message(call.asked_by).filter(|asker| asker.step.is_some())?;
        let tools = self.tools_of_reply.get(&asker.index).unwrap_or(&self.tools);
        let Some(tool) = tools.items().find(|tool| tool.get_str("name") == Some(&call.name)) else {
            return (!tools.is_empty()).then_some(Cause::UnknownTool);
        };
        let mut required = tool.at("parameters.required").items().filter_map(Value::as_str);
        let lacks = call.arguments.kind() == Kind::Map
            && required.any(|key| call.arguments.get(key).is_none());
        lacks.then_some(Cause::Misfit)
    }

    /// A graph's node can take a reply for its own use, or give an answer in the state.
    pub(super) fn add_step(&mut self, step: &Step) {
        if step.status == Status::Interrupted {
            self.paused_at = self.messages.len() as u32;
        }
        let own = self
            .answers
            .iter_mut()
            .rev()
            .take_while(|answer| answer.message.step >= Some(step.index));
        for answer in own.filter(|answer| answer.message.step == Some(step.index)) {
            answer.is_spoken &= step.said.iter().any(|said| said.index == answer.message.index);
        }
        let has_trouble = self.uses_of_turn().iter().rev().take(64).any(|used| !used.worked());
        if !has_trouble || step.status != Status::Completed || step.is_subgraph() {
            return;
        }
        let made_the_call =
            step.calls.iter().any(|call| call.kind == CallKind::Tool && call.id.is_none());
        let mut texts = Vec::new();
        fresh::writings(step, |writing| {
            texts.extend(writing.text.contains(' ').then(|| writing.text.to_owned()))
        });
        if !texts.is_empty()
            || made_the_call && step.state_update().any(|(_, value)| value.as_bool() == Some(true))
        {
            let mut message = Message::new(Role::Assistant, Vec::new());
            message.index = u32::MAX;
            message.step = Some(step.index);
            message.node = Some(step.node.clone());
            self.add_answer(message, texts.join("\n").into(), false);
        }
    }
}
