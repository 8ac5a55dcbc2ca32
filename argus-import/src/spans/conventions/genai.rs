//! OpenTelemetry's own GenAI conventions. `events` reads the content that is not in attributes.

use argus_core::{Message, Value};

use super::{Convention, SILENT, Tokens, data, role_named};
use crate::messages::bodies;
use crate::spans::Role;

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["gen_ai"],
    role: |span| span.attributes.get_str("gen_ai.operation.name").map(role_named),
    agent: &["gen_ai.agent.name"],
    thread: &["gen_ai.conversation.id"],
    model: &["gen_ai.response.model", "gen_ai.request.model"],
    finish_reason: &["gen_ai.response.finish_reasons"],
    usage: |span| TOKENS.read(span),
    history,
    reply: |span| bodies::reply(&data(span, &["gen_ai.output.messages"])?),
    tools: |span| data(span, &["gen_ai.tool.definitions"]),
    tool: &["gen_ai.tool.name"],
    call_id: |span| span.get_str("gen_ai.tool.call.id"),
    input: |span| {
        data(span, &["gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.prompt"])
    },
    output: |span| {
        data(span, &["gen_ai.tool.call.result", "gen_ai.retrieval.documents", "gen_ai.completion"])
    },
    has_failed: |span| {
        span.get_str("gen_ai.task.status") == Some("failure")
            || span.get_str("gen_ai.tool.status") == Some("error")
    },
    ..SILENT
};

const TOKENS: Tokens = Tokens {
    input: &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"],
    output: &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"],
    total: &["gen_ai.usage.total_tokens", "llm.usage.total_tokens"],
    cache_read: &["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"],
    cache_write: &[
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
    ],
    reasoning: &["gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens"],
};

/// Earlier producers name no operation.
pub(super) fn implied_role(span: &Value) -> Option<Role> {
    if span.get("gen_ai.tool.name").is_some() {
        return Some(Role::Tool);
    }
    span.get("gen_ai.request.model")?;
    let is_model = span.get("gen_ai.agent.name").is_none() && TOKENS.read(span).output_tokens > 0;
    is_model.then_some(Role::Model)
}

fn history(span: &Value) -> Option<Vec<Message>> {
    let given = bodies::history(&data(span, &["gen_ai.input.messages"])?)?;
    let system = span.get("gen_ai.system_instructions").map(bodies::instructions);
    Some(system.into_iter().chain(given).collect())
}
