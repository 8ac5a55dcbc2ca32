//! Why an agent's run failed, in the parts that tell one incident from another.

use argus_core::{Call, Failure, Finding, Run, RunSummary, Subject};
use serde::{Deserialize, Serialize};

use crate::hashed::digest_of;
use crate::{Fault, Symptom};

const MOST_IN_A_RUN: usize = 5;

/// Runs with one cause are one incident. The wording of a message is no part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Cause {
    /// The graph.
    pub graph: String,
    /// The rule that fired.
    pub rule: String,
    /// The node, unless a tool is at fault.
    pub node: Option<String>,
    /// The tool.
    pub tool: Option<String>,
    /// The field, with `*` for each index or id in its path.
    pub field: Option<String>,
    /// The class of the exception.
    pub exception: Option<String>,
}

fn without_ids(field: &str) -> String {
    let is_id = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits == part.len() || digits >= 4
    };
    let parts = field.split('.').enumerate();
    let parts = parts.map(|(at, part)| if at > 0 && is_id(part) { "*" } else { part });
    parts.collect::<Vec<_>>().join(".")
}

impl Cause {
    /// That of the root cause of a run in which a detection fired, and then those of the alarms
    /// that it does not account for.
    pub fn all_of(run: &Run) -> Vec<Self> {
        let Some(main) = run.summary.main_alarm() else { return Vec::new() };
        let chain = run.summary.forensics.iter().flat_map(|found| &found.chain);
        let is_apart = |alarm: &&Finding| {
            alarm.step.is_some() && chain.clone().all(|link| link.step != alarm.step)
        };
        let mut causes = vec![Self::of(run, main)];
        for cause in run.summary.alarms().filter(is_apart).map(|alarm| Self::of(run, alarm)) {
            let is_at_the_same_place =
                |known: &Self| (&known.node, &known.tool) == (&cause.node, &cause.tool);
            if causes.len() < MOST_IN_A_RUN && !causes.iter().any(is_at_the_same_place) {
                causes.push(cause);
            }
        }
        causes
    }

    fn of(run: &Run, alarm: &Finding) -> Self {
        let mut cause = Self::named_by(&run.summary.graph, alarm);
        // The findings of store format 1 leave some parts to the step.
        let step = alarm.step.and_then(|index| run.steps.get(index as usize));
        let has_failed =
            |call: &&Call| call.error.is_some() && Some(&*call.name) == alarm.blamed_tool();
        let call = step.and_then(|step| match &*alarm.kind {
            "crash" => step.tool_that_raised(),
            _ => step.calls.iter().find(has_failed),
        });
        if let Some(call) = call.filter(|_| run.summary.rules_version.is_empty()) {
            let class = call.error.as_ref().and_then(Failure::specific_class);
            cause.exception = class.map(str::to_owned).or(cause.exception);
            cause.tool = Some(call.name.clone());
            cause.node = None;
        }
        cause
    }

    /// As much as the finding itself tells.
    pub fn named_by(graph: &str, alarm: &Finding) -> Self {
        Self {
            graph: graph.to_owned(),
            rule: alarm.kind.clone(),
            node: alarm.node.clone().filter(|_| alarm.blamed_tool().is_none()),
            tool: alarm.blamed_tool().map(str::to_owned),
            field: alarm.field.as_deref().map(without_ids),
            exception: alarm.evidence.get_str(Finding::EXCEPTION).map(str::to_owned),
        }
    }

    /// A hash of its parts. Stores keep it, so it never changes.
    pub fn key(&self) -> String {
        let Self { graph, rule, node, tool, field, exception } = self;
        digest_of(&(graph, rule, node, tool, field, exception))[..16].to_owned()
    }

    /// The entry of the `ignore` option that leaves out its findings.
    pub fn ignore_entry(&self) -> String {
        let Self { graph, rule, node, tool, field, exception } = self;
        let names = ["rule", "graph", "node", "tool", "field", "exception"];
        let values = [
            Some(rule),
            Some(graph),
            node.as_ref(),
            tool.as_ref(),
            field.as_ref(),
            exception.as_ref(),
        ];
        let entry = |(name, value): (&str, Option<&String>)| {
            let is_syntax = |c| "?[]{}\\".contains(c) || c == '*' && name != "field";
            let literal = |c| if is_syntax(c) { format!("\\{c}") } else { String::from(c) };
            let glob: String = value?.chars().map(literal).collect();
            Some(format!("{name}: {}", serde_json::Value::from(glob)))
        };
        let entries: Vec<_> = names.into_iter().zip(values).filter_map(entry).collect();
        format!("{{{}}}", entries.join(", "))
    }

    /// The fault, as `run` shows it.
    pub fn fault(&self, run: &RunSummary) -> Option<Fault> {
        let main = run.main_alarm()?;
        let is_own = |alarm: &&Finding| Self::named_by(&run.graph, alarm) == *self;
        let alarm = [main].into_iter().chain(run.alarms()).find(is_own).unwrap_or(main);
        let mut forensics = run.forensics.clone().filter(|_| alarm == main).unwrap_or_default();
        let root = &mut forensics.root_cause;
        let said = if root.explanation.is_empty() { &alarm.message } else { &root.explanation };
        root.explanation = argus_core::excerpt(said, 399);
        let place = root.location.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let name = self.tool.as_ref().or(root.node.as_ref()).or(self.node.as_ref());
        let guidance = format!("Change `{}`{place}.", name.unwrap_or(&self.graph));
        let mut fault = Fault::new(self.key(), Subject::graph(&*self.graph), forensics);
        let finding = alarm.clone().with_evidence("run", &*run.id);
        fault.symptoms.push(Symptom::new(fault.subject.clone(), finding));
        let advice = &mut fault.recommendation;
        advice.reasons.push(IN_THE_CODE.to_owned());
        advice.guidance.push(guidance);
        let commands = [["argus", "show", &run.id], ["argus", "explain", &alarm.kind]];
        advice
            .commands
            .extend(commands.into_iter().filter_map(|words| shlex::try_join(words).ok()));
        Some(fault)
    }
}

pub(crate) const IN_THE_CODE: &str = "The fault is in the agent's code, which Argus does not edit.";
