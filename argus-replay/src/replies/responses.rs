//! OpenAI's Responses API.

use argus_core::Part;
use serde_json::{Value as Json, json};

use super::{Reasons, Said, as_text};

const REASONS: Reasons =
    Reasons { with_calls: "completed", without_calls: "completed", at_limit: "max_output_tokens" };
const INCOMPLETE: [&str; 5] = [
    "max_output_tokens",
    "max_messages",
    "content_filter",
    "steered",
    "reasoning_deadline_exceeded",
];

fn items(said: &Said<'_>) -> Vec<Json> {
    let content = match said.message.parts.iter().any(|part| matches!(part, Part::Refusal { .. })) {
        true => [json!({"type": "refusal", "refusal": said.text})],
        false => [json!({"type": "output_text", "text": said.text, "annotations": []})],
    };
    let words = json!({"type": "message", "id": format!("msg_{}", said.id), "role": "assistant", "status": "completed", "content": content});
    let calls = said.message.tool_calls().map(|(id, name, arguments)| {
        json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": as_text(arguments), "status": "completed"})
    });
    Some(words).filter(|_| !said.text.is_empty()).into_iter().chain(calls).collect()
}

pub(super) fn body(said: &Said<'_>) -> Json {
    let cut = Some(said.finish_reason(REASONS)).filter(|reason| INCOMPLETE.contains(reason));
    json!({
        "id": format!("resp_{}", said.id),
        "object": "response",
        "created_at": 1,
        "model": said.model,
        "status": if cut.is_some() { "incomplete" } else { "completed" },
        "incomplete_details": cut.map(|reason| json!({"reason": reason})),
        "output": items(said),
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": said.usage.input_tokens,
            "output_tokens": said.usage.output_tokens,
            "total_tokens": said.usage.total(),
            "input_tokens_details": {"cached_tokens": said.usage.cached_tokens, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    })
}

pub(super) fn stream(said: &Said<'_>) -> Vec<Json> {
    let last = body(said);
    let mut first = body(said);
    first["status"] = json!("in_progress");
    first["output"] = json!([]);
    first["usage"] = Json::Null;
    let mut events = vec![json!({"type": "response.created", "response": first})];
    for (index, item) in items(said).into_iter().enumerate() {
        for (kind, mut event) in events_of(&item) {
            event["type"] = json!(format!("response.{kind}"));
            event["output_index"] = json!(index);
            event["item_id"] = item["id"].clone();
            events.push(event);
        }
    }
    let ending = format!("response.{}", last["status"].as_str().unwrap_or_default());
    events.push(json!({"type": ending, "response": last}));
    events.iter_mut().zip(0..).for_each(|(event, number)| event["sequence_number"] = json!(number));
    events
}

fn events_of(item: &Json) -> Vec<(&'static str, Json)> {
    let mut empty = item.clone();
    let middle = if let Some(part) = item["content"].get(0) {
        empty["content"] = json!([]);
        let [key, delta, done] = match part.get("refusal") {
            Some(_) => ["refusal", "refusal.delta", "refusal.done"],
            None => ["text", "output_text.delta", "output_text.done"],
        };
        let mut blank = part.clone();
        let text = std::mem::replace(&mut blank[key], json!(""));
        vec![
            ("content_part.added", json!({"content_index": 0, "part": blank})),
            (delta, json!({"content_index": 0, "delta": text, "logprobs": []})),
            (done, json!({"content_index": 0, key: text, "logprobs": []})),
            ("content_part.done", json!({"content_index": 0, "part": part})),
        ]
    } else {
        empty["arguments"] = json!("");
        let name = &item["name"];
        let arguments = &item["arguments"];
        vec![
            ("function_call_arguments.delta", json!({"delta": arguments})),
            ("function_call_arguments.done", json!({"name": name, "arguments": arguments})),
        ]
    };
    let added = ("output_item.added", json!({"item": empty}));
    [vec![added], middle, vec![("output_item.done", json!({"item": item}))]].concat()
}
