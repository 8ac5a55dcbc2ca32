//! Pydantic AI, where its earlier versions differ from the GenAI conventions.

use argus_core::Value;

use super::{Convention, SILENT, data};
use crate::spans::Role;
use crate::spans::events::{self, Told};

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["logfire"],
    role: |span| span.attributes.get("agent_name").map(|_| Role::Agent),
    agent: &["agent_name"],
    history: |span| Some(told(span)?.history),
    reply: |span| told(span)?.reply,
    input: |span| data(span, &["tool_arguments"]),
    output: |span| data(span, &["tool_response"]),
    ..SILENT
};

/// It keeps a span's events as one attribute.
fn told(span: &Value) -> Option<Told> {
    let all = data(span, &["events"])?;
    Some(events::read(all.items().filter_map(|event| Some((event.get_str("event.name")?, event)))))
}
