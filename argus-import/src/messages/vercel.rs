//! The Vercel AI SDK's messages.

use argus_core::{Message, Part, Role, Value};

use super::{content, tool_call};
use crate::json::{first, shallow, structured, text};

/// `None` unless it holds a call or a result in the SDK's form. Its other messages read as OpenAI's.
pub(crate) fn message(written: &Value) -> Option<Message> {
    let role = super::role(written.get_str("role")?)?;
    let are_own = |list: &Value| list.items().any(|part| part.get("toolCallId").is_some());
    // Langfuse moves a reply's calls here.
    let calls = structured(written.at("tool_calls"));
    if are_own(&calls) {
        return reply(None, first(written, &["content"]), Some(&calls));
    }
    let blocks = written.get("content").filter(|blocks| are_own(blocks))?;
    let parts = content::parts(blocks, |part| match part.get_str("type")? {
        "tool-call" => Some(vec![call(part)]),
        // Only the provider's own tools have their results in the model's turn.
        "tool-result" if role == Role::Assistant => Some(Vec::new()),
        "tool-result" => Some(vec![result(part)]),
        "tool-approval-request" | "tool-approval-response" => Some(Vec::new()),
        _ => None,
    });
    Some(Message::new(role, parts))
}

/// A reply, which the SDK records in pieces. `None` if it recorded none of them.
pub(crate) fn reply(
    reasoning: Option<&Value>,
    text: Option<&Value>,
    calls: Option<&Value>,
) -> Option<Message> {
    text.or(calls)?;
    let mut parts = Vec::from_iter(reasoning.map(|text| Part::Reasoning { text: text.clone() }));
    parts.extend(text.map(|text| Part::text(shallow(text).to_string())));
    if let Some(calls) = calls {
        // Still a text, so it was cut short.
        parts.extend(calls.as_str().map(|_| content::unread(calls)));
        parts.extend(calls.items().map(call));
    }
    Some(Message::new(Role::Assistant, parts))
}

/// Before version 5, `input` was `args`.
fn call(part: &Value) -> Part {
    if part.at("providerExecuted").as_bool() == Some(true) {
        return content::media("server tool");
    }
    let arguments = first(part, &["input", "args"]);
    tool_call(text(part, &["toolCallId"]), text(part, &["toolName"]), arguments)
}

/// Before version 5, a bare `result` and `isError` stood in the place of `output`.
fn result(part: &Value) -> Part {
    let output = part.at("output");
    let kind = text(output, &["type"]);
    let value = first(output, &["value", "reason"]).or(part.get("result")).unwrap_or(output);
    let is_error = kind.starts_with("error")
        || kind == "execution-denied"
        || part.at("isError").as_bool() == Some(true);
    let id = text(part, &["toolCallId"]);
    let name = text(part, &["toolName"]);
    Part::tool_result(id, name, content::tool_output(value), is_error)
}
