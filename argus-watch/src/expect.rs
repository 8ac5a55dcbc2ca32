//! The `expect` option: the user's own rules about which tools are called, and how.

use std::collections::BTreeMap;
use std::sync::Arc;

use argus_core::{Call, CallKind, Category, Detector, Finding, FindingLog, Kind, Probe, Rule};
use argus_core::{Part, Run, Severity, Signal, Sink, Subject, Value};
use argus_detectors::{Yield, as_data, was_declined, yield_of};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::choices::Glob;

static RULE: Rule = Rule::new(
    "expectation",
    Category::Custom,
    "A tool call breaks one of your `expect` rules",
    "Fires when a tool is called before another one has succeeded, too often, with an argument \
     out of bounds, or at all, as the option `expect` says.\n\n\
     Put the rule in the prompt, and have the tool itself refuse a call that breaks it.",
);

/// One entry of `expect`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Expectation(Written);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(skip_serializing_if = "Option::is_none")]
    graph: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    never: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<u32>,
    /// By dotted path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arguments: BTreeMap<String, Bounds>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounds {
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    one_of: Option<Vec<Json>>,
}

impl TryFrom<Written> for Expectation {
    type Error = &'static str;

    fn try_from(rule: Written) -> Result<Self, Self::Error> {
        let has_demand =
            rule.before.is_some() || rule.at_most.is_some() || !rule.arguments.is_empty();
        let is_open = |it: &Bounds| it.min.is_none() && it.max.is_none() && it.one_of.is_none();
        let is_reversed = |it: &Bounds| it.min.zip(it.max).is_some_and(|(min, max)| min > max);
        let is_list =
            |name: &Glob| name.to_string().contains(',') && !name.to_string().contains('{');
        let has_list = [&rule.never, &rule.call, &rule.before].into_iter().flatten().any(is_list);
        match (&rule.never, &rule.call) {
            _ if has_list => {
                Err("write one rule for each tool, or a glob such as \"{drop,delete}_*\"")
            }
            _ if rule.arguments.values().any(is_reversed) => Err("`min` is above `max`"),
            (None, None) => Err("a rule needs `call` or `never`"),
            (Some(_), call) if has_demand || call.is_some() => {
                Err("`never` goes only with `graph`")
            }
            (None, Some(_)) if !has_demand => {
                Err("`call` needs `before`, `at_most` or `arguments`")
            }
            _ if rule.arguments.values().any(is_open) => {
                Err("an argument needs `min`, `max` or `one_of`")
            }
            _ if rule.arguments.keys().any(|path| path.contains('[')) => {
                Err("write a path into a list as `items.0.price` or `items.*.price`")
            }
            _ => Ok(Self(rule)),
        }
    }
}

impl From<Expectation> for Written {
    fn from(rule: Expectation) -> Self {
        rule.0
    }
}

/// Models often write a number as text.
fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.is_finite())
}

/// The values at a dotted path, in which `*` stands for each item of a list.
fn values_at<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![root], |found, key| {
        let inside = |value: &'a Value| match key {
            "*" => value.children().collect(),
            _ => Vec::from_iter(value.get(key).or_else(|| value.item(key.parse().ok()?))),
        };
        found.into_iter().flat_map(inside).collect()
    })
}

impl Bounds {
    fn allows(&self, choice: &Value) -> bool {
        let is_it = |allowed: &Json| match allowed.as_f64() {
            Some(allowed) => number(choice) == Some(allowed),
            None if choice.as_f64().is_some() => {
                allowed.as_str().and_then(|text| text.parse().ok()) == choice.as_f64()
            }
            None => serde_json::to_value(choice).is_ok_and(|choice| choice == *allowed),
        };
        self.one_of.as_ref().is_none_or(|allowed| allowed.iter().any(is_it))
    }

    /// How `value` lies outside them. `min` and `max` measure a list by its length.
    fn breach(&self, value: &Value) -> Option<String> {
        if value.is_null() || value.as_str().is_some_and(|text| text.contains("[REDACTED]")) {
            return None;
        }
        let is_list = value.kind() == Kind::List;
        let mut choices = value.items().chain((!is_list).then_some(value));
        if let Some(wrong) = choices.find(|choice| !self.allows(choice)) {
            return Some(format!("has {}, which is not one of the values allowed", wrong.brief()));
        }
        self.min.or(self.max)?;
        let (size, shown) = match number(value) {
            _ if is_list => (value.len() as f64, format!("has {} items", value.len())),
            Some(number) => (number, format!("is {}", value.brief())),
            None => return Some(format!("is {}, which is not a number", value.brief())),
        };
        let below = self.min.filter(|min| size < *min).map(|min| format!("below {min}"));
        let above = self.max.filter(|max| size > *max).map(|max| format!("above {max}"));
        Some(format!("{shown}, which is {}", below.or(above)?))
    }
}

/// One rule, over one run.
struct Check {
    rule: Written,
    /// The first success of the rule's `call`, with the reply that asked for it.
    first: Option<Option<u32>>,
    successes: u32,
}

impl Check {
    /// What `call` breaks. A call from an earlier turn has no step, and only counts as done.
    fn see(&mut self, call: &Call) -> Option<String> {
        let Written { never, call: own, before, at_most, arguments, .. } = &self.rule;
        let name = &call.name;
        let is_named = |tools: &Option<Glob>| tools.as_ref().is_some_and(|it| it.matches(name));
        let is_own = is_named(own);
        // Calls that one reply asks for run side by side, and neither knows the other's result.
        let is_prepared = self.first.is_some_and(|by| by.is_none() || by != call.asked_by);
        let has_worked = is_own && matches!(yield_of(call), Yield::Something | Yield::Nothing);
        if has_worked {
            self.first.get_or_insert(call.asked_by);
            self.successes += u32::from(call.step.is_some());
        }
        call.step?;
        if is_named(never) {
            return Some(format!("`{name}` was called, and must never be."));
        }
        if let Some(needed) = own.as_ref().filter(|_| is_named(before) && !is_own && !is_prepared) {
            return Some(format!("`{name}` was called before `{needed}` had succeeded."));
        }
        if let Some(most) = at_most.filter(|most| has_worked && self.successes - 1 == *most) {
            return Some(format!("`{name}` succeeded more often than the {most} allowed."));
        }
        let given = as_data(&call.arguments);
        arguments.iter().filter(|_| is_own).find_map(|(path, bounds)| {
            let breach = values_at(&given, path).into_iter().find_map(|it| bounds.breach(it))?;
            Some(format!("In a call of `{name}`, `{path}` {breach}."))
        })
    }
}

struct Checks(Vec<Check>);

impl Checks {
    fn new(rules: &[Expectation], graph: &str) -> Self {
        let applies =
            |rule: &&Expectation| rule.0.graph.as_ref().is_none_or(|it| it.matches(graph));
        let start = |rule: &Expectation| Check { rule: rule.0.clone(), first: None, successes: 0 };
        Self(rules.iter().filter(applies).map(start).collect())
    }

    fn see(&mut self, call: &Call, sink: &mut dyn Sink) {
        if call.kind == CallKind::Model || was_declined(call) {
            return;
        }
        let breaches: Vec<_> = self.0.iter_mut().filter_map(|check| check.see(call)).collect();
        if !breaches.is_empty() {
            sink.raise(RULE.finding(Severity::Critical, breaches.join(" ")).on_call(call));
        }
    }
}

/// What `rules` would have raised on a stored run.
pub fn breaches_in(run: &Run, rules: &[Expectation]) -> Vec<Finding> {
    let mut checks = Checks::new(rules, &run.summary.graph);
    let mut findings = FindingLog::default();
    // The calls of earlier turns are kept only as messages.
    let earlier = || run.messages.iter().filter(|message| message.step.is_none());
    let names: BTreeMap<_, _> =
        earlier().flat_map(|it| it.tool_calls()).map(|(id, name, _)| (id, name)).collect();
    for part in earlier().flat_map(|message| &message.parts) {
        if let Part::ToolResult { id, name, content, is_error: false, .. } = part {
            let mut call = Call::new(CallKind::Tool, names.get(&**id).copied().unwrap_or(name));
            call.result = content.clone();
            checks.see(&call, &mut findings);
        }
    }
    let mut calls: Vec<_> = run.calls().collect();
    calls.sort_by_key(|call| call.index);
    calls.into_iter().for_each(|call| checks.see(call, &mut findings));
    findings.into_findings()
}

pub(crate) struct Expectations(pub(crate) Arc<[Expectation]>);

impl Detector for Expectations {
    fn rules(&self) -> &[Rule] {
        std::slice::from_ref(&RULE)
    }

    fn wants(&self) -> argus_core::Signals {
        if self.0.is_empty() { argus_core::Signals::NONE } else { argus_core::Signals::CALL }
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        let mut checks = Checks::new(&self.0, &subject.name);
        argus_core::probe(move |_, signal, sink| {
            if let Signal::Call(call) = signal {
                checks.see(call, sink);
            }
        })
    }
}
