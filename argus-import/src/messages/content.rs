//! The blocks of content that the APIs have in common.

use argus_core::{Kind, Part, Value, excerpt};

use crate::json::{first, shallow};

/// Content is a text, or a list of blocks. `own` reads the blocks that are one API's own.
pub(crate) fn parts(content: &Value, own: impl Fn(&Value) -> Option<Vec<Part>>) -> Vec<Part> {
    let read = |block| own(block).unwrap_or_else(|| vec![common(block)]);
    match content.kind() {
        Kind::Null => Vec::new(),
        Kind::List => content.items().flat_map(read).collect(),
        _ => read(content),
    }
}

fn common(block: &Value) -> Part {
    if block.kind() == Kind::Text {
        return Part::text(block.clone());
    }
    let text = |keys: &[&str]| first(block, keys).filter(|text| text.kind() == Kind::Text).cloned();
    let kind = block.get_str("type").unwrap_or_default();
    let is_media = |media: &&str| kind.split(['_', '-']).any(|word| word == *media);
    let known = match kind {
        "text" | "input_text" | "output_text" | "" => text(&["text", "content"]).map(Part::text),
        "refusal" => text(&["refusal", "content"]).map(|text| Part::Refusal { text }),
        "thinking" | "reasoning" | "redacted_thinking" | "reasoning_content" => {
            let text = text(&["thinking", "reasoning", "text", "content"]);
            // Mistral's is a list of texts.
            let pieces = block.at("thinking").items().filter_map(|piece| piece.get_str("text"));
            Some(Part::Reasoning {
                text: text.unwrap_or_else(|| pieces.collect::<String>().into()),
            })
        }
        "blob" | "uri" => Some(media(block.get_str("modality").unwrap_or("file"))),
        _ => ["image", "audio", "video", "file", "document"].into_iter().find(is_media).map(media),
    };
    known.unwrap_or_else(|| unread(block))
}

pub(crate) fn media(kind: &str) -> Part {
    Part::Media { kind: excerpt(kind, 40) }
}

pub(crate) fn unread(block: &Value) -> Part {
    let what = match (block.get_str("type"), block.as_placeholder()) {
        (Some(kind), _) => format!("a message's part of type `{}`", excerpt(kind, 60)),
        (_, Some(what)) => format!("a message's part that was not recorded: {what}"),
        _ => "a message's part in no known form".to_owned(),
    };
    Part::Unread { what }
}

/// A tool's result. Blocks of content become one text, and any other data stays as it is.
pub fn tool_output(content: &Value) -> Value {
    let known = |block: &Value| match common(block) {
        Part::Text { text } => Some(text.to_string()),
        Part::Media { kind } => Some(format!("[{kind}]")),
        _ => None,
    };
    let is_text = |block: &Value| matches!(common(block), Part::Text { .. });
    // A folder's listing also has items of the type `file`.
    let is_bare = |block: &Value| block.len() <= 4 && block.get("name").is_none();
    let are_blocks = content.item(0).is_some()
        && content.items().all(|block| block.get_str("type").is_some())
        && (content.items().any(is_text)
            || content.items().all(|block| is_bare(block) && known(block).is_some()));
    if !are_blocks {
        return shallow(content);
    }
    let text = |block| known(block).unwrap_or_else(|| shallow(block).to_string());
    content.items().map(text).collect::<Vec<_>>().join("\n").into()
}
