//! Messages as a person reads them: each tool's result beside its arguments, and repeats folded.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use argus_core::{Call, CallKind, Message, Part, Role, Value};
use askama::Template;
use askama::filters::Safe;

use super::values::{Shown, Values};
use super::{markdown, wording};

/// The most messages in a round that counts as repeated.
const LONGEST_ROUND: usize = 3;

/// A part, by the position of its message and its own.
type Place = (usize, usize);

/// Messages, and which result answers which call.
pub(super) struct Conversation<'a> {
    messages: &'a [Message],
    results: HashMap<Place, Place>,
    answers: HashSet<Place>,
    /// Tool calls by the message that asked for them, and model calls by their reply.
    calls: HashMap<u32, Vec<&'a Call>>,
}

/// Messages in a row, as HTML.
#[derive(Template)]
#[template(path = "parts/conversation.html")]
pub(super) struct Stretch<'a> {
    entries: Vec<Entry<'a>>,
    /// Whether messages get ids, which only those of one run can have on one page.
    has_anchors: bool,
}

struct Entry<'a> {
    message: &'a Message,
    blocks: Vec<Block<'a>>,
    /// The model call that wrote it.
    call: Option<&'a Call>,
    /// What to say above it, if it does not simply follow the message before.
    turning_point: Option<String>,
    is_blamed: bool,
    is_repeat: bool,
    fingerprint: u64,
}

enum Block<'a> {
    /// A reply is also rendered as Markdown. What a model was given is shown as it was.
    Text(Option<Safe<String>>, Shown),
    Reasoning(Shown),
    Tool(Box<Tool<'a>>),
    Note(String),
}

#[derive(Default)]
struct Tool<'a> {
    name: &'a str,
    arguments: Option<Shown>,
    result: Option<Shown>,
    /// The index of the message that holds the result, unless that has an entry of its own.
    result_in: Option<u32>,
    duration_ms: Option<f64>,
    has_failed: bool,
    is_blamed: bool,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(messages: &'a [Message], calls: impl Iterator<Item = &'a Call>) -> Self {
        let mut waiting = HashMap::<&str, VecDeque<(Place, &str)>>::new();
        let mut results = HashMap::new();
        for (at, message) in messages.iter().enumerate() {
            for (nth, part) in message.parts.iter().enumerate() {
                match part {
                    Part::ToolCall { id, name, .. } => {
                        let same_id = waiting.entry(id).or_default();
                        // An id that comes again belongs to the newer message.
                        same_id.retain(|((earlier, _), _)| *earlier == at);
                        same_id.push_back(((at, nth), name));
                    }
                    Part::ToolResult { id, name, .. } => {
                        let Some(same_id) = waiting.get_mut(&**id) else { continue };
                        let named = same_id.iter().position(|(_, tool)| tool == name);
                        let asked = same_id.remove(named.unwrap_or(0));
                        results.extend(asked.map(|(call, _)| (call, (at, nth))));
                    }
                    _ => {}
                }
            }
        }
        let mut by_message = HashMap::<u32, Vec<&Call>>::new();
        for call in calls {
            let index = if call.kind == CallKind::Model { call.reply } else { call.asked_by };
            index.into_iter().for_each(|index| by_message.entry(index).or_default().push(call));
        }
        Self { messages, answers: results.values().copied().collect(), results, calls: by_message }
    }

    /// For each message, the position of the one in whose entry it is shown.
    pub(super) fn homes(&self) -> Vec<usize> {
        let mut homes: Vec<usize> = (0..self.messages.len()).collect();
        for ((call, _), (result, _)) in &self.results {
            if self.is_only_results(*result) {
                homes[*result] = homes[*result].min(*call);
            }
        }
        self.late_instructions().for_each(|at| homes[at] = 0);
        homes
    }

    /// A program adds its instructions to a history that was seen before them, and they are
    /// shown first, as the model saw them.
    fn late_instructions(&self) -> Range<usize> {
        let is_a_reply = |it: &Message| it.role == Role::Assistant && it.step.is_some();
        let end = self.messages.iter().position(is_a_reply).unwrap_or(0);
        let count =
            self.messages[..end].iter().rev().take_while(|it| it.role == Role::System).count();
        let starts_a_prompt = self.messages.get(end - count).is_some_and(|it| it.follows.is_none());
        if starts_a_prompt { end - count..end } else { 0..0 }
    }

    /// Whether a prompt starts here that has a question of its own.
    fn starts_an_exchange(&self, at: usize) -> bool {
        let mut spoken = self.messages[at..].iter().filter(|it| it.role != Role::System);
        at > 0
            && self.messages[at].follows.is_none()
            && spoken.next().is_some_and(|it| it.role == Role::User)
    }

    fn is_only_results(&self, at: usize) -> bool {
        let parts = self.messages[at].parts.len();
        parts > 0 && (0..parts).all(|nth| self.answers.contains(&(at, nth)))
    }

    /// The messages at the `chosen` positions. `blamed` is the index of the one at fault.
    pub(super) fn stretch(
        &self,
        chosen: impl Iterator<Item = usize>,
        blamed: Option<u32>,
        values: Values<'_>,
    ) -> Stretch<'a> {
        let mut shown: Vec<usize> = chosen.filter(|at| !self.is_only_results(*at)).collect();
        let first = self.late_instructions();
        shown.sort_by_key(|at| !first.contains(at));
        let mut entries: Vec<_> = shown.iter().map(|at| self.entry(*at, blamed, values)).collect();
        mark_handoffs(&mut entries);
        mark_repeats(&mut entries);
        // Several results may share a message, and an id must be given once.
        let mut anchored = HashSet::new();
        for block in entries.iter_mut().flat_map(|entry| &mut entry.blocks) {
            if let Block::Tool(tool) = block {
                tool.result_in.take_if(|index| !anchored.insert(*index));
            }
        }
        Stretch { entries, has_anchors: true }
    }

    fn entry(&self, at: usize, blamed: Option<u32>, values: Values<'_>) -> Entry<'a> {
        let message = &self.messages[at];
        let mut calls = self.calls.get(&message.index).cloned().unwrap_or_default();
        let mut blocks = Vec::new();
        for (nth, part) in message.parts.iter().enumerate() {
            let show = |value| values.show(value, format!("message.{}.{nth}", message.index));
            blocks.push(match part {
                Part::Text { text } | Part::Refusal { text } => {
                    let shown = show(text);
                    if shown.text.trim().is_empty() && !shown.is_cut {
                        continue;
                    }
                    let is_a_reply = message.role == Role::Assistant;
                    Block::Text(is_a_reply.then(|| markdown::render(&shown.text)), shown)
                }
                Part::Reasoning { text } => Block::Reasoning(show(text)),
                Part::ToolCall { id, name, arguments } => {
                    let is_it = |call: &&Call| {
                        call.name == *name && call.id.as_ref().is_none_or(|own| own == id)
                    };
                    let call = calls.iter().position(is_it).map(|found| calls.remove(found));
                    let mut tool = self.outcome((at, nth), call, blamed, values);
                    tool.name = name;
                    tool.arguments = Some(show(arguments));
                    Block::Tool(tool.into())
                }
                Part::ToolResult { .. } if self.answers.contains(&(at, nth)) => continue,
                Part::ToolResult { name, content, is_error, .. } => {
                    let result = Some(show(content));
                    let has_failed = *is_error;
                    Block::Tool(Tool { name, result, has_failed, ..Tool::default() }.into())
                }
                Part::Media { kind } => Block::Note(format!("Not kept: {kind}")),
                Part::Unread { what } => Block::Note(format!("Not read: {what}")),
                _ => Block::Note("A part that a later release wrote".to_owned()),
            });
        }
        Entry {
            fingerprint: fingerprint(message, &blocks),
            call: calls.into_iter().find(|call| call.kind == CallKind::Model),
            is_blamed: blamed == Some(message.index),
            turning_point: self
                .starts_an_exchange(at)
                .then(|| "A separate exchange with a model".to_owned()),
            is_repeat: false,
            message,
            blocks,
        }
    }

    /// How the call at `place` ended. A trace may have a result on the call alone.
    fn outcome(
        &self,
        place: Place,
        call: Option<&Call>,
        blamed: Option<u32>,
        values: Values<'_>,
    ) -> Tool<'a> {
        let mut tool = Tool {
            duration_ms: call.and_then(|call| call.duration_ms),
            has_failed: call.is_some_and(|call| call.error.is_some()),
            ..Tool::default()
        };
        if let Some(&(at, nth)) = self.results.get(&place)
            && let message = &self.messages[at]
            && let Part::ToolResult { content, is_error, .. } = &message.parts[nth]
        {
            tool.result = Some(values.show(content, format!("message.{}.{nth}", message.index)));
            tool.result_in = self.is_only_results(at).then_some(message.index);
            tool.has_failed |= is_error;
            tool.is_blamed = blamed == Some(message.index);
        } else if let Some(call) = call {
            tool.result = result_of(call, values);
        }
        tool
    }
}

/// What a call gave back, or how it failed.
pub(super) fn result_of(call: &Call, values: Values<'_>) -> Option<Shown> {
    let (value, side) = match &call.error {
        Some(error) => (Value::from(format!("{}: {}", error.class, error.message)), "error"),
        None => (call.result.clone(), "result"),
    };
    (!value.is_null()).then(|| values.show(&value, format!("call.{}.{side}", call.index)))
}

/// Unlike a message's digest, it leaves out the ids of calls and takes in their results.
fn fingerprint(message: &Message, blocks: &[Block<'_>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (message.role as u8, &message.agent).hash(&mut hasher);
    for block in blocks {
        let (name, texts) = match block {
            Block::Text(_, shown) | Block::Reasoning(shown) => ("", [Some(shown), None]),
            Block::Tool(tool) => (tool.name, [tool.arguments.as_ref(), tool.result.as_ref()]),
            Block::Note(note) => (&**note, [None, None]),
        };
        // What is cut may differ further on, so it is like nothing else.
        let seen =
            texts.map(|shown| shown.map(|it| (&it.text, it.is_cut.then_some(message.index))));
        (name, seen).hash(&mut hasher);
    }
    hasher.finish()
}

/// A handoff comes before the instructions of the agent that takes over.
fn mark_handoffs(entries: &mut [Entry<'_>]) {
    for at in 0..entries.len() {
        let Some(agent) = entries[at].call.and_then(|call| call.handed_from.as_ref()) else {
            continue;
        };
        let before = entries[..at].iter().rev().take_while(|it| it.message.role == Role::System);
        let start = at - before.count();
        let said = format!("{agent} hands over to {}", entries[at].speaker());
        entries[start].turning_point = Some(said);
    }
}

/// Marks each round that is the same as the one before, where that happens twice or more.
fn mark_repeats(entries: &mut [Entry<'_>]) {
    for round in 1..=LONGEST_ROUND {
        let is_alike = |at: &usize| entries[*at].fingerprint == entries[at - round].fingerprint;
        let alike: Vec<usize> = (round..entries.len()).filter(is_alike).collect();
        let stretches = alike.chunk_by(|a, b| a + 1 == *b).filter(|it| it.len() >= 2 * round);
        for at in stretches.flatten() {
            entries[*at].is_repeat = !entries[*at].holds_the_blame();
        }
    }
}

impl<'a> Stretch<'a> {
    pub(super) fn without_anchors(self) -> Self {
        Self { has_anchors: false, ..self }
    }

    fn groups(&self) -> impl Iterator<Item = &[Entry<'a>]> {
        self.entries.chunk_by(|a, b| a.is_repeat == b.is_repeat)
    }
}

impl askama::filters::HtmlSafe for Stretch<'_> {}

impl Entry<'_> {
    fn holds_the_blame(&self) -> bool {
        let is_blamed = |block: &Block<'_>| matches!(block, Block::Tool(tool) if tool.is_blamed);
        self.is_blamed || self.blocks.iter().any(is_blamed)
    }

    fn speaker(&self) -> &str {
        self.message.agent.as_deref().unwrap_or(match self.message.role {
            Role::System => "Instructions",
            Role::User => "User",
            Role::Tool => "Tool",
            _ => "Assistant",
        })
    }
}
