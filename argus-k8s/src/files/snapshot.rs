//! A whole cluster in one redacted file: a list as kubectl prints one, with a part of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use argus_core::Timestamp;
use argus_incident::Unseen;
use argus_watch::Options;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::log_key;
use crate::cache::Served;
use crate::heuristics::pod::containers;
use crate::{Cluster, ClusterError, Observer, privacy};

pub(super) const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Kind {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) plural: String,
    pub(super) is_namespaced: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct About {
    /// The version of the format.
    snapshot: u64,
    pub(super) cluster: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) taken_at: Option<Timestamp>,
    pub(super) kinds: Vec<Kind>,
    pub(super) unseen: Vec<Unseen>,
    /// Each with its namespace.
    pub(super) missing_secrets: Vec<(String, String)>,
    /// Those that a diagnosis needs, by `namespace/pod/container`.
    pub(super) logs: BTreeMap<String, String>,
}

/// The text of a file that [`Observer::of_files`] reads. It holds no Secret and no ConfigMap's
/// value. It must be called within a Tokio runtime.
pub async fn snapshot(cluster: Cluster, options: Options) -> Result<String, ClusterError> {
    // With no sustain period, the logs are there for whichever one the reader chooses.
    let mut observer = Observer::live(cluster, options, Duration::ZERO, true)?;
    observer.settle(&mut |_| {}).await?;
    let report = observer.report().await;
    let Observer { world, redactor, logs, .. } = &observer;
    let kind = |Served { resource, is_namespaced }: &Served| Kind {
        api_version: resource.api_version.clone(),
        kind: resource.kind.clone(),
        plural: resource.plural.clone(),
        is_namespaced: *is_namespaced,
    };
    let logs = logs.iter().filter_map(|(key, log)| {
        let pod = world.get(&key.pod)?.body();
        let container = containers(&pod).find(|it| it.name == key.container)?;
        Some((
            log_key(&key.pod, &key.container),
            privacy::log(redactor, &pod, container, log.as_ref().ok()?),
        ))
    });
    let missing = world
        .missing_secrets
        .iter()
        .map(|it| (it.namespace.clone().unwrap_or_default(), it.name.clone()));
    let about = About {
        snapshot: FORMAT,
        cluster: Some(report.cluster),
        namespace: report.sight.namespace,
        taken_at: Some(report.at),
        kinds: world.served().map(kind).collect(),
        unseen: report.sight.unseen,
        missing_secrets: missing.collect(),
        logs: logs.collect(),
    };
    let items: Vec<String> = world
        .items()
        .map(|item| json!(observer.world.redacted(item, &observer.redactor)).to_string())
        .collect();
    let about = json!(about);
    let items = items.join(",\n");
    Ok(format!(
        "{{\"apiVersion\": \"v1\", \"kind\": \"List\",\n\"argus\": {about},\n\"items\": [\n{items}\n]}}\n"
    ))
}
