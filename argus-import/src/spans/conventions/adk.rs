//! Google's Agent Development Kit.

use argus_core::Value;

use super::{Convention, Keys, SILENT, data};
use crate::spans::Role;

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["gcp"],
    // Tools that ran side by side get one more span, which repeats their results.
    role: |span| span.name.starts_with("execute_tool (merged").then_some(Role::Other),
    thread: &["gcp.vertex.agent.session_id"],
    input: |span| filled(span, &["gcp.vertex.agent.llm_request"]).or_else(|| arguments(span)),
    output: |span| filled(span, &["gcp.vertex.agent.llm_response"]).or_else(|| result(span)),
    ..SILENT
};

/// It writes `{}` for what does not apply to a span, and for content that is turned off.
fn filled(span: &Value, keys: Keys) -> Option<Value> {
    data(span, keys).filter(|value| !value.is_empty())
}

fn arguments(span: &Value) -> Option<Value> {
    result(span).and(data(span, &["gcp.vertex.agent.tool_call_args"]))
}

fn result(span: &Value) -> Option<Value> {
    filled(span, &["gcp.vertex.agent.tool_response"])
}
