//! OpenAI's Chat Completions, which many other servers speak too.

use argus_core::{Message, Part, Role, Usage, Value};

use super::{content, custom_tool_call, tool_call};
use crate::json::{count, first, optional_text, text};

/// `None` if `written` has no known role.
pub(crate) fn message(written: &Value) -> Option<Message> {
    let role = super::role(written.get_str("role")?)?;
    if role == Role::Tool {
        return Some(Message::new(role, vec![tool_result(written)]));
    }
    let reasoning =
        first(written, &["reasoning_content", "reasoning"]).filter(|text| text.as_str().is_some());
    let mut parts = Vec::from_iter(reasoning.map(|text| Part::Reasoning { text: text.clone() }));
    parts.extend(content::parts(written.at("content"), |_| None));
    parts.extend(extras(written));
    parts.extend(tool_calls(written));
    let mut message = Message::new(role, parts);
    message.agent = optional_text(written, &["name"]).filter(|_| role == Role::Assistant);
    message.finish_reason = optional_text(written, &["finish_reason"]);
    Some(message)
}

pub(crate) fn tool_result(written: &Value) -> Part {
    let is_error = written.get_str("status") == Some("error")
        || written.at("is_error").as_bool() == Some(true);
    let output = content::tool_output(written.at("content"));
    Part::tool_result(text(written, &["tool_call_id"]), text(written, &["name"]), output, is_error)
}

/// A refusal or a spoken answer, which come in place of the content.
pub(crate) fn extras(written: &Value) -> impl Iterator<Item = Part> {
    let refusal = written.get("refusal").filter(|text| !text.is_empty());
    let audio = first(written, &["audio"]).map(|_| content::media("audio"));
    refusal.map(|text| Part::Refusal { text: text.clone() }).into_iter().chain(audio)
}

pub(crate) fn tool_calls(written: &Value) -> impl Iterator<Item = Part> {
    let calls = written.at("tool_calls").items().chain(first(written, &["function_call"]));
    calls.map(|call| {
        if let Some(custom) = first(call, &["custom"]) {
            return custom_tool_call(text(call, &["id"]), custom);
        }
        let function = first(call, &["function"]).unwrap_or(call);
        let arguments = first(function, &["arguments", "args", "input"]);
        tool_call(text(call, &["id"]), text(function, &["name"]), arguments)
    })
}

pub(crate) fn usage(usage: &Value) -> Usage {
    let input = count(usage, &["prompt_tokens"]);
    let output = count(usage, &["completion_tokens"]);
    // OpenAI counts reasoning in the completion. The total shows where a server counts it apart.
    let reasoning = count(usage.at("completion_tokens_details"), &["reasoning_tokens"]);
    let with_reasoning = output.saturating_add(reasoning);
    let is_apart = count(usage, &["total_tokens"]) == input.saturating_add(with_reasoning);
    Usage::new(input, if is_apart { with_reasoning } else { output })
        .with_cached(count(usage.at("prompt_tokens_details"), &["cached_tokens"]))
}
