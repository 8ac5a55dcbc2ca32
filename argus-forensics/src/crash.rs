//! Reads an exception for the data that caused it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use argus_core::{Category, Failure, Finding, Kind, Run, Status, Step, Value};

use crate::blame::Blame;
use crate::trail::Trail;
use crate::{conversation, flow};

type Cause<'a> = Option<(Blame<'a>, f64)>;

pub(crate) fn trace<'a>(run: &'a Run, crash: &'a Finding) -> Trail<'a> {
    let cause = match flow::step_of(run, crash) {
        // What a model gave a tool is in no field of the state.
        Some(step) if flow::crashed_tool(step).is_some_and(|tool| tool.id.is_some()) => None,
        Some(step) => step.error.as_ref().and_then(|error| Crash { run, step, error }.cause()),
        // An agent that is not a graph has no state, and each of its steps is a call.
        None if run.steps.iter().all(|step| step.input.is_null() && !step.calls.is_empty()) => None,
        None => run.error.as_ref().and_then(|error| between_steps(run, error)),
    };
    let in_conversation = conversation::behind_crash(run, crash);
    let cause = in_conversation.map(|alarm| (Blame::of(run, alarm), 0.9)).or(cause);
    let mut trail = Trail::from_finding(run, crash);
    if let Some((blame, confidence)) = cause {
        trail.caused_by(blame, confidence);
    }
    trail
}

/// The graph itself raised: it ran out of steps, or could not accept an update.
fn between_steps<'a>(run: &'a Run, error: &Failure) -> Cause<'a> {
    if error.class == "GraphRecursionError" {
        let known = run.summary.alarms().find(|finding| finding.category == Category::Loop);
        return known.map(|finding| (Blame::of(run, finding), 0.9)).or_else(|| busiest_node(run));
    }
    let is_stopped = |step: &&Step| {
        step.status == Status::Cancelled && error.message.contains(&format!("'{}'", step.node))
    };
    if let Some(step) = run.steps.iter().rfind(is_stopped) {
        return Some((
            Blame::on_step(step, format!("`{}` was stopped before it finished.", step.node)),
            0.9,
        ));
    }
    let is_named = |field: &str| {
        let names_it = |line: &str| line.split('.').next() == Some(field);
        error.message.lines().any(names_it) || error.message.contains(&format!("'{field}'"))
    };
    let named = flow::before(run, None).find_map(|step| {
        let (field, _) = step.update.entries().find(|(field, _)| is_named(field))?;
        Some((step, field))
    });
    let (step, field, confidence) = match named {
        Some((step, field)) => (step, field, 0.9),
        None => flow::before(run, None).find_map(|s| Some((s, s.update.entry(0)?.0, 0.4)))?,
    };
    let is_on_it = |f: &&Finding| f.step == Some(step.index) && f.top_field() == Some(field);
    let finding = run.summary.detections.iter().find(is_on_it);
    Some((finding.map_or_else(|| Blame::wrote(step, field), |f| Blame::of(run, f)), confidence))
}

fn busiest_node(run: &Run) -> Cause<'_> {
    let mut visits: BTreeMap<&str, (usize, &Step)> = BTreeMap::new();
    for step in &run.steps {
        visits.entry(&step.node).or_insert((0, step)).0 += 1;
    }
    let (times, first) =
        visits.into_values().max_by_key(|(times, step)| (*times, Reverse(step.index)))?;
    let message =
        format!("`{}` ran {times} times, and its cycle never reached an exit.", first.node);
    Some((Blame::on_step(first, message), 0.5))
}

struct Crash<'a> {
    run: &'a Run,
    step: &'a Step,
    error: &'a Failure,
}

impl<'a> Crash<'a> {
    fn cause(&self) -> Cause<'a> {
        let outside = [
            "Connect",
            "Timeout",
            "RateLimit",
            "Permission",
            "Authentication",
            "Import",
            "NameError",
        ];
        if outside.iter().any(|word| self.error.class.contains(word)) {
            return None;
        }
        match self.missing_key() {
            Some(key)
                if self.step.declared(key).is_some() && self.step.input.get(key).is_none() =>
            {
                self.never_written(key)
            }
            Some(key) => self
                .known_loss(key)
                .or_else(|| self.known_finding())
                .or_else(|| self.lacking_record(key))
                .or_else(|| self.unusable_value()),
            None => self.known_finding().or_else(|| self.unusable_value()),
        }
    }

    fn missing_key(&self) -> Option<&'a str> {
        let message = &self.error.message;
        let quoted = match self.error.class.as_str() {
            "KeyError" => {
                message.split_once("missing variables {").map_or(&**message, |(_, rest)| rest)
            }
            "AttributeError" if !message.starts_with("'NoneType'") => {
                message.split_once("no attribute ")?.1
            }
            _ => return None,
        };
        quoted.strip_prefix('\'')?.split('\'').next()
    }

    /// The fields that the failing line works with, or else all that the node reads.
    fn involved(&self) -> Vec<(&'a str, &'a Value)> {
        let codes = [self.step.code()].into_iter().chain(self.step.router());
        let is_on_line = |field: &str| {
            let mut lines = codes.clone().filter_map(|code| code.uses.get(field)).flatten();
            lines.any(|line| self.error.traceback.contains(line))
        };
        let on_line: Vec<_> =
            flow::reads(self.step).filter(|(field, _)| is_on_line(field)).collect();
        if on_line.is_empty() { flow::reads(self.step).collect() } else { on_line }
    }

    fn earlier(&self) -> impl Iterator<Item = &'a Step> {
        flow::before(self.run, Some(self.step))
    }

    fn earlier_findings(&self) -> impl Iterator<Item = &'a Finding> {
        let findings = self.run.summary.detections.iter().rev();
        findings.filter(|finding| self.earlier().any(|step| finding.step == Some(step.index)))
    }

    /// A detector has already seen `key` get lost.
    fn known_loss(&self, key: &str) -> Cause<'a> {
        let is_about_key = |finding: &&Finding| {
            let lost = finding.field.as_deref().and_then(|path| path.rsplit('.').next());
            finding.category == Category::Contract
                && (lost == Some(key) || finding.evidence.get_str(Finding::MEANT) == Some(key))
        };
        Some((Blame::of(self.run, self.earlier_findings().find(is_about_key)?), 0.9))
    }

    /// A declared field is absent, so some earlier step should have written it.
    fn never_written(&self, field: &str) -> Cause<'a> {
        let blame = |step: &'a Step, what: &str, confidence| {
            (Blame::new(step, field, format!("`{}` {what} `{field}`.", step.node)), confidence)
        };
        let meant_to = |step: &&Step| {
            step.code().writes.contains(field) || step.code().discards.contains(field)
        };
        let graph = self.step.contract.as_ref()?.graph();
        let skipped = graph.nodes.iter().find(|node| {
            node.code.writes.contains(field) && !self.step.node.ends_with(node.name.as_str())
        });
        self.known_loss(field)
            .or_else(|| {
                let step = self.earlier().find(meant_to)?;
                // Its own alarm, such as an error that it stored instead, says more.
                let alarm = self.run.summary.alarms().find(|f| f.step == Some(step.index));
                Some(alarm.map_or_else(
                    || blame(step, "did not return", 0.9),
                    |f| (Blame::of(self.run, f), 0.9),
                ))
            })
            .or_else(|| {
                let what = format!("routed past `{}`, which writes", skipped?.name);
                Some(blame(self.earlier().find(|step| !step.routes.is_empty())?, &what, 0.7))
            })
            .or_else(|| {
                Some((Blame::of(self.run, self.earlier_findings().find(|f| f.fires())?), 0.6))
            })
            .or_else(|| {
                let idle = self
                    .earlier()
                    .find(|step| step.changes().next().is_none() && step.routes.is_empty())?;
                Some(blame(idle, "returned nothing, and no other step wrote", 0.5))
            })
    }

    /// A detector has noted something wrong with a value that the failing line read.
    fn known_finding(&self) -> Cause<'a> {
        let involved = self.involved();
        let finding = self.earlier_findings().find(|finding| {
            let field = finding.evidence.get_str(Finding::MEANT).or(finding.top_field());
            involved.iter().any(|(name, _)| field == Some(name))
                && flow::reached(self.run, finding, self.step)
        })?;
        Some((Blame::of(self.run, finding), 0.9))
    }

    /// A record in the state lacks the key.
    fn lacking_record(&self, key: &str) -> Cause<'a> {
        let has_key = |value: &Value| value.any(&mut |part| part.get(key).is_some());
        let lacks_key = |value: &Value| {
            let is_incomplete = |record: &Value| record.kind() == Kind::Map && !has_key(record);
            is_incomplete(value) || value.items().any(is_incomplete)
        };
        self.involved().into_iter().filter(|(_, value)| lacks_key(value)).find_map(|(field, _)| {
            let dropped_it = |step: &&Step| {
                step.input.get(field).is_some_and(has_key)
                    && flow::written(step, field).is_some_and(lacks_key)
            };
            let (step, confidence) = match self.earlier().find(dropped_it) {
                Some(step) => (step, 0.9),
                None => (flow::writer(self.run, self.step, field, lacks_key)?, 0.6),
            };
            let message = format!("`{}` wrote `{field}` without the key `{key}`.", step.node);
            Some((Blame::new(step, &format!("{field}.{key}"), message), confidence))
        })
    }

    /// The exception describes a value, and an earlier step wrote one like it.
    fn unusable_value(&self) -> Cause<'a> {
        self.involved().into_iter().filter(|(_, value)| self.describes(value)).find_map(
            |(field, _)| {
                let step = flow::writer(self.run, self.step, field, |value| self.describes(value))?;
                Some((Blame::wrote(step, field), 0.7))
            },
        )
    }

    fn describes(&self, value: &Value) -> bool {
        let class = self.error.class.as_str();
        let message = self.error.message.as_str();
        let is_quoted =
            |part: &Value| part.as_str().is_some_and(|text| message.contains(&format!("'{text}'")));
        let is_bare = |part: &Value| part.is_empty() && !part.is_null();
        if message.contains("NoneType") {
            return value.any(&mut Value::is_null);
        }
        match class {
            "ZeroDivisionError" => {
                is_bare(value) || value.any(&mut |part| part.as_f64() == Some(0.0))
            }
            "IndexError" | "StopIteration" | "StatisticsError" => {
                is_bare(value) || value.entries().any(|(_, v)| is_bare(v))
            }
            "JSONDecodeError" | "OutputParserException" => {
                value.kind() == Kind::Text && self.step.calls.is_empty()
            }
            "TypeError" | "AttributeError" => false,
            _ => is_bare(value) || value.any(&mut |part| is_quoted(part)),
        }
    }
}
