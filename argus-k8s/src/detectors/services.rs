//! Services that lead nowhere, or to the wrong pods.

use std::time::Duration;

use argus_core::Severity::{Critical, Warning};
use argus_core::{Object, Rule, Value};

use super::{Trouble, rule};
use crate::heuristics::pod::{Container, containers};
use crate::heuristics::{Fields, pairs};

pub(super) static RULES: [Rule; 4] = [
    rule(
        "k8s_no_endpoints",
        "A Service has no ready endpoint",
        "It is no incident when the Service's workload is scaled to zero, and it joins the workload's incident when that is the cause.",
    ),
    rule(
        "k8s_wrong_port",
        "A Service's target port is not one of its pods'",
        "Fires on a name that no container has. A number fires only if no port of the Service appears anywhere in the pod, and a probe passes on another.",
    ),
    rule(
        "k8s_mixed_backends",
        "A Service also selects pods that do not offer its port",
        "Fires when one of its workloads declares or probes the target port, and another, with other ports or another image, does not. Two versions of one program do not fire.",
    ),
    rule(
        "k8s_cut_off",
        "Network policies let nobody reach a Service",
        "It is an incident if the policy singles the Service's pods out, or if the Service has a caller, an Ingress or an outside address. It is off where a network plugin's own policies are in use.",
    ),
];

pub(super) fn check(Object { body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    let cut_off = body.get_str("closedBy").map(|name| {
        Trouble::new(&RULES[3], Critical, format!("The NetworkPolicy {name} lets nobody reach it."))
            .with("policy", name)
            .with("needs", Value::list(["NetworkPolicy".into()]))
    });
    mixed(body).or_else(|| service(body)).into_iter().chain(cut_off).collect()
}

fn mixed(body: &Value) -> Option<Trouble> {
    let targets = || body.at("spec.ports").items().map(|port| port.at("targetPort"));
    let offers = |pod: &Value| {
        let is_probed = |c: Container<'_>, port| {
            c.probe_port("readinessProbe").is_some_and(|(_, it)| it == port)
        };
        targets().any(|port| containers(pod).any(|c| c.declares(port) || is_probed(c, port)))
    };
    // A pod that lacks a named port gets no traffic, and a headless Service sends none.
    if targets().any(|port| port.as_i64().is_none()) || body.text("spec.clusterIP") == "None" {
        return None;
    }
    let (meant, right) = body.at("workloads").entries().find(|(_, pod)| offers(pod))?;
    let program = |pod: &Value| {
        let image = pod.at("spec.containers").item(0).map_or("", |it| it.text("image"));
        image.rsplit_once(':').map_or(image, |(name, _)| name).to_owned()
    };
    let is_stranger = |pod: &Value| {
        let has_others = containers(pod).any(|c| !c.spec.at("ports").is_empty());
        !offers(pod) && (has_others || program(pod) != program(right))
    };
    let (stranger, _) = body.at("workloads").entries().find(|(_, pod)| is_stranger(pod))?;
    let message = format!(
        "The selector {} matches {meant} and also {stranger}, which does not offer the port {}, so some connections fail.",
        pairs(body.at("spec.selector")),
        targets().next()?
    );
    Some(Trouble::new(&RULES[2], Warning, message).on("spec.selector"))
}

fn service(body: &Value) -> Option<Trouble> {
    let slices = body.get("endpointSlices")?;
    if body.at("spec.selector").is_empty() || body.text("spec.type") == "ExternalName" {
        return None;
    }
    let is_ready = |slice: &&Value| {
        slice.at("endpoints").items().any(|endpoint| endpoint.is_true("conditions.ready"))
    };
    let serving: Vec<&Value> = slices.items().filter(is_ready).collect();
    if serving.is_empty() {
        return Some(
            Trouble::new(&RULES[0], Critical, "The Service has no ready endpoint.")
                .with("needs", Value::list(["EndpointSlice".into(), "Pod".into()])),
        );
    }
    let ports = || body.at("spec.ports").items();
    let is_served = |port: &Value| {
        serving
            .iter()
            .flat_map(|slice| slice.at("ports").items())
            .any(|p| p.text("name") == port.text("name"))
    };
    let pod = body.at("backend");
    let is_known = |port: &Value| {
        let target = port.at("targetPort");
        containers(pod).any(|c| {
            c.declares(target)
                || c.mentions(target)
                || c.probe_port("readinessProbe").is_some_and(|(_, p)| p == target)
        })
    };
    let listens_elsewhere = containers(pod)
        .any(|c| c.probe_port("readinessProbe").is_some_and(|(_, port)| c.declares(port)));
    // A headless Service does not forward, and charts often list an optional port.
    let (index, severity) = match ports().position(|port| !is_served(port)) {
        _ if body.text("spec.clusterIP") == "None" => return None,
        Some(index) => (index, if ports().any(is_served) { Warning } else { Critical }),
        None if listens_elsewhere && ports().count() > 0 && !ports().any(is_known) => (0, Warning),
        None => return None,
    };
    let port = body.at("spec.ports").item(index)?;
    let place = port.get_str("name").map_or(index.to_string(), str::to_owned);
    let trouble = Trouble::new(
        &RULES[1],
        severity,
        format!("No pod offers the target port {}.", port.at("targetPort")),
    );
    Some(
        trouble
            .on(format!("spec.ports[{place}].targetPort"))
            .with("needs", Value::list(["EndpointSlice".into()])),
    )
}
