//! Every object in sight, and what is not.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Subject, Timestamp, Value};
use argus_incident::{Sight, Unseen};
use argus_watch::Redactor;

use super::changes::{Record, is_tracked};
use super::discovery::Served;
use super::{DIGESTS, Item, Update};
use crate::cluster::Identity;
use crate::heuristics::pod::{WORKLOADS, pod_labels};
use crate::heuristics::{Fields, event_series, selects};
use crate::{ClusterError, privacy};

/// Those that kubectl takes.
const SHORT_NAMES: [(&str, &str); 16] = [
    ("po", "Pod"),
    ("deploy", "Deployment"),
    ("sts", "StatefulSet"),
    ("ds", "DaemonSet"),
    ("rs", "ReplicaSet"),
    ("cj", "CronJob"),
    ("svc", "Service"),
    ("ing", "Ingress"),
    ("netpol", "NetworkPolicy"),
    ("cm", "ConfigMap"),
    ("pvc", "PersistentVolumeClaim"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("pdb", "PodDisruptionBudget"),
    ("no", "Node"),
    ("sa", "ServiceAccount"),
    ("quota", "ResourceQuota"),
];

enum State {
    Listing,
    Seen,
    Forbidden,
    Failing(String),
}

/// What an update did.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) put: Option<(Subject, Value)>,
    pub(crate) deleted: Vec<Item>,
    /// Objects that may well still exist.
    pub(crate) out_of_sight: Vec<Subject>,
}

pub(crate) struct World {
    pub(crate) cluster: Identity,
    pub(crate) record: Record,
    /// Those that an Ingress names, and that are known not to exist.
    pub(crate) missing_secrets: BTreeSet<Subject>,
    /// Whether it comes from files, which may hold any part of a cluster.
    pub(crate) is_from_files: bool,
    /// For each kind that is being listed again, the objects that have not come yet.
    unconfirmed: BTreeMap<String, BTreeSet<Subject>>,
    kinds: BTreeMap<String, (Served, State)>,
    silent_groups: Vec<Unseen>,
    lost: Option<String>,
    items: BTreeMap<Subject, Item>,
    owned: BTreeMap<Subject, BTreeSet<Subject>>,
}

impl World {
    pub(crate) fn new(cluster: Identity, redactor: Redactor) -> Self {
        Self {
            cluster,
            record: Record::new(redactor),
            missing_secrets: BTreeSet::new(),
            is_from_files: false,
            unconfirmed: BTreeMap::new(),
            kinds: BTreeMap::new(),
            silent_groups: Vec::new(),
            lost: None,
            items: BTreeMap::new(),
            owned: BTreeMap::new(),
        }
    }

    pub(crate) fn take(&mut self, update: Update, now: Timestamp) -> Effects {
        let mut effects = Effects::default();
        match update {
            Update::Put(kind, json) => effects.put = self.put(&kind, json, now),
            Update::Removed(kind, namespace, name) => {
                let subject = self.cluster.subject(namespace.as_deref(), &kind, &name);
                effects.deleted.extend(self.delete(&subject, now));
            }
            Update::Relisting(kind) if self.sees(&kind) => {
                let known = self.everywhere(&kind).map(|item| item.subject.clone()).collect();
                self.unconfirmed.insert(kind.to_string(), known);
            }
            Update::Relisting(kind) => drop(self.unconfirmed.remove(&*kind)),
            Update::Listed(kind) => {
                let gone = self.unconfirmed.remove(&*kind).unwrap_or_default();
                effects.deleted.extend(gone.iter().filter_map(|it| self.delete(it, now)));
                self.set(&kind, State::Seen);
            }
            Update::KindLost(kind, error) => {
                let is_forbidden = matches!(error, ClusterError::Refused { code: 403, .. });
                let was_forbidden = matches!(self.kinds.get(&*kind), Some((_, State::Forbidden)));
                self.set(
                    &kind,
                    if is_forbidden { State::Forbidden } else { State::Failing(error.to_string()) },
                );
                if !was_forbidden {
                    effects.out_of_sight = self.forget(|other| *other == *kind);
                }
            }
            Update::Discovered(kinds, silent) => {
                self.kinds.retain(|name, (known, _)| {
                    kinds.get(name).is_some_and(|new| new.resource == known.resource)
                });
                let kept: BTreeSet<String> = self.kinds.keys().cloned().collect();
                effects.out_of_sight = self.forget(|kind| !kept.contains(kind));
                for (name, kind) in kinds {
                    self.kinds.entry(name).or_insert((kind, State::Listing));
                }
                self.silent_groups = silent;
                self.lost = None;
            }
            Update::Lost(why) => {
                self.kinds.clear();
                effects.out_of_sight = self.forget(|_| true);
                self.lost = Some(why);
            }
        }
        effects
    }

    fn set(&mut self, kind: &str, state: State) {
        if let Some(known) = self.kinds.get_mut(kind) {
            known.1 = state;
        }
    }

    fn put(&mut self, kind: &str, json: Box<[u8]>, now: Timestamp) -> Option<(Subject, Value)> {
        self.kinds.get(kind)?;
        let body: Value = serde_json::from_slice(&json).ok()?;
        let namespace = body.at("metadata.namespace").as_str();
        let subject = self.cluster.subject(namespace, kind, body.text("metadata.name"));
        let owner = match kind {
            "Event" => Some(body.at("involvedObject")),
            _ => body
                .at("metadata.ownerReferences")
                .items()
                .find(|owner| owner.is_true("controller")),
        };
        let owner = owner.map(|owner| self.referent(owner, namespace));
        let earlier = self.remove(&subject);
        self.unconfirmed.get_mut(kind).map(|waiting| waiting.remove(&subject));
        if is_tracked(kind) && self.sees(kind) {
            self.record.note(
                &subject,
                &earlier.map(|it| it.body()).unwrap_or_default(),
                &body,
                now,
            );
        }
        if let Some(owner) = &owner {
            self.owned.entry(owner.clone()).or_default().insert(subject.clone());
        }
        let uid = body.text("metadata.uid").to_owned();
        self.items.insert(subject.clone(), Item { subject: subject.clone(), uid, owner, json });
        Some((subject, body))
    }

    fn delete(&mut self, subject: &Subject, now: Timestamp) -> Option<Item> {
        let item = self.remove(subject)?;
        if is_tracked(&subject.kind) || subject.kind != "Event" && item.owner.is_none() {
            self.record.note(subject, &Value::NULL, &Value::NULL, now);
        }
        Some(item)
    }

    fn remove(&mut self, subject: &Subject) -> Option<Item> {
        let item = self.items.remove(subject)?;
        if let Some(owner) = &item.owner
            && self
                .owned
                .get_mut(owner)
                .is_some_and(|siblings| siblings.remove(subject) && siblings.is_empty())
        {
            self.owned.remove(owner);
        }
        Some(item)
    }

    fn forget(&mut self, is_lost: impl Fn(&str) -> bool) -> Vec<Subject> {
        let lost: Vec<Subject> =
            self.items.keys().filter(|subject| is_lost(&subject.kind)).cloned().collect();
        lost.iter().for_each(|subject| drop(self.remove(subject)));
        lost
    }

    /// What a reference with `apiVersion`, `kind` and `name` points to, seen from `namespace`.
    pub(crate) fn referent(&self, reference: &Value, namespace: Option<&str>) -> Subject {
        let group = reference.text("apiVersion").split_once('/').map_or("", |(group, _)| group);
        let kind = self.kind_name(group, reference.text("kind")).unwrap_or(reference.text("kind"));
        let is_namespaced = self.kinds.get(kind).is_none_or(|(served, _)| served.is_namespaced);
        self.cluster.subject(namespace.filter(|_| is_namespaced), kind, reference.text("name"))
    }

    pub(crate) fn kind_name(&self, group: &str, kind: &str) -> Option<&str> {
        let named = |name: &str| {
            self.kinds.get_key_value(name).filter(|(_, (served, _))| served.is(group, kind))
        };
        named(kind).or_else(|| named(&format!("{kind}.{group}"))).map(|(name, _)| name.as_str())
    }

    /// The kind that a person or a model means by `written`, and whether it is namespaced.
    pub(crate) fn kind_called(&self, written: &str) -> Option<(&str, bool)> {
        let written = written.trim();
        let long = SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(written));
        let is_it = |name: &str| name.eq_ignore_ascii_case(long.map_or(written, |(_, long)| long));
        let found = self.kinds.iter().find(|(name, (Served { resource, .. }, _))| {
            let in_full = |word: &str| format!("{word}.{}", resource.group);
            [name, &resource.plural, &in_full(&resource.kind), &in_full(&resource.plural)]
                .into_iter()
                .any(|it| is_it(it))
        });
        found.map(|(name, (served, _))| (name.as_str(), served.is_namespaced))
    }

    /// An object's path in the API.
    pub(crate) fn path_of(&self, subject: &Subject) -> Option<String> {
        use kube::Resource;
        let (served, _) = self.kinds.get(&subject.kind)?;
        Some(format!(
            "{}/{}",
            kube::api::DynamicObject::url_path(&served.resource, subject.namespace.as_deref()),
            subject.name
        ))
    }

    /// Whether an object of `kind` that is not here does not exist.
    pub(crate) fn sees(&self, kind: &str) -> bool {
        matches!(self.kinds.get(kind), Some((_, State::Seen)))
    }

    /// The same, for one namespace.
    pub(crate) fn sees_in(&self, namespace: Option<&str>, kind: &str) -> bool {
        let is_in_reach =
            self.cluster.namespace.is_none() || self.cluster.namespace.as_deref() == namespace;
        self.sees(kind)
            && is_in_reach
            && (!self.is_from_files || self.has_namespace(namespace.unwrap_or_default()))
    }

    pub(crate) fn has_namespace(&self, name: &str) -> bool {
        let first = self.items.range(self.cluster.subject(Some(name), "", "")..).next();
        first.is_some_and(|(subject, _)| subject.namespace.as_deref() == Some(name))
    }

    /// Whether its controller has been deleted, so that it is about to follow.
    pub(crate) fn is_orphan(&self, item: &Item) -> bool {
        let is_gone = |owner: &Subject| {
            WORKLOADS.contains(&&*owner.kind) && self.sees(&owner.kind) && self.get(owner).is_none()
        };
        !self.is_from_files && item.owner.as_ref().is_some_and(is_gone)
    }

    /// Every kind in sight.
    pub(crate) fn served(&self) -> impl Iterator<Item = &Served> {
        self.kinds.iter().filter(|(name, _)| self.sees(name)).map(|(_, (served, _))| served)
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    pub(crate) fn get(&self, subject: &Subject) -> Option<&Item> {
        self.items.get(subject)
    }

    pub(crate) fn find(&self, namespace: Option<&str>, kind: &str, name: &str) -> Option<&Item> {
        self.get(&self.cluster.subject(namespace, kind, name))
    }

    pub(crate) fn all<'a>(
        &'a self,
        namespace: Option<&str>,
        kind: &str,
    ) -> impl Iterator<Item = &'a Item> + use<'a> {
        let first = self.cluster.subject(namespace, kind, "");
        let from_there = self.items.range(first.clone()..).map(|(_, item)| item);
        from_there.take_while(move |item| {
            item.subject.kind == first.kind && item.subject.namespace == first.namespace
        })
    }

    pub(crate) fn everywhere<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Item> {
        self.items.values().filter(move |item| item.subject.kind == kind)
    }

    pub(crate) fn owned<'a>(
        &'a self,
        owner: &Subject,
    ) -> impl Iterator<Item = &'a Subject> + use<'a> {
        self.owned.get(owner).into_iter().flatten()
    }

    pub(crate) fn owned_by<'a>(
        &'a self,
        owner: &Subject,
        kind: &'a str,
    ) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.owned(owner)
            .filter(move |subject| subject.kind == kind)
            .filter_map(|subject| self.get(subject))
    }

    /// An object as it may leave the cluster.
    pub(crate) fn redacted(&self, item: &Item, redactor: &Redactor) -> Value {
        let body = item.body();
        let shown = body.entries().filter(|(key, _)| *key != DIGESTS);
        let pod = match &*item.subject.kind {
            "Pod" => Some(item),
            "Event" => {
                item.owner.as_ref().filter(|it| it.kind == "Pod").and_then(|it| self.get(it))
            }
            _ => None,
        };
        let pod = pod.map(Item::body).unwrap_or_default();
        privacy::object(redactor, &Value::map(shown.map(|(key, it)| (key, it.clone()))), &pod)
    }

    /// An object's Warning events, newest first. Those of an earlier namesake are left out.
    pub(crate) fn events(&self, item: &Item) -> Vec<Value> {
        let is_own = |event: &Value| {
            [&*item.uid, &*item.subject.name, ""].contains(&event.text("involvedObject.uid"))
        };
        let mut events: Vec<Value> =
            self.owned_by(&item.subject, "Event").map(Item::body).filter(is_own).collect();
        events.sort_by_key(|event| std::cmp::Reverse(event_series(event).2));
        events
    }

    /// The workload that `item` belongs to, or else `item` itself.
    pub(crate) fn holder<'a>(&'a self, item: &'a Item) -> &'a Item {
        let up = |item: &&'a Item| {
            let is_part = matches!(&*item.subject.kind, "Pod" | "ReplicaSet" | "Job");
            self.get(item.owner.as_ref().filter(|_| is_part)?)
                .filter(|owner| owner.subject.kind != "Node")
        };
        std::iter::successors(Some(item), up).take(3).last().unwrap_or(item)
    }

    pub(crate) fn pods_of<'a>(&'a self, holder: &'a Item) -> Vec<&'a Item> {
        let between =
            ["ReplicaSet", "Job"].into_iter().flat_map(|kind| self.owned_by(&holder.subject, kind));
        between.chain([holder]).flat_map(|owner| self.owned_by(&owner.subject, "Pod")).collect()
    }

    /// The workloads, and the pods without one, whose pods a Service selects.
    pub(crate) fn behind<'a>(&'a self, service: &Item) -> Vec<&'a Item> {
        let body = service.body();
        let namespace = service.subject.namespace.as_deref();
        let kinds = ["Deployment", "StatefulSet", "DaemonSet", "Pod"].into_iter();
        let all = kinds
            .filter(|_| !body.at("spec.selector").is_empty())
            .flat_map(|kind| self.all(namespace, kind));
        let is_selected = |item: &&Item| {
            selects(body.at("spec.selector"), pod_labels(&item.subject.kind, &item.body()))
        };
        all.filter(|item| std::ptr::eq(self.holder(item), *item)).filter(is_selected).collect()
    }

    /// The pods that a Service sends to.
    pub(crate) fn ready_pods<'a>(&'a self, service: &Item) -> Vec<&'a Item> {
        let slices: Vec<_> =
            self.owned_by(&service.subject, "EndpointSlice").map(Item::body).collect();
        let endpoints = slices.iter().flat_map(|slice| slice.at("endpoints").items());
        let pod = |it: &Value| {
            self.find(service.subject.namespace.as_deref(), "Pod", it.text("targetRef.name"))
        };
        endpoints.filter(|it| it.is_true("conditions.ready")).filter_map(pod).collect()
    }

    pub(crate) fn sight(&self) -> Sight {
        let mut sight = Sight::default();
        sight.lost = self.lost.clone();
        sight.namespace = self.cluster.namespace.clone();
        sight.is_starting = self.kinds.is_empty() && self.lost.is_none();
        sight.knows_every_kind = self.silent_groups.is_empty();
        sight.unseen = self.silent_groups.clone();
        for (name, (_, state)) in &self.kinds {
            // Without one of these, pods would be blamed on the wrong owner.
            let is_essential = name == "Pod" || WORKLOADS.contains(&name.as_str());
            let why = match state {
                State::Seen => {
                    sight.kinds.push(name.clone());
                    continue;
                }
                State::Listing => "it is being listed",
                State::Forbidden => "forbidden",
                State::Failing(why) => why,
            };
            sight.is_starting |= is_essential && matches!(state, State::Listing);
            if is_essential && matches!(state, State::Failing(_)) {
                sight.lost = Some(format!("cannot watch {name}s: {why}"));
            }
            sight.unseen.push(Unseen::new(name, why));
        }
        sight
    }

    /// Whether every kind has been listed or has failed.
    pub(crate) fn has_settled(&self) -> bool {
        self.lost.is_some()
            || !self.kinds.is_empty()
                && !self.kinds.values().any(|(_, state)| matches!(state, State::Listing))
    }
}
