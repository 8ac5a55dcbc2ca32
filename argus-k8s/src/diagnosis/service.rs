//! Services that lead nowhere.

use argus_core::{Change, Finding, Subject, Value};

use super::{Case, Diagnosis, Scene, Verdict, as_reported, change, unless_only_events};
use crate::Action;
use crate::cache::{Item, World};
use crate::heuristics::address::{Address, configured};
use crate::heuristics::path::{self, join};
use crate::heuristics::pod::{WORKLOADS, containers, pod_labels};
use crate::heuristics::{Fields, is_typo, only, pairs, selects, some_of};

pub(super) fn diagnose(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let service = case.holder.body();
    let world = scene.world;
    if let Some(finding) = case.alarm("k8s_wrong_port") {
        return wrong_port(finding.field.clone().unwrap_or_default(), case.holder, world).into();
    }
    if let Some(finding) = case.alarm("k8s_mixed_backends") {
        let found = Diagnosis { confidence: 0.85, ..as_reported(finding) };
        return found.advise("Add a label to the selector that only the right pods have.").into();
    }
    if let Some((_, finding)) = case.findings.iter().find(|(_, it)| it.kind == "k8s_cut_off") {
        return cut_off(finding, case.holder, world);
    }
    if case.findings.iter().any(|(_, finding)| finding.kind == "k8s_no_endpoints") {
        return match no_endpoints(&service, case.holder, world) {
            Verdict::Faulty(_) if case.alarm("k8s_no_endpoints").is_none() => Verdict::Settling,
            verdict => verdict,
        };
    }
    let lacks_an_address = service.text("spec.type") == "LoadBalancer"
        && service.at("status.loadBalancer.ingress").is_empty();
    match case.alarm("k8s_warning_event").filter(|_| lacks_an_address) {
        Some(event) => {
            as_reported(event).advise("Correct what the load balancer's controller names.").into()
        }
        None => unless_only_events(case),
    }
}

fn no_endpoints(service: &Value, item: &Item, world: &World) -> Verdict {
    let selector = service.at("spec.selector");
    let namespace = item.subject.namespace.as_deref();
    // A workload that cannot be seen may be scaled to zero.
    let sees_all = ["Pod", "Deployment", "StatefulSet"].iter().all(|kind| world.sees(kind));
    if !sees_all && !world.is_from_files {
        return Verdict::Settling;
    }
    let workloads = WORKLOADS.iter().chain(&["Pod"]).flat_map(|kind| world.all(namespace, kind));
    let candidates: Vec<(&Item, Value)> = workloads
        .filter(|item| std::ptr::eq(world.holder(item), *item) || item.subject.kind == "Pod")
        .map(|item| (item, item.body()))
        .collect();
    let matching = candidates
        .iter()
        .filter(|(item, body)| selects(selector, pod_labels(&item.subject.kind, body)));
    let is_idle = |(item, body): &&(&Item, Value)| match &*item.subject.kind {
        "Pod" => {
            matches!(body.text("status.phase"), "Succeeded" | "Failed")
                || body.get("metadata").is_some_and(|m| m.get("deletionTimestamp").is_some())
        }
        "Job" | "CronJob" => true,
        _ => body.int("spec.replicas") + body.int("status.desiredNumberScheduled") == 0,
    };
    if matching.clone().next().is_some() {
        let backends: Vec<Subject> = matching
            .filter(|found| !is_idle(found))
            .map(|(item, _)| world.holder(item).subject.clone())
            .collect();
        let found = Diagnosis::new(
            0.3,
            "The Service has no ready endpoint, though pods match its selector.",
        )
        .advise("Look at its pods and EndpointSlices.");
        return if backends.is_empty() {
            Verdict::Healthy
        } else {
            Diagnosis { follows: backends, ..found }.into()
        };
    }
    // An operator's Service for a role that nobody holds now, or for one pod of a smaller set.
    if item.owner.is_some() || selector.get("statefulset.kubernetes.io/pod-name").is_some() {
        return Verdict::Healthy;
    }
    let tops = || candidates.iter().filter(|(item, _)| std::ptr::eq(world.holder(item), *item));
    let near = |(workload, body): &(&Item, Value)| {
        let labels = pod_labels(&workload.subject.kind, body);
        Some((
            workload.subject.clone(),
            pairs(labels),
            corrections(selector, labels, workload.subject.name == item.subject.name)?,
        ))
    };
    let lead = format!("The selector {} matches no pod.", pairs(selector));
    let found = match only(tops().filter_map(near)) {
        Some((workload, labels, changes)) => {
            let field = changes.first().map(|change| change.field.clone()).unwrap_or_default();
            Diagnosis::new(0.9, format!("{lead} The pods of {workload} have {labels}."))
                .on(field)
                .fix(Some(Action::CorrectSelector(changes)))
        }
        // Monitoring charts ship these for parts that a managed cluster hides.
        None if service.text("spec.clusterIP") == "None" || !sees_all => return Verdict::Healthy,
        None => {
            let known = some_of(
                tops().map(|(workload, body)| pairs(pod_labels(&workload.subject.kind, body))),
            );
            Diagnosis::new(
                0.6,
                format!("{lead} Its workload may be gone. The namespace's pods have: {known}."),
            )
            .on("spec.selector")
        }
    };
    found.advise("Correct the selector, or delete the Service if its workload is gone.").into()
}

/// The one change that makes `selector` match `labels`, if the two are plainly meant for each other.
fn corrections(selector: &Value, labels: &Value, is_namesake: bool) -> Option<Vec<Change>> {
    let (key, value) =
        only(selector.entries().filter(|(key, value)| labels.get(key) != Some(value)))?;
    let field = |key| join("spec.selector", key);
    match labels.get(key) {
        Some(meant) => (is_namesake || is_typo(&value.to_string(), &meant.to_string()))
            .then(|| vec![change(field(key), value, meant.clone())]),
        None => {
            let (meant, _) = only(
                labels
                    .entries()
                    .filter(|(other, same)| *same == value && selector.get(other).is_none()),
            )?;
            (is_namesake || is_typo(key, meant)).then(|| {
                vec![
                    change(field(meant), &Value::NULL, value.clone()),
                    change(field(key), value, Value::NULL),
                ]
            })
        }
    }
}

/// Closing a whole namespace is good practice, and harms only a Service that someone needs.
fn cut_off(finding: &Finding, item: &Item, world: &World) -> Verdict {
    let namespace = item.subject.namespace.as_deref();
    let name = &item.subject.name;
    let Some(policy) = world.find(namespace, "NetworkPolicy", finding.evidence.text("policy"))
    else {
        return Verdict::Settling;
    };
    let is_it =
        |(_, address): (&str, Address<'_>)| address.service("").is_some_and(|(it, _)| it == name);
    let calls = |pod: Value| containers(&pod).any(|container| configured(container).any(is_it));
    let leads_here = |ingress: Value| ingress.any(&mut |part| part.text("service.name") == name);
    let is_needed = !policy.body().at("spec.podSelector").is_empty()
        || matches!(item.body().text("spec.type"), "LoadBalancer" | "NodePort")
        || world.all(namespace, "Ingress").map(Item::body).any(leads_here)
        || world.all(namespace, "Pod").map(Item::body).any(calls);
    let explanation = format!(
        "The NetworkPolicy {} isolates the pods of the Service {name}, and no rule admits anyone to its ports.",
        policy.subject.name
    );
    match (is_needed, finding.fires()) {
        (false, _) => Verdict::Healthy,
        (_, false) => Verdict::Settling,
        _ => Diagnosis::new(0.8, explanation)
            .on("spec.ingress")
            .rooted_in(&policy.subject)
            .advise("Add a rule that admits its callers.")
            .into(),
    }
}

/// For a Service that is called while its workload is scaled to zero.
pub(super) fn parked(service: &Item, backends: &[&Item], world: &World) -> Option<Diagnosis> {
    let is_parked = |item: &&Item| item.body().at("spec.replicas").as_i64() == Some(0);
    let workload = backends.first().filter(|_| backends.iter().all(is_parked))?;
    let applied = Some(workload.body().int("appliedReplicas")).filter(|count| *count > 0);
    let replicas = world.record.earlier_replicas(&workload.subject).or(applied).unwrap_or(1);
    let kind = &workload.subject.kind;
    let name = &workload.subject.name;
    let explanation = format!(
        "The {kind} {name} is scaled to zero, so the Service {} has no endpoint.",
        service.subject.name
    );
    let found = Diagnosis::new(0.9, explanation).on("spec.replicas").rooted_in(&workload.subject);
    let fix = u32::try_from(replicas).ok().filter(|_| backends.len() == 1).map(Action::Scale);
    Some(found.advise("Scale it up again, or stop calling it.").fix_root(fix))
}

/// For a Service that is called while nothing is behind it.
pub(super) fn deserted(service: &Item, world: &World) -> Diagnosis {
    let why = if world.sees("StatefulSet") { "" } else { " Its workload may be scaled to zero." };
    let selector = pairs(service.body().at("spec.selector"));
    let explanation = format!(
        "The Service {} has no endpoint: no pod has the labels {selector}.{why}",
        service.subject.name
    );
    Diagnosis::new(0.5, explanation)
        .on("spec.selector")
        .rooted_in(&service.subject)
        .advise("Bring its workload back, or correct the selector.")
}

/// For a Service that is called in vain at `entry` of its ports, though `pod` is ready.
pub(super) fn unoffered_port(
    service: &Item,
    entry: &Value,
    pod: &Value,
    world: &World,
) -> Option<Diagnosis> {
    let target = entry.get("targetPort").filter(|it| it.as_i64().is_some())?;
    let is_offered = containers(pod).any(|it| {
        it.declares(target)
            || it.probe_port("readinessProbe").is_some_and(|(_, port)| port == target)
    });
    let is_undeclared = containers(pod).all(|it| it.spec.at("ports").is_empty());
    let at = service.body().at("spec.ports").items().position(|it| it == entry)?;
    let field = format!(
        "spec.ports[{}].targetPort",
        entry.get_str("name").map_or(at.to_string(), str::to_owned)
    );
    (!is_offered && !is_undeclared).then(|| {
        let found = wrong_port(field, service, world);
        Diagnosis { confidence: 0.9, fixes_root: true, ..found }.rooted_in(&service.subject)
    })
}

fn wrong_port(field: String, item: &Item, world: &World) -> Diagnosis {
    let service = &item.body();
    let target = path::get(service, &field);
    let mut pods = world.all(item.subject.namespace.as_deref(), "Pod").map(Item::body);
    let pod = pods
        .find(|pod| selects(service.at("spec.selector"), pod.at("metadata.labels")))
        .unwrap_or_default();
    let ports: Vec<&Value> =
        containers(&pod).flat_map(|container| container.spec.at("ports").items()).collect();
    let is_taken = |port: &Value| {
        service.at("spec.ports").items().any(|other| {
            [port.at("name"), port.at("containerPort")].contains(&other.at("targetPort"))
        })
    };
    let free = || ports.iter().filter(|port| !is_taken(port));
    let meant = only(free())
        .or(only(free().filter(|port| is_typo(&target.to_string(), port.text("name")))));
    let meant = meant.map(|port| {
        port.get("name").filter(|_| target.as_str().is_some()).unwrap_or(port.at("containerPort"))
    });
    let declared = some_of(ports.iter().map(|port| {
        format!("{} {}", port.text("name"), port.at("containerPort")).trim().to_owned()
    }));
    Diagnosis::new(
        if target.as_str().is_some() { 0.95 } else { 0.6 },
        format!(
            "`targetPort` is {target}, and the pods have no such port. They declare: {declared}."
        ),
    )
    .on(&field)
    .advise("Set `targetPort` to the port that the pods listen on.")
    .fix(meant.map(|meant| Action::CorrectTargetPort(change(field, target, meant.clone()))))
}
