//! Messages that are spread over numbered attributes, such as `llm.input_messages.0.message.role`.

use std::collections::BTreeMap;

use argus_core::{Message, Value};

use crate::json::first;
use crate::messages::bodies;
use crate::messages::openai;

/// No convention nests deeper.
const DEEPEST: usize = 12;

/// The attributes under `prefix`, as the lists and maps that they were made from.
pub(super) fn nested(attributes: &Value, prefix: &str) -> Value {
    let own =
        attributes.entries().filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value)));
    let own: Vec<_> = own.collect();
    if own.is_empty() { Value::NULL } else { build(own, DEEPEST) }
}

fn build(entries: Vec<(&str, &Value)>, depth: usize) -> Value {
    if let Some((_, leaf)) = entries.iter().find(|(path, _)| path.is_empty() || depth == 0) {
        return (*leaf).clone();
    }
    let mut groups = BTreeMap::<(Option<u32>, &str), Vec<_>>::new();
    for (path, value) in entries {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        groups.entry((key.parse().ok(), key)).or_default().push((rest, value));
    }
    let is_list = groups.keys().all(|(position, _)| position.is_some());
    let children = groups.into_iter().map(|((_, key), inner)| (key, build(inner, depth - 1)));
    if is_list { Value::list(children.map(|(_, child)| child)) } else { Value::map(children) }
}

/// The messages that are numbered under `prefix`.
pub(super) fn messages(attributes: &Value, prefix: &str, role: &str) -> Option<Vec<Message>> {
    let all = Some(nested(attributes, prefix)).filter(|all| all.item(0).is_some())?;
    Some(all.items().map(|one| message(one, role).unwrap_or_else(bodies::unread)).collect())
}

/// A numbered reply with no `content` at all was not recorded, rather than blank.
pub(super) fn reply(attributes: &Value, prefix: &str) -> Option<Message> {
    bodies::joined(messages(attributes, prefix, "assistant")?).filter(|it| !it.parts.is_empty())
}

/// OpenInference's and OpenLLMetry's messages are OpenAI's, with some parts wrapped in their name.
fn message(written: &Value, default_role: &str) -> Option<Message> {
    let written = written.get("message").unwrap_or(written);
    let unwrapped = |list: &Value, wrapper| {
        Value::list(list.items().map(|item| item.get(wrapper).unwrap_or(item).clone()))
    };
    let content = match written.get("contents") {
        Some(blocks) => unwrapped(blocks, "message_content"),
        None => written.at("content").clone(),
    };
    let role = first(written, &["role"]).cloned().unwrap_or_else(|| default_role.into());
    let calls = unwrapped(written.at("tool_calls"), "tool_call");
    let own = [("role", role), ("content", content), ("tool_calls", calls)];
    let rest = ["tool_call_id", "name", "finish_reason", "refusal"]
        .map(|key| (key, written.at(key).clone()));
    openai::message(&Value::map(own.into_iter().chain(rest)))
}
