//! Claims that are not bound, and the pods that wait for them.

use argus_core::{Value, excerpt};

use super::scene::Patient;
use super::{Case, Diagnosis, Scene, Verdict, unless_only_events};
use crate::cache::{Item, World};
use crate::heuristics::{Fields, some_of};

pub(super) fn diagnose(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let world = scene.world;
    let claim = case.holder.body();
    let class =
        world.find(None, "StorageClass", claim.text("spec.storageClassName")).map(Item::body);
    let may_wait = class.map_or(!world.sees("StorageClass"), |class| {
        class.text("volumeBindingMode") == "WaitForFirstConsumer"
    });
    let is_pending = claim.text("status.phase") == "Pending";
    match case.alarm("k8s_claim_stuck") {
        _ if is_pending
            && may_wait
            && world.events(case.holder).is_empty()
            && claim.annotation("volume.kubernetes.io/selected-node").is_none() =>
        {
            Verdict::Healthy
        }
        Some(_) => explain(case.holder, &claim, world).into(),
        None => unless_only_events(case),
    }
}

/// The fault of a claim that keeps the pod from being scheduled.
pub(super) fn of_pod(patient: &Patient<'_>, scheduler_said: &str) -> Option<Diagnosis> {
    let world = patient.scene.world;
    let said = scheduler_said.to_lowercase();
    if !said.contains("volume") || !world.sees("PersistentVolumeClaim") {
        return None;
    }
    patient.pod.at("spec.volumes").items().find_map(|volume| {
        let ephemeral = volume.get("ephemeral").map(|_| format!("{}-{}", patient.item.subject.name, volume.text("name")));
        let name = volume.at("persistentVolumeClaim").get_str("claimName").or(ephemeral.as_deref())?;
        let Some(item) = world.find(patient.namespace(), "PersistentVolumeClaim", name) else {
            let known = some_of(world.all(patient.namespace(), "PersistentVolumeClaim").map(|claim| &claim.subject.name));
            let found = Diagnosis::new(0.95, format!("`claimName` is {name}, and that PersistentVolumeClaim does not exist. The namespace has: {known}."));
            let field = patient.field(&format!("volumes[{}].persistentVolumeClaim.claimName", volume.text("name")));
            let found = Diagnosis { names_missing_object: true, ..found };
            return Some(found.on(field).advise("Create the claim, or name another."));
        };
        let claim = item.body();
        (claim.text("status.phase") != "Bound").then(|| explain(item, &claim, world))
    })
}

fn explain(item: &Item, claim: &Value, world: &World) -> Diagnosis {
    let name = claim.text("spec.storageClassName");
    let class = world.find(None, "StorageClass", name).map(Item::body);
    let wish = format!(
        "{} as {}",
        claim.at("spec.resources.requests.storage"),
        some_of(claim.at("spec.accessModes").items())
    );
    let volumes = world
        .all(None, "PersistentVolume")
        .map(Item::body)
        .filter(|volume| volume.text("spec.storageClassName") == name);
    let describe = |v: Value| {
        format!(
            "{} ({}, {}, {})",
            v.text("metadata.name"),
            v.at("spec.capacity.storage"),
            some_of(v.at("spec.accessModes").items()),
            v.text("status.phase")
        )
    };
    let volumes: Vec<String> = volumes.map(describe).collect();
    let warning = world.events(item).first().map(|event| excerpt(event.text("message"), 220));
    let provisioner = class
        .as_ref()
        .map(|class| class.text("provisioner"))
        .filter(|name| *name != "kubernetes.io/no-provisioner");
    let (confidence, field, text, advice) = if let Some(volume) =
        claim.at("spec").get_str("volumeName")
    {
        let why = warning.unwrap_or("That PersistentVolume is missing, or is not free.".to_owned());
        (
            0.8,
            "volumeName",
            format!(
                "`volumeName` is {volume}, and the claim is {}. {why}",
                claim.text("status.phase")
            ),
            "Restore the volume, or make the claim again.",
        )
    } else if class.is_none()
        && !name.is_empty()
        && volumes.is_empty()
        && world.sees("StorageClass")
    {
        let known = some_of(world.all(None, "StorageClass").map(|class| &class.subject.name));
        let text = format!(
            "`storageClassName` is {name}, and that StorageClass does not exist. The cluster has: {known}."
        );
        (
            0.95,
            "storageClassName",
            text,
            "Create the StorageClass, or make the claim again with another: the field cannot be changed.",
        )
    } else if let Some(provisioner) = provisioner {
        let why = warning.unwrap_or("It may not be running.".to_owned());
        (
            0.75,
            "storageClassName",
            format!(
                "The provisioner {provisioner} of the StorageClass {name} has made no volume. {why}"
            ),
            "Look at the provisioner and its log.",
        )
    } else if let Some(warning) = warning.filter(|_| !world.sees("StorageClass")) {
        (
            0.7,
            "storageClassName",
            format!("The claim for the class {name} is not bound: {warning}"),
            "Correct what the message names.",
        )
    } else if name.is_empty() && volumes.is_empty() {
        let text = format!(
            "The claim has no `storageClassName`, there is no default StorageClass, and no PersistentVolume offers {wish}."
        );
        (
            0.85,
            "storageClassName",
            text,
            "Name a class, mark one as the default, or create a volume.",
        )
    } else {
        let text = format!(
            "No free PersistentVolume of the class {name} offers the requested storage, {wish}, and none is provisioned. There are: {}.",
            some_of(volumes)
        );
        (
            0.85,
            "resources.requests.storage",
            text,
            "Create a volume with that size and access mode, or ask for less.",
        )
    };
    let found = Diagnosis::new(confidence, text).advise(advice);
    // Claims made from a template are all wrong in the same way, and are corrected there.
    let from_template =
        world.all(item.subject.namespace.as_deref(), "StatefulSet").find_map(|set| {
            let stem = item
                .subject
                .name
                .rsplit_once('-')?
                .0
                .strip_suffix(&format!("-{}", set.subject.name))?;
            set.body()
                .at("spec.volumeClaimTemplates")
                .items()
                .position(|t| t.text("metadata.name") == stem)
                .map(|index| (set, index))
        });
    match from_template {
        Some((set, index)) => found
            .on(format!("spec.volumeClaimTemplates[{index}].spec.{field}"))
            .rooted_in(&set.subject),
        None => found.on(format!("spec.{field}")).rooted_in(&item.subject),
    }
}
