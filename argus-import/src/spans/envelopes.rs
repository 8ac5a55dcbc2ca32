//! Frameworks wrap a tool's arguments and result, with ids that differ on each call.

use argus_core::Value;

use crate::json::{first, optional_text, structured};
use crate::messages::{bedrock, content};

/// What an envelope held.
pub(super) struct Opened {
    pub(super) content: Value,
    pub(super) call_id: Option<String>,
    pub(super) is_error: bool,
}

pub(super) fn open(mut value: Value) -> Opened {
    // OpenLLMetry's, around whatever a LangChain callback was given.
    let is_callback = value.get("kwargs").is_some() || value.get("input_str").is_some();
    if is_callback && let Some(inner) = first(&value, &["inputs", "input_str", "output", "outputs"])
    {
        value = structured(inner);
    }
    if let Some(message) = tool_message(&value) {
        return Opened {
            content: structured(&content::tool_output(message.at("content"))),
            call_id: optional_text(message, &["tool_call_id"]),
            is_error: message.get_str("status") == Some("error"),
        };
    }
    let content = bedrock::tool_output(&value).map(|output| structured(&output));
    Opened { content: content.unwrap_or(value), call_id: None, is_error: false }
}

/// LangChain's `ToolMessage`, bare or serialised, or in the `Command` that a tool returned.
fn tool_message(value: &Value) -> Option<&Value> {
    let message = value.at("update.messages").items().next_back().unwrap_or(value);
    [message.at("data"), message.at("kwargs"), message]
        .into_iter()
        .find(|inner| inner.get("tool_call_id").is_some() && inner.get("content").is_some())
}
