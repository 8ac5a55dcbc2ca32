//! Whether a new conversation is the work of another's open tool call.
//!
//! In a server, many conversations begin while some tool runs. So a conversation is taken for a
//! sub-agent's only if it is another kind of agent, and something points to one open call.

use argus_core::Role;

use crate::call::{ModelCall, quotes, texts_in};
use crate::conversation::{Conversation, Inside};

/// A shorter argument is no task for an agent.
const SHORTEST_TASK: usize = 12;

/// The open call that the conversation which begins with `first` is most likely inside.
pub(crate) fn find(others: &[&Conversation], first: &ModelCall) -> Option<Inside> {
    let open: Vec<&ModelCall> = (others.iter().flat_map(|other| &other.calls))
        .filter(|call| call.awaits_tools() && !call.is_quoted && call.persona != first.persona)
        .collect();
    let by_lineage = || {
        let after = first.after?;
        // A tool may run one agent after another.
        let sibling = others.iter().find(|other| other.call(after).is_some());
        let outer = sibling.and_then(|it| it.inside).filter(|it| it.is_in_line).map(|it| it.call);
        let is_open = |id: u64| open.iter().find(|call| call.id == id);
        is_open(after).or_else(|| is_open(outer?))
    };
    let by_task = || {
        let inner = |call: &ModelCall| {
            others.iter().filter(|it| it.inside.is_some_and(|it| it.call == call.id)).count()
        };
        open.iter().filter(|call| asked_by(call, first).is_some()).min_by_key(|call| inner(call))
    };
    let in_line = by_lineage();
    if let Some(call) = in_line.or_else(by_task) {
        let is_asked = asked_by(call, first).is_some();
        return Some(Inside { call: call.id, is_in_line: in_line.is_some(), is_asked });
    }
    let is_rival = |other: &&&Conversation| {
        other.is_under_way() && other.calls.last().is_some_and(|last| last.persona != first.persona)
    };
    match (others.iter().filter(is_rival).count(), open.last()) {
        (1, Some(call)) => Some(Inside { call: call.id, is_in_line: false, is_asked: false }),
        _ => None,
    }
}

/// The id of the tool call of `outer` whose arguments `first` is given as its task.
pub(crate) fn asked_by<'a>(outer: &'a ModelCall, first: &ModelCall) -> Option<&'a str> {
    let opening = |call: &ModelCall| {
        call.history.iter().find(|it| it.role == Role::User).map(|it| it.digest())
    };
    let is_task = |text: &str| text.len() >= SHORTEST_TASK && quotes(&first.history, text.trim());
    // Two agents that were asked the same question have its words in common anyway.
    let mut calls = outer.tool_calls().filter(|_| opening(outer) != opening(first));
    calls.find(|(.., arguments)| texts_in(arguments).any(is_task)).map(|(id, ..)| id)
}
