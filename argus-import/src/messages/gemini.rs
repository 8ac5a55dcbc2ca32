//! The Gemini API, whose keys Python's dumps write in snake case.

use argus_core::{Message, Part, Role, Value};

use super::{content, tool_call};
use crate::json::{field, first, shallow, text};

/// The parts that tell of a tool that the provider ran itself.
const SERVER_TOOLS: [&str; 4] =
    ["executableCode", "codeExecutionResult", "toolCall", "toolResponse"];

/// Its parts, unlike those of other APIs, have no `type`.
pub(crate) fn recognises(written: &Value) -> bool {
    written.get("parts").is_some_and(|parts| parts.items().all(|part| part.get("type").is_none()))
}

pub(crate) fn message(written: &Value) -> Option<Message> {
    let role = written.get_str("role").map_or(Some(Role::User), super::role)?;
    Some(super::message(role, parts(written.at("parts"))))
}

pub(crate) fn parts(parts: &Value) -> Vec<Part> {
    content::parts(parts, |part| {
        let set = |name| field(part, name).filter(|value| !value.is_null());
        let part = if let Some(call) = set("functionCall") {
            // Vertex AI can stream a call's arguments in pieces, which are left unread.
            let goes_on = field(call, "willContinue").and_then(Value::as_bool) == Some(true);
            if goes_on || text(call, &["name"]).is_empty() {
                return None;
            }
            let no_arguments = Value::map::<&str>([]);
            let arguments = first(call, &["args"]).unwrap_or(&no_arguments);
            tool_call(text(call, &["id"]), text(call, &["name"]), Some(arguments))
        } else if let Some(result) = set("functionResponse") {
            tool_result(result)
        } else if let Some(data) = set("inlineData").or(set("fileData")) {
            let mime = field(data, "mimeType").and_then(Value::as_str).unwrap_or("file");
            content::media(mime.split('/').next().unwrap_or(mime))
        } else if SERVER_TOOLS.into_iter().any(|key| set(key).is_some()) {
            content::media("server tool")
        } else if part.at("thought").as_bool() == Some(true) {
            Part::Reasoning { text: text(part, &["text"]).into() }
        } else if set("text").is_none() && set("thoughtSignature").is_some() {
            return Some(Vec::new());
        } else {
            return None;
        };
        Some(vec![part])
    })
}

/// A response is always a map, so a plain result comes under one key, and an error under `error`.
fn tool_result(result: &Value) -> Part {
    let response = result.at("response");
    let error = first(response, &["error"])
        .filter(|error| !error.is_empty() && error.as_bool() != Some(false));
    let only = first(response, &["output", "result", "return_value", "error"])
        .filter(|_| response.len() == 1);
    let content = shallow(only.unwrap_or(response));
    Part::tool_result(text(result, &["id"]), text(result, &["name"]), content, error.is_some())
}
