//! LangChain's messages, as a graph's state holds them or as it serialises them.

use argus_core::{Message, Part, Role, Value};

use super::{content, openai, tool_call};
use crate::json::{first, optional_text, text};

const FINISH_KEYS: [&str; 4] = ["finish_reason", "stop_reason", "stopReason", "done_reason"];

/// The message that `value` is, in any of the forms that LangChain takes for one. An order to
/// remove a message is one with no known role.
pub fn message(value: &Value) -> Option<Message> {
    if value.class() == Some("builtins:tuple") && value.len() == 2 {
        return pair(value);
    }
    first(value, &["content", "tool_calls"])?;
    if value.get("role").is_some() {
        return openai::message(value);
    }
    let kind = value.get_str("type")?.trim_end_matches("MessageChunk");
    let role = if kind == "remove" { Role::Unknown } else { super::role(kind)? };
    let mut message = match role {
        Role::Tool => Message::new(role, vec![openai::tool_result(value)]),
        _ => Message::new(role, parts(value)),
    };
    let provider = ["response_metadata", "additional_kwargs"];
    message.finish_reason =
        provider.iter().find_map(|key| optional_text(value.at(key), &FINISH_KEYS));
    message.agent = optional_text(value, &["name"]).filter(|_| role == Role::Assistant);
    message.source_id = optional_text(value, &["id"]);
    Some(message)
}

/// A role and its content, such as `("user", "Hello")`.
fn pair(value: &Value) -> Option<Message> {
    let role = super::role(value.item(0)?.as_str()?).filter(|role| *role != Role::Tool)?;
    Some(Message::new(role, content::parts(value.item(1)?, |_| None)))
}

/// A message in one of the forms that only LangChain's tracers write.
pub(crate) fn traced(value: &Value) -> Option<Message> {
    if value.len() == 2 && value.item(0).is_some() {
        return pair(value);
    }
    let (fields, kind) = match (value.get("kwargs"), value.get("data")) {
        // The class is the last part of its path. JavaScript's messages have no `type` besides.
        (Some(fields), _) => {
            let class = value.at("id").items().next_back()?.as_str()?;
            (fields, fields.get_str("role").or(class.split("Message").next())?)
        }
        (_, Some(fields)) => (fields, value.get_str("type")?),
        // Langfuse's handlers give a role, which for a tool's result may be the tool's name.
        _ => {
            value.get("additional_kwargs")?;
            (value, value.get_str("role").map(|role| super::role(role).map_or("tool", |_| role))?)
        }
    };
    let rest = fields.entries().filter(|(key, _)| !matches!(*key, "role" | "type"));
    let rest = rest.map(|(key, value)| (key, value.clone()));
    message(&Value::map(rest.chain([("type", kind.into())])))
}

fn parts(message: &Value) -> Vec<Part> {
    let mut parts = content::parts(message.at("content"), |block| match block.get_str("type")? {
        // `tool_calls` has these too.
        "tool_use" | "tool_call" | "function_call" | "invalid_tool_call" => Some(Vec::new()),
        kind if kind.starts_with("server_tool")
            || kind.ends_with("_call")
            || kind.ends_with("_tool_result") =>
        {
            Some(vec![content::media("server tool")])
        }
        _ => None,
    });
    let provider = message.at("additional_kwargs");
    parts.extend(openai::extras(provider));
    parts.extend(first(provider, &["parsed"]).map(|_| content::media("parsed object")));
    let calls = ["tool_calls", "invalid_tool_calls"].map(|key| message.at(key));
    let call = |call| tool_call(text(call, &["id"]), text(call, &["name"]), first(call, &["args"]));
    parts.extend(calls.iter().flat_map(|calls| calls.items()).map(call));
    if calls.iter().all(|calls| calls.is_empty()) {
        parts.extend(openai::tool_calls(provider));
    }
    parts
}
