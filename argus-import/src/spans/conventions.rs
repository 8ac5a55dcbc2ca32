//! What OpenInference, OpenLLMetry and OpenTelemetry GenAI each call the same things.

use argus_core::{Message, Part, Usage, Value, excerpt};

use super::otlp::Raw;
use super::{Role, Trace, flattened};
use crate::json::{count, first, optional_text, structured, text};
use crate::messages::{self, content, genai};

/// Adds the span to its trace.
pub(super) fn interpret(
    Raw { mut span, attributes, resource, failed, exception }: Raw,
    trace: &mut Trace,
) {
    let attributes = &attributes;
    let node = Some(text(attributes, &["traceloop.association.properties.langgraph_node"]))
        .filter(|node| !node.is_empty())
        .or_else(|| in_metadata(attributes, "langgraph_node"));
    span.role = role(attributes, node, &span.name);
    span.agent = optional_text(attributes, &["gen_ai.agent.name", "agent.name", "graph.node.id"]);
    span.node = node.map(str::to_owned).or_else(|| span.agent.clone());
    span.agent =
        span.agent.take().or_else(|| in_metadata(attributes, "lc_agent_name").map(str::to_owned));
    let threads =
        ["session.id", "gen_ai.conversation.id", "traceloop.association.properties.thread_id"];
    let mut data = vec![
        ("resource", Some(resource).filter(|_| span.role != Role::Other)),
        ("thread", first(attributes, &threads).cloned()),
        ("error", error(attributes, failed, &exception)),
    ];
    let inputs = ["gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input"];
    let outputs = ["gen_ai.tool.call.result", "output.value", "traceloop.entity.output"];
    let content = |keys: &[&str]| first(attributes, keys).map(unwrapped);
    let name = match span.role {
        Role::Model => {
            span.usage = usage(attributes);
            span.history =
                history(attributes).map(|all| all.into_iter().map(|one| trace.keep(one)).collect());
            span.reply = reply(attributes).map(|reply| trace.keep(reply));
            data.push(("tools", Some(tools(attributes))));
            text(attributes, &["llm.model_name", "gen_ai.response.model", "gen_ai.request.model"])
        }
        Role::Tool | Role::Retriever => {
            data.extend([("input", content(&inputs)), ("output", content(&outputs))]);
            span.call_id = optional_text(attributes, &["gen_ai.tool.call.id", "tool.id"])
                .or_else(|| in_metadata(attributes, "lc_tool_call_id").map(str::to_owned));
            text(attributes, &["tool.name", "gen_ai.tool.name", "traceloop.entity.name"])
        }
        Role::Node => {
            data.push((
                "output",
                content(&outputs).filter(|update| update.get("messages").is_none()),
            ));
            ""
        }
        Role::Agent => {
            data.push(("input", content(&inputs)));
            span.agent.as_deref().unwrap_or_default()
        }
        Role::Other => "",
    };
    // An HTTP span may be named after its URL, whose query is no part of a name.
    let name = if name.is_empty() { &span.name } else { name };
    span.name = excerpt(name.split('?').next().unwrap_or_default(), 200);
    span.data = Value::map(data.into_iter().filter_map(|(key, value)| Some((key, value?))));
    trace.spans.push(span);
}

/// A text in LangChain's metadata, which is JSON that is not worth parsing for every span.
fn in_metadata<'a>(attributes: &'a Value, key: &str) -> Option<&'a str> {
    let (_, rest) = attributes.get_str("metadata")?.split_once(&format!("\"{key}\":"))?;
    rest.trim_start().strip_prefix('"')?.split('"').next()
}

fn role(attributes: &Value, node: Option<&str>, name: &str) -> Role {
    let kinds = [
        "openinference.span.kind",
        "gen_ai.operation.name",
        "llm.request.type",
        "traceloop.span.kind",
    ];
    match &*text(attributes, &kinds).to_lowercase() {
        "llm" | "chat" | "completion" | "text_completion" | "generate_content" => Role::Model,
        "tool" | "execute_tool" => Role::Tool,
        "retriever" | "retrieval" => Role::Retriever,
        _ if node == attributes.get_str("gen_ai.task.name").or(Some(name)) => Role::Node,
        "agent" | "invoke_agent" | "workflow" | "invoke_workflow" => Role::Agent,
        _ => Role::Other,
    }
}

fn error(attributes: &Value, failed: Option<String>, exception: &Value) -> Option<Value> {
    let has_failed = attributes.get_str("gen_ai.task.status") == Some("failure");
    let message = failed.or(has_failed.then(String::new))?;
    let class = exception.get_str("exception.type").or(attributes.get_str("error.type"));
    let class = class.and_then(|class| class.rsplit('.').next()).unwrap_or("Error");
    let message = exception.get_str("exception.message").unwrap_or(&message);
    Some(Value::map([("type", class.into()), ("message", message.into())]))
}

fn usage(attributes: &Value) -> Usage {
    let input =
        ["llm.token_count.prompt", "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"];
    let output = [
        "llm.token_count.completion",
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
    ];
    let cached = [
        "llm.token_count.prompt_details.cache_read",
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
    ];
    Usage::new(count(attributes, &input), count(attributes, &output))
        .with_cached(count(attributes, &cached))
}

/// The value inside its framework's envelope, which has an id that differs with each call.
fn unwrapped(written: &Value) -> Value {
    let mut value = structured(written);
    let is_envelope = value.get("kwargs").is_some() || value.get("input_str").is_some();
    if let Some(inner) =
        first(&value, &["inputs", "input_str", "output", "outputs"]).filter(|_| is_envelope)
    {
        value = structured(inner);
    }
    let mut messages = ["data", "kwargs"].into_iter().map(|key| value.at(key));
    match messages.find(|inner| inner.get("tool_call_id").is_some()) {
        Some(message) => structured(&content::tool_output(message.at("content"))),
        None => value,
    }
}

/// The messages under a GenAI attribute, or else under one of the numbered ones.
fn messages(
    attributes: &Value,
    whole: &str,
    numbered: [&str; 2],
    role: &str,
) -> Option<Vec<Message>> {
    let unread = || Message::new(Default::default(), vec![content::unread(&Value::NULL)]);
    let all: Vec<Message> = match attributes.get(whole).map(structured) {
        Some(all) if all.as_str().is_some() => vec![unread()],
        Some(all) => all.items().map(|one| genai::message(one).unwrap_or_else(unread)).collect(),
        None => {
            let mut all = numbered.iter().map(|prefix| flattened::nested(attributes, prefix));
            let all = all.find(|all| !all.is_null())?;
            all.items().map(|one| flattened::message(one, role).unwrap_or_else(unread)).collect()
        }
    };
    // With content turned off, some producers still send the messages' outlines.
    let is_hidden = |message: &Message| {
        let is_outline =
            |part: &Part| matches!(part, Part::Unread { what } if what.ends_with("`text`"));
        message.parts.iter().any(is_outline) || message.text().as_str() == Some("__REDACTED__")
    };
    Some(all).filter(|all| !all.is_empty() && !all.iter().any(is_hidden))
}

fn history(attributes: &Value) -> Option<Vec<Message>> {
    let history = messages(
        attributes,
        "gen_ai.input.messages",
        ["llm.input_messages.", "gen_ai.prompt."],
        "user",
    )?;
    let instructions = attributes.get("gen_ai.system_instructions").map(structured);
    let system =
        instructions.map(|parts| Message::new(argus_core::Role::System, genai::parts(&parts)));
    Some(system.into_iter().chain(history).collect())
}

fn reply(attributes: &Value) -> Option<Message> {
    let numbered = ["llm.output_messages.", "gen_ai.completion."];
    let all = messages(attributes, "gen_ai.output.messages", numbered, "assistant")?;
    // The Responses API gives reasoning, text and each call as messages of their own.
    let mut reply = all.into_iter().reduce(|mut reply, more| {
        reply.parts.extend(more.parts);
        reply
    })?;
    let reason = first(attributes, &["llm.finish_reason", "gen_ai.response.finish_reasons"]);
    let reason = reason.and_then(|reason| reason.item(0).unwrap_or(reason).as_str());
    reply.finish_reason = reason.map(str::to_owned).or(reply.finish_reason);
    // A numbered reply with no `content` at all was not recorded, rather than blank.
    Some(reply).filter(|reply| {
        !reply.parts.is_empty() || attributes.get("gen_ai.output.messages").is_some()
    })
}

fn tools(attributes: &Value) -> Value {
    messages::tools(&match attributes.get("gen_ai.tool.definitions") {
        Some(all) => structured(all),
        None => {
            let all = flattened::nested(attributes, "llm.tools.");
            Value::list(all.items().map(|tool| tool.at("tool.json_schema").clone()))
        }
    })
}
