//! The Vercel AI SDK.

use argus_core::{Message, Value};

use super::{Convention, SILENT, Tokens, data, decoded};
use crate::json::first;
use crate::messages::bodies;
use crate::messages::vercel;
use crate::spans::{Raw, Role};

/// The name that a program gives to one use of the SDK.
const FUNCTION: &str = "ai.telemetry.functionId";

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["ai"],
    role,
    agent: &[FUNCTION],
    thread: &["ai.telemetry.metadata.sessionId", "ai.telemetry.metadata.threadId"],
    model: &["ai.response.model", "ai.model.id"],
    finish_reason: &["ai.response.finishReason", "ai.finishReason"],
    usage: |span| TOKENS.read(span),
    history: |span| bodies::history(&data(span, &["ai.prompt.messages"])?),
    reply,
    tools: |span| data(span, &["ai.prompt.tools"]),
    tool: &["ai.toolCall.name"],
    call_id: |span| span.get_str("ai.toolCall.id"),
    input: |span| data(span, &["ai.toolCall.args", "ai.toolCall.input"]),
    output: |span| first(span, &["ai.toolCall.result", "ai.toolCall.output"]).map(decoded),
    ..SILENT
};

const TOKENS: Tokens = Tokens {
    input: &["ai.usage.inputTokens", "ai.usage.promptTokens"],
    output: &["ai.usage.outputTokens", "ai.usage.completionTokens"],
    total: &["ai.usage.totalTokens"],
    cache_read: &["ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"],
    cache_write: &["ai.usage.inputTokenDetails.cacheWriteTokens"],
    reasoning: &["ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"],
};

fn role(span: &Raw) -> Option<Role> {
    let operation = first(&span.attributes, &["ai.operationId", "operation.name"])?.as_str()?;
    Some(match operation.strip_prefix("ai.")?.split(' ').next()? {
        "toolCall" => Role::Tool,
        call if call.ends_with(".doGenerate") || call.ends_with(".doStream") => Role::Model,
        // With no name of its own, the run is better named after its service.
        "generateText" | "streamText" | "generateObject" | "streamObject"
            if span.attributes.get(FUNCTION).is_some() =>
        {
            Role::Agent
        }
        _ => Role::Other,
    })
}

fn reply(span: &Value) -> Option<Message> {
    let texts = ["ai.response.text", "ai.response.object", "ai.result.text", "ai.result.object"];
    let calls = data(span, &["ai.response.toolCalls", "ai.result.toolCalls"]);
    vercel::reply(span.get("ai.response.reasoning"), first(span, &texts), calls.as_ref())
}
