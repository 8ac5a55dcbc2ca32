//! A short record of what was changed, and by whom.

use std::collections::BTreeMap;
use std::time::Duration;

use argus_core::{Subject, Timestamp, Value};
use argus_incident::Edit;
use argus_watch::Redactor;

use super::{DIGESTS, Item};
use crate::heuristics::path::{self, differences};
use crate::heuristics::{Fields, some_of};
use crate::privacy;

pub(crate) const CREATED: &str = "was created";
const TRACKED: [&str; 20] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "HorizontalPodAutoscaler",
    "Service",
    "Ingress",
    "NetworkPolicy",
    "ConfigMap",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
    "LimitRange",
    "ResourceQuota",
    "PodDisruptionBudget",
    "Node",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];
/// The parts of an object that people set.
const SETTINGS: [&str; 5] = ["spec", "rules", "subjects", "roleRef", "webhooks"];
const MOST_FOR_AN_OBJECT: usize = 5;
const MOST_OBJECTS: usize = 2000;
const KEPT_FOR: Duration = Duration::from_secs(86_400);

pub(super) fn is_tracked(kind: &str) -> bool {
    TRACKED.contains(&kind)
}

pub(crate) struct Record {
    redactor: Redactor,
    edits: BTreeMap<Subject, Vec<Edit>>,
    /// How many replicas each workload had before it was scaled to zero.
    replicas: BTreeMap<Subject, i64>,
}

impl Record {
    pub(super) fn new(redactor: Redactor) -> Self {
        Self { redactor, edits: BTreeMap::new(), replicas: BTreeMap::new() }
    }

    /// `old` is null for a new object, and `new` for one that is gone.
    pub(super) fn note(&mut self, subject: &Subject, old: &Value, new: &Value, now: Timestamp) {
        let what = match (old.is_null(), new.is_null()) {
            (_, true) => Edit::DELETED.to_owned(),
            (true, _) => CREATED.to_owned(),
            _ => match self.difference(old, new) {
                Some(what) => what,
                None => return,
            },
        };
        if new.at("spec.replicas").as_i64() == Some(0) && old.int("spec.replicas") > 0 {
            self.replicas.insert(subject.clone(), old.int("spec.replicas"));
        }
        let has_written = |writer: &&Value| writers(old).all(|earlier| earlier != *writer);
        let manager = writers(new).filter(has_written).max_by_key(|writer| writer.time("time"));
        let manager = manager.map(|writer| writer.text("manager").to_owned());
        let edits = self.edits.entry(subject.clone()).or_default();
        edits.push(Edit::new(now, subject.clone(), manager, what));
        edits.drain(..edits.len().saturating_sub(MOST_FOR_AN_OBJECT));
        if self.edits.len() > MOST_OBJECTS {
            self.forget_the_older_half();
        }
    }

    fn forget_the_older_half(&mut self) {
        let latest = |edits: &Vec<Edit>| edits.last().map(|edit| edit.at);
        let mut times: Vec<_> = self.edits.values().map(latest).collect();
        let (_, middle, _) = times.select_nth_unstable(MOST_OBJECTS / 2);
        self.edits.retain(|_, edits| latest(edits) > *middle);
        self.replicas.retain(|subject, _| self.edits.contains_key(subject));
    }

    fn difference(&self, old: &Value, new: &Value) -> Option<String> {
        let before = old.at(DIGESTS);
        let after = new.at(DIGESTS);
        if before != after {
            let keys = before
                .entries()
                .chain(after.entries().filter(|(key, _)| before.get(key).is_none()));
            let changed = keys.filter_map(|(key, _)| match (before.get(key), after.get(key)) {
                (None, _) => Some(format!("{key} (added)")),
                (_, None) => Some(format!("{key} (removed)")),
                (old, new) => (old != new).then(|| key.to_owned()),
            });
            return Some(format!("changed its keys {}", some_of(changed)));
        }
        let part = SETTINGS.into_iter().find(|part| old.at(part) != new.at(part))?;
        let [old, new] = [old, new].map(|body| privacy::manifest(&self.redactor, body.at(part)));
        let told = path::tell(&differences(part, &old, &new));
        Some(told.unwrap_or_else(|| "changed a value that may be secret".to_owned()))
    }

    /// Oldest first.
    pub(crate) fn of(&self, subject: &Subject) -> &[Edit] {
        self.edits.get(subject).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn since(&self, time: Timestamp) -> impl Iterator<Item = &Edit> {
        self.edits.values().flatten().filter(move |edit| edit.at > time)
    }

    pub(crate) fn earlier_replicas(&self, subject: &Subject) -> Option<i64> {
        self.replicas.get(subject).copied()
    }

    /// What was seen of `item` in the last day, or else what it says about itself.
    pub(crate) fn history(&self, item: &Item, now: Timestamp) -> Vec<Edit> {
        let mut edits = self.of(&item.subject).to_vec();
        if edits.is_empty() && is_tracked(&item.subject.kind) && item.subject.kind != "Node" {
            edits.extend(last_edit(item));
        }
        edits.retain(|edit| now.since(edit.at) < KEPT_FOR);
        edits
    }
}

fn writers(body: &Value) -> impl Iterator<Item = &Value> {
    let all = body.at("metadata.managedFields").items();
    all.filter(|writer| writer.text("subresource") != "status")
}

/// An object keeps the time of each manager's last write, but not what that was.
pub(crate) fn last_edit(item: &Item) -> Option<Edit> {
    let body = item.body();
    let created = body.time("metadata.creationTimestamp")?;
    let writer = writers(&body).max_by_key(|writer| writer.time("time"));
    let at = writer.and_then(|writer| writer.time("time")).unwrap_or(created);
    let what = if at > created + Duration::from_secs(1) { "was edited" } else { CREATED };
    let manager = writer.map(|writer| writer.text("manager").to_owned());
    Some(Edit::new(at, item.subject.clone(), manager, what.to_owned()))
}
