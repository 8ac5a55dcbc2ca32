//! Containers that run and end, and what their logs say.

use argus_core::excerpt;

use super::logs::add_log;
use super::scene::Patient;
use super::{Diagnosis, change, probes};
use crate::action::{Action, is_editable};
use crate::heuristics::pod::{Container, containers};
use crate::heuristics::{Fields, path, quantity};

const MEBIBYTE: f64 = 1_048_576.0;

pub(super) fn diagnose(patient: &Patient<'_>, container: Container<'_>) -> Diagnosis {
    let ending = container.ending();
    let name = container.name;
    let code = ending.int("exitCode");
    let said = patient.without_secrets(container, ending.text("message"));
    let who = format!("{} {name}", if container.is_init { "Init container" } else { "Container" });
    if ending.text("reason") == "OOMKilled" || said.contains("OOM-killed") {
        return out_of_memory(patient, container, 0.95);
    }
    if ending.text("reason") == "StartError" {
        let why = said
            .rsplit("container process: ")
            .next()
            .unwrap_or_default()
            .trim_end_matches(": unknown");
        let is_command = why.contains("exec");
        let found = Diagnosis::new(
            0.9,
            format!(
                "{who} cannot start{}: {}",
                if is_command { " its `command`" } else { "" },
                excerpt(why, 300)
            ),
        );
        return found
            .on(patient.field_of(container, if is_command { "command" } else { "volumeMounts" }))
            .advise("Correct what the message names.");
    }
    if patient.said(Some(container), "FailedPostStartHook", "").is_some() {
        let hook =
            patient.without_secrets(container, &container.spec.at("lifecycle.postStart").brief());
        let found = Diagnosis::new(
            0.9,
            format!("{who} is killed because its `postStart` hook fails: {hook}."),
        );
        return found
            .on(patient.field_of(container, "lifecycle.postStart"))
            .advise("Correct the hook.");
    }
    if let Some(found) = probes::killer(patient, container) {
        return found;
    }
    if code == 137 && !container.spec.at("resources.limits.memory").is_null() {
        return out_of_memory(patient, container, 0.6);
    }
    let mut found = match code {
        0 => Diagnosis::new(
            0.7,
            format!(
                "{who} completes and exits with code 0, and `restartPolicy` Always starts it again."
            ),
        )
        .on(patient.field_of(container, "command"))
        .advise("Keep the program in the foreground, or run it as a Job."),
        _ => Diagnosis::new(0.4, format!("{who} exits with code {code}."))
            .on(patient.field(&container.path()))
            .advise("Correct what the log names."),
    };
    found.menu.push(Action::Restart);
    add_log(patient, container, true, &mut found);
    found.command(&["logs", &patient.item.subject.name, "-c", name])
}

pub(super) fn endless_init(patient: &Patient<'_>, container: Container<'_>) -> Diagnosis {
    let mut found =
        Diagnosis::new(0.4, format!("Init container {} does not finish.", container.name))
            .on(patient.field(&container.path()))
            .advise("Provide what it waits for.");
    add_log(patient, container, false, &mut found);
    found.command(&["logs", &patient.item.subject.name, "-c", container.name])
}

pub(super) fn failed(patient: &Patient<'_>) -> Diagnosis {
    let reason = patient.pod.text("status.reason");
    let said = patient.pod.text("status.message");
    match containers(&patient.pod).find(|container| container.ending().int("exitCode") != 0) {
        Some(container) if reason.is_empty() => diagnose(patient, container),
        _ => {
            let found =
                Diagnosis::new(0.8, format!("A pod failed ({reason}): {}", excerpt(said, 320)))
                    .advise("Correct what the message names.");
            let places = [
                ("EmptyDir", "volumes"),
                ("ephemeral", "containers"),
                ("deadline", "activeDeadlineSeconds"),
                ("sysctl", "securityContext.sysctls"),
            ];
            places
                .iter()
                .filter(|(word, _)| said.contains(word))
                .fold(found, |found, (_, field)| found.on(patient.field(field)))
        }
    }
}

fn out_of_memory(patient: &Patient<'_>, container: Container<'_>, confidence: f64) -> Diagnosis {
    let limit = container.spec.at("resources.limits.memory");
    let field = patient.field_of(container, "resources.limits.memory");
    let Some(size) = quantity(limit).map(|bytes| bytes / MEBIBYTE) else {
        let found = Diagnosis::new(
            0.7,
            format!(
                "Container {} is OOMKilled. It has no memory limit, so its node ran out.",
                container.name
            ),
        );
        return found.on(field).advise("Set a memory request that covers what it uses.");
    };
    // What it needs is unknown. A small limit gets more headroom, which costs little.
    let raised = format!("{}Mi", (size * if size < 256.0 { 4.0 } else { 2.0 }).max(64.0).ceil());
    let how =
        if confidence > 0.9 { "is OOMKilled" } else { "is killed (code 137), probably for memory" };
    let is_its_own = !path::get(&patient.holder.body(), &field).is_null();
    let ranges = patient.scene.world.all(patient.namespace(), "LimitRange");
    let origin = match patient.pod.annotation("kubernetes.io/limit-ranger") {
        _ if is_its_own || !is_editable(&patient.holder.subject.kind) => String::new(),
        Some(_) => {
            let names: String = ranges.map(|it| format!(" {}", it.subject.name)).collect();
            format!(" Its template sets none: that is the default of the LimitRange{names}.")
        }
        None => " Its template sets none, so an admission webhook added it.".to_owned(),
    };
    Diagnosis::new(
        confidence,
        format!(
            "Container {} {how}: it needs more than its memory limit of {limit}.{origin}",
            container.name
        ),
    )
    .on(&field)
    .advise("Raise the limit, or find out why the program needs more.")
    .fix(Some(Action::SetResources(vec![change(field, limit, raised)])))
}
