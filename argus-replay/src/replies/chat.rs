//! OpenAI's Chat Completions, and Ollama's chat.

use argus_core::Part;
use serde_json::{Value as Json, json};

use super::{Reasons, Said, as_text};

const REASONS: Reasons =
    Reasons { with_calls: "tool_calls", without_calls: "stop", at_limit: "length" };

fn message(said: &Said<'_>) -> Json {
    let mut message = json!({"role": "assistant", "content": said.text});
    if said.message.asks_for_tools() {
        let call = |(index, (id, name, arguments))| {
            let function = json!({"name": name, "arguments": as_text(arguments)});
            json!({"index": index, "id": id, "type": "function", "function": function})
        };
        message["tool_calls"] = said.message.tool_calls().enumerate().map(call).collect();
        message["content"] = json!(Some(&said.text).filter(|text| !text.is_empty()));
    }
    for part in &said.message.parts {
        match part {
            Part::Reasoning { text } => message["reasoning_content"] = json!(text),
            Part::Refusal { text } => {
                message["refusal"] = json!(text);
                message["content"] = Json::Null;
            }
            _ => {}
        }
    }
    message
}

fn completion(said: &Said<'_>, object: &str, choice: Json) -> Json {
    json!({"id": said.id, "object": object, "created": 1, "model": said.model, "choices": [choice]})
}

fn usage(Said { usage, .. }: &Said<'_>) -> Json {
    json!({
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total(),
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    })
}

pub(super) fn body(said: &Said<'_>) -> Json {
    let reason = said.finish_reason(REASONS);
    let choice = json!({"index": 0, "message": message(said), "finish_reason": reason});
    let mut body = completion(said, "chat.completion", choice);
    body["usage"] = usage(said);
    body
}

pub(super) fn stream(said: &Said<'_>) -> Vec<Json> {
    let chunk = |delta: Json, reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
        completion(said, "chat.completion.chunk", choice)
    };
    let mut last = chunk(json!({}), Some(said.finish_reason(REASONS)));
    last["usage"] = usage(said);
    vec![chunk(message(said), None), last]
}

/// One line, which is also a whole stream.
pub(super) fn ollamas_body(said: &Said<'_>) -> Json {
    let call = |(_, name, arguments)| json!({"function": {"name": name, "arguments": arguments}});
    let calls: Json = said.message.tool_calls().map(call).collect();
    json!({
        "model": said.model,
        "message": {"role": "assistant", "content": said.text, "tool_calls": calls},
        "done": true,
        "done_reason": said.finish_reason(Reasons { with_calls: "stop", ..REASONS }),
        "prompt_eval_count": said.usage.input_tokens,
        "eval_count": said.usage.output_tokens,
    })
}
