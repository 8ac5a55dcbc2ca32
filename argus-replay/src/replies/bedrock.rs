//! Amazon Bedrock's Converse API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

use super::{Reasons, Said, as_text};

pub(super) const STREAM: &str = "application/vnd.amazon.eventstream";
const REASONS: Reasons =
    Reasons { with_calls: "tool_use", without_calls: "end_turn", at_limit: "max_tokens" };

fn metadata(Said { usage, .. }: &Said<'_>) -> Json {
    let tokens = json!({
        "inputTokens": usage.input_tokens.saturating_sub(usage.cached_tokens),
        "cacheReadInputTokens": usage.cached_tokens,
        "outputTokens": usage.output_tokens,
        "totalTokens": usage.total(),
    });
    json!({"usage": tokens, "metrics": {"latencyMs": 0}})
}

pub(super) fn body(said: &Said<'_>) -> Json {
    let words = Some(json!({"text": said.text})).filter(|_| !said.text.is_empty());
    let call =
        |(id, name, input)| json!({"toolUse": {"toolUseId": id, "name": name, "input": input}});
    let content: Json = words.into_iter().chain(said.message.tool_calls().map(call)).collect();
    let mut body = metadata(said);
    body["output"] = json!({"message": {"role": "assistant", "content": content}});
    body["stopReason"] = json!(said.finish_reason(REASONS));
    body
}

pub(super) fn stream(said: &Said<'_>) -> Vec<u8> {
    let words = Some((None, json!({"text": said.text}))).filter(|_| !said.text.is_empty());
    let calls = said.message.tool_calls().map(|(id, name, arguments)| {
        let start = json!({"toolUse": {"toolUseId": id, "name": name}});
        (Some(start), json!({"toolUse": {"input": as_text(arguments)}}))
    });
    let mut bytes = frame("messageStart", &json!({"role": "assistant"}));
    for (index, (start, delta)) in words.into_iter().chain(calls).enumerate() {
        if let Some(start) = start {
            bytes.extend(frame(
                "contentBlockStart",
                &json!({"contentBlockIndex": index, "start": start}),
            ));
        }
        bytes.extend(frame(
            "contentBlockDelta",
            &json!({"contentBlockIndex": index, "delta": delta}),
        ));
        bytes.extend(frame("contentBlockStop", &json!({"contentBlockIndex": index})));
    }
    bytes.extend(frame("messageStop", &json!({"stopReason": said.finish_reason(REASONS)})));
    bytes.extend(frame("metadata", &metadata(said)));
    bytes
}

/// The stream of InvokeModel, which wraps the events of the model's own API.
pub(super) fn chunks(events: &[Json]) -> Vec<u8> {
    let chunk =
        |event: &Json| frame("chunk", &json!({"bytes": STANDARD.encode(event.to_string())}));
    events.iter().flat_map(chunk).collect()
}

/// Two lengths and their checksum, the headers, the payload, and a checksum of it all.
fn frame(kind: &str, payload: &Json) -> Vec<u8> {
    const TEXT: u8 = 7;
    const FRAMING: usize = 16;
    let mut headers = Vec::new();
    for (name, value) in [(":event-type", kind), (":message-type", "event")] {
        headers.push(name.len() as u8);
        headers.extend(name.bytes().chain([TEXT]));
        headers.extend((value.len() as u16).to_be_bytes().into_iter().chain(value.bytes()));
    }
    let payload = payload.to_string();
    let lengths = [FRAMING + headers.len() + payload.len(), headers.len()];
    let mut frame: Vec<u8> = lengths.iter().flat_map(|it| (*it as u32).to_be_bytes()).collect();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers.into_iter().chain(payload.bytes()));
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}
