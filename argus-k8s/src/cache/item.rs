//! One object, as it is kept.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use argus_core::{Subject, Value};
use kube::api::{ApiResource, DynamicObject};
use serde_json::Value as Json;

use crate::heuristics::Fields;

/// Where a ConfigMap has a hash of each value, which is enough to say which one has changed.
pub(crate) const DIGESTS: &str = "digests";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// It never leaves the process, so a hash cannot be used to guess its value.
static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// An object. Its manifest is kept as compact JSON, which is a tenth of the size of a tree.
pub(crate) struct Item {
    pub(crate) subject: Subject,
    pub(crate) uid: String,
    /// Its controller, or for an event what it is about.
    pub(crate) owner: Option<Subject>,
    pub(super) json: Box<[u8]>,
}

impl Item {
    pub(crate) fn body(&self) -> Value {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }
}

/// The manifest without what is large, or may hold a secret and explains nothing.
pub(crate) fn trimmed(mut object: DynamicObject, resource: &ApiResource) -> Box<[u8]> {
    object.types = Some(kube::api::TypeMeta {
        api_version: resource.api_version.clone(),
        kind: resource.kind.clone(),
    });
    // Its writers can reveal an owner, and their times tell when it was last edited.
    let writers = object
        .metadata
        .managed_fields
        .take()
        .filter(|_| super::changes::is_tracked(&resource.kind));
    object.metadata.managed_fields = writers.map(|mut writers| {
        writers.iter_mut().for_each(|writer| writer.fields_v1 = None);
        writers
    });
    if let Some(annotations) = &mut object.metadata.annotations {
        let is_parked = object.data["spec"]["replicas"] == 0;
        let applied = annotations.get(LAST_APPLIED).filter(|_| is_parked);
        let applied = applied.and_then(|text| serde_json::from_str::<Json>(text).ok());
        if let Some(replicas) = applied.and_then(|it| it["spec"]["replicas"].as_u64()) {
            object.data["appliedReplicas"] = replicas.into();
        }
        annotations.retain(|key, _| {
            !key.ends_with("last-applied-configuration") && !key.ends_with("/original")
        });
    }
    if resource.kind == "ConfigMap" && object.data.is_object() {
        let entries = ["data", "binaryData"].map(|part| object.data[part].as_object());
        let digest =
            |(key, value): (&String, &Json)| (key.clone(), Json::from(KEY.hash_one(value) >> 32));
        object.data[DIGESTS] = entries.into_iter().flatten().flatten().map(digest).collect();
    }
    let mut blank = |pointer| {
        let entries = object.data.pointer_mut(pointer).and_then(Json::as_object_mut);
        entries.into_iter().flatten().for_each(|(_, value)| *value = Json::Null);
    };
    match resource.kind.as_str() {
        "ConfigMap" => ["/data", "/binaryData"].into_iter().for_each(blank),
        "CustomResourceDefinition" => blank("/spec"),
        _ => {}
    }
    serde_json::to_vec(&object).unwrap_or_default().into()
}

/// Changes when an object is edited or changes hands, and not when its status does.
pub(crate) fn version_of(body: &Value) -> String {
    let metadata = body.at("metadata");
    let marks = [
        "argocd.argoproj.io/tracking-id",
        "meta.helm.sh/release-name",
        "kustomize.toolkit.fluxcd.io/reconcile",
    ];
    let writers = metadata
        .at("managedFields")
        .items()
        .filter(|w| w.text("subresource").is_empty() && body.text("kind") == "Service");
    let parts = [body.at("spec"), metadata.at("labels"), metadata.at("ownerReferences")]
        .map(Value::clone)
        .into_iter();
    let parts = parts
        .chain(marks.map(|key| body.annotation(key).unwrap_or_default().into()))
        .chain(writers.map(|writer| writer.at("time").clone()));
    format!("{}-{:016x}", metadata.int("generation"), Value::list(parts).digest())
}
