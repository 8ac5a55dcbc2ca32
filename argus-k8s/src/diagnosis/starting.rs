//! Containers that never get to run: images, references and volumes.

use std::time::Duration;

use argus_core::{Value, excerpt};

use super::scene::Patient;
use super::{Diagnosis, change, quoted_after};
use crate::Action;
use crate::heuristics::pod::Container;
use crate::heuristics::{Fields, event_series, is_typo, only, some_of};

const SLOW_START: Duration = Duration::from_secs(900);

pub(super) fn image(patient: &Patient<'_>, container: Container<'_>) -> Diagnosis {
    let image = container.spec.text("image");
    let waiting = container.status.at("state.waiting");
    let said = patient
        .said(Some(container), "Failed", "Failed to pull")
        .unwrap_or(waiting.text("message"));
    let has = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
    let secrets =
        some_of(patient.pod.at("spec.imagePullSecrets").items().map(|secret| secret.text("name")));
    let (confidence, why, advice) = match waiting.text("reason") {
        "InvalidImageName" => (
            0.95,
            "it is not a valid image name (InvalidImageName)".to_owned(),
            "Correct the name.",
        ),
        "ErrImageNeverPull" => (
            0.95,
            "it is not on the node, and `imagePullPolicy` is Never".to_owned(),
            "Load the image, or allow pulling.",
        ),
        _ if has(&["unauthorized", "access denied", "forbidden", "authoriz"]) => (
            0.85,
            format!("the registry refuses access, with the `imagePullSecrets` {secrets}"),
            "Check the name, and the pull secret.",
        ),
        _ if has(&["not found", "manifest unknown"]) => (
            0.95,
            "the registry has no such image or tag (not found)".to_owned(),
            "Name a tag that exists, or push this one.",
        ),
        _ if has(&["no such host", "connection refused", "timeout", "unreachable", "lookup "]) => (
            0.8,
            format!(
                "its registry cannot be reached ({})",
                said.rsplit(": ").next().unwrap_or_default()
            ),
            "Check the registry's name, and the node's way to it.",
        ),
        _ => (0.7, excerpt(said, 200), "Correct what the message names."),
    };
    let mut found = Diagnosis::new(
        confidence,
        format!("Container {} cannot pull the image {image}: {why}.", container.name),
    );
    if has(&["not found"]) && container.spec.text("imagePullPolicy") == "Always" {
        found.explanation += " `imagePullPolicy` is Always, so a copy on the node does not count.";
    }
    if let Some(missing) = patient.said(None, "FailedToRetrieveImagePullSecret", "") {
        found.explanation +=
            &format!(" {}", excerpt(missing.split(';').next().unwrap_or_default(), 120));
    }
    found.on(patient.field_of(container, "image")).advise(advice)
}

pub(super) fn configuration(patient: &Patient<'_>, container: Container<'_>) -> Diagnosis {
    let said = container.status.text("state.waiting.message");
    let missing_key =
        said.strip_prefix("couldn't find key ").and_then(|rest| rest.split(' ').next());
    let missing_object = quoted_after(said, "").filter(|_| said.ends_with("not found"));
    let (kind, key_ref, whole_ref) = match said.to_lowercase().contains("configmap ") {
        true => ("ConfigMap", "valueFrom.configMapKeyRef", "configMapRef"),
        false => ("Secret", "valueFrom.secretKeyRef", "secretRef"),
    };
    for variable in container.spec.at("env").items() {
        let reference = variable.at(key_ref);
        let name = variable.text("name");
        let field =
            |part: &str| patient.field_of(container, &format!("env[{name}].{key_ref}.{part}"));
        let source = reference.text("name");
        let key = reference.text("key");
        if missing_object == Some(source) {
            return absent(patient, kind, source, &format!("The variable {name}"))
                .on(field("name"));
        } else if missing_key == Some(key) && said.ends_with(&format!("/{source}")) {
            let keys = keys_of(patient, kind, source);
            let meant =
                only(keys.iter().filter(|known| is_typo(key, known) || is_typo(name, known)))
                    .or(only(keys.iter().filter(|known| abbreviates(key, known))));
            let known = if keys.is_empty() {
                String::new()
            } else {
                format!(" It has: {}.", some_of(&keys))
            };
            return Diagnosis::new(0.95, format!("The variable {name} refers to the key {key}, which the {kind} {source} does not have.{known}"))
                .on(field("key"))
                .advise("Refer to a key that exists, or add this one.")
                .fix(meant.map(|meant| Action::CorrectKey(change(field("key"), reference.at("key"), &**meant))));
        }
    }
    let mut sources = container.spec.at("envFrom").items();
    if let Some((index, name)) = sources
        .position(|source| source.at(whole_ref).get_str("name") == missing_object)
        .zip(missing_object)
    {
        return absent(patient, kind, name, "`envFrom`")
            .on(patient.field_of(container, &format!("envFrom[{index}].{whole_ref}.name")));
    }
    let said = excerpt(said.split(" (pod: ").next().unwrap_or_default(), 300);
    let found =
        Diagnosis::new(0.8, format!("Container {} cannot be created: {said}", container.name));
    match said.contains("runAsNonRoot") {
        true => found
            .on(patient.field_of(container, "securityContext"))
            .advise("Set `runAsUser` to a number other than 0, or use an image with such a user."),
        false => {
            found.on(patient.field(&container.path())).advise("Correct what the message names.")
        }
    }
}

/// `db_url` for `database_url`: the same words, some of them shortened.
fn abbreviates(a: &str, b: &str) -> bool {
    let words = |name: &str| {
        name.to_lowercase().split(['_', '-', '.']).map(str::to_owned).collect::<Vec<_>>()
    };
    let is_short_for = |short: &str, long: &str| {
        let mut letters = long.chars();
        short.chars().next() == long.chars().next()
            && short.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    let a = words(a);
    let b = words(b);
    a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| is_short_for(a, b) || is_short_for(b, a))
}

fn keys_of(patient: &Patient<'_>, kind: &str, name: &str) -> Vec<String> {
    let body = patient
        .scene
        .world
        .find(patient.namespace(), kind, name)
        .map(|item| item.body())
        .unwrap_or_default();
    body.at("data")
        .entries()
        .chain(body.at("binaryData").entries())
        .map(|(key, _)| key.to_owned())
        .collect()
}

fn absent(patient: &Patient<'_>, kind: &str, name: &str, user: &str) -> Diagnosis {
    let others = patient
        .scene
        .world
        .all(patient.namespace(), kind)
        .map(|item| &item.subject.name)
        .filter(|name| *name != "kube-root-ca.crt");
    let known = if patient.scene.world.sees(kind) {
        format!(" The namespace has: {}.", some_of(others))
    } else {
        String::new()
    };
    Diagnosis::new(
        0.95,
        format!("{user} refers to the {kind} {name}, which does not exist.{known}"),
    )
    .advise(format!("Create the {kind}, or name another."))
}

/// `None` for a pod that may only be slow.
pub(super) fn stuck(patient: &Patient<'_>) -> Option<Diagnosis> {
    let pod = &patient.pod;
    let is_lasting = |event: &Value| match (event.text("reason"), event_series(event)) {
        ("FailedScheduling", _) => false,
        // A volume that another node holds is reported only once.
        ("FailedAttachVolume", (_, Some(first), _)) => {
            patient.scene.now.since(first) > 3 * patient.scene.sustain
        }
        (_, (count, ..)) => count >= 3,
    };
    let Some(event) = patient.events.iter().find(|event| is_lasting(event)) else {
        let node = pod.text("spec.nodeName");
        let world = patient.scene.world;
        if world.sees("Node") && world.find(None, "Node", node).is_none() {
            let found =
                Diagnosis::new(0.9, format!("`nodeName` is {node}, and there is no such node."));
            return Some(
                found
                    .on(patient.field("nodeName"))
                    .advise("Drop `nodeName`, or name a node that exists."),
            );
        }
        let is_overdue =
            patient.scene.now.since(pod.time("metadata.creationTimestamp")?) > SLOW_START;
        let mut found = Diagnosis::new(
            0.3,
            format!("A pod on {node} has not started for 15 minutes, and no event says why."),
        );
        found.menu.push(Action::ReplacePod(patient.item.subject.name.clone()));
        return is_overdue.then(|| found.advise("Look at the kubelet's log, or delete the pod."));
    };
    let said = event.text("message");
    let Some(volume) = pod
        .at("spec.volumes")
        .items()
        .find(|volume| quoted_after(said, "volume") == volume.get_str("name"))
    else {
        let found = Diagnosis::new(
            0.7,
            format!("The pod cannot start ({}): {}", event.text("reason"), excerpt(said, 320)),
        );
        return Some(found.advise("Correct what the message names."));
    };
    let name = volume.text("name");
    let why = said.split_once(" : ").map_or(said, |(_, why)| why);
    let field = patient.field(&format!("volumes[{name}]"));
    let kind = if why.starts_with("configmap") { "ConfigMap" } else { "Secret" };
    if let Some(source) = quoted_after(why, "")
        .filter(|_| why.ends_with("not found") && why.starts_with(&kind.to_lowercase()))
    {
        return Some(absent(patient, kind, source, &format!("The volume {name}")).on(field));
    }
    let source: &Value =
        volume.entries().find(|(key, _)| *key != "name").map_or(volume, |(_, source)| source);
    let found = Diagnosis::new(
        0.85,
        format!(
            "The volume {name} cannot be mounted: {}. Its source is {}.",
            excerpt(why, 220),
            source.brief()
        ),
    );
    Some(found.on(field).advise("Correct the volume's source."))
}
