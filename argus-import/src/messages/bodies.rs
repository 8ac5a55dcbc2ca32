//! A model's request and response, in any provider's or framework's form.

use argus_core::{Kind, Message, Part, Role, Usage, Value};

use crate::json::{count, field, first, optional_text, structured, whole};
use crate::messages::{self, bedrock, content, genai, langchain, responses, vercel};

/// The place of a message that is not understood.
pub(crate) fn unread() -> Message {
    Message::new(Role::Unknown, vec![content::unread(&Value::NULL)])
}

/// Whether it is JSON that did not parse, as happens where an exporter limits an attribute's length.
fn is_cut_short(written: &Value) -> bool {
    written.as_str().is_some_and(|text| text.starts_with("[{") || text.starts_with("{\""))
}

fn message(written: &Value) -> Option<Message> {
    let event = written.get_str("event.name").and_then(|name| genai::event(name, written));
    (event.or_else(|| vercel::message(written)))
        .or_else(|| bedrock::message(written))
        .or_else(|| langchain::traced(written))
        .or_else(|| messages::any(written))
}

/// A system prompt that is kept apart from the messages.
pub(crate) fn instructions(written: &Value) -> Message {
    let parts = Some(structured(written)).filter(|parts| parts.kind() == Kind::List);
    let parts = parts.as_ref().or(written.get("parts")).unwrap_or(written);
    Message::new(Role::System, bedrock::parts(parts).unwrap_or_else(|| genai::parts(parts)))
}

/// The messages of a request, or of a bare list.
pub(crate) fn history(request: &Value) -> Option<Vec<Message>> {
    let given = first(request, &["messages", "contents", "input", "prompts", "prompt"]);
    let given = given.unwrap_or(request);
    // LangChain gives a batch of one.
    let batch = given.item(0).filter(|inner| inner.kind() == Kind::List && given.len() == 1);
    let given = batch
        .filter(|inner| inner.item(0).is_some_and(|it| it.as_str().is_none()))
        .unwrap_or(given);
    let read = |written: &Value| match written.as_str() {
        Some(_) if is_cut_short(written) => unread(),
        Some(_) => Message::new(Role::User, vec![Part::text(written.clone())]),
        None => message(written).unwrap_or_else(unread),
    };
    let all = match given.kind() {
        _ if given.is_empty() => return None,
        Kind::List => turns(responses::items(given).filter(|it| !is_definition(it)), read),
        Kind::Map | Kind::Text => vec![read(given)],
        _ => return None,
    };
    let system = first(request, &["system", "instructions"])
        .or_else(|| field(request.get("config").unwrap_or(request), "systemInstruction"))
        .filter(|system| !system.is_empty());
    Some(system.map(instructions).into_iter().chain(all).collect())
}

/// Langfuse's handler for LangChain lists the tools that are offered as messages.
fn is_definition(written: &Value) -> bool {
    let content = written.at("content");
    written.get_str("role") == Some("tool")
        && written.len() == 2
        && first(content, &["function", "input_schema", "parameters"]).is_some()
}

/// The Responses API gives reasoning, text and each call as items of their own. In a history they
/// are joined as they were in the reply, or they would look like new requests.
fn turns<'a>(
    all: impl Iterator<Item = &'a Value>,
    read: impl Fn(&Value) -> Message,
) -> Vec<Message> {
    let mut turns = Vec::<Message>::new();
    let mut follows_item = false;
    for written in all {
        let message = read(written);
        let is_item = responses::is_item(written);
        let is_piece = (is_item || follows_item) && message.role == Role::Assistant;
        match turns.last_mut().filter(|last| is_piece && last.role == Role::Assistant) {
            Some(last) => last.parts.extend(message.parts),
            None => turns.push(message),
        }
        follows_item = is_item;
    }
    turns
}

/// Several messages as one reply.
pub(crate) fn joined(all: Vec<Message>) -> Option<Message> {
    all.into_iter().reduce(|mut reply, more| {
        if reply.role == Role::Unknown {
            reply.role = more.role;
        }
        reply.parts.extend(more.parts);
        reply.finish_reason = more.finish_reason.or(reply.finish_reason);
        reply
    })
}

/// The first of a response's candidates, or else the response itself.
fn candidate(response: &Value) -> &Value {
    let all = first(response, &["choices", "candidates", "generations"]);
    let candidate = all.and_then(|all| all.item(0)).unwrap_or(response);
    candidate.item(0).filter(|_| all.is_some()).unwrap_or(candidate)
}

/// The reply in a response, a bare message or a list of them.
pub(crate) fn reply(response: &Value) -> Option<Message> {
    let candidate = candidate(response);
    let turn = candidate.get("content").filter(|content| content.get("parts").is_some());
    let inner = turn.or_else(|| first(candidate, &["message", "output", "messages"]));
    let written = inner.map(|inner| inner.get("message").unwrap_or(inner)).unwrap_or(candidate);
    let words = |text: &Value| Message::new(Role::Assistant, vec![Part::text(text.clone())]);
    let mut reply = match written.kind() {
        Kind::Text if is_cut_short(written) => unread(),
        Kind::Text => words(written),
        _ if written.is_empty() => return None,
        Kind::List if written.item(0)?.get("toolCallId").is_some() => {
            vercel::reply(None, None, Some(written))?
        }
        Kind::List => joined(
            responses::items(written).map(|item| message(item).unwrap_or_else(unread)).collect(),
        )?,
        Kind::Map => message(written)
            .or_else(|| written.get("text").filter(|it| it.kind() == Kind::Text).map(words))
            .unwrap_or_else(unread),
        _ => return None,
    };
    let keys = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"];
    let holders = [candidate, candidate.at("generation_info"), written.item(0).unwrap_or(written)];
    let reason = holders.into_iter().find_map(|it| optional_text(it, &keys));
    let cut = optional_text(response.at("incomplete_details"), &["reason"]);
    reply.finish_reason = reason.or(cut).or(reply.finish_reason);
    Some(reply)
}

/// The tokens that a response reports.
pub(crate) fn usage_in(response: &Value) -> Usage {
    let message = candidate(response).at("message");
    let holders = [message.at("kwargs"), message, response, response.at("llm_output")];
    let keys = ["usage_metadata", "usageMetadata", "usage", "token_usage", "tokenUsage"];
    let counts = holders.into_iter().find_map(|holder| first(holder, &keys));
    // Ollama's counts stand beside its reply.
    counts.or(response.get("eval_count").and(Some(response))).map(usage).unwrap_or_default()
}

/// Counts of tokens, in any provider's or framework's form.
pub(crate) fn usage(counts: &Value) -> Usage {
    let tokens = |names: &[&str]| {
        let all = names.iter().filter_map(|name| whole(field(counts, name)?));
        all.fold(0, u64::saturating_add)
    };
    match messages::usage(counts) {
        usage if usage.total() > 0 => {
            let cached = count(counts.at("input_token_details"), &["cache_read"]);
            usage.with_cached(cached.max(usage.cached_tokens))
        }
        // Bedrock counts what it read from its cache or wrote to it apart from the rest.
        _ => Usage::new(
            tokens(&[
                "promptTokenCount",
                "toolUsePromptTokenCount",
                "promptTokens",
                "promptEvalCount",
                "inputTokens",
                "cacheReadInputTokens",
                "cacheWriteInputTokens",
            ]),
            tokens(&[
                "candidatesTokenCount",
                "thoughtsTokenCount",
                "completionTokens",
                "evalCount",
                "outputTokens",
            ]),
        )
        .with_cached(tokens(&["cachedContentTokenCount", "cacheReadInputTokens"])),
    }
}
