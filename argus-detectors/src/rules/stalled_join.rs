use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Status, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;

pub(super) static RULE: Rule = Rule::new(
    "stalled_join",
    Category::Contract,
    "A join waits for a branch that the router did not start, so it never runs",
    "`add_edge([\"a\", \"b\"], \"join\")` waits for every node in the list. Fires when a router \
     starts only some of them, and the graph ends without the join.\n\n\
     Give each branch an edge of its own, and add the node with `defer=True`.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    // By the step that they lie inside: the joins that have not run since they were left short.
    let mut stalled = FxHashMap::<Option<u32>, Vec<(String, Finding)>>::default();
    argus_core::probe(move |_, signal, sink| {
        let ended = match signal {
            Signal::Step(step) if step.status == Status::Completed => {
                if let Some((waiting, own)) =
                    stalled.get_mut(&step.parent()).zip(step.contract.as_ref())
                {
                    waiting.retain(|(join, _)| *join != own.node().name);
                }
                if let Some(found) = left_short(step) {
                    let waiting = stalled.entry(step.parent()).or_default();
                    waiting.retain(|(join, _)| *join != found.0);
                    waiting.push(found);
                }
                Some(step.index)
            }
            Signal::End(ending) if ending.status == Status::Completed => None,
            _ => return,
        };
        stalled.remove(&ended).into_iter().flatten().for_each(|(_, finding)| sink.raise(finding));
    })
}

fn left_short(step: &Step) -> Option<(String, Finding)> {
    let contract = step.contract.as_ref().filter(|_| !step.routes.is_empty())?;
    let started: FxHashSet<_> = step.routes.iter().chain(&contract.node().edges).collect();
    let is_passed_over = |name: &&String| {
        !started.contains(name)
            && contract.graph().node(name).is_some_and(|node| node.is_conditional)
            && contract.node().next.as_ref().is_none_or(|next| next.contains(name))
    };
    contract.graph().nodes.iter().find_map(|join| {
        let mut begun =
            join.waits_for.iter().filter(|all| all.iter().any(|it| step.routes.contains(it)));
        let missing = begun.find_map(|all| all.iter().find(is_passed_over))?;
        let message = format!(
            "`{}` never ran, because it waits for `{missing}`, which `{}` did not route to.",
            join.name, step.node
        );
        Some((join.name.clone(), RULE.finding(Severity::Critical, message).at(step)))
    })
}
