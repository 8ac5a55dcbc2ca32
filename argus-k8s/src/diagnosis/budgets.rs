//! Disruption budgets that stand in the way of a drain.

use argus_core::Value;

use super::{Case, Diagnosis, Scene, Verdict};
use crate::cache::{Item, World};
use crate::heuristics::clue::words;
use crate::heuristics::{Fields, matches_selector, only};

/// A budget that allows no eviction harms nobody until a node is drained.
pub(super) fn diagnose(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let world = scene.world;
    let budget = case.holder;
    let cordoned = world.all(None, "Node").filter(|node| node.body().is_true("spec.unschedulable"));
    let cordoned: Vec<&str> = cordoned.map(|node| &*node.subject.name).collect();
    if cordoned.is_empty() {
        return Verdict::Healthy;
    }
    match pods_of(budget, world).find(|pod| cordoned.contains(&pod.text("spec.nodeName"))) {
        None => Verdict::Healthy,
        Some(_) if case.alarms().next().is_none() => Verdict::Settling,
        Some(pod) => {
            let mut found = explain(budget);
            let name = pod.text("metadata.name");
            let node = pod.text("spec.nodeName");
            found.add(format!("So the pod {name} cannot leave the cordoned node {node}."));
            found.into()
        }
    }
}

/// For a `line` in which an eviction is refused.
pub(super) fn refusing(line: &str, world: &World) -> Option<Diagnosis> {
    let all = world.everywhere("PodDisruptionBudget");
    let spent: Vec<_> = all.filter(|it| it.body().int("status.disruptionsAllowed") == 0).collect();
    let is_named = |name: &str| words(line).any(|word| word == name);
    let has_the_pod = |budget: &&Item| {
        is_named(&budget.subject.name)
            || pods_of(budget, world).any(|pod| is_named(pod.text("metadata.name")))
    };
    let budget = spent.iter().copied().find(has_the_pod).or(only(spent.iter().copied()))?;
    Some(explain(budget).rooted_in(&budget.subject))
}

fn pods_of<'a>(budget: &Item, world: &'a World) -> impl Iterator<Item = Value> + use<'a> {
    let body = budget.body();
    let pods = world.all(budget.subject.namespace.as_deref(), "Pod").map(Item::body);
    pods.filter(move |pod| matches_selector(body.at("spec.selector"), pod.at("metadata.labels")))
}

fn explain(budget: &Item) -> Diagnosis {
    let body = budget.body();
    let setting =
        if body.at("spec.minAvailable").is_null() { "maxUnavailable" } else { "minAvailable" };
    let explanation = format!(
        "The PodDisruptionBudget {} allows no eviction: `{setting}` is {}, and {} of {} pods are healthy.",
        budget.subject.name,
        body.at("spec").at(setting),
        body.int("status.currentHealthy"),
        body.int("status.expectedPods")
    );
    Diagnosis::new(0.9, explanation)
        .on(format!("spec.{setting}"))
        .advise("Add a replica, or relax the budget.")
}
