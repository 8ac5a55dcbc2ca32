//! The attributes of a root span that its program set, and that describe the run.

use argus_core::{Kind, Value};

/// Where conventions keep a user's own keys.
const OWN_KEYS: [&str; 6] = [
    "traceloop.association.properties.",
    "langsmith.metadata.",
    "langfuse.trace.metadata.",
    "ai.telemetry.metadata.",
    "metadata.",
    "langfuse.",
];
/// These namespaces hold the conversation, which is read elsewhere.
const CONTENT: &str = "ai error exception gcp gen_ai input langsmith llm logfire observation \
                       openinference output pydantic_ai retrieval tool trace traceloop \
                       all_messages_events final_result";
/// A longer text is content, and no label.
const LONGEST: usize = 256;
const MOST: usize = 64;

pub(super) fn of(attributes: &Value) -> Value {
    // OpenInference has them all in one attribute, as JSON.
    let packed = attributes.get_str("metadata").and_then(|text| serde_json::from_str(text).ok());
    let packed: Value = packed.unwrap_or_default();
    let plain = attributes.entries().chain(packed.entries()).filter_map(|(key, value)| {
        let key = OWN_KEYS.iter().find_map(|prefix| key.strip_prefix(prefix)).unwrap_or(key);
        let namespace = key.split('.').next().unwrap_or_default();
        let is_plain = matches!(value.kind(), Kind::Bool | Kind::Int | Kind::Float | Kind::Text);
        let is_content = key == "metadata" || CONTENT.split_whitespace().any(|it| it == namespace);
        (is_plain && !is_content && value.len() <= LONGEST).then(|| (key, value.clone()))
    });
    Value::map(plain.take(MOST))
}
