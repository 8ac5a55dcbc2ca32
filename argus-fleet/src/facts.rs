//! The little that questions about many runs need to know of each.

use std::collections::BTreeMap;

use argus_core::{Call, CallKind, Kind, Outcome, Role, Run, RunSummary, Status, Usage, Value};
use argus_detectors::{Yield, as_data, yield_of};

const MOST_ATTRIBUTES: usize = 200;
const MOST_KEYS: usize = 50;
const LONGEST_ARGUMENT: usize = 60;
const USER_KEYS: [&str; 5] = ["user.id", "user_id", "userId", "enduser.id", "user"];

/// One run, in numbers.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Its id.
    pub id: String,
    /// Whether the run itself is still there to be shown.
    pub is_stored: bool,
    /// Its release.
    pub release: Option<String>,
    /// Whether a detection fired.
    pub is_failing: bool,
    /// Whether it ended with an exception, which no rule has to judge.
    pub has_crashed: bool,
    /// The version of the rules that judged it.
    pub rules_version: String,
    /// A hash of its system prompts.
    pub prompt: Option<String>,
    /// What a person knows of it.
    pub outcome: Option<Outcome>,
    /// Tokens in and out.
    pub tokens: u64,
    /// Its cost.
    pub cost_usd: Option<f64>,
    /// How long it took.
    pub duration_ms: f64,
    /// How many steps it has.
    pub steps: u64,
    /// Its tools, its models, and the rules that fired.
    pub uses: Vec<Use>,
}

/// What a [`Use`] is of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseKind {
    /// A tool or a retriever.
    #[default]
    Tool,
    /// A model.
    Model,
    /// A rule that fired.
    Rule,
}

/// All that one run did with one tool, model or rule.
#[derive(Clone, Debug, Default)]
pub struct Use {
    /// What it is of.
    pub kind: UseKind,
    /// Its name.
    pub name: String,
    /// How often it was called.
    pub calls: u64,
    /// How many of those failed.
    pub failures: u64,
    /// How many found nothing.
    pub empties: u64,
    /// The mean time of a call, if the source tells.
    pub call_ms: Option<f64>,
    /// A model's tokens.
    pub usage: Usage,
    /// Their cost.
    pub cost_usd: Option<f64>,
    /// The type of a tool's first result, under the empty key, and of each of its keys.
    pub shape: BTreeMap<String, String>,
    /// The short arguments of a tool's first call that failed, or else of its last.
    pub arguments: BTreeMap<String, String>,
}

impl Facts {
    /// The facts of `run`.
    pub fn of(run: &Run) -> Self {
        let summary = &run.summary;
        let prompts = prompts_of(run).map(|text| text.digest());
        Self {
            id: summary.id.clone(),
            is_stored: true,
            release: summary.release.clone(),
            is_failing: summary.is_failing(),
            has_crashed: summary.status == Status::Failed,
            rules_version: summary.rules_version.clone(),
            prompt: prompts.reduce(u64::wrapping_add).map(|hash| format!("{:x}", hash >> 32)),
            outcome: summary.outcome,
            tokens: summary.usage.total(),
            cost_usd: summary.cost_usd,
            duration_ms: summary.duration_ms,
            steps: summary.step_count.into(),
            uses: uses_of(run),
        }
    }

    pub(crate) fn used(&self, kind: UseKind) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(move |used| used.kind == kind)
    }
}

pub(crate) fn prompts_of(run: &Run) -> impl Iterator<Item = Value> {
    run.messages.iter().filter(|message| message.role == Role::System).map(|it| it.text())
}

/// Each model call's tokens. Those that a log gives only as a total go to the run's only model.
pub(crate) fn model_usage(run: &Run) -> impl Iterator<Item = (&str, Usage)> {
    let calls = || run.calls().filter(|call| call.kind == CallKind::Model);
    let mut rest = run.summary.usage;
    for Call { usage, .. } in calls() {
        rest.input_tokens = rest.input_tokens.saturating_sub(usage.input_tokens);
        rest.output_tokens = rest.output_tokens.saturating_sub(usage.output_tokens);
        rest.cached_tokens = rest.cached_tokens.saturating_sub(usage.cached_tokens);
    }
    let only = calls().next().filter(|first| calls().all(|call| call.name == first.name));
    let rest = (rest.total() > 0).then(|| (only.map_or("", |call| &call.name), rest));
    calls().map(|call| (&*call.name, call.usage)).chain(rest)
}

fn uses_of(run: &Run) -> Vec<Use> {
    let mut calls = BTreeMap::<(UseKind, &str), Vec<&Call>>::new();
    for call in run.calls() {
        let kind = if call.kind == CallKind::Model { UseKind::Model } else { UseKind::Tool };
        calls.entry((kind, &call.name)).or_default().push(call);
    }
    calls.extend(run.summary.alarms().map(|alarm| ((UseKind::Rule, &*alarm.kind), Vec::new())));
    let mut spent = BTreeMap::<&str, Usage>::new();
    model_usage(run).for_each(|(model, usage)| *spent.entry(model).or_default() += usage);
    let summed = |((kind, name), calls): ((UseKind, &str), Vec<&Call>)| {
        let times: Vec<f64> = calls.iter().filter_map(|call| call.duration_ms).collect();
        let mut used = Use { kind, name: name.to_owned(), ..Use::default() };
        used.calls = calls.len() as u64;
        used.call_ms = (!times.is_empty()).then(|| times.iter().sum::<f64>() / times.len() as f64);
        if kind == UseKind::Model {
            used.failures = calls.iter().filter(|call| call.error.is_some()).count() as u64;
            used.usage = spent.get(name).copied().unwrap_or_default();
            used.cost_usd = run.summary.cost_by_model.get(name).copied();
        } else {
            count_results(&mut used, &calls);
        }
        used
    };
    calls.into_iter().map(summed).collect()
}

fn count_results(used: &mut Use, calls: &[&Call]) {
    let mut first_failed = None;
    for call in calls {
        match yield_of(call) {
            Yield::Failure => {
                used.failures += 1;
                first_failed.get_or_insert(call);
            }
            Yield::Nothing => used.empties += 1,
            Yield::Something if used.shape.is_empty() => used.shape = shape_of(&call.result),
            _ => {}
        }
    }
    let arguments = first_failed
        .or(calls.last())
        .iter()
        .flat_map(|call| call.arguments.entries())
        .filter(|(_, value)| is_plain(value) && value.len() <= LONGEST_ARGUMENT)
        .take(MOST_KEYS)
        .map(|(key, value)| (key.to_owned(), value.to_string()))
        .collect();
    used.arguments = arguments;
}

fn shape_of(result: &Value) -> BTreeMap<String, String> {
    let type_of = |value: &Value| match value.kind() {
        Kind::Null => Some("null"),
        Kind::Bool => Some("true or false"),
        Kind::Int | Kind::Float => Some("a number"),
        Kind::List => Some("a list"),
        Kind::Map => Some("an object"),
        Kind::Text => Some("text"),
        _ => None,
    };
    let is_json = |text: &&str| text.starts_with(['{', '[']);
    let text = result.as_str().filter(is_json);
    // What was cut to size, and so does not parse, has no shape to tell.
    if text.is_some_and(|text| text.contains("[TRUNCATED")) {
        return BTreeMap::new();
    }
    let parsed = text.and_then(|text| serde_json::from_str(text).ok());
    let result: Value = parsed.unwrap_or_else(|| as_data(result));
    let record = result.item(0).unwrap_or(&result);
    let parts = [("", &result)].into_iter().chain(record.entries().take(MOST_KEYS));
    parts.filter_map(|(key, value)| Some((key.to_owned(), type_of(value)?.to_owned()))).collect()
}

fn is_plain(value: &Value) -> bool {
    matches!(value.kind(), Kind::Bool | Kind::Int | Kind::Float | Kind::Text)
}

/// The first 200 plain values of a run's metadata, as text. Nested ones have dotted keys.
pub fn attributes_of(run: &RunSummary) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    let mut maps = vec![(String::new(), &run.metadata)];
    while let Some((prefix, map)) = maps.pop() {
        for (key, value) in map.entries() {
            if found.len() == MOST_ATTRIBUTES {
                return found;
            } else if is_plain(value) {
                found.insert(format!("{prefix}{key}"), value.to_string());
            } else if value.kind() == Kind::Map {
                maps.push((format!("{prefix}{key}."), value));
            }
        }
    }
    found
}

fn first_of(metadata: &Value, keys: &[&str]) -> Option<String> {
    let values = keys.iter().filter_map(|key| metadata.get(key)).filter(|value| is_plain(value));
    values.map(|value| value.to_string().trim().to_owned()).find(|text| !text.is_empty())
}

/// The release that a run's metadata names.
pub fn release_in(metadata: &Value) -> Option<String> {
    first_of(metadata, &["release", "service.version"])
}

/// The user that a run's metadata names.
pub fn user_of(run: &RunSummary) -> Option<String> {
    first_of(&run.metadata, &USER_KEYS)
}
