//! Pairs each tool call with the reply that asked for it and the message that reports it.
//!
//! Ids decide where they can. They may be empty, shared or out of order, and then the tool's name
//! and the order of asking do.

use std::collections::VecDeque;

use argus_core::{Call, CallKind, Failure, Message, Value};
use rustc_hash::FxHashSet;

/// Past this many, older requests are no longer looked through.
const MOST_OPEN: usize = 256;
const MOST_UNREPORTED: usize = 1024;

#[derive(Default)]
pub(super) struct Pairing {
    /// Calls that were asked for and have not run: the latest message's first, in its order.
    open: VecDeque<Call>,
    abandoned: Vec<Call>,
    /// Calls that were seen to run, and whose result no message has held yet.
    unreported: VecDeque<Unreported>,
    reported_ids: FxHashSet<String>,
    /// The source's id of the last message that asked for a call.
    last_asker: Option<String>,
}

struct Unreported {
    /// As it was asked for.
    request: Call,
    step: Option<u32>,
    index: u32,
}

/// What a result in a message turns out to be.
pub(super) enum Reported {
    /// That of the recorded call with this step and index.
    Ran(Option<u32>, u32),
    /// That of a call which only the messages show. It has a step if this run asked for it.
    Asked(Call),
    /// An earlier result again, perhaps edited.
    Again,
    /// One that nothing asked for.
    Unasked(Call),
}

fn id_of(call: &Call) -> &str {
    call.id.as_deref().unwrap_or_default()
}

/// The position of the call that has this id, and this name too if any has.
fn by_id<'a>(calls: impl Iterator<Item = &'a Call> + Clone, id: &str, name: &str) -> Option<usize> {
    let has_id = |call: &Call| !id.is_empty() && id_of(call) == id;
    let with_name = (!name.is_empty())
        .then(|| calls.clone().position(|call| has_id(call) && call.name == name));
    with_name.flatten().or_else(|| calls.clone().position(has_id))
}

/// The position of the first call that a result could belong to, where ids cannot tell.
fn by_order<'a>(mut calls: impl Iterator<Item = &'a Call>, id: &str, name: &str) -> Option<usize> {
    calls.position(|call| {
        let lacks_id = id.is_empty() || id_of(call).is_empty() || call.asked_by.is_none();
        lacks_id && (name.is_empty() || call.name == name)
    })
}

impl Pairing {
    /// Notes the calls that a message asks for.
    pub(super) fn ask(&mut self, message: &Message) {
        if !message.asks_for_tools() {
            return;
        }
        // An approver's edit sends the same message again. Some models use one id for every call.
        let is_edit = message.source_id.is_some() && message.source_id == self.last_asker;
        self.last_asker.clone_from(&message.source_id);
        let is_replaced = |call: &Call| {
            let mut requests = message.tool_calls().filter(|(id, ..)| !id.is_empty());
            requests.any(|(id, name, _)| id == id_of(call) && (is_edit || name == call.name))
        };
        self.open.retain(|call| !is_replaced(call));
        self.abandoned.extend(self.open.drain(self.open.len().min(MOST_OPEN)..));
        for call in message.requested_calls().into_iter().rev() {
            self.open.push_front(call);
        }
    }

    /// Links a call that was seen to run with its request. It must have its step and index.
    pub(super) fn ran(&mut self, call: &mut Call) {
        let is_named = |asked: &Call| asked.name == call.name;
        // A retry of the same request finds it here.
        let retried = || {
            let at = self.unreported.iter().rposition(|ran| {
                is_named(&ran.request) && call.id.is_some() && ran.request.id == call.id
            })?;
            Some(at)
        };
        let exact = by_id(self.open.iter(), id_of(call), &call.name);
        let request = match (exact, retried()) {
            (None, Some(at)) => self.unreported.remove(at).map(|ran| ran.request),
            _ => {
                let same = |asked: &Call| is_named(asked) && asked.arguments == call.arguments;
                let shares_id = |asked: &Call| same(asked) && asked.id == call.id;
                let at = (self.open.iter().position(shares_id).or(exact))
                    .or_else(|| self.open.iter().position(same))
                    .or_else(|| self.open.iter().position(is_named));
                at.and_then(|at| self.open.remove(at))
            }
        };
        if let Some(request) = &request {
            call.asked_by = request.asked_by;
            call.id = call.id.take().or_else(|| request.id.clone());
            call.agent = request.agent.clone().or(call.agent.take());
            // Some sources record a lone argument bare, or none at all.
            if call.arguments.entry(0).is_none() && request.arguments.entry(0).is_some() {
                call.arguments = request.arguments.clone();
            }
        }
        if self.unreported.len() == MOST_UNREPORTED {
            self.unreported.pop_front();
        }
        let request = request.unwrap_or_else(|| {
            let mut bare = Call::new(call.kind, &call.name);
            bare.id.clone_from(&call.id);
            bare
        });
        self.unreported.push_back(Unreported { request, step: call.step, index: call.index });
    }

    /// The message that asked for the call which a result with this id and name would answer.
    pub(super) fn awaiting(&self, id: &str, name: &str) -> Option<u32> {
        let calls = self.unreported.iter().map(|ran| &ran.request).chain(&self.open);
        let at = by_id(calls.clone(), id, name).or_else(|| by_order(calls.clone(), id, name))?;
        calls.clone().nth(at)?.asked_by
    }

    /// Takes a result that a message holds.
    pub(super) fn report(
        &mut self,
        id: &str,
        name: &str,
        content: &Value,
        is_error: bool,
    ) -> Reported {
        let is_known = !id.is_empty() && !self.reported_ids.insert(id.to_owned());
        let ran = self.unreported.iter().map(|ran| &ran.request);
        let (ran_at, open_at) =
            match (by_id(ran.clone(), id, name), by_id(self.open.iter(), id, name)) {
                (None, None) if is_known => return Reported::Again,
                (None, None) => (by_order(ran, id, name), by_order(self.open.iter(), id, name)),
                exact => exact,
            };
        if let Some(ran) = ran_at.and_then(|at| self.unreported.remove(at)) {
            return Reported::Ran(ran.step, ran.index);
        }
        let asked = open_at.and_then(|at| self.open.remove(at));
        let was_asked = asked.is_some();
        let mut call = asked.unwrap_or_else(|| {
            let mut call = Call::new(CallKind::Tool, if name.is_empty() { "tool" } else { name });
            call.id = Some(id.to_owned());
            call.arguments = Value::placeholder(format!("arguments of {id}"));
            call
        });
        call.result = parsed(content);
        if is_error {
            let text = content.to_string();
            call.error =
                Some(Failure::new("ToolError", text.strip_prefix("Error: ").unwrap_or(&text)));
        }
        if was_asked { Reported::Asked(call) } else { Reported::Unasked(call) }
    }

    /// The calls that this run asked for, and that never ran.
    pub(super) fn take_unanswered(&mut self) -> Vec<Call> {
        let calls = self.abandoned.drain(..).chain(self.open.drain(..));
        let mut calls: Vec<Call> = calls.filter(|call| call.step.is_some()).collect();
        calls.sort_by_key(|call| call.asked_by);
        calls
    }
}

/// The data that a result holds as JSON text, unless it is nested too deeply to be stored.
fn parsed(content: &Value) -> Value {
    fn fits(value: &Value, depth: usize) -> bool {
        value.children().all(|child| depth > 0 && fits(child, depth - 1))
    }
    let text = content.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    let data = text.and_then(|text| serde_json::from_str(text).ok());
    data.filter(|data| fits(data, 48)).unwrap_or_else(|| content.clone())
}
