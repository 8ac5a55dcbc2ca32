//! A Job that does not end, and so blocks its CronJob.

use std::time::Duration;

use argus_core::Finding;

use super::scene::Patient;
use super::{Diagnosis, Scene, Verdict, logs};
use crate::cache::Item;
use crate::detectors::began_at;
use crate::heuristics::pod::containers;
use crate::heuristics::{Fields, some_of};

const LEAST_OVERRUN: Duration = Duration::from_secs(1800);

pub(super) fn diagnose(holder: &Item, finding: &Finding, scene: &Scene<'_>) -> Verdict {
    let mut pods = scene.world.pods_of(holder).into_iter().map(|item| (item, item.body()));
    let Some((item, pod)) = pods.find(|(_, pod)| pod.text("status.phase") == "Running") else {
        return Verdict::Healthy;
    };
    let patient = Patient { scene, holder, item, pod, events: Vec::new(), began_at: scene.now };
    let plain = || containers(&patient.pod).filter(|container| !container.is_init);
    let Some(running) = plain().find(|it| !it.status.at("state.running").is_null()) else {
        return Verdict::Healthy;
    };
    let lead = "A Job does not end, and `concurrencyPolicy` Forbid skips the later runs.";
    let has_long_ended = |at| scene.now.since(at) > scene.sustain;
    let done: Vec<_> = plain()
        .filter(|it| it.status.time("state.terminated.finishedAt").is_some_and(has_long_ended))
        .collect();
    if !done.is_empty() {
        let done = some_of(done.iter().map(|it| it.name));
        let name = running.name;
        return Diagnosis::new(0.9, format!("{lead} Container {done} has finished, and {name} keeps the pod running."))
            .on(patient.field(&running.path()))
            .advise(format!("Make {name} a sidecar, in `initContainers` with `restartPolicy: Always`. Then delete the Job."))
            .into();
    }
    // That a run takes longer than its schedule is what Forbid is for.
    let gap = Duration::from_secs(finding.evidence.int("gap_seconds").unsigned_abs());
    let overrun = began_at(finding).map(|at| scene.now.since(at)).unwrap_or_default();
    if overrun < (gap * 10).max(LEAST_OVERRUN) {
        return Verdict::Healthy;
    }
    let minutes = (overrun + gap).as_secs() / 60;
    let mut found = Diagnosis::new(
        0.6,
        format!("{lead} Container {} has run for {minutes} minutes.", running.name),
    )
    .on("spec.jobTemplate.spec.activeDeadlineSeconds")
    .advise("Delete the Job, and set `activeDeadlineSeconds`.");
    logs::add_log(&patient, running, false, &mut found);
    found.into()
}
