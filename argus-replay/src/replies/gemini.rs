//! The Gemini API, whose stream is a series of whole responses.

use serde_json::{Value as Json, json};

use super::Said;

pub(super) fn body(said: &Said<'_>) -> Json {
    let words = Some(json!({"text": said.text})).filter(|_| !said.text.is_empty());
    let calls = said.message.tool_calls().map(|(id, name, arguments)| match id {
        "" => json!({"functionCall": {"name": name, "args": arguments}}),
        _ => json!({"functionCall": {"id": id, "name": name, "args": arguments}}),
    });
    let content =
        json!({"role": "model", "parts": words.into_iter().chain(calls).collect::<Json>()});
    json!({
        "responseId": said.id,
        "modelVersion": said.model,
        "candidates": [{"index": 0, "content": content, "finishReason": said.finish_reason("STOP", "STOP")}],
        "usageMetadata": {
            "promptTokenCount": said.usage.input_tokens,
            "cachedContentTokenCount": said.usage.cached_tokens,
            "candidatesTokenCount": said.usage.output_tokens,
            "totalTokenCount": said.usage.total(),
        },
    })
}
