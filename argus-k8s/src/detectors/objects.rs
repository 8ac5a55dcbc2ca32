//! Nodes, claims, budgets, and deletions that do not end.

use std::time::Duration;

use argus_core::Severity::{Critical, Warning};
use argus_core::{Object, Rule, Value};

use super::{Trouble, rule};
use crate::heuristics::{Fields, some_of};

pub(super) static RULES: [Rule; 4] = [
    rule(
        "k8s_node_unhealthy",
        "A node is not ready, or is under pressure",
        "The faults of the pods on the node join its incident. A cordoned node does not fire.",
    ),
    rule(
        "k8s_claim_stuck",
        "A volume claim is not bound",
        "A claim that waits for its first consumer is no incident.",
    ),
    rule(
        "k8s_stuck_deletion",
        "An object is not going away",
        "Fires three sustain periods after its deletion was due. Find the controller that owns the finalizer.",
    ),
    rule(
        "k8s_budget_blocks",
        "A disruption budget blocks a drain",
        "A budget that allows no eviction although all its pods are well is an incident once one of them is on a cordoned node.",
    ),
];

pub(super) fn check(Object { subject, body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    let [node, claim, deletion, budget] = &RULES;
    if let Some(due) = body.time("metadata.deletionTimestamp") {
        let finalizers = some_of(
            body.at("metadata.finalizers").items().chain(body.at("spec.finalizers").items()),
        );
        let message = format!("Its deletion has not finished. Its finalizers: {finalizers}.");
        return vec![
            Trouble::new(deletion, Warning, message)
                .on("metadata.finalizers")
                .since(Some(due))
                .patience(Some(3)),
        ];
    }
    let of_node = |condition: &Value| {
        let kind = condition.text("type");
        let holds = condition.is_true("status");
        let is_bad = if kind == "Ready" {
            !holds
        } else {
            holds && (kind.ends_with("Pressure") || kind == "NetworkUnavailable")
        };
        let message = format!(
            "{kind}={} ({}): {}",
            condition.text("status"),
            condition.text("reason"),
            condition.text("message")
        );
        let trouble = Trouble::new(node, if kind == "Ready" { Critical } else { Warning }, message);
        is_bad.then(|| {
            trouble
                .on(format!("status.conditions[{kind}]"))
                .since(condition.time("lastTransitionTime"))
        })
    };
    match (&*subject.kind, body.text("status.phase")) {
        ("Node", _) => body.at("status.conditions").items().filter_map(of_node).collect(),
        ("PersistentVolumeClaim", phase @ ("Pending" | "Lost")) => {
            vec![
                Trouble::new(claim, Warning, format!("The claim is {phase}."))
                    .since(body.time("metadata.creationTimestamp")),
            ]
        }
        ("PodDisruptionBudget", _)
            if body.int("status.disruptionsAllowed") == 0
                && (1..=body.int("status.currentHealthy"))
                    .contains(&body.int("status.expectedPods")) =>
        {
            vec![Trouble::new(budget, Warning, "It allows no eviction.")]
        }
        _ => Vec::new(),
    }
}
