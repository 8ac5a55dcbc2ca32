//! What a diagnosis may look at.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use argus_core::{Subject, Timestamp, Value};
use argus_watch::Redactor;

use crate::cache::{Item, World};
use crate::heuristics::Fields;
use crate::heuristics::pod::{Container, WORKLOADS, spec_path};
use crate::privacy;

/// One run of one container.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LogKey {
    pub(crate) pod: Subject,
    pub(crate) container: String,
    pub(crate) is_previous: bool,
    pub(crate) has_ended: bool,
    run: String,
}

pub(crate) struct Scene<'a> {
    pub(crate) world: &'a World,
    pub(crate) redactor: &'a Redactor,
    pub(crate) now: Timestamp,
    pub(crate) sustain: Duration,
    /// Logs that have been fetched, or why they could not be.
    pub(crate) logs: &'a BTreeMap<LogKey, Result<String, String>>,
    /// Diagnosis does no I/O, so it notes the logs that it wants, and is run again with them.
    pub(crate) wanted_logs: RefCell<BTreeSet<LogKey>>,
    /// The Services by their cluster IP, once one has been asked for.
    pub(crate) addresses: OnceCell<BTreeMap<String, Subject>>,
}

impl Scene<'_> {
    pub(super) fn service_with_address(&self, address: &str) -> Option<&Subject> {
        let entry = |service: &Item| {
            (service.body().text("spec.clusterIP").to_owned(), service.subject.clone())
        };
        self.addresses
            .get_or_init(|| self.world.everywhere("Service").map(entry).collect())
            .get(address)
    }

    /// What `holder` owns, applies or waits for, so that its own failure may be only their echo.
    pub(super) fn managed_by(&self, holder: &Item, body: &Value) -> Vec<Subject> {
        let cluster = &self.world.cluster;
        let mut managed: Vec<Subject> = self
            .world
            .owned(&holder.subject)
            .filter(|owned| owned.kind != "Event")
            .cloned()
            .collect();
        for listed in body.at("status.resources").items() {
            managed.push(cluster.subject(
                listed.get_str("namespace"),
                listed.text("kind"),
                listed.text("name"),
            ));
        }
        for entry in body.at("status.inventory.entries").items() {
            if let [namespace, name, _, kind] = entry.text("id").split('_').collect::<Vec<_>>()[..]
            {
                managed.push(cluster.subject(
                    Some(namespace).filter(|n| !n.is_empty()),
                    kind,
                    name,
                ));
            }
        }
        let Subject { namespace, kind, name, .. } = &holder.subject;
        for needed in body.at("spec.dependsOn").items() {
            managed.push(cluster.subject(
                needed.get_str("namespace").or(namespace.as_deref()),
                kind,
                needed.text("name"),
            ));
        }
        if kind == "HelmRelease" {
            let target = body.at("spec").get_str("targetNamespace").or(namespace.as_deref());
            let workloads = WORKLOADS.iter().flat_map(|kind| self.world.all(target, kind));
            managed.extend(
                workloads
                    .filter(|item| item.body().label("helm.toolkit.fluxcd.io/name") == Some(name))
                    .map(|item| item.subject.clone()),
            );
        }
        managed
    }
}

/// The pod that stands for a workload's fault.
pub(super) struct Patient<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) holder: &'a Item,
    pub(super) item: &'a Item,
    pub(super) pod: Value,
    pub(super) events: Vec<Value>,
    /// When its workload began to fail.
    pub(super) began_at: Timestamp,
}

impl Patient<'_> {
    pub(super) fn namespace(&self) -> Option<&str> {
        self.item.subject.namespace.as_deref()
    }

    /// The holder's path for what lies at `below` in the pod's `spec`.
    pub(super) fn field(&self, below: &str) -> String {
        format!("{}.{below}", spec_path(&self.holder.subject.kind))
    }

    pub(super) fn field_of(&self, container: Container<'_>, below: &str) -> String {
        self.field(&format!("{}.{below}", container.path()))
    }

    /// The message of the latest event with this reason that starts with `lead`.
    pub(super) fn said(
        &self,
        container: Option<Container<'_>>,
        reason: &str,
        lead: &str,
    ) -> Option<&str> {
        let is_about = |event: &&Value| {
            container.is_none_or(|c| {
                event.text("involvedObject.fieldPath").ends_with(&format!("{{{}}}", c.name))
            })
        };
        let events =
            self.events.iter().filter(is_about).filter(|event| event.text("reason") == reason);
        events.map(|event| event.text("message")).find(|message| message.starts_with(lead))
    }

    pub(super) fn without_secrets(&self, container: Container<'_>, text: &str) -> String {
        privacy::output(self.scene.redactor, &self.pod, container, text)
    }

    /// The redacted log of the container's last run that ended, or else of its current one.
    pub(super) fn log(
        &self,
        container: Container<'_>,
        of_ended_run: bool,
    ) -> Result<String, String> {
        let ending = container.ending();
        let fit = |text: &str| privacy::log(self.scene.redactor, &self.pod, container, text);
        if of_ended_run && !ending.text("message").is_empty() {
            return Ok(fit(ending.text("message")));
        }
        let run = if of_ended_run {
            ending.text("containerID")
        } else {
            container.status.text("containerID")
        };
        let key = LogKey {
            pod: self.item.subject.clone(),
            container: container.name.to_owned(),
            is_previous: of_ended_run && !container.status.at("state.running").is_null(),
            has_ended: of_ended_run,
            run: run.to_owned(),
        };
        let log = self.scene.logs.get(&key).cloned();
        self.scene.wanted_logs.borrow_mut().insert(key);
        log.unwrap_or(Err("it has not been fetched yet".to_owned())).map(|log| fit(&log))
    }
}
