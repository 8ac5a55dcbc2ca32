//! Whether a request goes on from an earlier call, and what its history then is.
//!
//! Programs do not send a reply back as it came. They drop its words, give its calls new ids, or
//! write the calls and their results out as text. The history that is recorded has the reply as
//! the model wrote it, and a result for each of its calls.

use std::sync::Arc;

use argus_core::{Message, Part, Role, Value};

use crate::call::{Messages, ModelCall, SHORTEST_QUOTE, Sent, quotes, words_of};

/// How a request goes on from an earlier call, from the weakest sign to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Link {
    /// Another agent is given its answer.
    Quotes,
    /// The history was trimmed or rewritten, and still has the reply at this position.
    Rewrites(usize),
    /// It asks the same again.
    Retries,
    /// Its last message has grown by what came of the reply.
    GrowsLast,
    /// It adds messages, which tell in words what came of the reply's calls.
    TellsResults,
    /// It adds something like the reply, and what came of it.
    ExtendsLoosely,
    /// It adds the reply, and what came of it.
    Extends,
    /// It names a history that the server keeps.
    Refers,
}

impl Link {
    /// Of two calls that a request may go on from, the one with which it shares more is right.
    pub(crate) fn rank(self, earlier: &ModelCall, call: &ModelCall) -> impl Ord + use<> {
        let shared = match self {
            Self::Refers => usize::MAX,
            Self::Quotes | Self::Rewrites(_) => 0,
            _ => earlier.sent.length + 1,
        };
        (shared, self, call.after == Some(earlier.id))
    }
}

pub(crate) fn link(earlier: &ModelCall, call: &ModelCall, sent: &Sent) -> Option<Link> {
    earlier.ended_at?;
    if call.previous_response.is_some() && call.previous_response == earlier.response.id {
        return Some(Link::Refers);
    }
    if earlier.is_continued {
        return None;
    }
    if is_retry(earlier, call, sent) {
        return Some(Link::Retries);
    }
    let reply = earlier.reply.as_ref()?;
    if call.kept_conversation.is_some() && call.kept_conversation == earlier.kept_conversation {
        return Some(Link::Refers);
    }
    let extension = match sent.prefix(earlier.sent.length) {
        Some(hash) if hash == earlier.sent.hash => {
            extends(reply, &sent.messages[earlier.sent.length..])
        }
        _ => growth(earlier, sent)
            .filter(|more| reply.asks_for_tools() || more.contains(words_of(reply).trim()))
            .map(|_| Link::GrowsLast),
    };
    extension.or_else(|| rewrites(earlier, call, sent).map(Link::Rewrites))
}

/// Whether `call` is another agent's, and takes up the answer of `earlier`.
pub(crate) fn takes_up_answer(earlier: &ModelCall, call: &ModelCall, sent: &Sent) -> bool {
    let is_next = call.after == Some(earlier.id);
    let is_other_agent = earlier.persona != call.persona;
    (is_next || is_other_agent && !earlier.is_quoted)
        && earlier.answer().filter(|it| it.len() >= SHORTEST_QUOTE).is_some_and(|answer| {
            // Not if it only repeats what it was given.
            (quotes(&sent.messages, &answer) || quotes(&call.instructions, &answer))
                && !quotes(&earlier.history, &answer)
        })
}

fn is_retry(earlier: &ModelCall, call: &ModelCall, sent: &Sent) -> bool {
    let is_next = call.after == Some(earlier.id);
    let is_same =
        call.sent.hash == earlier.sent.hash && call.previous_response == earlier.previous_response;
    if earlier.response.is_whole {
        // The same opening again is a new conversation.
        return is_same && is_next && sent.messages.iter().any(|it| it.role == Role::Tool);
    }
    // A program may shorten a history that the model refused, or begin its task again.
    let is_known =
        |last: &Arc<Message>| earlier.history.iter().any(|it| it.digest() == last.digest());
    is_same || is_next && call.sent.last.as_ref().is_some_and(is_known)
}

fn extends(reply: &Message, added: &[Arc<Message>]) -> Option<Link> {
    let first = added.first()?;
    let echo = &added[..echo_length(added)];
    if first.digest() == reply.digest() || shares_an_id(reply, added) {
        return Some(Link::Extends);
    }
    if !reply.asks_for_tools() {
        let said = words_of(reply);
        let echoed = words_of(echo.first()?);
        let said = said.trim();
        let echoed = echoed.trim();
        let is_like = said.contains(echoed) || echoed.contains(said);
        return (is_like && !first.asks_for_tools()).then_some(Link::ExtendsLoosely);
    }
    let names = |message: &Message| -> Vec<String> {
        message.tool_calls().map(|(_, name, _)| name.to_owned()).collect()
    };
    let echoed: Vec<String> = echo.iter().flat_map(|message| names(message)).collect();
    match added.iter().any(|message| message.role == Role::Tool) {
        _ if !echoed.is_empty() => (echoed == names(reply)).then_some(Link::ExtendsLoosely),
        true => Some(Link::ExtendsLoosely),
        false => Some(Link::TellsResults),
    }
}

/// How many of the first messages are the model's.
fn echo_length(added: &[Arc<Message>]) -> usize {
    added.iter().take_while(|message| message.role == Role::Assistant).count()
}

fn shares_an_id(reply: &Message, messages: &[Arc<Message>]) -> bool {
    let is_asked = |id: &str| !id.is_empty() && reply.tool_calls().any(|(own, ..)| own == id);
    messages.iter().flat_map(|message| &message.parts).any(|part| match part {
        Part::ToolCall { id, .. } | Part::ToolResult { id, .. } => is_asked(id),
        _ => false,
    })
}

/// The lines that have been added to the last message of the earlier request.
fn growth(earlier: &ModelCall, sent: &Sent) -> Option<String> {
    let at = earlier.sent.length.checked_sub(1)?;
    sent.prefix(at).filter(|hash| *hash == earlier.sent.hash_before_last)?;
    let before = words_of(earlier.sent.last.as_ref()?);
    let now = words_of(sent.messages.get(at)?);
    let more = now.strip_prefix(before.trim_end())?;
    (more.starts_with('\n') && !more.trim().is_empty()).then(|| more.trim().to_owned())
}

/// Where the reply is, in a history that does not begin as the earlier one did.
fn rewrites(earlier: &ModelCall, call: &ModelCall, sent: &Sent) -> Option<usize> {
    let reply = earlier.reply.as_ref()?;
    let is_news = |at: &usize| sent.messages[*at].role == Role::Assistant || reply.asks_for_tools();
    let last_reply = sent.messages.iter().rposition(|message| message.role == Role::Assistant);
    let at = last_reply.or(sent.messages.len().checked_sub(1)).filter(is_news)?;
    let is_telling = reply.asks_for_tools()
        || reply.text().len() >= SHORTEST_QUOTE
        || call.after == Some(earlier.id);
    (is_telling && sent.messages[at].digest() == reply.digest()
        || shares_an_id(reply, &sent.messages[at..]))
    .then_some(at)
}

/// The history of a request that goes on from `earlier`.
pub(crate) fn history(link: Link, earlier: &ModelCall, call: &ModelCall, sent: Sent) -> Messages {
    let Some(reply) = &earlier.reply else {
        let is_same = sent.prefix(sent.messages.len()) == Some(earlier.sent.hash);
        return if is_same { earlier.history.clone() } else { sent.messages };
    };
    let added = sent.messages.get(earlier.sent.length..).unwrap_or_default();
    let (before, after): (&[_], _) = match link {
        Link::Quotes => return sent.messages,
        Link::Retries if call.sent.hash != earlier.sent.hash => return sent.messages,
        Link::Retries => return earlier.history.clone(),
        Link::Rewrites(at) if sent.messages[at].role != Role::Assistant => return sent.messages,
        Link::Rewrites(at) => (&sent.messages[..at], after_echo(reply, &sent.messages[at..])),
        Link::Refers => (&earlier.history, sent.messages),
        Link::Extends | Link::ExtendsLoosely => (&earlier.history, after_echo(reply, added)),
        Link::TellsResults | Link::GrowsLast => {
            let told = added.iter().filter(|it| it.role != Role::Assistant).map(|it| words_of(it));
            let told: Vec<String> = growth(earlier, &sent).into_iter().chain(told).collect();
            let mut told = told_in_words(reply, &told.join("\n"));
            if call.persona != earlier.persona {
                drop_closing_request(&mut told, &earlier.history);
            }
            (&earlier.history, vec![Arc::new(told)])
        }
    };
    before.iter().chain([reply]).cloned().chain(after).collect()
}

/// What follows the program's copy of `reply`, with the ids that the model gave to its calls.
fn after_echo(reply: &Message, added: &[Arc<Message>]) -> Messages {
    // Further messages in the model's name are the program's own, unless they carry the reply's calls.
    let asked = reply.tool_calls().count();
    let mut length = 0;
    let mut echoed = Vec::new();
    for message in &added[..echo_length(added)] {
        if length > 0 && echoed.len() >= asked {
            break;
        }
        length += 1;
        echoed.extend(message.tool_calls().map(|(id, ..)| id));
    }
    let own_id = |id: &str| {
        let is_own = reply.tool_calls().any(|(own, ..)| own == id);
        let at = echoed.iter().position(|echo| *echo == id && !is_own)?;
        reply.tool_calls().nth(at).map(|(own, name, _)| (own.to_owned(), name.to_owned()))
    };
    let with_own_ids = |message: &Arc<Message>| {
        let mut message = Message::clone(message);
        for part in &mut message.parts {
            if let Part::ToolResult { id, name, .. } = part
                && let Some(own) = own_id(id)
            {
                (*id, *name) = own;
            }
        }
        Arc::new(message)
    };
    added[length..].iter().map(with_own_ids).collect()
}

/// What came of `reply`, from a program that tells it as if it were the user.
fn told_in_words(reply: &Message, told: &str) -> Message {
    let count = reply.tool_calls().count();
    if count == 0 {
        let rest = told.split_once(words_of(reply).trim()).map_or(told, |(_, rest)| rest);
        return Message::new(Role::User, vec![Part::text(rest.trim())]);
    }
    // A heading such as `Observation:` is no part of a result, and one such as `Error:` is.
    let is_heading = |line: &str| {
        line.ends_with(':') && line.len() < 20 && !line.to_lowercase().contains("error")
    };
    let told =
        told.split_once('\n').filter(|(line, _)| is_heading(line)).map_or(told, |(_, rest)| rest);
    let lines: Vec<&str> = told.lines().collect();
    let is_one_each = lines.len() == count && !lines[0].ends_with(':');
    let result = |(at, (id, name, _))| {
        let text: &str = if is_one_each { lines[at] } else { told };
        Part::tool_result(id, name, text.into(), false)
    };
    Message::new(Role::Tool, reply.tool_calls().enumerate().map(result).collect())
}

/// At its limit on steps, a program may write a request for an answer straight after the last
/// result. Where that result has been seen before, its end is known.
fn drop_closing_request(told: &mut Message, history: &[Arc<Message>]) {
    let Some(Part::ToolResult { content, .. }) = told.parts.last_mut() else { return };
    let begins_it = |known: &&Value| {
        let rest =
            content.as_str().zip(known.as_str()).and_then(|(all, known)| all.strip_prefix(known));
        rest.is_some_and(|rest| rest.starts_with('\n'))
    };
    let mut known =
        history.iter().rev().flat_map(|message| &message.parts).filter_map(|part| match part {
            Part::ToolResult { content, .. } => Some(content),
            _ => None,
        });
    if let Some(known) = known.find(begins_it) {
        *content = known.clone();
    }
}
