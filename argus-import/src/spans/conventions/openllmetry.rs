//! OpenLLMetry, where it differs from the GenAI conventions.

use super::{Convention, SILENT, data, flattened, role_named};
use crate::json::first;

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["traceloop", "llm", "gen_ai"],
    role: |span| {
        let kind = first(&span.attributes, &["llm.request.type", "traceloop.span.kind"])?;
        kind.as_str().map(role_named)
    },
    node: |span| span.get_str("traceloop.association.properties.langgraph_node"),
    thread: &["traceloop.association.properties.thread_id"],
    history: |span| flattened::messages(span, "gen_ai.prompt.", "user"),
    reply: |span| flattened::reply(span, "gen_ai.completion."),
    tool: &["traceloop.entity.name"],
    input: |span| data(span, &["traceloop.entity.input"]),
    output: |span| data(span, &["traceloop.entity.output"]),
    ..SILENT
};
