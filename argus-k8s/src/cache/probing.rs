//! Shows each object to the detectors, and keeps the findings that stand.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Ending, Finding, Object, Signal, Sink, Status, Subject, Timestamp};
use argus_watch::Roster;

use super::neighbours::{absent_neighbours, with_neighbours};
use super::{Item, Update, World};
use crate::heuristics::Fields;

const MOST_FINDINGS: usize = 50;

#[derive(Default)]
struct Standing {
    findings: Vec<Finding>,
    wake_at: Option<Timestamp>,
}

impl Sink for Standing {
    fn raise(&mut self, finding: Finding) {
        self.clear(&finding);
        if self.findings.len() < MOST_FINDINGS {
            self.findings.reserve_exact(1);
            self.findings.push(finding);
        }
    }

    fn clear(&mut self, finding: &Finding) {
        self.findings.retain(|other| !other.is_same(finding));
    }

    fn wake_at(&mut self, time: Timestamp) {
        self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
    }
}

struct Watched {
    uid: String,
    probes: argus_core::Probes,
    standing: Standing,
}

impl Watched {
    fn show(&mut self, now: Timestamp, signal: Signal<'_>) {
        self.probes.observe(now, signal, &mut self.standing);
    }
}

pub(crate) struct Probes {
    pub(crate) roster: Roster,
    watched: BTreeMap<Subject, Watched>,
    /// Objects that are judged together with others, and must be shown again.
    outdated: BTreeSet<Subject>,
    /// Objects that were judged without these others.
    waiting: BTreeMap<Subject, Vec<Subject>>,
}

impl Probes {
    pub(crate) fn new(roster: Roster) -> Self {
        Self {
            roster,
            watched: BTreeMap::new(),
            outdated: BTreeSet::new(),
            waiting: BTreeMap::new(),
        }
    }

    /// Returns whether anything may have changed.
    pub(crate) fn take(&mut self, update: Update, world: &mut World, now: Timestamp) -> bool {
        let is_routine =
            matches!(update, Update::KindLost(..) | Update::Discovered(..) | Update::Relisting(_));
        let neighbours = ["Service", "EndpointSlice", "Pod", "IngressClass", "NetworkPolicy"];
        if matches!(&update, Update::Listed(kind) if neighbours.contains(&&**kind)) {
            self.outdate(world.everywhere("Service").chain(world.everywhere("Ingress")));
        }
        let effects = world.take(update, now);
        for subject in &effects.out_of_sight {
            self.watched
                .remove(subject)
                .iter_mut()
                .for_each(|watched| watched.show(now, Signal::SightLost));
        }
        for item in &effects.deleted {
            self.end(&item.subject, now);
            self.outdate_neighbours(item, world);
        }
        if let Some((subject, body)) = effects.put {
            world.get(&subject).into_iter().for_each(|item| self.outdate_neighbours(item, world));
            if matches!(&*subject.kind, "Service" | "Ingress") {
                self.outdated.insert(subject);
            } else {
                self.show(Object::new(subject, body), now);
            }
        }
        !is_routine || !effects.out_of_sight.is_empty()
    }

    pub(crate) fn outdate<'a>(&mut self, items: impl Iterator<Item = &'a Item>) {
        self.outdated.extend(items.map(|item| item.subject.clone()));
    }

    fn outdate_neighbours(&mut self, item: &Item, world: &World) {
        let namespace = item.subject.namespace.as_deref();
        match &*item.subject.kind {
            "EndpointSlice" => self.outdated.extend(item.owner.clone()),
            "Service" => self.outdate(world.all(namespace, "Ingress")),
            "NetworkPolicy" => self.outdate(world.all(namespace, "Service")),
            "IngressClass" => self.outdate(world.everywhere("Ingress")),
            _ => {}
        }
    }

    fn end(&mut self, subject: &Subject, now: Timestamp) {
        if let Some(mut watched) = self.watched.remove(subject) {
            watched.show(now, Signal::End(&Ending::new(Status::Completed)));
        }
    }

    fn show(&mut self, object: Object, now: Timestamp) {
        let uid = object.body.text("metadata.uid");
        if self.watched.get(&object.subject).is_some_and(|watched| watched.uid != uid) {
            self.end(&object.subject, now);
        }
        let start = || Watched {
            uid: uid.to_owned(),
            probes: argus_core::Probes::start(self.roster.detectors(), &object.subject),
            standing: Standing::default(),
        };
        self.watched
            .entry(object.subject.clone())
            .or_insert_with(start)
            .show(now, Signal::Object(&object));
    }

    /// Shows what is outdated, and sends the ticks that are due. Returns whether there were any.
    pub(crate) fn catch_up(&mut self, world: &World, now: Timestamp) -> bool {
        let mut outdated = std::mem::take(&mut self.outdated);
        self.waiting.retain(|subject, absent| {
            if absent.iter().any(|it| world.get(it).is_some()) {
                outdated.insert(subject.clone());
            }
            !outdated.contains(subject) && world.get(subject).is_some()
        });
        for item in outdated.iter().filter_map(|subject| world.get(subject)) {
            let absent = absent_neighbours(item, world);
            if !absent.is_empty() {
                self.waiting.insert(item.subject.clone(), absent);
            }
            self.show(Object::new(item.subject.clone(), with_neighbours(item, world)), now);
        }
        let mut has_changed = !outdated.is_empty();
        for watched in self.watched.values_mut() {
            if watched.standing.wake_at.take_if(|time| *time <= now).is_some() {
                watched.show(now, Signal::Tick);
                has_changed = true;
            }
        }
        has_changed
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = (&Subject, &Finding)> {
        self.watched.iter().flat_map(|(subject, watched)| {
            watched.standing.findings.iter().map(move |f| (subject, f))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use argus_watch::{Options, Redactor};
    use kube::api::{ApiResource, GroupVersionKind};
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cache::Served;
    use crate::cluster::Identity;

    const KINDS: [&str; 5] = ["Service", "EndpointSlice", "Pod", "ReplicaSet", "Deployment"];

    fn object(name: &str, owner: Option<&str>, mut body: Json) -> Json {
        let owners = owner.map(|kind| [json!({"kind": kind, "name": name, "controller": true})]);
        body["metadata"] = json!({"name": name, "namespace": "shop", "ownerReferences": owners});
        body
    }

    /// A Service that selects the pods of `db` as well as those of `app`.
    fn objects_of(kind: &str) -> Vec<Json> {
        let each = |make: fn(&str, i64) -> Json| vec![make("app", 8080), make("db", 5432)];
        let endpoint = |pod| json!({"conditions": {"ready": true}, "targetRef": {"name": pod}});
        match kind {
            "Service" => {
                let spec = json!({"selector": {"tier": "web"}, "ports": [{"targetPort": 8080}]});
                vec![object("app", None, json!({"spec": spec}))]
            }
            "EndpointSlice" => {
                let endpoints = json!({"endpoints": [endpoint("app"), endpoint("db")]});
                vec![object("app", Some("Service"), endpoints)]
            }
            "Pod" => each(|name, port| {
                let container = json!({"name": "main", "ports": [{"containerPort": port}]});
                object(name, Some("ReplicaSet"), json!({"spec": {"containers": [container]}}))
            }),
            "ReplicaSet" => each(|name, _| object(name, Some("Deployment"), json!({}))),
            _ => each(|name, _| object(name, None, json!({}))),
        }
    }

    #[test]
    fn a_service_is_judged_alike_whichever_kind_is_listed_last() {
        for last in KINDS {
            let identity = Identity { id: "c".into(), name: "c".into(), namespace: None };
            let mut world = World::new(identity, Redactor::new(&[], 1 << 20));
            let detectors = crate::detectors(Duration::ZERO);
            let mut probes = Probes::new(Roster::new(&Options::default(), detectors).unwrap());
            let served = |kind: &str| {
                let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind));
                (kind.to_owned(), Served { resource, is_namespaced: true })
            };
            let now = Timestamp::default();
            probes.take(Update::Discovered(KINDS.map(served).into(), Vec::new()), &mut world, now);
            for kind in KINDS.into_iter().filter(|kind| *kind != last).chain([last]) {
                for object in objects_of(kind) {
                    let json = object.to_string().into_bytes().into();
                    probes.take(Update::Put(kind.into(), json), &mut world, now);
                }
                probes.take(Update::Listed(kind.into()), &mut world, now);
                probes.catch_up(&world, now);
            }
            let mixed = probes.findings().find(|(_, it)| it.kind == "k8s_mixed_backends");
            let said = mixed.map(|(_, it)| it.message.as_str()).unwrap_or_default();
            assert!(
                said.contains("Deployment shop/app and also Deployment shop/db"),
                "{last}: {said}"
            );
        }
    }
}
