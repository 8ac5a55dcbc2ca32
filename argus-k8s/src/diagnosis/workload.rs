//! Picks the pod that best shows a workload's fault, and has it examined.

use argus_core::{Finding, Timestamp, Value};

use super::scene::Patient;
use super::{
    Case, Diagnosis, Revisions, Scene, Verdict, admission, as_reported, batch, crash, probes,
    scheduling, starting, unless_only_events,
};
use crate::Action;
use crate::cache::{Item, World};
use crate::detectors::is_pending;
use crate::heuristics::Fields;
use crate::heuristics::pod::containers;

/// From the most telling to the least.
const POD_RULES: [&str; 7] = [
    "k8s_image_pull",
    "k8s_container_error",
    "k8s_crash_loop",
    "k8s_unschedulable",
    "k8s_pod_failed",
    "k8s_pod_stuck",
    "k8s_pod_not_ready",
];

pub(super) fn diagnose(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let world = scene.world;
    let holder = case.holder;
    let case = &without_history(case, world);
    if case.alarms().next().is_none() {
        return unless_only_events(case);
    }
    if case.alarm("k8s_unschedulable").is_some()
        && world.sees("Node")
        && world.all(None, "Node").next().is_none()
    {
        let found = Diagnosis::new(0.95, "The cluster has no nodes, so no pod can be scheduled.");
        return found
            .advise("Add a node, or find out why none has joined.")
            .rooted_in(&world.cluster.subject(None, "Cluster", &world.cluster.name))
            .into();
    }
    let revisions = Revisions::of(holder, world);
    if let Some((item, finding)) = representative(case, &revisions, world) {
        let began_at = case.began_at().unwrap_or(scene.now);
        let patient =
            Patient { scene, holder, item, pod: item.body(), events: world.events(item), began_at };
        return examine(&patient, finding, &revisions).map_or(Verdict::Settling, Verdict::from);
    }
    if let Some(blocks) = case.alarm("k8s_job_blocks").filter(|_| case.alarms().count() == 1) {
        return batch::diagnose(holder, blocks, scene);
    }
    let own = ["k8s_job_failed", "k8s_rollout_stalled", "k8s_replicas_short"]
        .into_iter()
        .find_map(|rule| case.alarm(rule));
    let Some(own) =
        own.or(case.alarm("k8s_warning_event").filter(|_| holder.subject.kind == "CronJob"))
    else {
        return unless_only_events(case);
    };
    if holder.subject.kind == "DaemonSet" && holder.body().int("status.desiredNumberScheduled") == 0
    {
        return scheduling::misspelt_selector(holder, world)
            .map_or(Verdict::Healthy, Verdict::from);
    }
    match admission::diagnose(holder, scene) {
        Some(found) => found.into(),
        None if own.kind == "k8s_replicas_short" && is_starting(case, scene) => Verdict::Settling,
        None => unexplained(own, case, scene).into(),
    }
}

/// Leaves out what a later success has superseded.
fn without_history<'a>(case: &Case<'a>, world: &'a World) -> Case<'a> {
    let created = |body: &Value| body.time("metadata.creationTimestamp");
    let jobs = world
        .owned_by(&case.holder.subject, "Job")
        .chain([case.holder].into_iter().filter(|h| h.subject.kind == "Job"));
    let successes = jobs
        .map(Item::body)
        .filter(|job| job.condition("Complete").is_true("status"))
        .filter_map(|job| created(&job));
    let cron = if case.holder.subject.kind == "CronJob" { case.holder.body() } else { Value::NULL };
    let last_success: Option<Timestamp> =
        successes.chain(cron.time("status.lastSuccessfulTime")).max();
    let is_current = |(item, _): &(&Item, &Finding)| {
        let job = std::iter::successors(Some(*item), |item| world.get(item.owner.as_ref()?))
            .take(3)
            .find(|i| i.subject.kind == "Job");
        !cron.is_true("spec.suspend") && job.is_none_or(|job| created(&job.body()) > last_success)
    };
    let mut findings: Vec<_> = case.findings.iter().copied().filter(is_current).collect();
    // One pod that failed and was replaced is no fault, and a Job is allowed its retries.
    let is_failure = |(item, f): &(&Item, &Finding)| {
        f.kind == "k8s_pod_failed" && item.subject != case.holder.subject
    };
    let owner_suffers = findings
        .iter()
        .any(|(item, f)| f.fires() && !matches!(&*item.subject.kind, "Pod" | "Event"));
    let is_batch = case.holder.subject.kind.ends_with("Job");
    if !owner_suffers && (is_batch || findings.iter().filter(|found| is_failure(found)).count() < 3)
    {
        findings.retain(|found| !is_failure(found));
    }
    Case { holder: case.holder, findings }
}

fn representative<'a>(
    case: &Case<'a>,
    revisions: &Revisions,
    world: &World,
) -> Option<(&'a Item, &'a Finding)> {
    let rank = |finding: &Finding| POD_RULES.iter().position(|rule| *rule == finding.kind);
    let mut alarms: Vec<_> = case.alarms().filter(|(_, finding)| rank(finding).is_some()).collect();
    alarms.sort_by_key(|(_, finding)| rank(finding));
    let ranked = alarms.into_iter().take(50).map(|(item, finding)| {
        let pod = item.body();
        let newest_failure =
            pod.time("metadata.creationTimestamp").filter(|_| finding.kind == "k8s_pod_failed");
        (
            (!revisions.is_current(&pod), rank(finding), std::cmp::Reverse(newest_failure)),
            (item, finding),
        )
    });
    let ((is_outdated, ..), best) = ranked.min_by_key(|(order, _)| *order)?;
    // An old pod's fault is being rolled away while the new pods start.
    let is_new = |(item, f): &(&Item, &Finding)| {
        item.subject.kind == "Pod" && is_pending(f) && revisions.is_current(&item.body())
    };
    (!(is_outdated && world.sees("Pod") && case.findings.iter().any(is_new))).then_some(best)
}

fn examine(patient: &Patient<'_>, finding: &Finding, revisions: &Revisions) -> Option<Diagnosis> {
    let Patient { pod, holder, item, scene, .. } = patient;
    let container = containers(pod).find(|container| Some(container.path()) == finding.field);
    let mut found = match (&*finding.kind, container) {
        ("k8s_unschedulable", _) => scheduling::diagnose(patient)?,
        ("k8s_image_pull", Some(container)) => starting::image(patient, container),
        ("k8s_container_error", Some(container)) => starting::configuration(patient, container),
        ("k8s_crash_loop", Some(container)) => crash::diagnose(patient, container),
        ("k8s_pod_not_ready", Some(container)) => probes::readiness(patient, container),
        ("k8s_pod_stuck", Some(container)) => crash::endless_init(patient, container),
        ("k8s_pod_stuck", None) => starting::stuck(patient)?,
        ("k8s_pod_failed", _) => crash::failed(patient),
        _ => Diagnosis::new(0.5, &finding.message)
            .advise("Look at the pod's readiness gates, and at its node."),
    };
    // A node that is down explains any pod on it. One under pressure explains only evictions.
    let node = scene.world.find(None, "Node", pod.text("spec.nodeName"));
    let is_to_blame = |node: &&Item| {
        !node.body().condition("Ready").is_true("status") || pod.text("status.reason") == "Evicted"
    };
    found.follows.extend(node.filter(is_to_blame).map(|node| node.subject.clone()));
    if finding.kind == "k8s_unschedulable" {
        scheduling::blame_nodes(patient, &mut found);
    }
    if found.fixes_root {
        return Some(found);
    }
    if revisions.is_current(pod) {
        revisions.weigh_in(&mut found, scene);
    } else if holder.subject.kind == "StatefulSet" && !is_held_back(&holder.body()) {
        let name = &item.subject.name;
        found = Diagnosis::new(0.85, format!("Pod {name} still has an old template, and a StatefulSet does not replace a pod that is not ready. {}", found.explanation))
            .advise("Delete the pod, and it is made again from today's template.")
            .fix(Some(Action::ReplacePod(name.clone())));
    } else {
        found.fix = None;
        found.menu = Vec::new();
    }
    Some(found)
}

/// Someone has chosen which pods get the new template.
pub(crate) fn is_held_back(set: &Value) -> bool {
    set.text("spec.updateStrategy.type") == "OnDelete"
        || set.int("spec.updateStrategy.rollingUpdate.partition") > 0
}

fn is_starting(case: &Case<'_>, scene: &Scene<'_>) -> bool {
    let has_just_changed = |pod: &Item| {
        let pod = pod.body();
        let changed = pod
            .condition("Ready")
            .time("lastTransitionTime")
            .or(pod.time("metadata.creationTimestamp"));
        changed.is_some_and(|at| scene.now.since(at) < scene.sustain)
    };
    // Any alarm on a pod that is left here belongs to a revision that is being replaced.
    case.findings.iter().any(|(item, _)| item.subject.kind == "Pod")
        || scene.world.pods_of(case.holder).into_iter().any(has_just_changed)
}

/// Whether `finding` is on a Job that failed because it ran for too long.
fn is_past_deadline(finding: &Finding, case: &Case<'_>) -> bool {
    let Some((job, _)) = case.alarms().find(|(_, alarm)| std::ptr::eq(*alarm, finding)) else {
        return false;
    };
    let body = job.body();
    let failed = body.condition("Failed");
    failed.is_true("status") && failed.text("reason") == "DeadlineExceeded"
}

fn unexplained(finding: &Finding, case: &Case<'_>, scene: &Scene<'_>) -> Diagnosis {
    let holder = case.holder;
    let body = holder.body();
    let spec = Some(body.at("spec.jobTemplate.spec"))
        .filter(|spec| !spec.is_null())
        .unwrap_or(body.at("spec"));
    if is_past_deadline(finding, case) {
        let limit = spec.at("activeDeadlineSeconds");
        let field = if holder.subject.kind == "Job" { "spec" } else { "spec.jobTemplate.spec" };
        return Diagnosis::new(0.85, format!("The Job ran past its deadline: `activeDeadlineSeconds` is {limit} (DeadlineExceeded)."))
            .on(format!("{field}.activeDeadlineSeconds"))
            .advise("Raise the deadline, or find out why the work takes longer.");
    }
    if body.is_true("spec.paused") {
        return Diagnosis::new(
            0.7,
            format!("{} The rollout is paused (`spec.paused`).", finding.message),
        )
        .on("spec.paused")
        .advise("Resume the rollout.");
    }
    let why = if scene.world.sees("Pod") {
        "No pod or event says why."
    } else {
        "Pods cannot be seen, so the cause is unknown."
    };
    Diagnosis {
        confidence: 0.3,
        explanation: format!("{} {why}", finding.message),
        ..as_reported(finding)
    }
    .advise("Look at its events, and at its controller's log.")
}
