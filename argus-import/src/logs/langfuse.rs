//! Langfuse's traces, from a page's download or from its API. An observation there is a span here.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::Value;

use super::{Format, Layout, Outcome, Output};
use crate::json::{self, field};
use crate::messages::bodies;
use crate::spans::conventions::decoded;
use crate::spans::conventions::langfuse::{AGENT, INPUT, MODEL, NODE, OUTPUT, TYPE, USAGE};
use crate::spans::{Raw, tool_name};

pub(super) const FORMAT: Format = Format {
    name: "Langfuse traces",
    recognises: |record| traces(record).any(|trace| !observations(trace).is_empty()),
    layout: Layout::Document(read),
};

/// A page of the API has its items under `data`.
fn traces(record: &Value) -> impl Iterator<Item = &Value> {
    [record].into_iter().chain(record.at("data").items())
}

/// A download has them twice, and those inside `trace` may lack their content. An export of
/// observations has each on its own.
fn observations(record: &Value) -> Vec<&Value> {
    let is_observation = |it: &&Value| {
        it.get("type").is_some()
            && field(it, "startTime").is_some()
            && field(it, "traceId").is_some()
    };
    let mut lists = [record.at("observations"), record.at("trace.observations")].into_iter();
    let list = lists.find(|list| list.item(0).is_some());
    list.into_iter().flat_map(Value::items).chain([record]).filter(is_observation).collect()
}

fn read(record: &Value, output: &mut Output<'_>) -> Outcome {
    for record in traces(record) {
        let trace = record.get("trace").unwrap_or(record);
        let all = observations(record);
        let tools = untyped_tools(&all);
        let name = Some(trace.at("name")).filter(|_| trace.get("type").is_none());
        let resource = Value::map(name.map(|name| ("service.name", name.clone())));
        for observation in all {
            let time =
                |name| Some(json::time(field(observation, name)?)?.micros().saturating_mul(1000));
            let start = time("startTime").unwrap_or_default();
            let is_error = text(observation, "level") == "ERROR";
            let span = Raw {
                id: text(observation, "id").to_owned(),
                parent: Some(text(observation, "parentObservationId").to_owned())
                    .filter(|parent| !parent.is_empty()),
                name: text(observation, "name").to_owned(),
                start,
                end: time("endTime").unwrap_or(start),
                attributes: attributes(observation, trace, &tools),
                resource: resource.clone(),
                failed: is_error.then(|| text(observation, "statusMessage").to_owned()),
                events: Vec::new(),
            };
            output.traces().add(text(observation, "traceId").to_owned(), span);
        }
    }
    Ok(())
}

fn text<'a>(map: &'a Value, name: &str) -> &'a str {
    field(map, name).and_then(Value::as_str).unwrap_or_default()
}

/// Before the type `TOOL` existed, a tool's call was a `SPAN`. These are the names that such a
/// span may have: those of the tools that a model asked for.
fn untyped_tools(observations: &[&Value]) -> BTreeSet<String> {
    if observations.iter().any(|it| text(it, "type") == "TOOL") {
        return BTreeSet::new();
    }
    let models = observations.iter().filter(|it| text(it, "type") == "GENERATION");
    let replies: Vec<_> =
        models.filter_map(|it| bodies::reply(&decoded(it.at("output")))).collect();
    replies.iter().flat_map(|it| it.tool_calls()).map(|(_, name, _)| name.to_owned()).collect()
}

/// The attributes of the span that it was made from, if any, and Langfuse's own reading of them.
fn attributes(observation: &Value, trace: &Value, tools: &BTreeSet<String>) -> Value {
    let metadata = decoded(observation.at("metadata"));
    let name = text(observation, "name");
    let is_tool = text(observation, "type") == "SPAN"
        && tools.contains(tool_name(name))
        && metadata.get_str("langgraph_node") != Some(name);
    let is_agent = text(observation, "type") == "AGENT" && metadata.get("langgraph_node").is_none();
    let kind = if is_tool { "TOOL".into() } else { observation.at("type").clone() };
    let mut usages =
        ["usageDetails", "usage"].into_iter().filter_map(|key| field(observation, key));
    let own = [
        (TYPE, &kind),
        (INPUT, observation.at("input")),
        (OUTPUT, observation.at("output")),
        (MODEL, observation.at("model")),
        (USAGE, usages.find(|usage| !usage.is_empty()).unwrap_or(&Value::NULL)),
        (NODE, metadata.at("langgraph_node")),
        (AGENT, if is_agent { observation.at("name") } else { metadata.at("lc_agent_name") }),
        ("langfuse.session.id", field(trace, "sessionId").unwrap_or(&Value::NULL)),
    ]
    .map(|(key, value)| (key, value.clone()));
    let original = decoded(metadata.at("attributes"));
    let original = original.entries().map(|(key, value)| (key, value.clone()));
    // Of two with one name, the later stays.
    let all: BTreeMap<_, _> = original.chain(own).filter(|(_, value)| !value.is_null()).collect();
    Value::map(all)
}
