//! OpenAI's Responses API, in which a reply is several items.

use argus_core::{Message, Part, Role, Usage, Value};
use rustc_hash::FxHashSet;

use super::{content, custom_tool_call, openai, tool_call};
use crate::json::{count, first, text};

/// Items of the provider's own work, which ask for no tool of the program's.
const HOSTED: [&str; 9] = [
    "clock_call",
    "compaction",
    "current_time_reminder",
    "mcp_approval_request",
    "mcp_call",
    "mcp_list_tools",
    "program",
    "program_output",
    "reasoning_deadline",
];

fn is_hosted(item: &Value) -> bool {
    HOSTED.contains(&text(item, &["type"]))
        || item.get_str("execution") == Some("server")
        || item.at("environment").get_str("type") == Some("container_reference")
}

/// The items of a list, without the results of hosted calls, which look like a program's results.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    let hosted = list.items().filter(|item| is_hosted(item));
    let hosted: FxHashSet<&str> = hosted.filter_map(|item| item.get_str("call_id")).collect();
    list.items().filter(move |item| {
        !(text(item, &["type"]).ends_with("_output")
            && item.get_str("call_id").is_some_and(|id| hosted.contains(id)))
    })
}

/// Whether `written` is an item other than a message.
pub(crate) fn is_item(written: &Value) -> bool {
    let kind = text(written, &["type"]);
    let is_call = kind.ends_with("_call") && first(written, &["call_id", "status"]).is_some();
    written.get("role").is_none()
        && (is_call
            || kind.ends_with("_call_output")
            || is_hosted(written)
            || matches!(kind, "item_reference" | "tool_search_output")
            || kind == "reasoning" && written.get("summary").is_some())
}

/// One item, or all the items of a whole response, as a message.
pub(crate) fn message(written: &Value) -> Option<Message> {
    if written.get_str("object") == Some("response") {
        let pieces = items(written.at("output")).filter_map(message);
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
    let parts = match kind {
        _ if is_hosted(written) => vec![content::media("server tool")],
        _ if kind.ends_with("_output") => return Some(result(written)),
        "reasoning" => {
            let blocks = written.at("summary").items().chain(written.at("content").items());
            let texts = blocks.filter_map(|block| block.get("text"));
            texts.map(|text| Part::Reasoning { text: text.clone() }).collect()
        }
        // It stands for a part of an earlier reply, which the server has kept.
        "item_reference" => Vec::new(),
        "function_call" => vec![tool_call(id, text(written, &["name"]), written.get("arguments"))],
        "custom_tool_call" => vec![custom_tool_call(id, written)],
        // The provider ran it itself.
        _ if id.is_empty() => vec![content::media("server tool")],
        _ => {
            let arguments = first(written, &["action", "actions", "operation", "arguments"]);
            vec![tool_call(id, kind.trim_end_matches("_call"), arguments)]
        }
    };
    Some(Message::new(Role::Assistant, parts))
}

fn result(item: &Value) -> Message {
    let output = first(item, &["output", "tools"]).map(content::tool_output).unwrap_or_default();
    let is_error = item.get_str("status") == Some("failed");
    // A local shell's result names its call in `id`.
    let id = text(item, &["call_id", "id"]);
    Message::new(Role::Tool, vec![Part::tool_result(id, "", output, is_error)])
}

pub(crate) fn usage(usage: &Value) -> Usage {
    let cached = count(usage.at("input_tokens_details"), &["cached_tokens"]);
    Usage::new(count(usage, &["input_tokens"]), count(usage, &["output_tokens"]))
        .with_cached(cached.max(count(usage, &["cached_input_tokens"])))
}
