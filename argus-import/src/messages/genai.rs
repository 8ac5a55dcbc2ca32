//! The messages of OpenTelemetry's GenAI conventions: `{role, parts}`, or one event for each.

use argus_core::{Kind, Message, Part, Role, Value};

use super::{bedrock, content, openai, tool_call};
use crate::json::{first, optional_text, structured, text};

/// The event that holds a model's reply.
pub(crate) const CHOICE: &str = "gen_ai.choice";

/// Some producers write OpenAI's messages under the same attributes.
pub(crate) fn message(written: &Value) -> Option<Message> {
    let Some(parts) = written.get("parts") else { return openai::message(written) };
    let mut message = super::message(super::role(written.get_str("role")?)?, self::parts(parts));
    message.finish_reason = optional_text(written, &["finish_reason"]);
    Some(message)
}

pub(crate) fn parts(parts: &Value) -> Vec<Part> {
    content::parts(parts, |part| {
        let id = text(part, &["id"]);
        let name = text(part, &["name"]);
        Some(vec![match part.get_str("type")? {
            "tool_call" => tool_call(id, name, first(part, &["arguments"])),
            "tool_call_response" => {
                let output = first(part, &["response", "result"]).map(tool_output);
                let unrecorded = || Value::placeholder(format!("result of {id}"));
                Part::tool_result(id, name, output.unwrap_or_else(unrecorded), false)
            }
            "reasoningContent" => bedrock::reasoning(part.at("content")),
            // The provider ran these itself.
            "server_tool_call" | "server_tool_call_response" => content::media("server tool"),
            _ => return None,
        }])
    })
}

fn tool_output(written: &Value) -> Value {
    bedrock::tool_output(written).unwrap_or_else(|| content::tool_output(written))
}

/// The message in an event such as `gen_ai.user.message`. `None` for any other event.
pub(crate) fn event(name: &str, fields: &Value) -> Option<Message> {
    let role = match name {
        CHOICE => Role::Assistant,
        _ => super::role(name.strip_prefix("gen_ai.")?.strip_suffix(".message")?)?,
    };
    // A choice has a whole message inside it, or only that message's content.
    let inner = first(fields, &["message"]).map(structured);
    let is_whole = |inner: &Value| {
        ["role", "content", "tool_calls"].iter().any(|key| inner.get(key).is_some())
    };
    let written = inner.as_ref().filter(|inner| is_whole(inner)).unwrap_or(fields);
    // An empty map is an outline, unless a tool was given it or gave it.
    let is_said = |it: &&Value| role == Role::Tool || it.kind() != Kind::Map || !it.is_empty();
    let said = first(written, &["content", "message"]).filter(is_said);
    let calls = [written, fields].into_iter().find(|holder| holder.get("tool_calls").is_some());
    let calls = Value::map([("tool_calls", structured(calls.unwrap_or(written).at("tool_calls")))]);
    let calls: Vec<Part> = openai::tool_calls(&calls).collect();
    let lacks_arguments =
        |call: &Part| matches!(call, Part::ToolCall { arguments, .. } if arguments.is_null());
    if said.is_none() && calls.is_empty() || calls.iter().any(lacks_arguments) {
        return Some(withheld(role));
    }
    let parts = said.map(|said| event_parts(role, said, written)).unwrap_or_default();
    let mut message = super::message(role, parts);
    if !message.asks_for_tools() {
        message.parts.extend(calls);
    }
    message.finish_reason = optional_text(fields, &["finish_reason"]);
    Some(message)
}

/// An event's content is in the form of whichever API was called, and may be JSON text.
fn event_parts(role: Role, said: &Value, written: &Value) -> Vec<Part> {
    let data = structured(said);
    let are_blocks =
        data.item(0).is_some() && data.items().all(|block| block.get_str("type").is_some());
    let parts = bedrock::parts(&data).or_else(|| {
        let key =
            if data.get("parts").is_some() { "parts" } else { are_blocks.then_some("content")? };
        let whole =
            Value::map([("role", "user".into()), (key, data.get(key).unwrap_or(&data).clone())]);
        Some(super::any(&whole)?.parts)
    });
    let has_results = parts.iter().flatten().any(|part| matches!(part, Part::ToolResult { .. }));
    if role == Role::Tool && !has_results {
        let id = text(written, &["id", "tool_call_id"]);
        let name = text(written, &["name"]);
        return vec![Part::tool_result(id, name, tool_output(&data), false)];
    }
    parts.unwrap_or_else(|| content::parts(said, |_| None))
}

/// With content turned off, some producers still send the messages' outlines.
fn withheld(role: Role) -> Message {
    Message::new(role, vec![content::unread(&Value::map([("type", "text".into())]))])
}

/// Whether a message is only such an outline.
pub(crate) fn is_withheld(message: &Message) -> bool {
    message.parts.iter().any(|part| match part {
        Part::Unread { what } => what.ends_with("`text`"),
        Part::Text { text } | Part::ToolResult { content: text, .. } => is_stand_in(text),
        _ => false,
    })
}

/// Whether it is what OpenInference or Google's instrumentation writes in the place of content.
pub(crate) fn is_stand_in(content: &Value) -> bool {
    matches!(content.as_str(), Some("__REDACTED__" | "<elided>"))
}
