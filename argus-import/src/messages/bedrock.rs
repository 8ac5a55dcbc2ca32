//! Amazon Bedrock's Converse API, whose messages Strands uses for every model.

use argus_core::{Kind, Message, Part, Role, Value};

use super::{content, tool_call};
use crate::json::{shallow, text};

/// `None` unless its content is a list of Converse's blocks.
pub(crate) fn message(written: &Value) -> Option<Message> {
    let role = super::role(written.get_str("role")?)?;
    let mut parts =
        parts(written.get("content")?).filter(|_| written.get("tool_calls").is_none())?;
    // Only the provider's own tools have their results in the model's turn.
    parts.retain(|part| role != Role::Assistant || !matches!(part, Part::ToolResult { .. }));
    Some(super::message(role, parts))
}

/// A block has no `type`. Its one key says what it is.
pub(crate) fn parts(blocks: &Value) -> Option<Vec<Part>> {
    blocks.item(0)?;
    let all: Option<Vec<_>> = blocks.items().map(block).collect();
    Some(all?.into_iter().flatten().collect())
}

/// `None` for what is no block, and `Some(None)` for a block that says nothing.
fn block(block: &Value) -> Option<Option<Part>> {
    let (kind, inner) = block.entry(0).filter(|_| block.len() == 1)?;
    let id = text(inner, &["toolUseId"]);
    Some(Some(match kind {
        "text" if inner.kind() == Kind::Text => Part::text(inner.clone()),
        "json" | "searchResult" => Part::text(shallow(inner).to_string()),
        "toolUse" if is_server_tool(inner) => content::media("server tool"),
        "toolUse" => tool_call(id, text(inner, &["name"]), inner.get("input")),
        "toolResult" => {
            let output = tool_output(inner.at("content"));
            let output = output.unwrap_or_else(|| shallow(inner.at("content")));
            Part::tool_result(id, "", output, inner.get_str("status") == Some("error"))
        }
        "reasoningContent" => reasoning(inner),
        "guardContent" => Part::text(text(inner.at("text"), &["text"])),
        "citationsContent" => Part::text(tool_output(inner.at("content")).unwrap_or("".into())),
        "image" | "video" | "audio" | "document" if inner.kind() == Kind::Map => {
            content::media(kind)
        }
        "cachePoint" | "toolAddition" | "toolRemoval" => return Some(None),
        _ => return None,
    }))
}

pub(crate) fn is_server_tool(call: &Value) -> bool {
    call.get_str("type") == Some("server_tool_use")
}

pub(crate) fn reasoning(written: &Value) -> Part {
    Part::Reasoning { text: text(written.at("reasoningText"), &["text"]).into() }
}

/// A tool's result, if it is a list of Converse's blocks.
pub(crate) fn tool_output(blocks: &Value) -> Option<Value> {
    if let Some(data) = blocks.item(0)?.get("json").filter(|_| blocks.len() == 1) {
        return Some(shallow(data));
    }
    let said = |part| match part {
        Part::Text { text } => Some(text.to_string()),
        Part::Media { kind } => Some(format!("[{kind}]")),
        _ => None,
    };
    let lines: Option<Vec<String>> = parts(blocks)?.into_iter().map(said).collect();
    Some(lines?.join("\n").into())
}
