//! LangSmith's exporter. Its own exports of runs are read through the same names.

use argus_core::{Kind, Value};

use super::{Convention, SILENT, data, role_named};
use crate::json::{first, structured};
use crate::spans::{Raw, Role};

pub(crate) const KIND: &str = "langsmith.span.kind";

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["langsmith"],
    role,
    node: |span| span.get_str("langsmith.metadata.langgraph_node"),
    graph_agent: |span| span.get_str("langsmith.metadata.lc_agent_name"),
    thread: &[
        "langsmith.metadata.thread_id",
        "langsmith.metadata.session_id",
        "langsmith.metadata.conversation_id",
    ],
    model: &["langsmith.metadata.ls_model_name"],
    call_id: |span| {
        first(span, &["langsmith.metadata.lc_tool_call_id", "langsmith.metadata.tool_call_id"])?
            .as_str()
    },
    input,
    output,
    ..SILENT
};

/// Its `gen_ai.operation.name` misleads: a prompt's template is a `chat` there.
fn role(span: &Raw) -> Option<Role> {
    Some(match role_named(span.attributes.get_str(KIND)?) {
        Role::Other if span.parent.is_none() => Role::Agent,
        role => role,
    })
}

/// A run's inputs are always a map. A tool's may hold its arguments as one text.
fn input(span: &Value) -> Option<Value> {
    let inputs = data(span, &["gen_ai.prompt"])?;
    let text = only(&inputs, "input").filter(|input| input.kind() == Kind::Text);
    Some(text.map(structured).unwrap_or(inputs))
}

fn output(span: &Value) -> Option<Value> {
    let outputs = data(span, &["gen_ai.completion"])?;
    Some(match only(&outputs, "output") {
        Some(output) => structured(output),
        // This is what is sent when outputs are hidden, and no tool's own result.
        None if outputs.is_empty() => Value::placeholder("outputs that were not recorded"),
        None => outputs,
    })
}

fn only<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
    map.get(key).filter(|_| map.len() == 1)
}
