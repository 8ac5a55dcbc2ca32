//! OpenAI's Responses API, in which a reply is several items.

use argus_core::{Message, Part, Role, Usage, Value};

use super::{content, openai, tool_call};
use crate::json::{count, first, text};

/// Whether `written` is an item other than a message.
pub(crate) fn is_item(written: &Value) -> bool {
    let kind = text(written, &["type"]);
    let is_call = kind.ends_with("_call") && first(written, &["call_id", "status"]).is_some();
    written.get("role").is_none()
        && (is_call
            || kind.ends_with("_call_output")
            || kind == "item_reference"
            || kind == "reasoning" && written.get("summary").is_some())
}

/// One item, or all the items of a whole response, as a message.
pub(crate) fn message(written: &Value) -> Option<Message> {
    if written.get_str("object") == Some("response") {
        let pieces = written.at("output").items().filter_map(message);
        let mut reply =
            Message::new(Role::Assistant, pieces.flat_map(|piece| piece.parts).collect());
        reply.finish_reason = written.at("incomplete_details.reason").as_str().map(str::to_owned);
        return Some(reply);
    }
    if !is_item(written) {
        return openai::message(written);
    }
    let kind = text(written, &["type"]);
    let id = text(written, &["call_id"]);
    if kind.ends_with("_output") {
        let output = content::tool_output(written.at("output"));
        return Some(Message::new(Role::Tool, vec![Part::tool_result(id, "", output, false)]));
    }
    let parts = match kind {
        "reasoning" => {
            let blocks = written.at("summary").items().chain(written.at("content").items());
            let texts = blocks.filter_map(|block| block.get("text"));
            texts.map(|text| Part::Reasoning { text: text.clone() }).collect()
        }
        // It stands for a part of an earlier reply, which the server has kept.
        "item_reference" => Vec::new(),
        "function_call" => vec![tool_call(id, text(written, &["name"]), written.get("arguments"))],
        // Its input is plain text by design, and so is no JSON that fails to parse.
        "custom_tool_call" => {
            let arguments = Value::map([("input", written.at("input").clone())]);
            vec![Part::tool_call(id, text(written, &["name"]), arguments)]
        }
        // The provider ran it itself.
        _ if id.is_empty() => vec![content::media("server tool")],
        _ => {
            let arguments = first(written, &["action", "operation", "arguments"]);
            vec![tool_call(id, kind.trim_end_matches("_call"), arguments)]
        }
    };
    Some(Message::new(Role::Assistant, parts))
}

pub(crate) fn usage(usage: &Value) -> Usage {
    let cached = count(usage.at("input_tokens_details"), &["cached_tokens"]);
    Usage::new(count(usage, &["input_tokens"]), count(usage, &["output_tokens"]))
        .with_cached(cached.max(count(usage, &["cached_input_tokens"])))
}
