//! What a page says of one step: its place in time, and what it changed.

use std::collections::HashSet;

use argus_core::{Kind, Run, Step, Value};

use super::values::{Shown, Values};

const MOST_FIELDS: usize = 50;

/// One field that a step wrote.
pub(super) struct Written<'a> {
    pub(super) field: &'a str,
    /// How many items or bytes it was given and gave back, which are left out of `new`.
    pub(super) kept: Option<String>,
    pub(super) old: Option<Shown>,
    pub(super) new: Shown,
}

pub(super) fn changes<'a>(step: &'a Step, values: &Values<'_>) -> Vec<Written<'a>> {
    let place = format!("step.{}", step.index);
    if step.update.kind() != Kind::Map || step.update.len() > MOST_FIELDS {
        let new = values.show(&step.update, format!("{place}.update"));
        let whole = Written { field: "returned", kept: None, old: None, new };
        return Vec::from_iter((!step.update.is_null()).then_some(whole));
    }
    let written = |(nth, (field, new)): (usize, (&'a str, &Value))| {
        let old = step.input.get(field);
        let (kept, added) = old.and_then(|old| growth(old, new)).unzip();
        // A reducer may add a list to the old one, so that is not shown as replaced.
        let replaced = old.filter(|old| kept.is_none() && old.item(0).is_none() && *old != new);
        Written {
            old: replaced.map(|old| values.show(old, format!("{place}.replaced.{nth}"))),
            new: values.show(added.as_ref().unwrap_or(new), format!("{place}.update.{nth}")),
            field,
            kept,
        }
    };
    step.update.entries().enumerate().map(written).collect()
}

/// If `new` goes on from `old`: how much that is, in words, and what follows it.
fn growth(old: &Value, new: &Value) -> Option<(String, Value)> {
    if old.is_empty() || new.len() <= old.len() {
        return None;
    } else if let Some((old, new)) = old.read().zip(new.read()) {
        return Some(("the text".to_owned(), new.strip_prefix(&*old)?.into()));
    }
    let are_lists = old.kind() == Kind::List && new.kind() == Kind::List;
    (are_lists && old.items().zip(new.items()).all(|(a, b)| a.is(b) || a == b)).then(|| {
        let added = (old.len()..new.len()).filter_map(|at| new.item(at).cloned());
        (format!("the {}", super::wording::count(old.len(), "item")), Value::list(added))
    })
}

/// The start and width of a step's bar, in percent of the run.
pub(super) fn bar(run: &Run, step: &Step) -> (f64, f64) {
    let (start, width) = match run.summary.duration_ms {
        0.0 => {
            let width = 100.0 / run.steps.len() as f64;
            (width * f64::from(step.index), width)
        }
        whole => (
            step.started_at.since(run.summary.started_at).as_secs_f64() * 1e5 / whole,
            step.duration_ms * 100.0 / whole,
        ),
    };
    ((start.min(98.0) * 10.0).round() / 10.0, (width.max(2.0) * 10.0).round() / 10.0)
}

pub(super) fn cost(step: &Step) -> Option<f64> {
    step.calls.iter().filter_map(|call| call.cost_usd).reduce(|a, b| a + b)
}

/// Whether a run's steps are the nodes of a graph, and not just its calls one after another.
pub(super) fn is_a_graph(run: &Run) -> bool {
    let speaking: HashSet<u32> = run.messages.iter().filter_map(|message| message.step).collect();
    let is_a_node = |step: &Step| {
        !step.input.is_null() || step.calls.is_empty() && !speaking.contains(&step.index)
    };
    run.messages.is_empty() || run.steps.iter().any(is_a_node)
}
