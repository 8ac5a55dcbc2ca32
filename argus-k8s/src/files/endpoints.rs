//! Most dumps have Services and pods, but not the EndpointSlices between them.

use serde_json::{Value as Json, json};

use super::documents::Contents;

/// Works the slices out as their controller would.
pub(super) fn add_if_missing(contents: &mut Contents) {
    let of_kind = |kind: &'static str| {
        contents
            .objects
            .iter()
            .filter(move |(_, it)| it["kind"] == kind && it["apiVersion"] == "v1")
    };
    let has_slices = contents.objects.iter().any(|(_, it)| it["kind"] == "EndpointSlice");
    if has_slices || of_kind("Pod").next().is_none() {
        return;
    }
    let slice = |(file, service): &(std::sync::Arc<std::path::PathBuf>, Json)| {
        let metadata = &service["metadata"];
        let selector = service["spec"]["selector"].as_object()?;
        let is_selected = |pod: &&Json| {
            pod["metadata"]["namespace"] == metadata["namespace"]
                && selector.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
        };
        let pods: Vec<&Json> = of_kind("Pod").map(|(_, pod)| pod).filter(is_selected).collect();
        let endpoint = |pod: &&Json| {
            let is_ready = items(&pod["status"]["conditions"])
                .any(|it| it["type"] == "Ready" && it["status"] == "True");
            json!({"conditions": {"ready": is_ready}, "targetRef": {"name": pod["metadata"]["name"]}})
        };
        let is_offered = |port: &&Json| {
            let containers = pods.iter().flat_map(|pod| {
                items(&pod["spec"]["containers"]).chain(items(&pod["spec"]["initContainers"]))
            });
            !port["targetPort"].is_string()
                || containers
                    .flat_map(|it| items(&it["ports"]))
                    .any(|it| it["name"] == port["targetPort"])
        };
        let owner = json!({"apiVersion": "v1", "kind": "Service", "name": metadata["name"], "uid": "", "controller": true});
        let slice = json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": metadata["name"], "namespace": metadata["namespace"], "ownerReferences": [owner]},
            "endpoints": pods.iter().map(endpoint).collect::<Json>(),
            "ports": items(&service["spec"]["ports"]).filter(is_offered).cloned().collect::<Json>(),
        });
        Some((file.clone(), slice))
    };
    let slices: Vec<_> = of_kind("Service").filter_map(slice).collect();
    contents.objects.extend(slices);
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
