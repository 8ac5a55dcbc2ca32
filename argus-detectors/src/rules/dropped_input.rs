use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Status, Step};
use rustc_hash::FxHashSet;

use crate::Settings;
use crate::heuristics::names;

pub(super) static RULE: Rule = Rule::new(
    "dropped_input",
    Category::Contract,
    "A node looks up a key that the graph was given, and a schema has dropped",
    "LangGraph passes on only the keys that the graph's input schema, its state and the node's \
     own input type declare. A router with no type hint has that of its node. Fires when either \
     looks up a key that was dropped on the way, or one that the caller misspelt, and so gets its \
     default. A spare key that nothing reads is fine.\n\n\
     Declare the key in each of those schemas, or correct the caller.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    let mut told = FxHashSet::default();
    argus_core::probe(move |_, signal, sink| {
        let Signal::Step(step) = signal else { return };
        if step.status == Status::Completed {
            let of_node = step.observed.withheld.iter().map(|key| (key, check(step, key)));
            let of_router = step.observed.withheld_from_router.iter();
            for (key, finding) in of_node.chain(of_router.map(|key| (key, check_router(step, key))))
            {
                if let Some(finding) = finding.filter(|_| told.insert(key.clone())) {
                    sink.raise(finding.at(step).on_field(key).observed());
                }
            }
        }
    })
}

fn check(step: &Step, key: &str) -> Option<Finding> {
    let node = &step.node;
    let code = step.code();
    if step.update.get(key).is_some() || step.mutated.get(key).is_some() {
        return None;
    }
    if code.reads(key) {
        let message =
            format!("`{node}` looks up `{key}`, which the graph had, but a schema leaves it out.");
        return Some(RULE.finding(Severity::Critical, message));
    }
    let read = code.uses.keys().chain(&code.tests).map(String::as_str);
    let is_unset = |name: &str| {
        step.input.get(name).is_none() || step.observed.defaulted.iter().any(|it| it == name)
    };
    let missing = read.filter(|name| is_unset(name) && !code.writes.contains(*name));
    let is_callers = step.declared(key).is_none() && step.ancestors.is_empty();
    let meant = names::meant(key, missing).filter(|_| is_callers)?;
    let message = format!(
        "`{node}` found no `{meant}`. The graph was given `{key}`, which its state does not declare."
    );
    Some(RULE.finding(Severity::Critical, message).with_evidence(Finding::MEANT, meant))
}

fn check_router(step: &Step, key: &str) -> Option<Finding> {
    let message = format!(
        "The router after `{}` looks up `{key}`, which the graph had, but a schema leaves it out.",
        step.node
    );
    step.router()?.reads(key).then(|| RULE.finding(Severity::Critical, message))
}
