//! Where two runs part.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use argus_core::{
    Call, CallKind, Change, Finding, Kind, Run, RunSummary, Step, Usage, Value, Verdict,
};
use serde::{Deserialize, Serialize};

const MOST_CHANGES: usize = 20;
/// Parts of a message that differ on every run.
const INCIDENTAL: [&str; 5] =
    ["id", "tool_call_id", "response_metadata", "usage_metadata", "additional_kwargs"];

/// How one run differs from another. Pairs hold the first run's value, then the second's.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// The runs.
    pub ids: [String; 2],
    /// How what the runs were given differs.
    pub input: Vec<Change>,
    /// The steps that differ. The runs part at the first.
    pub steps: Vec<StepDiff>,
    /// Alarms that only the second has.
    pub gained: Vec<Finding>,
    /// Alarms that only the first has.
    pub lost: Vec<Finding>,
    /// How long they took.
    pub duration_ms: [f64; 2],
    /// Their tokens.
    pub usage: [Usage; 2],
}

/// One visit to a node, in both runs or in only one.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StepDiff {
    /// The node.
    pub node: String,
    /// Its index in each run.
    pub step: [Option<u32>; 2],
    /// How it ended in each run, if that differs: a status, or an exception.
    pub outcome: Option<[String; 2]>,
    /// Where it routed to in each run, if that differs.
    pub routes: Option<[Vec<String>; 2]>,
    /// Up to 20 differences in what it was given. Only the first step that differs has them.
    pub input: Vec<Change>,
    /// Up to 20 differences in the models and tools that it called.
    pub calls: Vec<Change>,
    /// Up to 20 differences in what it returned.
    pub update: Vec<Change>,
}

impl StepDiff {
    /// Its index in the first run, or in the second if only that has it.
    pub fn index(&self) -> u32 {
        self.step[0].or(self.step[1]).unwrap_or(0)
    }
}

/// Compares two runs, pairing the nth visit to a node in one with the nth in the other.
pub fn diff(a: &Run, b: &Run) -> Diff {
    let mut visits: HashMap<&str, VecDeque<&Step>> = HashMap::new();
    b.steps.iter().for_each(|step| visits.entry(&step.node).or_default().push_back(step));
    let partner = |step: &Step| visits.get_mut(&*step.node)?.pop_front();
    let partners: Vec<_> = a.steps.iter().map(partner).collect();
    let mut pairs: Vec<_> = a.steps.iter().map(Some).zip(partners).collect();
    pairs.extend(visits.into_values().flatten().map(|step| (None, Some(step))));
    let in_a = Nesting::of(a);
    let in_b = Nesting::of(b);
    pairs.sort_by_cached_key(|pair| {
        let (step, nesting) = match *pair {
            (Some(step), _) => (step, &in_a),
            (None, step) => (step?, &in_b),
        };
        // A step repeats the work of those inside it, so they come first, unless it gave them
        // something else to work on.
        let is_the_source = pair.0.zip(pair.1).is_some_and(|(a, b)| {
            let given = in_a.first_inside.get(&a.index).zip(in_b.first_inside.get(&b.index));
            given.is_some_and(|(a, b)| !changes(&a.input, &b.input).is_empty())
        });
        let last = nesting.last_inside.get(&step.index).filter(|_| !is_the_source);
        Some((last.copied().unwrap_or(step.index), Reverse(step.ancestors.len())))
    });
    let mut steps = Vec::new();
    for (a, b) in pairs {
        steps.extend(compare_steps(a, b, steps.is_empty()));
    }
    let only_in = |one: &RunSummary, other: &RunSummary| {
        one.alarms().filter(|f| !other.alarms().any(|g| g.is_alike(f))).cloned().collect()
    };
    let input = changes(&a.input, &b.input);
    let a = &a.summary;
    let b = &b.summary;
    Diff {
        ids: [a.id.clone(), b.id.clone()],
        input,
        steps,
        gained: only_in(b, a),
        lost: only_in(a, b),
        duration_ms: [a.duration_ms, b.duration_ms],
        usage: [a.usage, b.usage],
    }
}

/// The steps inside each step that has any.
#[derive(Default)]
struct Nesting<'a> {
    first_inside: HashMap<u32, &'a Step>,
    last_inside: HashMap<u32, u32>,
}

impl<'a> Nesting<'a> {
    fn of(run: &'a Run) -> Self {
        let mut nesting = Self::default();
        for step in &run.steps {
            for outer in &step.ancestors {
                nesting.first_inside.entry(*outer).or_insert(step);
                nesting.last_inside.insert(*outer, step.index);
            }
        }
        nesting
    }
}

/// Whether a replay has fixed its original.
pub fn compare(original: &RunSummary, replay: &RunSummary) -> Verdict {
    let class = |finding: &Finding| finding.evidence.get("exception").cloned();
    match (original.main_alarm(), replay.is_failing()) {
        (None, false) => Verdict::StillPassing,
        (Some(_), false) => Verdict::Fixed,
        (Some(old), _)
            if replay.alarms().any(|new| new.is_alike(old) && class(new) == class(old)) =>
        {
            Verdict::StillFailing
        }
        _ => Verdict::FailingDifferently,
    }
}

fn compare_steps(a: Option<&Step>, b: Option<&Step>, is_first: bool) -> Option<StepDiff> {
    let outcome = |step: Option<&Step>| match step {
        Some(Step { error: Some(error), .. }) => error.brief(),
        Some(step) => step.status.to_string(),
        None => "did not run".to_owned(),
    };
    let mut found = StepDiff {
        node: a.or(b)?.node.clone(),
        step: [a, b].map(|step| Some(step?.index)),
        outcome: Some([a, b].map(outcome)).filter(|[a, b]| a != b),
        routes: None,
        input: Vec::new(),
        calls: Vec::new(),
        update: Vec::new(),
    };
    if let Some((a, b)) = a.zip(b) {
        found.routes = (a.routes != b.routes).then(|| [a.routes.clone(), b.routes.clone()]);
        found.update = changes(&a.update, &b.update);
        // What a node returns mostly repeats the results of its calls.
        let calls = |step| calls_of(step, found.update.is_empty());
        found.calls = changes(&calls(a), &calls(b));
        let is_alike = found.update.is_empty() && found.calls.is_empty();
        if found.outcome.is_none() && found.routes.is_none() && is_alike {
            return None;
        }
        if is_first {
            found.input = changes(&a.input, &b.input);
        }
    }
    Some(found)
}

/// A step's calls by name, since those that run side by side end in any order.
fn calls_of(step: &Step, with_results: bool) -> Value {
    let mut calls: Vec<&Call> = step.calls.iter().collect();
    calls.sort_by_cached_key(|call| (&call.name, call.arguments.digest()));
    let describe = |call: &&Call| {
        let mut fields = vec![("arguments", call.arguments.clone())];
        fields.extend(call.error.as_ref().map(|error| ("error", error.brief().into())));
        if with_results {
            let name = if call.kind == CallKind::Model { "reply" } else { "result" };
            fields.push((name, call.result.clone()));
        }
        fields.retain(|(_, value)| !value.is_null());
        Value::map(fields)
    };
    Value::map(calls.chunk_by(|a, b| a.name == b.name).flat_map(|alike| {
        alike.iter().zip(1..).map(move |(call, nth)| match nth {
            1 => (call.name.clone(), describe(call)),
            _ => (format!("{} (call {nth})", call.name), describe(call)),
        })
    }))
}

fn changes(old: &Value, new: &Value) -> Vec<Change> {
    let mut found = Vec::new();
    let or_empty =
        |state: &Value| if state.is_null() { Value::map::<&str>([]) } else { state.clone() };
    descend("", &or_empty(old), &or_empty(new), &mut found);
    found
}

fn descend(path: &str, old: &Value, new: &Value, found: &mut Vec<Change>) {
    if found.len() >= MOST_CHANGES || old.digest() == new.digest() {
        return;
    }
    let mut into = |key: &str, old: Option<&Value>, new: Option<&Value>| {
        let path = if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        descend(&path, old.unwrap_or(&Value::NULL), new.unwrap_or(&Value::NULL), found);
    };
    match (old.kind(), new.kind()) {
        (Kind::Map, Kind::Map) => {
            let is_message = old.get_str("type") == Some("tool_call")
                || old.class().is_some_and(|class| class.starts_with("langchain_core.messages."));
            let added = new.entries().filter(|(key, _)| old.get(key).is_none());
            for (key, _) in old.entries().chain(added) {
                if !(is_message && INCIDENTAL.contains(&key)) {
                    into(key, old.get(key), new.get(key));
                }
            }
        }
        (Kind::List, Kind::List) if !old.is_empty() && !new.is_empty() => {
            (0..old.len().max(new.len()))
                .for_each(|at| into(&at.to_string(), old.item(at), new.item(at)));
        }
        _ => found.push(Change { field: path.to_owned(), old: old.clone(), new: new.clone() }),
    }
}
