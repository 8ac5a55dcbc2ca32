use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Status, Step};
use rustc_hash::FxHashSet;

use crate::Settings;
use crate::heuristics::names;

pub(super) static RULE: Rule = Rule::new(
    "dropped_input",
    Category::Contract,
    "A node looks up a key that the graph was given, and a schema has dropped",
    "LangGraph passes on only the keys that the graph's input schema, its state and the node's \
     own input type declare. Fires when a node looks up a key that was dropped on the way, or one \
     that the caller misspelt, and so gets its default. A spare key that nothing reads is fine.\n\n\
     Declare the key in each of those schemas, or correct the caller.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    let mut told = FxHashSet::default();
    argus_core::probe(move |_, signal, sink| {
        let Signal::Step(step) = signal else { return };
        if step.status == Status::Completed {
            for key in &step.observed.withheld {
                if let Some(finding) = check(step, key).filter(|_| told.insert(key.clone())) {
                    sink.raise(finding.at(step).on_field(key).observed());
                }
            }
        }
    })
}

fn check(step: &Step, key: &str) -> Option<Finding> {
    let (node, code) = (&step.node, step.code());
    let router = step.router().filter(|_| step.declared(key).is_none());
    if step.update.get(key).is_some() || step.mutated.get(key).is_some() {
        return None;
    }
    if code.reads(key) || router.is_some_and(|router| router.reads(key)) {
        let message =
            format!("`{node}` looks up `{key}`, which the graph had, but a schema leaves it out.");
        return Some(RULE.finding(Severity::Critical, message));
    }
    let read = code.uses.keys().chain(&code.tests).map(String::as_str);
    let missing = read.filter(|name| step.input.get(name).is_none() && !code.writes.contains(*name));
    let is_callers = step.declared(key).is_none() && step.ancestors.is_empty();
    let meant = names::meant(key, missing).filter(|_| is_callers)?;
    let message = format!(
        "`{node}` found no `{meant}`. The graph was given `{key}`, which its state does not declare."
    );
    Some(RULE.finding(Severity::Critical, message).with_evidence(Finding::MEANT, meant))
}
