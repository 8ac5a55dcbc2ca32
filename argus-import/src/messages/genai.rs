//! The `{role, parts}` messages of OpenTelemetry's GenAI conventions.

use argus_core::{Message, Part, Value};

use super::{content, openai, tool_call};
use crate::json::{first, optional_text, text};

/// Some producers write OpenAI's messages under the same attributes.
pub(crate) fn message(written: &Value) -> Option<Message> {
    let Some(parts) = written.get("parts") else { return openai::message(written) };
    let mut message = super::message(super::role(written.get_str("role")?)?, self::parts(parts));
    message.finish_reason = optional_text(written, &["finish_reason"]);
    Some(message)
}

pub(crate) fn parts(parts: &Value) -> Vec<Part> {
    content::parts(parts, |part| {
        let (id, name) = (text(part, &["id"]), text(part, &["name"]));
        Some(vec![match part.get_str("type")? {
            "tool_call" => tool_call(id, name, first(part, &["arguments"])),
            "tool_call_response" => {
                let output = first(part, &["response", "result"]).map(content::tool_output);
                let unrecorded = || Value::placeholder(format!("result of {id}"));
                Part::tool_result(id, name, output.unwrap_or_else(unrecorded), false)
            }
            // The provider ran these itself.
            "server_tool_call" | "server_tool_call_response" => content::media("server tool"),
            _ => return None,
        }])
    })
}
