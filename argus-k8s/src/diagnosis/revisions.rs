//! What a workload's last rollout changed.

use std::time::Duration;

use argus_core::{Change, Timestamp, Value};

use super::{Diagnosis, Scene};
use crate::cache::{Item, World};
use crate::heuristics::Fields;
use crate::heuristics::path::{differences, tell};
use crate::{Action, privacy};

const RECENT: Duration = Duration::from_secs(86_400);

struct Revision {
    number: i64,
    /// What its pods' hash label ends in.
    hash: String,
    template: Value,
    made_at: Option<Timestamp>,
    is_serving: bool,
}

/// A workload's revisions, newest first.
pub(crate) struct Revisions(Vec<Revision>);

impl Revisions {
    pub(crate) fn of(holder: &Item, world: &World) -> Self {
        let ready =
            |pod: Value| pod.condition("Ready").is_true("status").then(|| hash_of(&pod).to_owned());
        let serving: Vec<String> =
            world.owned_by(&holder.subject, "Pod").map(Item::body).filter_map(ready).collect();
        let kept = ["ReplicaSet", "ControllerRevision"]
            .into_iter()
            .flat_map(|kind| world.owned_by(&holder.subject, kind));
        let revision = |item: &Item| {
            let body = item.body();
            let hash = item.subject.name.rsplit('-').next().unwrap_or_default().to_owned();
            let counted = body
                .annotation("deployment.kubernetes.io/revision")
                .and_then(|number| number.parse().ok());
            Revision {
                number: counted.unwrap_or(body.int("revision")),
                template: without_marks(body.get("data").unwrap_or(&body).at("spec.template")),
                made_at: body.time("metadata.creationTimestamp"),
                is_serving: body.int("status.readyReplicas") > 0 || serving.contains(&hash),
                hash,
            }
        };
        let mut all: Vec<Revision> = kept.map(revision).collect();
        all.sort_by_key(|revision| -revision.number);
        Self(all)
    }

    pub(super) fn is_current(&self, pod: &Value) -> bool {
        self.0.first().is_none_or(|newest| newest.hash == hash_of(pod))
    }

    /// The latest earlier revision that still serves, or else the one before the current.
    fn earlier(&self) -> Option<&Revision> {
        self.0.iter().skip(1).find(|revision| revision.is_serving).or(self.0.get(1))
    }

    /// The earlier revision's number, and the changes that would bring it back.
    pub(crate) fn way_back(&self) -> Option<(i64, Vec<Change>)> {
        let current = self.0.first()?;
        let earlier = self.earlier()?;
        Some((earlier.number, differences("spec.template", &current.template, &earlier.template)))
    }

    /// What the last rollout changed, in a sentence. It quotes no secret.
    pub(crate) fn account(&self, redactor: &argus_watch::Redactor) -> Option<String> {
        Some(format!("Revision {} {}.", self.0.first()?.number, self.last_change(redactor)?.1))
    }

    /// When the last rollout began, and what it did.
    pub(crate) fn last_change(
        &self,
        redactor: &argus_watch::Redactor,
    ) -> Option<(Timestamp, String)> {
        let current = self.0.first()?;
        let earlier = self.earlier()?;
        let [new, old] =
            [current, earlier].map(|revision| privacy::manifest(redactor, &revision.template));
        Some((
            current.made_at.unwrap_or_default(),
            tell(&differences("spec.template", &old, &new))?,
        ))
    }

    /// When the pods' template last changed in more than a mark that restarts them.
    pub(crate) fn changed_at(&self) -> Option<Timestamp> {
        let is_real = |pair: &&[Revision]| {
            !differences("spec.template", &pair[0].template, &pair[1].template)
                .iter()
                .all(only_restarts)
        };
        self.0.windows(2).find(is_real).and_then(|pair| pair[0].made_at)
    }

    /// Adds what changed, and prefers going back where the earlier revision is known to work.
    pub(super) fn weigh_in(&self, found: &mut Diagnosis, scene: &Scene<'_>) {
        let (Some(current), Some(earlier), Some((_, changes))) =
            (self.0.first(), self.earlier(), self.way_back())
        else {
            return;
        };
        let Some(field) = found
            .field
            .clone()
            .filter(|field| field.starts_with("spec.template") && found.root.is_none())
        else {
            return;
        };
        let is_recent = current.made_at.is_some_and(|at| scene.now.since(at) < RECENT);
        let same = changes.iter().find(|change| change.field == field);
        let is_near = changes
            .iter()
            .any(|change| change.field.starts_with(&field) || field.starts_with(&change.field));
        if !(earlier.is_serving || is_recent && is_near) {
            return;
        }
        // Going back would only keep the old pods, and hide the fault until one of them ends.
        if changes.iter().all(only_restarts) {
            let number = current.number;
            return found.add(format!("Revision {number} only restarted the pods, so look at what they read when they start."));
        }
        self.account(scene.redactor).into_iter().for_each(|account| found.add(account));
        found.menu.extend(found.fix.clone().into_iter().chain([Action::RollBack]));
        match same {
            Some(_) if changes.len() == 1 && (earlier.is_serving || found.fix.is_none()) => {
                found.fix = Some(Action::RollBack)
            }
            Some(image) if field.ends_with(".image") => {
                found.fix = Some(Action::SetImage(image.clone()))
            }
            // A lack of room says nothing against a release.
            _ if found.fix.is_none()
                && (is_near
                    || !field.contains("resources.requests")
                        && !field.ends_with("tolerations")) =>
            {
                found.fix = Some(Action::RollBack)
            }
            _ => {}
        }
    }
}

/// Whether a change is to the annotations that people and charts set to start a rollout.
fn only_restarts(Change { field, old, new }: &Change) -> bool {
    let is_mark =
        |key: &str| ["restart", "checksum", "reload"].iter().any(|word| key.contains(word));
    match field.strip_prefix("spec.template.metadata.annotations") {
        Some("") => old.entries().chain(new.entries()).all(|(key, _)| is_mark(key)),
        key => key.is_some_and(is_mark),
    }
}

fn hash_of(pod: &Value) -> &str {
    let label = pod.label("pod-template-hash").or(pod.label("controller-revision-hash"));
    label.and_then(|label| label.rsplit('-').next()).unwrap_or_default()
}

/// A template without what its controller added.
fn without_marks(template: &Value) -> Value {
    let labels =
        template.at("metadata.labels").entries().filter(|(key, _)| *key != "pod-template-hash");
    let metadata = [
        ("labels", Value::map(labels.map(|(key, value)| (key, value.clone())))),
        ("annotations", template.at("metadata.annotations").clone()),
    ];
    Value::map([("metadata", Value::map(metadata)), ("spec", template.at("spec").clone())])
}
