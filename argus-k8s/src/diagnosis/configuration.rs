//! What a container reads as it starts: its ConfigMaps, and the files that are mounted.

use std::sync::LazyLock;
use std::time::Duration;

use argus_core::{Value, excerpt};
use regex::Regex;

use super::scene::Patient;
use super::{Diagnosis, Revisions};
use crate::cache::{CREATED, Item};
use crate::heuristics::clue::Clue;
use crate::heuristics::pod::{Container, containers};
use crate::heuristics::{Fields, only, pattern, some_of};

/// Times in the API are whole seconds.
pub(super) const SLACK: Duration = Duration::from_secs(2);
/// How soon after a change a fault must begin, for the change to be its cause.
const SOON: Duration = Duration::from_secs(15 * 60);
static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^|[\s'"(=:])(/[\w./-]*\w)"#));

/// The names of the ConfigMaps that any container of `pod` uses.
pub(crate) fn config_maps_of(pod: &Value) -> Vec<String> {
    containers(pod).flat_map(|container| read_by(pod, container)).collect()
}

fn read_by(pod: &Value, container: Container<'_>) -> Vec<String> {
    let mut names = Vec::new();
    let volumes = container.spec.at("volumeMounts").items().map(|mount| volume_of(pod, mount));
    for place in volumes.chain([container.spec.at("env"), container.spec.at("envFrom")]) {
        place.any(&mut |part| {
            let references = ["configMap", "configMapRef", "configMapKeyRef"]
                .map(|key| part.at(key).get_str("name"));
            names.extend(references.into_iter().flatten().map(str::to_owned));
            false
        });
    }
    names.retain(|name| name != "kube-root-ca.crt");
    names
}

fn volume_of<'a>(pod: &'a Value, mount: &Value) -> &'a Value {
    pod.at("spec.volumes")
        .items()
        .find(|it| it.at("name") == mount.at("name"))
        .unwrap_or(pod.at("."))
}

/// Blames a ConfigMap, if its change is the last thing that happened before the fault.
pub(super) fn blame_edit(patient: &Patient<'_>, container: Container<'_>, found: &mut Diagnosis) {
    let world = patient.scene.world;
    let now = patient.scene.now;
    let names = read_by(&patient.pod, container);
    let maps = names.iter().filter_map(|name| world.find(patient.namespace(), "ConfigMap", name));
    let edits = maps.flat_map(|map| world.record.history(map, now));
    let earlier = edits.filter(|edit| edit.what != CREATED && edit.at <= patient.began_at + SLACK);
    let Some(edit) = earlier.max_by_key(|edit| edit.at) else { return };
    // A pod may not read the change until it is replaced.
    let read_at =
        patient.pod.time("metadata.creationTimestamp").map_or(edit.at, |at| at.max(edit.at));
    if patient.began_at.since(read_at) > SOON {
        return;
    }
    let rolled_out = Revisions::of(patient.holder, world).changed_at();
    let made = patient.holder.body().time("metadata.creationTimestamp");
    if rolled_out.or(made).is_some_and(|at| at > edit.at + SLACK) {
        return;
    }
    let name = &edit.subject.name;
    let by = edit.manager.as_ref().map(|it| format!(" (by {it})")).unwrap_or_default();
    let lead = format!(
        "The ConfigMap {name} {}{by} before {} began to fail, and it reads that.",
        edit.what, patient.holder.subject.name
    );
    *found = Diagnosis {
        explanation: format!("{lead} {}", found.explanation),
        confidence: found.confidence.max(0.75),
        menu: Vec::new(),
        ..found.clone().on("data").rooted_in(&edit.subject)
    }
    .advise(format!("Put back what was changed in {name}, and restart the pods."));
}

/// Adds what the pod's volumes say about the file that `line` is about.
pub(super) fn add_volume(
    patient: &Patient<'_>,
    container: Container<'_>,
    clue: Clue,
    line: &str,
    found: &mut Diagnosis,
) {
    let mounts = || {
        container
            .spec
            .at("volumeMounts")
            .items()
            .filter(|it| !it.text("mountPath").starts_with("/var/run/secrets"))
    };
    let file = FILE
        .captures_iter(line)
        .filter_map(|it| Some(it.get(1)?.as_str()))
        .last()
        .unwrap_or_default();
    let holds_file =
        |mount: &&Value| std::path::Path::new(file).starts_with(mount.text("mountPath"));
    let source = |mount: &Value| {
        volume_of(&patient.pod, mount)
            .entries()
            .find(|(key, _)| *key != "name")
            .unwrap_or(("", patient.pod.at(".")))
    };
    let is_for_data = |mount: &&Value| {
        matches!(source(mount).0, "emptyDir" | "persistentVolumeClaim" | "hostPath" | "ephemeral")
    };
    let mount = mounts().filter(holds_file).max_by_key(|it| it.text("mountPath").len());
    let keys = |mount: &Value| -> Vec<String> {
        let map = Some(source(mount)).filter(|(kind, _)| *kind == "configMap");
        let map = map.and_then(|(_, it)| {
            patient.scene.world.find(patient.namespace(), "ConfigMap", it.text("name"))
        });
        map.map(Item::body)
            .unwrap_or_default()
            .at("data")
            .entries()
            .map(|(key, _)| key.to_owned())
            .collect()
    };
    let place =
        |mount: &Value| format!("The volume {} at {}", mount.text("name"), mount.text("mountPath"));
    let (fact, field) = match (clue, mount) {
        (Clue::DiskFull, _) => {
            let Some(mount) = mount.or(only(mounts().filter(is_for_data))) else { return };
            found.advice = "Free space on the volume, or enlarge it.".to_owned();
            let (kind, settings) = source(mount);
            (
                format!("{} is full: {kind} {}.", place(mount), excerpt(&settings.brief(), 80)),
                patient.field(&format!("volumes[{}]", mount.text("name"))),
            )
        }
        (Clue::NoFile, Some(mount)) if source(mount).0 == "configMap" => {
            let name = source(mount).1.text("name");
            let keys = some_of(keys(mount));
            (
                format!("{} is the ConfigMap {name}, whose keys are: {keys}.", place(mount)),
                patient.field(&format!("volumes[{}]", mount.text("name"))),
            )
        }
        (Clue::NoFile, None) => {
            let name = file.rsplit('/').next().unwrap_or_default();
            let Some(mount) = mounts().find(|it| keys(it).iter().any(|key| key == name)) else {
                return;
            };
            (
                format!(
                    "{} has {name}, so its `mountPath` is not where the program looks.",
                    place(mount)
                ),
                patient.field_of(container, "volumeMounts"),
            )
        }
        (Clue::ReadOnly, Some(mount)) => {
            (format!("{} is read-only.", place(mount)), patient.field_of(container, "volumeMounts"))
        }
        (Clue::ReadOnly, None)
            if container.spec.is_true("securityContext.readOnlyRootFilesystem") =>
        {
            (
                "`readOnlyRootFilesystem` is true.".to_owned(),
                patient.field_of(container, "securityContext.readOnlyRootFilesystem"),
            )
        }
        (Clue::NoPermission, _) => {
            let users = [container.spec, patient.pod.at("spec")]
                .map(|it| it.at("securityContext").get("runAsUser"));
            let Some(user) = users.into_iter().flatten().next() else { return };
            let volume = mount
                .map(|it| format!(" {} may need an `fsGroup`.", place(it)))
                .unwrap_or_default();
            (
                format!("Its `securityContext` has `runAsUser` {user}.{volume}"),
                patient.field(&container.path()),
            )
        }
        _ => return,
    };
    found.add(fact);
    found.field = Some(field);
    found.confidence = 0.85;
}

/// The first of `words` that is a variable which the container gets from a ConfigMap, and that map.
pub(super) fn variable_from_map<'a>(
    patient: &Patient<'_>,
    container: Container<'a>,
    words: &[&'a str],
) -> Option<(&'a str, &'a str)> {
    let by_key = container.spec.at("env").items().find_map(|variable| {
        let map = variable.at("valueFrom.configMapKeyRef").get_str("name")?;
        words.contains(&variable.text("name")).then(|| (variable.text("name"), map))
    });
    by_key.or_else(|| {
        container.spec.at("envFrom").items().find_map(|source| {
            let name = source.at("configMapRef").get_str("name")?;
            let map = patient.scene.world.find(patient.namespace(), "ConfigMap", name)?.body();
            let is_key = |word: &&&str| {
                word.strip_prefix(source.text("prefix"))
                    .is_some_and(|key| map.at("data").get(key).is_some())
            };
            Some((*words.iter().find(is_key)?, name))
        })
    })
}
