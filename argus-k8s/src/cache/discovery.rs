//! Which kinds a cluster serves.

use std::collections::BTreeMap;

use argus_core::Value;
use argus_incident::Unseen;
use futures::StreamExt;
use kube::api::ApiResource;

use crate::heuristics::Fields;
use crate::{Cluster, ClusterError};

/// Secrets are never read. The others change all the time, or repeat what another kind says.
const NEVER_WATCHED: [(&str, &str); 4] = [
    ("", "Secret"),
    ("", "Endpoints"),
    ("coordination.k8s.io", "Lease"),
    ("events.k8s.io", "Event"),
];
/// These have rules of their own, which do not fit a custom kind of the same name.
const OWN_KINDS: [&str; 13] = [
    "Pod",
    "Node",
    "Service",
    "Ingress",
    "Event",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "CronJob",
    "Role",
    "ConfigMap",
    "NetworkPolicy",
];

#[derive(Clone)]
pub(crate) struct Served {
    pub(crate) resource: ApiResource,
    pub(crate) is_namespaced: bool,
}

impl Served {
    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.resource.group == group && self.resource.kind == kind
    }

    pub(crate) fn is_custom(&self) -> bool {
        self.resource.group.contains('.') && !self.resource.group.ends_with(".k8s.io")
    }

    pub(crate) fn is_watched(&self) -> bool {
        !NEVER_WATCHED.iter().any(|(group, kind)| self.is(group, kind))
    }

    /// Its kind, or `Kind.group` if another group has taken that.
    pub(crate) fn name_among(&self, others: &BTreeMap<String, Served>) -> String {
        let ApiResource { kind, group, .. } = &self.resource;
        let is_taken = others.contains_key(kind)
            || kind == "Cluster"
            || self.is_custom() && OWN_KINDS.contains(&&**kind);
        if is_taken { format!("{kind}.{group}") } else { kind.clone() }
    }
}

/// The kinds that can be watched, Kubernetes' own first, and the groups that did not answer.
pub(crate) async fn discover(
    cluster: &Cluster,
) -> Result<(Vec<Served>, Vec<Unseen>), ClusterError> {
    let mut paths = vec!["/api/v1".to_owned()];
    for group in cluster.get("/apis").await?.at("groups").items() {
        let preferred = group.at("preferredVersion");
        let others = group.at("versions").items().filter(|version| *version != preferred);
        paths.extend(
            [preferred]
                .into_iter()
                .chain(others)
                .map(|v| format!("/apis/{}", v.text("groupVersion"))),
        );
    }
    let answers = futures::stream::iter(paths).map(async |path| (cluster.get(&path).await, path));
    let mut kinds = Vec::<Served>::new();
    let mut silent = Vec::new();
    for (answer, path) in answers.buffered(16).collect::<Vec<_>>().await {
        match answer {
            Ok(list) => {
                for found in list
                    .at("resources")
                    .items()
                    .filter_map(|found| served(list.text("groupVersion"), found))
                {
                    if !kinds
                        .iter()
                        .any(|known| known.is(&found.resource.group, &found.resource.kind))
                    {
                        kinds.push(found);
                    }
                }
            }
            Err(error) if path == "/api/v1" => return Err(error),
            Err(error) => {
                silent.push(Unseen::new(path.trim_start_matches("/apis/"), &error.to_string()))
            }
        }
    }
    let is_up = [("apps", "Deployment"), ("batch", "Job"), ("discovery.k8s.io", "EndpointSlice")]
        .iter()
        .all(|(group, kind)| kinds.iter().any(|known| known.is(group, kind)));
    is_up
        .then_some((kinds, silent))
        .ok_or(ClusterError::Unreachable("its API server does not serve workloads yet".to_owned()))
}

fn served(api_version: &str, resource: &Value) -> Option<Served> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = resource.text("kind");
    let plural = resource.text("name");
    let can = |verb| resource.at("verbs").items().any(|offered| offered.as_str() == Some(verb));
    (can("list") && can("watch") && !plural.contains('/'))
        .then(|| Served {
            resource: ApiResource::from_gvk_with_plural(
                &kube::api::GroupVersionKind::gvk(group, version, kind),
                plural,
            ),
            is_namespaced: resource.is_true("namespaced"),
        })
        .filter(Served::is_watched)
}
