//! A run's conversation in the terminal.

use std::io;

use argus_core::{Failure, Message, Part, Role, Run, Value, excerpt};
use argus_fleet::Turn;
use argus_forensics::blamed_message;

use crate::terminal::{BAD, DIM, PLAIN, Span, Terminal, count, span};

/// How many messages are listed on each side of the one at fault.
const AROUND: usize = 4;
const LONGEST_LINE: usize = 160;

/// Prints the request, the messages around the root cause and the last one, or else `all`.
pub(super) fn write(run: &Run, all: bool, out: &mut Terminal) -> io::Result<()> {
    let Some(last) = run.messages.len().checked_sub(1) else { return Ok(()) };
    let blamed = blamed_message(run);
    let focus = blamed.unwrap_or(last).min(last);
    let request = run.messages[..=focus].iter().rposition(|message| message.role == Role::User);
    let is_listed =
        |at: usize| all || at.abs_diff(focus) <= AROUND || at == last || Some(at) == request;
    let mut rows = Vec::new();
    let mut listed = 0;
    for (at, message) in run.messages.iter().enumerate().filter(|(at, _)| is_listed(*at)) {
        listed += 1;
        let style = if Some(at) == blamed { BAD } else { PLAIN };
        for (line, text) in lines(&run.messages[..at], message, LONGEST_LINE).enumerate() {
            let label = |text: String| if line == 0 { text } else { String::new() };
            let who = message.agent.clone().unwrap_or_else(|| message.role.to_string());
            let mark = if Some(at) == blamed { "> " } else { "" };
            let row: Vec<Span> = vec![
                span(DIM, label(format!("{mark}{at}"))),
                span(DIM, label(who)),
                span(style, text),
            ];
            rows.push(row);
        }
    }
    out.heading("Conversation")?;
    out.table("  ", rows)?;
    match run.messages.len() - listed {
        0 => Ok(()),
        more => out.line([span(
            DIM,
            format!("  {} not shown; --all lists them", count(more as u64, "message")),
        )]),
    }
}

/// Prints the messages of each turn. They are cut to a line, unless `all` is wanted.
pub(super) fn write_thread(turns: &[Turn], all: bool, out: &mut Terminal) -> io::Result<()> {
    for Turn { run, messages, .. } in turns {
        out.line([span(
            DIM,
            format!("\u{2500}\u{2500} Run {}, {} UTC", run.id, run.started_at.to_the_second()),
        )])?;
        let mut rows = Vec::new();
        for (at, message) in messages.iter().enumerate() {
            let who = message.agent.clone().unwrap_or_else(|| message.role.to_string());
            let said = lines(&messages[..at], message, if all { usize::MAX } else { LONGEST_LINE });
            rows.extend(said.map(|text| vec![span(DIM, &who), span(PLAIN, text)]));
        }
        if run.is_failing() {
            rows.push(vec![span(BAD, "failed"), span(BAD, argus_forensics::verdict(run))]);
        }
        out.table("  ", rows)?;
    }
    Ok(())
}

fn on_one_line(text: &str, longest: usize) -> String {
    excerpt(&text.split_whitespace().take(longest).collect::<Vec<_>>().join(" "), longest)
}

fn lines<'a>(
    earlier: &'a [Message],
    message: &'a Message,
    longest: usize,
) -> impl Iterator<Item = String> {
    let short = move |value: &Value| on_one_line(&value.to_string(), longest);
    let tool_of = move |id: &str| {
        let mut calls = earlier.iter().rev().flat_map(Message::tool_calls);
        calls.find(|(asked, ..)| *asked == id).map_or("result", |(_, name, _)| name)
    };
    let line = move |part: &Part| match part {
        Part::Text { text } | Part::Refusal { text } => {
            Some(short(text)).filter(|text| !text.is_empty())
        }
        Part::ToolCall { name, arguments, .. } => {
            Some(format!("calls {name} with {}", arguments.brief()))
        }
        Part::ToolResult { id, name, content, is_error } => {
            let name = if name.is_empty() { tool_of(id) } else { name };
            Some(format!("{name}{}: {}", if *is_error { " failed" } else { "" }, short(content)))
        }
        Part::Media { kind } => Some(format!("[{kind}]")),
        Part::Unread { what } => Some(format!("[not read: {what}]")),
        _ => None,
    };
    let mut lines = message.parts.iter().filter_map(line).peekable();
    let blank = lines.peek().is_none().then(|| "[blank]".to_owned());
    lines.chain(blank)
}

/// Where to start, for `count` messages around the root cause or else at the end.
pub(super) fn start_around_cause(run: &Run, count: usize) -> usize {
    let last_start = run.messages.len().saturating_sub(count);
    blamed_message(run).map_or(last_start, |at| at.saturating_sub(count / 2).min(last_start))
}

/// `count` messages as indented lines, one for each part, of at most `longest` characters.
pub(super) fn as_text(run: &Run, start: usize, count: usize, longest: usize) -> String {
    let mut text = String::new();
    // A trace may have the tools' results on its calls alone.
    let has_results = run.messages.iter().any(|message| message.role == Role::Tool);
    for (at, message) in run.messages.iter().enumerate().skip(start).take(count) {
        let who = message.agent.clone().unwrap_or_else(|| message.role.to_string());
        let calls = run.calls().filter(|call| !has_results && call.asked_by == Some(message.index));
        let results = calls.map(|call| {
            let result =
                call.error.as_ref().map_or_else(|| call.result.to_string(), Failure::brief);
            format!("{} gave {}", call.name, on_one_line(&result, longest))
        });
        for line in lines(&run.messages[..at], message, longest).chain(results).take(AROUND * 2) {
            text += &argus_core::printable(&format!("    {at} {}: {line}", excerpt(&who, 80)));
            text.push('\n');
        }
    }
    text
}
