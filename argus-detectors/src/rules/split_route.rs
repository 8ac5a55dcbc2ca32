use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Status, Step};

use crate::Settings;
use crate::heuristics::names::BOOKKEEPING;

pub(super) static RULE: Rule = Rule::new(
    "split_route",
    Category::Contract,
    "A node picks its successor with `Command(goto=...)`, and its edge is followed too",
    "A command adds to a node's edges, and does not replace them. Fires when the node at the end \
     of an edge runs, though the command named another or ended the run. An edge to the node that \
     the command names, to `END`, or to a node that only logs is fine.\n\n\
     Remove the edge, and return a `Command` on every path of the node.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    // The successors that no command asked for, and the round after which each would start.
    let mut unasked: Vec<(String, u32, Option<u32>, Finding)> = Vec::new();
    argus_core::probe(move |_, signal, sink| match signal {
        Signal::Step(step) if step.status == Status::Completed => {
            // Another node may want the same successor, for a reason of its own.
            let is_asked = |name: &String| step.observed.goto.contains(name);
            unasked.retain(|(name, round, ..)| *round != step.round || !is_asked(name));
            if let Some(name) = unasked_successor(step) {
                unasked.push((name.clone(), step.round, step.parent(), describe(step, name)));
            }
        }
        Signal::StepStarted(step) => {
            let own_name = step.contract.as_ref().map(|contract| &contract.node().name);
            let is_due = |(name, round, parent, _): &mut (String, u32, Option<u32>, Finding)| {
                own_name == Some(name) && *round < step.round && *parent == step.parent()
            };
            unasked.extract_if(.., is_due).for_each(|(.., finding)| sink.raise(finding));
        }
        _ => {}
    })
}

fn unasked_successor(step: &Step) -> Option<&String> {
    let goto = &step.observed.goto;
    let contract = step.contract.as_ref()?;
    let is_real = |name: &String| name == "__end__" || contract.graph().node(name).is_some();
    if !goto.iter().any(|name| is_real(name) && !BOOKKEEPING.names(name)) {
        return None;
    }
    let mut others = contract.node().edges.iter().chain(&step.routes);
    others.find(|name| !goto.contains(name) && *name != "__end__" && !BOOKKEEPING.names(name))
}

fn describe(step: &Step, other: &str) -> Finding {
    let message = format!(
        "`{}` sent the run to `{}` with a command, but its edge to `{other}` was followed too.",
        step.node,
        step.observed.goto.join("` and `")
    );
    RULE.finding(Severity::Critical, message).at(step).observed()
}
