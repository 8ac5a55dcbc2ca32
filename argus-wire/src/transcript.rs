//! A conversation that has ended, as a transcript for the rules.

use std::sync::Arc;

use argus_core::{Call, CallKind, Event, Message, Part, Role, Status, Timestamp, Transcript};

use crate::Crash;
use crate::call::ModelCall;
use crate::conversation::{Conversation, is_worth_retrying};
use crate::definitions::same_name;

/// Why a conversation is over.
#[derive(Clone, Copy)]
pub(crate) enum End<'a> {
    /// It fell quiet or grew too large, and its program goes on.
    Waited,
    Finished,
    Cancelled,
    Crashed(&'a Crash),
}

pub(crate) fn of(
    conversation: Conversation,
    program: &str,
    end: End<'_>,
    now: Timestamp,
) -> Transcript {
    let agent = conversation.calls.first().and_then(|first| first.agent.as_deref());
    let mut transcript =
        Transcript::new(&conversation.id, agent.unwrap_or(program), conversation.started_at);
    for call in &conversation.calls {
        transcript.events.push(Event::History([&*call.instructions, &call.history].concat()));
        transcript.events.push(event_of(call));
    }
    let last = conversation.calls.last();
    let is_cut_short = last.is_some_and(|last| !last.response.is_whole);
    let ending = &mut transcript.ending;
    ending.error = last.and_then(|last| last.response.error.clone());
    ending.status = match end {
        _ if ending.error.as_ref().is_some_and(|it| !is_worth_retrying(it)) => Status::Failed,
        // An agent that has answered is not undone by its program's being stopped.
        End::Cancelled if conversation.is_under_way() || is_cut_short => Status::Cancelled,
        _ if ending.error.is_some() => Status::Failed,
        _ if is_cut_short => Status::Cancelled,
        End::Waited if conversation.is_under_way() => Status::Interrupted,
        _ => Status::Completed,
    };
    ending.error.take_if(|_| ending.status != Status::Failed);
    transcript.ended_at = conversation.active_at;
    transcript.unrecorded.extend(conversation.unrecorded.values().cloned());
    if let End::Crashed(crash) = end {
        add_crash(&mut transcript, last, crash);
        transcript.ended_at = now;
    }
    transcript.run.summary.thread_id = Some(conversation.thread);
    transcript.run.summary.unread = conversation.unread;
    transcript
}

fn event_of(made: &ModelCall) -> Event {
    let mut call = Call::new(CallKind::Model, &made.model);
    call.node = Some("assistant".to_owned());
    call.agent.clone_from(&made.agent);
    call.parent.clone_from(&made.parent);
    call.tools = made.tools.clone();
    call.usage = made.response.usage;
    call.error.clone_from(&made.response.error);
    call.started_at = Some(made.started_at);
    call.duration_ms =
        made.ended_at.map(|at| at.since(made.started_at).as_micros() as f64 / 1000.0);
    let status = match call.error {
        Some(_) => Status::Failed,
        None if made.response.is_whole => Status::Completed,
        None => Status::Cancelled,
    };
    let mut reply = made.reply.clone().map(Arc::unwrap_or_clone);
    // No program runs a call of which it has had only the beginning.
    for reply in reply.iter_mut().filter(|_| !made.response.is_whole) {
        reply.parts.retain(|part| !matches!(part, Part::ToolCall { .. }));
    }
    Event::Call { call: Box::new(call), reply, status }
}

/// The wire shows nothing of a tool that raised, so its call is made up from the crash.
fn add_crash(transcript: &mut Transcript, last: Option<&ModelCall>, crash: &Crash) {
    transcript.ending.status = Status::Failed;
    transcript.ending.error = Some(crash.failure.clone());
    transcript.unrecorded.push(crash.unrecorded.clone());
    let Some(last) = last else { return };
    let only_call = || {
        let parses = last.tool_calls().all(|(.., arguments)| arguments.as_str().is_none());
        (crash.is_from_callee && last.awaits_tools() && parses && last.tool_calls().count() == 1)
            .then_some(0)
    };
    if let Some((id, name, arguments)) =
        named_tool(last, crash).or_else(only_call).and_then(|at| last.tool_calls().nth(at))
    {
        let mut call = Call::new(CallKind::Tool, name);
        call.id = Some(id.to_owned());
        call.arguments = arguments.clone();
        call.error = Some(crash.failure.clone());
        transcript.events.push(Event::Call {
            call: Box::new(call),
            reply: None,
            status: Status::Failed,
        });
    } else if let (true, Some(Event::Call { call, status, .. })) =
        (is_raised_by(last, crash), transcript.events.last_mut())
    {
        call.error = Some(crash.failure.clone());
        *status = Status::Failed;
    }
}

/// Whether the exception is the client's report of how `call` failed.
pub(crate) fn is_raised_by(call: &ModelCall, crash: &Crash) -> bool {
    let said = &crash.failure.message;
    let Some(error) = &call.response.error else { return !call.response.is_whole };
    let is_quoted = |status: u16| {
        said.contains(&status.to_string())
            || !error.message.is_empty() && said.contains(&error.message)
    };
    error.http_status().is_none_or(is_quoted)
}

/// The position of the open tool call whose function the crash passed through.
pub(crate) fn named_tool(last: &ModelCall, crash: &Crash) -> Option<usize> {
    let mut calls = last.tool_calls().filter(|_| !last.is_continued);
    calls.position(|(_, name, _)| crash.functions.iter().any(|function| same_name(function, name)))
}

/// The place of a history that only the model's server has.
pub(crate) fn missing_history() -> Message {
    let what = "the earlier turns of a conversation, which only the model's server has";
    Message::new(Role::Unknown, vec![Part::Unread { what: what.to_owned() }])
}
