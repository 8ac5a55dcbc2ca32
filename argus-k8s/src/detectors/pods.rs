//! Pods' conditions and containers' states.

use std::time::Duration;

use argus_core::Severity::{Critical, Warning};
use argus_core::{Object, Rule, Value};

use super::sustained::SINCE;
use super::{Trouble, rule};
use crate::heuristics::Fields;
use crate::heuristics::pod::{Container, containers};

pub(super) static RULES: [Rule; 7] = [
    rule(
        "k8s_unschedulable",
        "No node will take a pod",
        "Fires when a pod has waited for a node for the sustain period. A pod behind a scheduling gate waits on purpose, and does not fire.",
    ),
    rule(
        "k8s_image_pull",
        "An image cannot be pulled",
        "Fires when a container waits on a failed pull or an invalid image name. Check the name, the tag and `imagePullSecrets`.",
    ),
    rule(
        "k8s_container_error",
        "A container cannot be created",
        "Fires when the kubelet cannot make a container, most often for a missing ConfigMap, Secret or key.",
    ),
    rule(
        "k8s_crash_loop",
        "A container keeps ending",
        "Fires from a container's second restart, and stands until a run has outlived the last one twice over. One restart is no alarm.",
    ),
    rule(
        "k8s_pod_not_ready",
        "A running pod does not become ready",
        "The time counts from when its readiness probe could first have passed. A pod within its startup probe's budget does not fire.",
    ),
    rule(
        "k8s_pod_stuck",
        "A pod does not start",
        "Fires on a pod that cannot mount a volume or get a sandbox, and on an init container that runs for three sustain periods. A slow pull has 15 minutes.",
    ),
    rule(
        "k8s_pod_failed",
        "A pod has failed or was evicted",
        "It is an incident for a pod with no owner, or when its owner suffers too, or when three of its pods fail within ten minutes.",
    ),
];
const RECENT: Duration = Duration::from_secs(600);

pub(super) fn check(Object { body: pod, .. }: &Object, sustain: Duration) -> Vec<Trouble> {
    let [unschedulable, _, _, _, not_ready, stuck, failed] = &RULES;
    let created = pod.time("metadata.creationTimestamp");
    let scheduled = pod.condition("PodScheduled");
    let trouble = match pod.text("status.phase") {
        _ if !pod.at("metadata.deletionTimestamp").is_null() => return Vec::new(),
        "Succeeded" => return Vec::new(),
        "Failed" => {
            let ended = pod.condition("Ready").time("lastTransitionTime").or(created);
            // A Job's pod says why the Job failed, for as long as that is there.
            let is_replaced =
                pod.at("metadata.ownerReferences").items().any(|it| it.text("kind") != "Job");
            let said = format!(
                "A pod failed. {} {}",
                pod.text("status.reason"),
                pod.text("status.message")
            );
            Trouble::new(failed, Warning, said)
                .since(ended)
                .patience(Some(0))
                .until(ended.filter(|_| is_replaced).map(|at| at + RECENT))
        }
        _ if pod.text("spec.nodeName").is_empty() => {
            let is_gated = !pod.at("spec.schedulingGates").is_empty();
            let since = scheduled.time("lastTransitionTime").or(created);
            Trouble::new(
                unschedulable,
                Critical,
                format!("A pod has no node. {}", scheduled.text("message")),
            )
            .since(since.filter(|_| scheduled.text("reason") != "SchedulingGated"))
            .patience((!is_gated).then_some(1))
        }
        phase => {
            let own: Vec<Trouble> =
                containers(pod).filter_map(|c| of_container(pod, c, sustain)).collect();
            let since = pod.condition("Ready").time("lastTransitionTime").or(created);
            match phase {
                _ if !own.is_empty() || pod.condition("Ready").is_true("status") => return own,
                // A batch pod is unready from the moment that its first container is done.
                "Running" if pod.text("spec.restartPolicy") != "Always" => return own,
                "Running" => Trouble::new(
                    not_ready,
                    Warning,
                    format!("A pod is not ready. {}", pod.condition("Ready").text("message")),
                )
                .since(since)
                .patience(Some(3)),
                _ => Trouble::new(stuck, Warning, "A pod has a node, and has not started.")
                    .since(since),
            }
        }
    };
    vec![trouble]
}

fn of_container(pod: &Value, container: Container<'_>, sustain: Duration) -> Option<Trouble> {
    let [_, image_pull, container_error, _, not_ready, stuck, _] = &RULES;
    let Container { name, spec, status, .. } = container;
    let reason = status.text("state.waiting.reason");
    let said = status.text("state.waiting.message");
    let unready_since = pod.condition("Ready").time("lastTransitionTime");
    let started = status.time("state.running.startedAt");
    let trouble = if reason.contains("Image") || reason == "RegistryUnavailable" {
        Trouble::new(
            image_pull,
            Critical,
            format!("Container {name} cannot pull {}.", spec.text("image")),
        )
        .since(unready_since)
    } else if reason.starts_with("CreateContainer") {
        Trouble::new(
            container_error,
            Critical,
            format!("Container {name} cannot be created: {said}"),
        )
        .since(unready_since)
    } else if let Some(crash) = crash(pod, container, sustain)
        .filter(|_| started.is_none() || !is_merely_unready(container))
    {
        crash
    } else if status.is_true("ready") {
        return None;
    } else if container.is_init && spec.text("restartPolicy") != "Always" {
        Trouble::new(stuck, Warning, format!("Init container {name} has not finished."))
            .since(Some(started?))
            .patience(Some(3))
    } else {
        let delay =
            Duration::from_secs(spec.int("readinessProbe.initialDelaySeconds").unsigned_abs());
        let is_starting = status.at("started").as_bool() == Some(false);
        let since =
            Some(started? + delay).max(unready_since).filter(|_| spec.at("startupProbe").is_null());
        Trouble::new(not_ready, Critical, format!("Container {name} runs, and is not ready."))
            .since(since)
            .patience((!is_starting).then_some(1))
    };
    Some(trouble.on(container.path()))
}

/// How long a run must last to show that the crashes are over.
fn probation(container: Container<'_>, sustain: Duration) -> Duration {
    let ending = container.ending();
    let ran_for = ending
        .time("finishedAt")
        .zip(ending.time("startedAt"))
        .map(|(end, start)| end.since(start));
    (ran_for.unwrap_or_default() * 2).max(sustain).min(RECENT)
}

/// A container that runs and is unready is judged on that, unless something keeps killing it.
fn is_merely_unready(container: Container<'_>) -> bool {
    let Container { spec, status, .. } = container;
    let is_probed_to_death =
        !spec.at("livenessProbe").is_null() || !spec.at("startupProbe").is_null();
    let was_killed = container.ending().text("reason") == "OOMKilled" || is_probed_to_death;
    !(status.is_true("ready") || was_killed && status.int("restartCount") >= 2)
}

fn crash(pod: &Value, container: Container<'_>, sustain: Duration) -> Option<Trouble> {
    let ending = container.ending();
    let restarts = container.status.int("restartCount");
    let must_stay = match container.is_init {
        true => container.spec.text("restartPolicy") == "Always",
        false => pod.text("spec.restartPolicy") == "Always",
    };
    let code = ending.at("exitCode").as_i64()?;
    let reason = ending.text("reason");
    let ran_for = ending.time("finishedAt")?.since(ending.time("startedAt").unwrap_or_default());
    let running_since = container.status.time("state.running.startedAt");
    // Restarts that are far apart are no loop, unless memory keeps running out.
    let is_rare =
        ran_for > RECENT && reason != "StartError" && (reason != "OOMKilled" || restarts < 3);
    if code == 0 && !must_stay || running_since.is_some() && is_rare {
        return None;
    }
    let message = format!(
        "Container {} ended with code {code} ({reason}), and has restarted {restarts} times.",
        container.name
    );
    let until = running_since
        .filter(|_| container.status.is_true("ready"))
        .map(|start| start + probation(container, sustain));
    let is_final = pod.text("spec.restartPolicy") == "Never";
    let trouble = Trouble::new(&RULES[3], Critical, message).with("count", restarts.max(1));
    // A pod may have run well for long, so the start of its loop is worked out from the back-off.
    let pauses = (0..restarts.clamp(0, 10_000)).map(|restart| (10_u64 << restart.min(5)).min(300));
    let runs = ran_for.min(RECENT) * u32::try_from(restarts.clamp(0, 10_000) + 1).unwrap_or(1);
    let began = ending.time("finishedAt")? - (runs + Duration::from_secs(pauses.sum()));
    let trouble = trouble
        .with(SINCE, began.max(pod.time("status.startTime").unwrap_or_default()).to_string());
    Some(
        trouble
            .since(pod.time("status.startTime"))
            .until(until)
            .patience((restarts >= 2 && !is_rare || is_final).then_some(1)),
    )
}
