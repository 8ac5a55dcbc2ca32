//! OpenInference.

use argus_core::Value;

use super::{Convention, Tokens, data, flattened, role_named};

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["openinference", "llm", "session", "tool", "input", "output"],
    role: |span| span.attributes.get_str("openinference.span.kind").map(role_named),
    node: |span| in_metadata(span, "\"langgraph_node\":"),
    agent: &["agent.name", "graph.node.id"],
    graph_agent: |span| in_metadata(span, "\"lc_agent_name\":"),
    thread: &["session.id"],
    model: &["llm.model_name"],
    finish_reason: &["llm.finish_reason"],
    usage: |span| TOKENS.read(span),
    history: |span| flattened::messages(span, "llm.input_messages.", "user"),
    reply: |span| flattened::reply(span, "llm.output_messages."),
    tools,
    tool: &["tool.name"],
    call_id: |span| span.get_str("tool.id").or_else(|| in_metadata(span, "\"lc_tool_call_id\":")),
    input: |span| data(span, &["input.value"]),
    output: |span| data(span, &["output.value"]),
    has_failed: |_| false,
};

const TOKENS: Tokens = Tokens {
    input: &["llm.token_count.prompt"],
    output: &["llm.token_count.completion"],
    total: &["llm.token_count.total"],
    cache_read: &["llm.token_count.prompt_details.cache_read"],
    cache_write: &["llm.token_count.prompt_details.cache_write"],
    reasoning: &["llm.token_count.completion_details.reasoning"],
};

/// The text after `key` in LangChain's metadata, which is JSON that is not worth parsing for
/// every span.
fn in_metadata<'a>(span: &'a Value, key: &str) -> Option<&'a str> {
    let (_, rest) = span.get_str("metadata")?.split_once(key)?;
    rest.trim_start().strip_prefix('"')?.split('"').next()
}

fn tools(span: &Value) -> Option<Value> {
    let all = Some(flattened::nested(span, "llm.tools.")).filter(|all| !all.is_null())?;
    Some(Value::list(all.items().map(|tool| tool.at("tool.json_schema").clone())))
}
