//! Replica counts, rollouts and jobs.

use std::time::Duration;

use argus_core::Severity::{Critical, Warning};
use argus_core::{Object, Rule, Value};

use super::{Trouble, rule};
use crate::heuristics::Fields;

pub(super) static RULES: [Rule; 3] = [
    rule(
        "k8s_replicas_short",
        "A workload has fewer ready pods than it wants",
        "It is no incident while the missing pods are starting in good order, or when the workload is scaled to zero.",
    ),
    rule(
        "k8s_rollout_stalled",
        "A rollout cannot go on",
        "Fires when a Deployment has passed its progress deadline, or cannot create its new pods. A paused one does not fire.",
    ),
    rule(
        "k8s_job_failed",
        "A Job has failed",
        "Also fires on a Job that has failed three times and is still trying. A CronJob's incident stays open until a later Job succeeds.",
    ),
];

pub(super) fn check(Object { subject, body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    let (ready, wanted, updated) = match &*subject.kind {
        _ if !body.at("metadata.deletionTimestamp").is_null() => return Vec::new(),
        "Job" => return job(body).into_iter().collect(),
        "CronJob" => return cron_job(body).into_iter().collect(),
        "ReplicaSet" if !body.at("metadata.ownerReferences").is_empty() => return Vec::new(),
        "DaemonSet" => (
            body.int("status.numberReady"),
            body.int("status.desiredNumberScheduled"),
            body.int("status.updatedNumberScheduled"),
        ),
        _ => (
            body.int("status.readyReplicas"),
            body.int("spec.replicas"),
            body.int("status.updatedReplicas"),
        ),
    };
    let [short, stalled, _] = &RULES;
    let mut found = Vec::new();
    if ready < wanted {
        found.push(Trouble::new(
            short,
            if ready == 0 { Critical } else { Warning },
            format!("{ready} of {wanted} pods are ready."),
        ));
    } else if subject.kind == "DaemonSet" && wanted == 0 {
        found.push(Trouble::new(short, Warning, "It runs on no node."));
    }
    let progress = body.condition("Progressing");
    let failure = body.condition("ReplicaFailure");
    let is_held = body.is_true("spec.paused")
        || body.text("spec.updateStrategy.type") == "OnDelete"
        || body.int("spec.updateStrategy.rollingUpdate.partition") > 0;
    let is_rolling = !subject.kind.starts_with("Replica")
        && (updated < wanted || body.int("status.replicas") > wanted);
    if failure.is_true("status") && (ready < wanted || is_rolling) {
        found.push(
            Trouble::new(stalled, Warning, "Its pods cannot be created.")
                .since(failure.time("lastTransitionTime")),
        );
    } else if progress.text("reason") == "ProgressDeadlineExceeded" && wanted > 0 && !is_held {
        found.push(Trouble::new(stalled, Warning, progress.text("message")).patience(Some(0)));
    } else if is_rolling && !is_held
        || body.int("status.observedGeneration") < body.int("metadata.generation")
    {
        found.push(Trouble::new(stalled, Warning, "A rollout is under way.").patience(None));
    }
    found
}

/// A failed Job may be cleaned up, which is no sign that the next will succeed.
fn cron_job(body: &Value) -> Option<Trouble> {
    let has_failed = body.time("status.lastScheduleTime") > body.time("status.lastSuccessfulTime")
        && body.at("status.active").is_empty();
    (has_failed && !body.is_true("spec.suspend"))
        .then(|| Trouble::new(&RULES[2], Warning, "Its last run did not succeed.").patience(None))
}

fn job(body: &Value) -> Option<Trouble> {
    let [short, _, job_failed] = &RULES;
    let failed = body.condition("Failed");
    let failures = body.int("status.failed");
    if failed.is_true("status") {
        let message =
            format!("The Job failed: {} ({}).", failed.text("message"), failed.text("reason"));
        return Some(
            Trouble::new(job_failed, Critical, message)
                .with("count", failures.max(1))
                .patience(Some(0)),
        );
    }
    match body.int("status.succeeded") {
        _ if body.is_true("spec.suspend") || body.condition("Complete").is_true("status") => None,
        0 if failures > 0 => Some(
            Trouble::new(
                job_failed,
                Warning,
                format!("The Job has failed {failures} times, and is still trying."),
            )
            .with("count", failures)
            .since(body.time("status.startTime"))
            .patience((failures >= 3).then_some(1)),
        ),
        0 if body.int("status.active") == 0 && body.int("spec.parallelism") > 0 => {
            Some(Trouble::new(short, Warning, "The Job has no pod."))
        }
        _ => None,
    }
}
