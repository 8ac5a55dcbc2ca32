//! A cluster as files hold it: snapshots, and what kubectl prints.

mod documents;
mod endpoints;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use argus_core::{Subject, Timestamp};
use argus_incident::Unseen;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use serde_json::Value as Json;

use crate::cache::{Served, Update, trimmed};
use crate::cluster::Identity;
use crate::{Access, ClusterError};
use documents::Contents;
pub use snapshot::snapshot;

/// A diagnosis is poorer without one of these, so their absence is named.
const USEFUL: [&str; 8] =
    ["Pod", "Event", "Deployment", "ReplicaSet", "StatefulSet", "Service", "ConfigMap", "Node"];
/// A file that is this much younger than all that is in it has been copied since.
const FRESH: Duration = Duration::from_secs(600);

pub(crate) struct Dump {
    pub(crate) identity: Identity,
    pub(crate) taken_at: Timestamp,
    pub(crate) updates: Vec<Update>,
    pub(crate) missing_secrets: BTreeSet<Subject>,
    /// By `namespace/pod/container`.
    logs: BTreeMap<String, String>,
}

impl Dump {
    pub(crate) fn read(
        paths: &[PathBuf],
        access: &Access,
        sustain: Duration,
    ) -> Result<Self, ClusterError> {
        let mut contents = Contents::default();
        paths.iter().try_for_each(|path| contents.add(path))?;
        let about = contents.snapshot.take().unwrap_or_default();
        let name = access.name.clone().or(about.cluster).unwrap_or("files".to_owned());
        let identity = Identity {
            id: name.clone(),
            name,
            namespace: access.namespace.clone().or(about.namespace),
        };
        let taken_at = about.taken_at.unwrap_or_else(|| clock(&contents, sustain));
        let first = paths.first().cloned().unwrap_or_default();
        if let Some(wanted) = &access.namespace {
            contents.objects.retain(|(_, it)| {
                it["metadata"]["namespace"].as_str().is_none_or(|own| own == wanted)
            });
            if !contents.objects.iter().any(|(_, it)| it["metadata"]["namespace"].is_string()) {
                return Err(failure(&first, format!("nothing in it is in the namespace {wanted}")));
            }
        }
        let mut unseen = about.unseen;
        // A manifest that was never applied would read as a workload with no pods.
        let has_no_state = |it: &Json| {
            it["status"].is_null()
                && (it["kind"] == "Pod" || !it["spec"]["template"]["spec"]["containers"].is_null())
        };
        if contents.objects.extract_if(.., |(_, it)| has_no_state(it)).count() > 0 {
            unseen.push(Unseen::new(
                "workloads without a status",
                "they were not read from a cluster",
            ));
        }
        if contents.objects.is_empty() && contents.kinds.is_empty() {
            return Err(failure(
                &first,
                "it holds no object as a cluster gives it; write one with `argus k8s snapshot`, or `kubectl get -o yaml`",
            ));
        }
        endpoints::add_if_missing(&mut contents);
        let updates = updates(&mut contents, about.kinds, unseen)?;
        let secret = |(namespace, name): &(String, String)| {
            identity.subject(Some(namespace), "Secret", name)
        };
        let missing_secrets = about.missing_secrets.iter().map(secret).collect();
        Ok(Self {
            identity,
            taken_at,
            updates,
            missing_secrets,
            logs: contents.logs.into_iter().chain(about.logs).collect(),
        })
    }

    pub(crate) fn log(&self, pod: &Subject, container: &str) -> Option<String> {
        self.logs.get(&log_key(pod, container)).cloned()
    }
}

fn log_key(pod: &Subject, container: &str) -> String {
    format!("{}/{}/{container}", pod.namespace.as_deref().unwrap_or_default(), pod.name)
}

fn failure(path: &Path, why: impl ToString) -> ClusterError {
    ClusterError::File { path: path.to_owned(), why: why.to_string() }
}

/// kubectl does not say when it ran, so the time is worked out from the newest that is written.
fn clock(contents: &Contents, sustain: Duration) -> Timestamp {
    fn newest(value: &Json) -> Option<Timestamp> {
        const PAST: [&str; 8] = [
            "creationTimestamp",
            "lastTransitionTime",
            "lastHeartbeatTime",
            "lastTimestamp",
            "lastObservedTime",
            "eventTime",
            "startedAt",
            "finishedAt",
        ];
        match value {
            Json::Object(fields) => {
                let own = |(key, it): (&String, &Json)| {
                    if PAST.contains(&&**key) { Timestamp::parse(it.as_str()?) } else { newest(it) }
                };
                fields.iter().filter_map(own).max()
            }
            Json::Array(items) => items.iter().filter_map(newest).max(),
            _ => None,
        }
    }
    let Some(newest) = contents.objects.iter().filter_map(|(_, object)| newest(object)).max()
    else {
        return crate::now();
    };
    let has_pulse = contents.objects.iter().any(|(_, it)| it["kind"] == "Event");
    match contents.written_at {
        written if written >= newest && written.since(newest) < FRESH => written,
        _ if has_pulse => newest,
        _ => newest + sustain,
    }
}

fn served(api_version: &str, kind: &str) -> Served {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
    Served { resource, is_namespaced: false }
}

/// What the watches of such a cluster would have sent.
fn updates(
    contents: &mut Contents,
    listed: Vec<snapshot::Kind>,
    mut unseen: Vec<Unseen>,
) -> Result<Vec<Update>, ClusterError> {
    let mut kinds = BTreeMap::<String, Served>::new();
    let mut name_of = |new: Served| -> Option<(String, ApiResource)> {
        let ApiResource { group, kind, .. } = &new.resource;
        let known = kinds.iter().find(|(_, it)| it.is(group, kind)).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| new.name_among(&kinds));
        let entry = new.is_watched().then(|| kinds.entry(name.clone()).or_insert(new.clone()))?;
        entry.is_namespaced |= new.is_namespaced;
        Some((name, new.resource))
    };
    for kind in listed {
        let mut found = served(&kind.api_version, &kind.kind);
        found.resource.plural = kind.plural;
        found.is_namespaced = kind.is_namespaced;
        name_of(found);
    }
    contents.kinds.iter().for_each(|(api_version, kind)| drop(name_of(served(api_version, kind))));
    let mut puts = Vec::new();
    for (file, object) in std::mem::take(&mut contents.objects) {
        let text = |key: &str| object[key].as_str().unwrap_or_default();
        let kind = Served {
            is_namespaced: object["metadata"]["namespace"].is_string(),
            ..served(text("apiVersion"), text("kind"))
        };
        let Some((name, resource)) =
            name_of(kind).filter(|(name, _)| name != "Event" || text("type") == "Warning")
        else {
            continue;
        };
        let place =
            format!("{name} {}", object["metadata"]["name"].as_str().unwrap_or("without a name"));
        let object: DynamicObject = serde_json::from_value(object)
            .map_err(|_| failure(&file, format!("the metadata of the {place} is not valid")))?;
        puts.push(Update::Put(name.into(), trimmed(object, &resource)));
    }
    let is_missing =
        |kind: &&&str| !kinds.contains_key(**kind) && !unseen.iter().any(|it| it.what == **kind);
    let missing: Vec<_> = USEFUL
        .iter()
        .filter(is_missing)
        .map(|kind| Unseen::new(kind, "not in the files"))
        .collect();
    unseen.extend(missing);
    let listed: Vec<_> = kinds.keys().map(|name| Update::Listed(name.as_str().into())).collect();
    Ok([Update::Discovered(kinds, unseen)].into_iter().chain(puts).chain(listed).collect())
}
