//! Langfuse's SDKs. Its own exports of traces are read through the same names.

use argus_core::{Usage, Value};

use super::{Convention, SILENT, data, decoded, role_named};
use crate::json::{count, whole};
use crate::messages::bodies;
use crate::spans::Role;

pub(crate) const TYPE: &str = "langfuse.observation.type";
pub(crate) const INPUT: &str = "langfuse.observation.input";
pub(crate) const OUTPUT: &str = "langfuse.observation.output";
pub(crate) const MODEL: &str = "langfuse.observation.model.name";
pub(crate) const USAGE: &str = "langfuse.observation.usage_details";
pub(crate) const NODE: &str = "langfuse.observation.metadata.langgraph_node";
pub(crate) const AGENT: &str = "langfuse.observation.metadata.lc_agent_name";

pub(super) const CONVENTION: Convention = Convention {
    namespaces: &["langfuse"],
    // `span` is what it calls anything that it does not know.
    role: |span| span.attributes.get_str(TYPE).map(role_named).filter(|role| *role != Role::Other),
    node: |span| Some(span.get_str(NODE)?.trim_matches('"')),
    graph_agent: |span| Some(span.get_str(AGENT)?.trim_matches('"')),
    thread: &["langfuse.session.id"],
    model: &[MODEL],
    usage: |span| data(span, &[USAGE]).as_ref().map(usage).unwrap_or_default(),
    input: |span| span.get(INPUT).map(decoded),
    output: |span| span.get(OUTPUT).map(decoded),
    has_failed: |span| span.get_str("langfuse.observation.level") == Some("ERROR"),
    ..SILENT
};

/// Each kind of token has a count of its own, such as `input_cached_tokens`, and `input` has the
/// rest. Earlier SDKs left those in `input` too, which the total shows.
fn usage(details: &Value) -> Usage {
    if details.get("input").is_none() && details.get("output").is_none() {
        return bodies::usage(details);
    }
    let sum = |words: &[&str]| {
        let own = details.entries().filter(|(key, _)| words.iter().all(|word| key.contains(word)));
        own.filter_map(|(_, tokens)| whole(tokens)).fold(0, u64::saturating_add)
    };
    let plain = Usage::new(count(details, &["input"]), count(details, &["output"]));
    let is_whole = plain.total() == count(details, &["total"]);
    let usage = if is_whole { plain } else { Usage::new(sum(&["input"]), sum(&["output"])) };
    usage.with_cached(sum(&["cache", "read"]).max(sum(&["cached"])))
}
