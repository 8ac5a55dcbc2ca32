//! LangSmith's runs, as its API exports them or as its SDK sends them. A run there is a span here.

use std::collections::BTreeMap;

use argus_core::Value;

use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{self, first, optional_text, text};
use crate::spans::Raw;
use crate::spans::conventions::langsmith::KIND;

pub(super) const FORMAT: Format = Format {
    name: "LangSmith runs",
    recognises: |record| is_run(record) || batch(record).next().is_some_and(is_run),
    layout: Layout::Stream(|| Box::new(Runs::default())),
};

/// The SDK sends a run in halves: a `post` as it starts and a `patch` as it ends. These are the
/// halves that wait for their other one, by id.
#[derive(Default)]
struct Runs(BTreeMap<String, Value>);

fn is_run(record: &Value) -> bool {
    (record.get("run_type").is_some() || record.get("dotted_order").is_some())
        && !id(record).is_empty()
}

fn id(run: &Value) -> &str {
    text(run, &["id", "run_id"])
}

/// The runs in a page of the API, or in a batch of the SDK.
fn batch(record: &Value) -> impl Iterator<Item = &Value> {
    ["runs", "post", "patch"].into_iter().filter_map(|key| record.get(key)).flat_map(Value::items)
}

impl Reader for Runs {
    fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome {
        for run in batch(record).chain([record]) {
            let run = match self.0.remove(id(run)) {
                Some(earlier) => joined(&earlier, run),
                None if is_run(run) => run.clone(),
                None => continue,
            };
            if first(&run, &["run_type"]).is_some() && first(&run, &["end_time"]).is_some() {
                add(&run, None, output);
            } else {
                self.0.insert(id(&run).to_owned(), run);
            }
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        // A `patch` alone does not say what kind of run it ends.
        for run in std::mem::take(&mut self.0).values().filter(|run| run.get("run_type").is_some())
        {
            add(run, None, output);
        }
    }
}

fn joined(earlier: &Value, later: &Value) -> Value {
    let is_set = |run: &Value, key| run.get(key).is_some_and(|value| !value.is_empty());
    let kept = earlier.entries().filter(|(key, _)| !is_set(later, key));
    let new = later.entries().filter(|(key, _)| is_set(later, key));
    Value::map(kept.chain(new).map(|(key, value)| (key, value.clone())))
}

/// Adds a run and those nested in it. `outer` has the ids of its trace and of the run that holds it.
fn add(run: &Value, outer: Option<(&str, &str)>, output: &mut Output<'_>) {
    let parent = optional_text(run, &["parent_run_id"]).or(outer.map(|(_, id)| id.to_owned()));
    // `dotted_order` has a time and an id for each run from the root down.
    let root = text(run, &["dotted_order"]).split('.').next().and_then(|root| root.split_once('Z'));
    let trace_id = (run.get_str("trace_id").or(outer.map(|(trace_id, _)| trace_id)))
        .or(root.map(|(_, id)| id))
        .unwrap_or(id(run));
    for inner in run.at("child_runs").items() {
        add(inner, Some((trace_id, id(run))), output);
    }
    let [start, end] = ["start_time", "end_time"].map(|key| nanoseconds(run.at(key)));
    // A trace without its root is known to be still under way.
    if parent.is_none() && end.is_none() && text(run, &["run_type"]) == "chain" {
        return;
    }
    let ordered = ordered_start(run).or(start).or(end).unwrap_or_default();
    let took = end.zip(start).map_or(0, |(end, start)| end.saturating_sub(start));
    let span = Raw {
        id: id(run).to_owned(),
        parent,
        name: text(run, &["name"]).to_owned(),
        start: ordered,
        end: ordered.saturating_add(took),
        attributes: attributes(run),
        failed: optional_text(run, &["error"]),
        ..Raw::default()
    };
    output.traces().add(trace_id.to_owned(), span);
}

/// Its start as `dotted_order` has it, such as `20260131T093000123456`. LangSmith orders runs by
/// this, and `start_time` may disagree.
fn ordered_start(run: &Value) -> Option<u64> {
    let (time, _) = run.get_str("dotted_order")?.rsplit('.').next()?.split_once('Z')?;
    let (seconds, fraction) = time.split_at_checked(15)?;
    nanoseconds(&format!("{seconds}.{fraction}Z").into())
}

/// The JavaScript SDK writes milliseconds.
fn nanoseconds(time: &Value) -> Option<u64> {
    match time.as_f64() {
        Some(milliseconds) => Some(((milliseconds * 1e3) as u64).saturating_mul(1000)),
        None => Some(json::time(time)?.micros().saturating_mul(1000)),
    }
}

/// The run as LangSmith's own exporter of spans would describe it.
fn attributes(run: &Value) -> Value {
    let own = [
        (KIND, "run_type"),
        ("gen_ai.prompt", "inputs"),
        ("gen_ai.completion", "outputs"),
        ("gen_ai.tool.call.id", "extra.tool_call_id"),
        ("gen_ai.tool.definitions", "extra.invocation_params.tools"),
        ("gen_ai.request.model", "extra.invocation_params.model"),
        ("gen_ai.usage.input_tokens", "prompt_tokens"),
        ("gen_ai.usage.input_tokens", "extra.metadata.usage_metadata.input_tokens"),
        ("gen_ai.usage.output_tokens", "completion_tokens"),
        ("gen_ai.usage.output_tokens", "extra.metadata.usage_metadata.output_tokens"),
        ("gen_ai.usage.cache_read.input_tokens", "prompt_token_details.cache_read"),
    ];
    let mut attributes = BTreeMap::new();
    for (key, path) in own {
        let value = run.at(path);
        if !value.is_null() && value.as_i64() != Some(0) {
            attributes.entry(key.to_owned()).or_insert(value.clone());
        }
    }
    for (key, value) in run.at("extra.metadata").entries() {
        attributes.insert(format!("langsmith.metadata.{key}"), value.clone());
    }
    Value::map(attributes)
}
