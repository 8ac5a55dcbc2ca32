use argus_core::{Category, Finding, Probe, Rule, Schema, Severity, Sink, Step};

use crate::Settings;
use crate::heuristics::names;

pub(super) static RULE: Rule = Rule::new(
    "unknown_field",
    Category::Contract,
    "A node writes or reads a key that the state does not have",
    "LangGraph discards an undeclared key without a word. This is critical when the key looks \
     like a misspelling of a declared field, and a warning otherwise. It also fires when a node \
     looks up a misspelling of a field that it was given. Keys that a node was given, or that \
     are private to a subgraph it ran, do not count.\n\n\
     Correct the key, or declare it in the state.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    super::each_step(settings, |step, _, sink| {
        let Some(contract) = &step.contract else { return };
        let schema = &contract.graph().schema;
        if !schema.fields.is_empty() {
            check_writes(step, schema, sink);
            check_reads(step, schema, sink);
        }
    })
}

fn check_writes(step: &Step, schema: &Schema, sink: &mut dyn Sink) {
    for (key, value) in step.update.entries() {
        if schema.field(key).is_some() || step.input.get(key) == Some(value) {
            continue;
        }
        let declared = schema.fields.iter().map(|field| field.name.as_str());
        let unwritten = declared.filter(|name| step.update.get(name).is_none());
        let lost = format!(
            "`{}` returned `{key}`, which the state does not declare, so the value was discarded.",
            step.node
        );
        let finding = match names::meant(key, unwritten) {
            Some(meant) => RULE
                .finding(Severity::Critical, format!("{lost} It probably meant `{meant}`."))
                .with_evidence(Finding::MEANT, meant),
            // A router is handed the raw return value, so for it the key is not lost.
            None if step.router().is_some_and(|router| router.reads(key)) => continue,
            // A subgraph's private keys come out with its state, unless it sent a command.
            None if step.has_children && (step.routes.is_empty() || step.router().is_some()) => {
                continue;
            }
            None => RULE.finding(Severity::Warning, lost),
        };
        sink.raise(finding.at(step).on_field(key));
    }
}

fn check_reads(step: &Step, schema: &Schema, sink: &mut dyn Sink) {
    let code = step.code();
    for key in code.uses.keys().chain(&code.tests) {
        if step.input.get(key).is_some() || schema.field(key).is_some() || code.writes.contains(key)
        {
            continue;
        }
        let unread = step.input.entries().map(|(name, _)| name).filter(|name| !code.reads(name));
        if let Some(meant) = names::meant(key, unread) {
            let message = format!(
                "`{}` looks up `{key}`, which the state never has. It probably meant `{meant}`.",
                step.node
            );
            sink.raise(RULE.finding(Severity::Critical, message).at(step).on_field(key));
        }
    }
}
