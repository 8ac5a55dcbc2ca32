//! The Gemini API, whose stream is a series of whole responses.

use serde_json::{Value as Json, json};

use super::{Reasons, Said, as_text};

const REASONS: Reasons =
    Reasons { with_calls: "STOP", without_calls: "STOP", at_limit: "MAX_TOKENS" };

pub(super) fn body(said: &Said<'_>) -> Json {
    let words = Some(json!({"text": said.text})).filter(|_| !said.text.is_empty());
    let calls = said.message.tool_calls().map(|(id, name, arguments)| match id {
        "" => json!({"functionCall": {"name": name, "args": arguments}}),
        _ => json!({"functionCall": {"id": id, "name": name, "args": arguments}}),
    });
    let content =
        json!({"role": "model", "parts": words.into_iter().chain(calls).collect::<Json>()});
    let reason = said.finish_reason(REASONS);
    let mut candidate = json!({"index": 0, "finishReason": reason});
    match said.message.tool_calls().next() {
        // Such a call is only quoted, and no client would take its arguments.
        Some((_, name, arguments)) if reason == "MALFORMED_FUNCTION_CALL" => {
            let notice = format!("Malformed function call: {name}({}", as_text(arguments));
            candidate["finishMessage"] = json!(notice);
        }
        _ => candidate["content"] = content,
    }
    json!({
        "responseId": said.id,
        "modelVersion": said.model,
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": said.usage.input_tokens,
            "cachedContentTokenCount": said.usage.cached_tokens,
            "candidatesTokenCount": said.usage.output_tokens,
            "totalTokenCount": said.usage.total(),
        },
    })
}
