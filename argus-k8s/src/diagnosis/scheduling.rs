//! Pods that no node will take.

use std::time::Duration;

use argus_core::{Value, excerpt};
use argus_incident::Edit;

use super::scene::Patient;
use super::{Diagnosis, change, storage};
use crate::Action;
use crate::cache::{Item, World};
use crate::heuristics::path::{self, join};
use crate::heuristics::pod::containers;
use crate::heuristics::{Fields, is_typo, only, quantity, selects, some_of};

/// What the scheduler's message says, the field that it is about, and what to do.
const CONSTRAINTS: [(&str, &str, &str); 6] = [
    (
        "anti-affinity",
        "affinity.podAntiAffinity",
        "Add nodes, lower the replicas, or make the rule a preference.",
    ),
    (
        "pod affinity",
        "affinity.podAffinity",
        "Start the pods that it wants to be near, or relax the rule.",
    ),
    (
        "topology spread",
        "topologySpreadConstraints",
        "Label the nodes with the topology key, or use ScheduleAnyway.",
    ),
    ("node affinity/selector", "affinity.nodeAffinity", "Label a node, or correct the rule."),
    ("untolerated taint", "tolerations", "Tolerate the taint, or add a node without it."),
    ("free ports", "containers", "Drop the hostPort, or run one pod for each node."),
];

const AUTOSCALING: Duration = Duration::from_secs(600);

/// `None` while a cloud may be adding a node for it.
pub(super) fn diagnose(patient: &Patient<'_>) -> Option<Diagnosis> {
    let is_in_a_cloud = |node: &Item| {
        ["aws:", "gce:", "azure:"]
            .iter()
            .any(|cloud| node.body().text("spec.providerID").starts_with(cloud))
    };
    let is_young = patient
        .pod
        .time("metadata.creationTimestamp")
        .is_some_and(|at| patient.scene.now.since(at) < AUTOSCALING);
    let found = explain(patient);
    let is_plain_mistake = found.fix.is_some()
        || found.root.is_some()
        || found.names_missing_object
        || scheduler_said(&patient.pod).contains("does not exist");
    (is_plain_mistake
        || !is_young
        || !patient.scene.world.all(None, "Node").take(3).any(is_in_a_cloud))
    .then_some(found)
}

/// The scheduler's reasons, without what it adds to every message.
fn scheduler_said(pod: &Value) -> String {
    let message = pod.condition("PodScheduled").text("message");
    let reasons = message.split(" preemption:").next().unwrap_or_default();
    excerpt(reasons.trim_end_matches(" no new claims to deallocate,"), 200)
}

fn explain(patient: &Patient<'_>) -> Diagnosis {
    let pod = &patient.pod;
    let world = patient.scene.world;
    let message = pod.condition("PodScheduled").text("message");
    let said = scheduler_said(pod);
    if let Some(found) = storage::of_pod(patient, message) {
        return found;
    }
    if message.is_empty() {
        let name = pod.text("spec.schedulerName");
        return Diagnosis::new(
            0.8,
            format!("No scheduler has looked at the pod. `schedulerName` is {name}."),
        )
        .on(patient.field("schedulerName"))
        .advise("Check that this scheduler exists and runs.");
    }
    let nodes: Vec<Value> = world.all(None, "Node").map(Item::body).collect();
    if let Some((key, value)) = pod.at("spec.nodeSelector").entries().find(|(key, value)| {
        message.contains("node affinity/selector")
            && !nodes.iter().any(|node| node.label(key) == value.as_str())
    }) {
        let known = some_of(
            nodes
                .iter()
                .filter_map(|node| node.label(key))
                .collect::<std::collections::BTreeSet<_>>(),
        );
        return Diagnosis::new(0.9, format!("`nodeSelector` asks for the label {key}={value}, which no node has. Values on the nodes: {known}."))
            .on(join(&patient.field("nodeSelector"), key))
            .advise("Correct the selector, or label a node.");
    }
    let lacking =
        message.split("Insufficient ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
    let requests =
        lacking.filter_map(|resource| request(patient, resource.trim_end_matches('.'), &nodes));
    if let Some(found) = requests.max_by(|a, b| a.confidence.total_cmp(&b.confidence)) {
        return found;
    }
    let mut found = match CONSTRAINTS.iter().find(|(words, ..)| message.contains(words)) {
        Some(("free ports", field, advice)) => {
            let ports = containers(pod)
                .flat_map(|c| c.spec.at("ports").items())
                .filter_map(|port| port.get("hostPort"));
            Diagnosis::new(
                0.85,
                format!("The `hostPort` {} is taken on every node: {said}", some_of(ports)),
            )
            .on(patient.field(field))
            .advise(*advice)
        }
        Some((_, field, advice)) => {
            let mut values = Vec::new();
            pod.at("spec").at(field).any(&mut |value| {
                values.extend(value.as_str().map(str::to_owned));
                false
            });
            let rule = if *field == "tolerations" {
                String::new()
            } else {
                format!(" ({})", excerpt(&values.join(" "), 120))
            };
            Diagnosis::new(0.8, format!("No node satisfies the pod's `{field}`{rule}: {said}"))
                .on(patient.field(field))
                .advise(*advice)
        }
        None => Diagnosis::new(0.6, format!("No node will take the pod: {said}"))
            .advise("Make room, or add a node."),
    };
    let holder = patient.holder.body();
    let excludes_peers = message.contains("anti-affinity") || message.contains("free ports");
    let wanted = holder.int("spec.replicas");
    if excludes_peers
        && holder.int("status.replicas") > wanted
        && (wanted..=nodes.len() as i64).contains(&holder.int("status.readyReplicas"))
    {
        found.add(
            "The old pods are in the way, and `maxUnavailable` lets none stop first.".to_owned(),
        );
        found = found
            .on("spec.strategy.rollingUpdate.maxUnavailable")
            .advise("Set `maxUnavailable` to 1, or add a node.");
    }
    // Only a pod with no rule of its own against it can be waiting for a node to recover.
    if message.contains("taint")
        && found.field.as_ref().is_none_or(|field| field.ends_with("tolerations"))
    {
        found.follows.extend(world.all(None, "Node").map(|node| node.subject.clone()));
    }
    if let Some(node) = world
        .all(None, "Node")
        .next()
        .filter(|_| nodes.iter().all(|node| node.is_true("spec.unschedulable")))
    {
        let cordoned = Diagnosis::new(
            0.9,
            "Every node is cordoned (`spec.unschedulable`), so no pod can be scheduled.",
        );
        found = cordoned
            .on("spec.unschedulable")
            .advise("Uncordon a node.")
            .command(&["uncordon", &node.subject.name])
            .rooted_in(&node.subject);
    }
    found
}

fn request(patient: &Patient<'_>, resource: &str, nodes: &[Value]) -> Option<Diagnosis> {
    let of = |map: &Value| map.get(resource).and_then(quantity).unwrap_or_default();
    let largest = |a: &&Value, b: &&Value| of(a).total_cmp(&of(b));
    let container = containers(&patient.pod).max_by(|a, b| {
        largest(&a.spec.at("resources.requests"), &b.spec.at("resources.requests"))
    })?;
    let asked = container.spec.at("resources.requests").get(resource)?;
    let field =
        |side: &str| join(&patient.field_of(container, &format!("resources.{side}")), resource);
    let lead = format!("Container {} requests {asked} of {resource}", container.name);
    let room = nodes.iter().map(|node| node.at("status.allocatable")).max_by(largest);
    let Some(room) = room.filter(|room| of(room) < quantity(asked).unwrap_or_default()) else {
        let found = Diagnosis::new(
            0.7,
            format!("{lead}, and no node has that much free (Insufficient {resource})."),
        );
        return Some(
            found
                .on(field("requests"))
                .advise("Add capacity, or lower the request or the replicas."),
        );
    };
    // A request hundreds of times too large is a slip in its unit.
    let meant = match (resource, asked.to_string()) {
        ("cpu", cores) if cores.parse::<u32>().is_ok_and(|cores| cores >= 50) => {
            Some(format!("{cores}m"))
        }
        ("memory", size) => size
            .strip_suffix("Gi")
            .filter(|n| n.parse::<u32>().is_ok_and(|n| n >= 64))
            .map(|n| format!("{n}Mi")),
        _ => None,
    };
    let meant = meant.filter(|meant| {
        quantity(&meant.as_str().into()).is_some_and(|size| size <= of(room))
            && quantity(asked) > Some(4.0 * of(room))
    });
    let most = room.get(resource).map_or("none".to_owned(), Value::to_string);
    let guess =
        meant.as_ref().map(|meant| format!(" {meant} was probably meant.")).unwrap_or_default();
    let template = patient.holder.body();
    let sides = ["requests", "limits"]
        .map(field)
        .into_iter()
        .filter(|field| path::get(&template, field) == asked);
    let fix = meant.map(|meant| {
        Action::SetResources(sides.map(|field| change(field, asked, &*meant)).collect())
    });
    let found = Diagnosis::new(
        0.95,
        format!("{lead}, and the largest node has {most}, so it can never be scheduled.{guess}"),
    );
    Some(
        found
            .on(field("requests"))
            .advise("Lower the request, or add a node that has enough.")
            .fix(fix),
    )
}

/// A DaemonSet may well be meant for nodes that do not exist yet, so only a near miss is a fault.
pub(super) fn misspelt_selector(holder: &Item, world: &World) -> Option<Diagnosis> {
    let body = holder.body();
    let nodes: Vec<Value> = world.all(None, "Node").map(Item::body).collect();
    body.at("spec.template.spec.nodeSelector").entries().find_map(|(key, value)| {
        let mut labels = nodes.iter().flat_map(|node| node.at("metadata.labels").entries());
        let (near_key, near) = labels.find(|(k, v)| *k == key && is_typo(&value.to_string(), &v.to_string()) || *v == value && is_typo(key, k))?;
        let found = Diagnosis::new(0.85, format!("`nodeSelector` asks for {key}={value}, which no node has, so it runs nowhere. The nodes have {near_key}={near}."));
        Some(found.on(join("spec.template.spec.nodeSelector", key)).advise("Correct the selector."))
    })
}

/// Pods that wait because nodes have failed, or have been closed to them, are those nodes' victims.
pub(super) fn blame_nodes(patient: &Patient<'_>, found: &mut Diagnosis) {
    let world = patient.scene.world;
    let message = patient.pod.condition("PodScheduled").text("message");
    if found.fix.is_some()
        || found.root.is_some()
        || !["untolerated taint", "were unschedulable"].iter().any(|it| message.contains(it))
    {
        return;
    }
    let is_wanted = |node: &&Item| {
        selects(patient.pod.at("spec.nodeSelector"), node.body().at("metadata.labels"))
    };
    let nodes: Vec<&Item> = world.all(None, "Node").filter(is_wanted).collect();
    let is_tainted_for_health = |node: &&&Item| {
        let is_by_state = |taint: &Value| {
            ["not-ready", "unreachable", "pressure"]
                .iter()
                .any(|it| taint.text("key").ends_with(it))
        };
        node.body().at("spec.taints").items().any(is_by_state)
    };
    found
        .follows
        .extend(nodes.iter().filter(is_tainted_for_health).map(|node| node.subject.clone()));
    let closing = |node: &&Item| {
        let is_of_taints = |edit: &&Edit| {
            edit.what.contains("taints") && edit.at <= patient.began_at + Duration::from_secs(2)
        };
        let body = node.body();
        match world.record.of(&node.subject).iter().rfind(is_of_taints) {
            _ if body.is_true("spec.unschedulable") => {
                Some((node.subject.clone(), "is cordoned".to_owned(), "spec.unschedulable"))
            }
            Some(_) if !body.at("spec.taints").is_empty() => {
                let keys = some_of(body.at("spec.taints").items().map(|taint| taint.text("key")));
                Some((node.subject.clone(), format!("was given the taint {keys}"), "spec.taints"))
            }
            _ => None,
        }
    };
    if let Some((node, what, field)) = only(nodes.iter().filter_map(closing)) {
        let explanation = format!(
            "The node {} {what}, and no other takes the pods of {}.",
            node.name, patient.holder.subject.name
        );
        let earlier = std::mem::take(&mut found.explanation);
        *found = Diagnosis { explanation, ..found.clone() }
            .on(field)
            .rooted_in(&node)
            .advise("Open the node again, or add another.");
        found.add(earlier);
    }
}
