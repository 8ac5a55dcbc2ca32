//! Anthropic's Messages API.

use argus_core::{Message, Part, Usage, Value};

use super::{content, tool_call};
use crate::json::{count, optional_text, text};

/// Whether a message has a block that only this API has.
pub(crate) fn recognises(written: &Value) -> bool {
    written.get("stop_reason").is_some()
        || written.at("content").items().any(|block| own_block(block).is_some())
}

pub(crate) fn message(written: &Value) -> Option<Message> {
    let parts = content::parts(written.at("content"), |block| {
        let part = match own_block(block)? {
            Block::Call => {
                tool_call(text(block, &["id"]), text(block, &["name"]), block.get("input"))
            }
            Block::Result => {
                let is_error = block.at("is_error").as_bool() == Some(true)
                    || block.get_str("status") == Some("failed");
                let output = content::tool_output(block.at("content"));
                Part::tool_result(text(block, &["tool_use_id"]), "", output, is_error)
            }
            Block::ServerTool => content::media("server tool"),
        };
        Some(vec![part])
    });
    let mut message = super::message(super::role(written.get_str("role")?)?, parts);
    message.finish_reason = optional_text(written, &["stop_reason"]);
    Some(message)
}

enum Block {
    Call,
    Result,
    /// The provider ran it itself.
    ServerTool,
}

fn own_block(block: &Value) -> Option<Block> {
    match block.get_str("type")? {
        "tool_use" => Some(Block::Call),
        "tool_result" => Some(Block::Result),
        "compaction" | "container_upload" | "fallback" | "mcp_tool_listing" => {
            Some(Block::ServerTool)
        }
        kind => (kind.ends_with("_tool_use") || kind.ends_with("_tool_result"))
            .then_some(Block::ServerTool),
    }
}

/// Its `input_tokens` leaves out those that were read from the cache or written to it, and every
/// count leaves out what a compaction took.
pub(crate) fn usage(usage: &Value) -> Usage {
    let tokens = |key| {
        let iterations = usage.at("iterations").items();
        let compactions = iterations.filter(|it| it.get_str("type") == Some("compaction"));
        compactions.chain([usage]).map(|it| count(it, &[key])).fold(0, u64::saturating_add)
    };
    let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    Usage::new(input.map(tokens).into_iter().fold(0, u64::saturating_add), tokens("output_tokens"))
        .with_cached(tokens("cache_read_input_tokens"))
}
