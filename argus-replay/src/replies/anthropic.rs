//! Anthropic's Messages API.

use serde_json::{Value as Json, json};

use super::{Reasons, Said};

const REASONS: Reasons =
    Reasons { with_calls: "tool_use", without_calls: "end_turn", at_limit: "max_tokens" };

fn blocks(said: &Said<'_>) -> Vec<Json> {
    let words = Some(json!({"type": "text", "text": said.text})).filter(|_| !said.text.is_empty());
    let call =
        |(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    words.into_iter().chain(said.message.tool_calls().map(call)).collect()
}

pub(super) fn body(said: &Said<'_>) -> Json {
    json!({
        "id": format!("msg_{}", said.id),
        "type": "message",
        "role": "assistant",
        "model": said.model,
        "content": blocks(said),
        "stop_reason": said.finish_reason(REASONS),
        "stop_sequence": null,
        "usage": {
            "input_tokens": said.usage.input_tokens.saturating_sub(said.usage.cached_tokens),
            "cache_read_input_tokens": said.usage.cached_tokens,
            "output_tokens": said.usage.output_tokens,
        },
    })
}

pub(super) fn stream(said: &Said<'_>) -> Vec<Json> {
    let mut message = body(said);
    message["content"] = json!([]);
    let ending = json!({"stop_reason": message["stop_reason"].take(), "stop_sequence": null});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in blocks(said).into_iter().enumerate() {
        let delta = match block.get_mut("input") {
            Some(input) => {
                let written = match std::mem::replace(input, json!({})) {
                    // The model was cut off inside the arguments.
                    Json::String(text) => text,
                    whole => whole.to_string(),
                };
                json!({"type": "input_json_delta", "partial_json": written})
            }
            None => {
                json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
            }
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.push(json!({"type": "message_delta", "delta": ending, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}
