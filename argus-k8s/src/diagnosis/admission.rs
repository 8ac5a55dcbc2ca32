//! Pods that the API server will not let exist.

use argus_core::{Value, excerpt};

use super::{Diagnosis, Revisions, Scene, quoted_after, service};
use crate::Action;
use crate::cache::Item;
use crate::heuristics::pod::spec_path;
use crate::heuristics::{Fields, event_series, some_of};

/// Why the workload's controller cannot create a pod, if that is so.
pub(super) fn diagnose(holder: &Item, scene: &Scene<'_>) -> Option<Diagnosis> {
    let world = scene.world;
    let body = holder.body();
    let condition = body.condition("ReplicaFailure");
    let makers = world.owned_by(&holder.subject, "Job").chain([holder]);
    let events = makers
        .flat_map(|maker| world.events(maker))
        .filter(|event| event.text("reason") == "FailedCreate");
    let latest = events.max_by_key(|event| event_series(event).2).unwrap_or_default();
    // An event outlives its cause, so it counts only while a pod is missing.
    let wanted = body.int("spec.replicas").max(body.int("status.desiredNumberScheduled")).max(1);
    let is_missing =
        holder.subject.kind == "CronJob" || (world.pods_of(holder).len() as i64) < wanted;
    let said = [condition.text("message"), if is_missing { latest.text("message") } else { "" }]
        .into_iter()
        .find(|said| !said.is_empty())?;
    // What comes before names a pod, and is new each time.
    let why = ["is forbidden: ", "is invalid: ", "Error creating: "]
        .iter()
        .find_map(|lead| said.split_once(lead))
        .map_or(said, |(_, why)| why);
    let mut found = explain(why, holder, &body, scene);
    Revisions::of(holder, world).weigh_in(&mut found, scene);
    Some(found)
}

fn explain(why: &str, holder: &Item, body: &Value, scene: &Scene<'_>) -> Diagnosis {
    let world = scene.world;
    let namespace = holder.subject.namespace.as_deref();
    let spec = body.at(spec_path(&holder.subject.kind));
    let field = |below: &str| format!("{}.{below}", spec_path(&holder.subject.kind));
    let refused = |what: &str| Diagnosis::new(0.9, format!("{what}: {}", excerpt(why, 320)));
    if let Some((name, sums)) =
        why.split_once("exceeded quota: ").and_then(|(_, rest)| rest.split_once(", "))
    {
        let resource = sums
            .split_once("limited: ")
            .and_then(|(_, limits)| limits.split('=').next())
            .unwrap_or_default();
        let mut found = Diagnosis::new(0.9, format!("The quota {name} has no room for another pod of {}: {sums}.", holder.subject))
            .on(crate::heuristics::path::join("spec.hard", resource))
            .advise("The quota's owner can raise it. Otherwise lower the workload's replicas or requests. Then touch the workload, as its controller backs off for minutes.")
            .rooted_in(&world.cluster.subject(namespace, "ResourceQuota", name));
        found.menu.extend(
            u32::try_from(body.int("status.readyReplicas"))
                .ok()
                .filter(|ready| *ready > 0)
                .map(Action::Scale),
        );
        return found;
    }
    if why.contains("serviceaccount") && why.contains("not found") {
        let name = spec.get_str("serviceAccountName").unwrap_or("default");
        if world.find(namespace, "ServiceAccount", name).is_some() {
            let found = Diagnosis::new(
                0.8,
                format!(
                    "The ServiceAccount {name} was missing. It exists now, but the controller is backing off."
                ),
            );
            return found.advise("Restart the workload, or wait.").fix(Some(Action::Restart));
        }
        let known =
            some_of(world.all(namespace, "ServiceAccount").map(|account| &account.subject.name));
        return Diagnosis::new(0.95, format!("`serviceAccountName` is {name}, and that ServiceAccount does not exist, so no pod can be created. The namespace has: {known}."))
            .on(field("serviceAccountName"))
            .advise("Create the ServiceAccount with the rights that it needs, or name another.")
            .command(&["create", "serviceaccount", name]);
    }
    let has = |words: &[&str]| words.iter().any(|word| why.contains(word));
    if has(&["PriorityClass", "RuntimeClass"]) {
        let name = if has(&["PriorityClass"]) { "priorityClassName" } else { "runtimeClassName" };
        refused(&format!("`{name}` is {}, and no pod can be created", spec.at(name)))
            .on(field(name))
            .advise("Create the class, or name one that exists.")
    } else if has(&["violates PodSecurity"]) {
        let (what, below) = [
            ("hostPath", "volumes"),
            ("hostNetwork", "hostNetwork"),
            ("hostPID", "hostPID"),
            ("hostIPC", "hostIPC"),
            ("hostPort", "containers"),
        ]
        .into_iter()
        .find(|(what, _)| why.contains(what))
        .unwrap_or(("securityContext", "containers"));
        refused(&format!("The pod's {what} breaks the namespace's Pod Security level"))
            .on(field(below))
            .advise("Change the pod to meet the level, or ask the namespace's owner for another.")
    } else if has(&["failed quota"]) {
        refused("A ResourceQuota needs resources requests or limits that the containers do not set")
            .on(field("containers"))
            .advise("Set the requests and limits that the quota names.")
    } else if has(&["usage per ", "limit to request ratio"]) {
        let ranges = some_of(world.all(namespace, "LimitRange").map(|range| &range.subject.name));
        refused(&format!("The containers' resources are outside the LimitRange {ranges}"))
            .on(field("containers"))
            .advise("Bring the requests and limits within the range.")
    } else if let Some(hook) = quoted_after(why, "failed calling webhook") {
        let kinds = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"];
        let mut all = kinds.into_iter().flat_map(|kind| world.all(None, kind));
        let owner = all.find(|item| {
            item.body().at("webhooks").items().any(|known| known.text("name") == hook)
        });
        let mut found = refused("An admission webhook does not answer, so no pod can be created")
            .advise("Repair the webhook's server, or remove its configuration.");
        if let Some(owner) = owner {
            let hooks = owner.body();
            let failing = hooks.at("webhooks").items().filter(|it| it.text("name") == hook);
            let services = failing.map(|hook| hook.at("clientConfig.service"));
            found.follows.extend(
                services.map(|s| {
                    world.cluster.subject(s.get_str("namespace"), "Service", s.text("name"))
                }),
            );
            found = found.on(format!("webhooks[{hook}].clientConfig")).rooted_in(&owner.subject);
            let server = found.follows.first().and_then(|service| world.get(service));
            if let Some(mut parked) =
                server.and_then(|it| service::parked(it, &world.behind(it), world))
            {
                parked.add(format!(
                    "It serves the admission webhook {hook} of {}, so no pod of {} can be created.",
                    owner.subject.name, holder.subject.name
                ));
                found = parked;
            }
        } else if kinds.iter().all(|kind| world.sees(kind)) {
            found = Diagnosis::new(0.8, format!("The admission webhook {hook} did not answer. It is gone now, but the controller is backing off."))
                .advise("Restart the workload, or wait.")
                .fix(Some(Action::Restart));
        }
        found
    } else if has(&["denied request", "denied the request"]) {
        refused("An admission policy refuses its pods")
            .on(field("containers"))
            .advise("Change the pod as the policy's message asks.")
    } else {
        Diagnosis { confidence: 0.7, ..refused("Its pods cannot be created") }
            .advise("Correct what the message names.")
    }
}
