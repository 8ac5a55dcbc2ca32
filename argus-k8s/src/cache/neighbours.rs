//! What a detector must know of other objects to judge a Service or an Ingress.

use std::collections::BTreeMap;

use argus_core::{Subject, Value};

use super::{Item, World, policies};

pub(super) fn with_neighbours(item: &Item, world: &World) -> Value {
    let body = item.body();
    let extra = match &*item.subject.kind {
        "Service" if world.sees("EndpointSlice") => of_service(item, &body, world),
        "Ingress" => of_ingress(item, world),
        _ => Vec::new(),
    };
    Value::map(body.entries().map(|(key, value)| (key, value.clone())).chain(extra))
}

/// The pods and owners that a Service is judged by, and that are not here. Each kind has a watch
/// of its own, so they may still come.
pub(super) fn absent_neighbours(service: &Item, world: &World) -> Vec<Subject> {
    let namespace = service.subject.namespace.as_deref();
    let slices: Vec<_> =
        world.owned_by(&service.subject, "EndpointSlice").map(Item::body).collect();
    let endpoints = slices.iter().flat_map(|slice| slice.at("endpoints").items());
    let first_absent = |endpoint: &Value| {
        let pod = world.cluster.subject(namespace, "Pod", endpoint.at("targetRef.name").as_str()?);
        let Some(pod) = world.get(&pod) else { return Some(pod) };
        world.holder(pod).owner.clone().filter(|owner| world.get(owner).is_none())
    };
    endpoints.filter_map(first_absent).collect()
}

fn of_service(item: &Item, body: &Value, world: &World) -> Vec<(&'static str, Value)> {
    let slices = Value::list(world.owned_by(&item.subject, "EndpointSlice").map(Item::body));
    let pods = world.ready_pods(item);
    let backend = pods.first().map(|pod| pod.body()).unwrap_or_default();
    let by_workload: BTreeMap<_, _> =
        pods.iter().map(|pod| (&world.holder(pod).subject, pod)).collect();
    let mut extra = vec![("endpointSlices", slices)];
    if by_workload.len() > 1 {
        let each =
            by_workload.iter().take(20).map(|(holder, pod)| (holder.to_string(), pod.body()));
        extra.push(("workloads", Value::map(each)));
    }
    let closed_by = policies::closing(body, &backend, world);
    extra.extend(closed_by.map(|policy| ("closedBy", policy.subject.name.as_str().into())));
    extra.push(("backend", backend));
    extra
}

fn of_ingress(item: &Item, world: &World) -> Vec<(&'static str, Value)> {
    let namespace = item.subject.namespace.as_deref();
    let mut extra = Vec::new();
    if world.sees("Service") {
        let services = world.all(namespace, "Service").map(|it| (&*it.subject.name, it.body()));
        extra.push(("services", Value::map(services)));
    }
    if world.sees("IngressClass") {
        let classes = world.all(None, "IngressClass").map(|it| it.subject.name.as_str().into());
        extra.push(("ingressClasses", Value::list(classes)));
    }
    let missing = world.missing_secrets.iter().filter(|it| it.namespace.as_deref() == namespace);
    extra.push(("missingSecrets", Value::list(missing.map(|it| it.name.as_str().into()))));
    extra
}
