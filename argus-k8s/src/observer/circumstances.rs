//! Since when a fault has stood, how many pods still serve, and what was changed around it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use argus_core::{Subject, Timestamp};
use argus_incident::{Circumstances, Edit, Pods};

use super::Observer;
use crate::cache::{CREATED, Item};
use crate::diagnosis::{Group, Revisions, config_maps_of};
use crate::heuristics::Fields;

const SHORTLY: Duration = Duration::from_secs(3600);
/// Times in the API are whole seconds.
const SLACK: Duration = Duration::from_secs(2);
const MOST_EDITS: usize = 8;
/// A change to one of these may bear on anything in its namespace.
const SHARED: [&str; 5] = ["NetworkPolicy", "LimitRange", "ResourceQuota", "Role", "RoleBinding"];

/// What is remembered of a fault, also for a while after it has gone.
pub(super) struct Recent {
    began_at: Timestamp,
    last_seen: Timestamp,
    related: BTreeSet<Subject>,
}

impl Recent {
    fn bears(&self, subject: &Subject) -> bool {
        self.related.contains(subject)
            || SHARED.contains(&&*subject.kind)
                && self.related.iter().any(|it| it.namespace == subject.namespace)
    }
}

impl Observer {
    pub(super) fn recent_of(&self, group: &Group<'_>) -> Recent {
        let now = self.feed.now();
        let known = self.recent.get(&group.key);
        let mut related: BTreeSet<Subject> =
            group.diagnosis.follows.iter().chain([&group.root]).cloned().collect();
        for case in group.cases.iter().take(20) {
            related.insert(case.holder.subject.clone());
            if let Some((pod, _)) =
                case.findings.iter().find(|(item, _)| item.subject.kind == "Pod")
            {
                let body = pod.body();
                let namespace = pod.subject.namespace.as_deref();
                related.extend(
                    config_maps_of(&body)
                        .iter()
                        .map(|it| self.world.cluster.subject(namespace, "ConfigMap", it)),
                );
                related.insert(self.world.cluster.subject(
                    None,
                    "Node",
                    body.text("spec.nodeName"),
                ));
            }
        }
        let began_at = group.cases.iter().filter_map(|case| case.began_at()).min().unwrap_or(now);
        // One that comes back after a pause is a new fault.
        let earlier =
            known.filter(|it| now.since(it.last_seen) < SHORTLY / 30).map(|it| it.began_at);
        let began_at = earlier.unwrap_or(began_at).max(self.caused_at(group).unwrap_or_default());
        Recent { began_at, last_seen: now, related }
    }

    /// When a dependency's field at fault was last set. Its callers may have been unwell before
    /// that, as they are while they start, but not from this cause.
    fn caused_at(&self, group: &Group<'_>) -> Option<Timestamp> {
        let is_own = group.cases.iter().any(|case| case.holder.subject == group.root);
        let field = format!("`{}`", group.diagnosis.field.as_ref().filter(|_| !is_own)?);
        let edits = self.history(self.world.get(&group.root)?);
        edits.iter().filter(|edit| edit.what.contains(&field)).map(|edit| edit.at).max()
    }

    pub(super) fn circumstances(&self, group: &Group<'_>, recent: &Recent) -> Circumstances {
        let shared =
            SHARED.iter().flat_map(|kind| self.world.all(group.root.namespace.as_deref(), kind));
        let items = recent.related.iter().filter_map(|it| self.world.get(it)).chain(shared);
        let mut changes: Vec<Edit> = items.flat_map(|item| self.history(item)).collect();
        let deletions = self
            .world
            .record
            .since(recent.began_at - SHORTLY)
            .filter(|it| it.what == Edit::DELETED);
        changes.extend(deletions.filter(|edit| recent.bears(&edit.subject)).cloned());
        // What was made together with the workload is no change to it.
        let made = group
            .cases
            .iter()
            .filter_map(|case| case.holder.body().time("metadata.creationTimestamp"))
            .max();
        changes.retain(|edit| {
            let is_set_up =
                edit.what == CREATED && made.is_some_and(|made| edit.at < made + 3 * SLACK);
            !is_set_up
                && edit.at <= recent.began_at + SLACK
                && recent.began_at.since(edit.at) < SHORTLY
        });
        changes.sort_by(|a, b| (a.at, &a.subject).cmp(&(b.at, &b.subject)));
        changes.dedup();
        changes.drain(..changes.len().saturating_sub(MOST_EDITS));
        let mut found = Circumstances::default();
        found.began_at = Some(recent.began_at).filter(|at| *at < self.feed.now());
        found.pods = self.pods_of(group);
        found.changes = changes;
        found
    }

    /// A workload's revisions say what an edit that was not watched did.
    pub(super) fn history(&self, item: &Item) -> Vec<Edit> {
        let mut edits = self.world.record.history(item, self.feed.now());
        if self.world.record.of(&item.subject).is_empty() {
            let revisions = Revisions::of(item, &self.world);
            if let Some((at, what)) = revisions.last_change(&self.redactor) {
                let same = edits
                    .iter()
                    .position(|edit| edit.at.since(at) <= SLACK)
                    .map(|at| edits.remove(at));
                edits.insert(
                    0,
                    Edit::new(at, item.subject.clone(), same.and_then(|it| it.manager), what),
                );
            }
        }
        edits
    }

    fn pods_of(&self, group: &Group<'_>) -> Option<Pods> {
        let mut all = None::<Pods>;
        for case in &group.cases {
            let body = case.holder.body();
            let wanted = match &*case.holder.subject.kind {
                "Deployment" | "StatefulSet" | "ReplicaSet" => body.int("spec.replicas"),
                "DaemonSet" => body.int("status.desiredNumberScheduled"),
                _ => continue,
            };
            // A pod that keeps crashing is ready now and then.
            let crashing =
                case.findings.iter().filter(|(_, it)| it.kind == "k8s_crash_loop" && it.fires());
            let crashing: BTreeMap<_, _> =
                crashing.take(200).map(|(pod, _)| (&pod.subject, pod)).collect();
            let unsteady = crashing
                .values()
                .filter(|pod| pod.body().condition("Ready").is_true("status"))
                .count();
            let ready =
                body.int("status.readyReplicas") + body.int("status.numberReady") - unsteady as i64;
            let pods = all.get_or_insert_default();
            pods.wanted += u32::try_from(wanted).unwrap_or(0);
            pods.serving += u32::try_from(ready.min(wanted)).unwrap_or(0);
        }
        all
    }

    /// For each recent fault, what has been changed since it began.
    pub(super) fn later_changes(&self) -> BTreeMap<String, Vec<Edit>> {
        let each = self.recent.iter().map(|(key, recent)| {
            let edits = self.world.record.since(recent.began_at + SLACK);
            let mut edits: Vec<_> =
                edits.filter(|edit| recent.bears(&edit.subject)).cloned().collect();
            edits.sort_by_key(|edit| edit.at);
            (key.clone(), edits.split_off(edits.len().saturating_sub(MOST_EDITS)))
        });
        each.filter(|(_, edits)| !edits.is_empty()).collect()
    }

    pub(super) fn remember(&mut self, standing: Vec<(String, Recent)>) {
        let now = self.feed.now();
        self.recent.retain(|_, recent| now.since(recent.last_seen) < SHORTLY);
        self.recent.extend(standing);
    }
}
