use argus_core::{Category, Finding, Probe, Rule, Severity, excerpt};

use crate::Settings;
use crate::heuristics::names;

pub(super) static RULE: Rule = Rule::new(
    "unknown_route",
    Category::Contract,
    "A router, `Command` or `Send` names a node that does not exist",
    "LangGraph ignores the route, so that branch of the run stops without an error.\n\n\
     Correct the name, and give `add_conditional_edges` its list of destinations so that a wrong \
     one raises.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    super::each_step(settings, |step, _, sink| {
        let Some(graph) = step.contract.as_ref().map(|contract| contract.graph()) else { return };
        for route in step.routes.iter().filter(|r| *r != "__end__" && graph.node(r).is_none()) {
            let nodes = graph.nodes.iter().map(|node| node.name.as_str());
            let hint =
                names::meant(route, nodes).map(|meant| format!(" It probably meant `{meant}`."));
            let message = format!(
                "`{}` routed to `{}`, which is not a node, so the run stopped there.{}",
                step.node,
                excerpt(route, 80),
                hint.unwrap_or_default()
            );
            let finding = RULE.finding(Severity::Critical, message).at(step);
            sink.raise(finding.with_evidence(Finding::VALUE, route.as_str()));
        }
    })
}
