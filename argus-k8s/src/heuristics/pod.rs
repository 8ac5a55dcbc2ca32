//! Pods, and the templates that they are made from.

use argus_core::Value;

use super::Fields;

/// The kinds that hold a pod template.
pub(crate) const WORKLOADS: [&str; 7] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Job",
    "ReplicaSet",
    "ReplicationController",
];

/// Where an object of `kind` has its pods' `spec`.
pub(crate) fn spec_path(kind: &str) -> &'static str {
    match kind {
        "Pod" => "spec",
        "CronJob" => "spec.jobTemplate.spec.template.spec",
        _ => "spec.template.spec",
    }
}

/// The labels that an object of `kind` gives its pods.
pub(crate) fn pod_labels<'a>(kind: &str, body: &'a Value) -> &'a Value {
    body.at(&format!("{}metadata.labels", spec_path(kind).trim_end_matches("spec")))
}

/// A container of a pod, with its status if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_init: bool,
    pub(crate) spec: &'a Value,
    pub(crate) status: &'a Value,
}

/// Init containers first.
pub(crate) fn containers(pod: &Value) -> impl Iterator<Item = Container<'_>> {
    let lists = [
        (true, "spec.initContainers", "status.initContainerStatuses"),
        (false, "spec.containers", "status.containerStatuses"),
    ];
    lists.into_iter().flat_map(move |(is_init, specs, statuses)| {
        pod.at(specs).items().map(move |spec| {
            let name = spec.text("name");
            let status = pod.at(statuses).items().find(|status| status.text("name") == name);
            Container { name, is_init, spec, status: status.unwrap_or(pod.at("")) }
        })
    })
}

impl<'a> Container<'a> {
    /// Its path below the pod's `spec`.
    pub(crate) fn path(&self) -> String {
        format!("{}[{}]", if self.is_init { "initContainers" } else { "containers" }, self.name)
    }

    /// How it last ended, or null.
    pub(crate) fn ending(&self) -> &'a Value {
        Some(self.status.at("state.terminated"))
            .filter(|now| !now.is_null())
            .unwrap_or(self.status.at("lastState.terminated"))
    }

    /// The number of the port that `port` names or is.
    pub(crate) fn port_number(&self, port: &Value) -> Option<i64> {
        let named = || self.spec.at("ports").items().find(|declared| declared.at("name") == port);
        port.as_i64().or_else(|| Some(named()?.int("containerPort")))
    }

    pub(crate) fn declares(&self, port: &Value) -> bool {
        self.spec
            .at("ports")
            .items()
            .any(|declared| declared.at("name") == port || declared.at("containerPort") == port)
    }

    /// Whether its command, arguments or environment have `number` in them.
    pub(crate) fn mentions(&self, number: &Value) -> bool {
        let number = number.to_string();
        let has_it = &mut |value: &Value| {
            value.as_str().is_some_and(|text| {
                text.split(|c: char| !c.is_ascii_digit()).any(|run| run == number)
            })
        };
        ["command", "args", "env"].iter().any(|field| self.spec.at(field).any(has_it))
    }

    /// The path and value of the port of one of its probes.
    pub(crate) fn probe_port(&self, probe: &str) -> Option<(String, &'a Value)> {
        let paths =
            ["httpGet", "tcpSocket", "grpc"].map(|handler| format!("{probe}.{handler}.port"));
        paths
            .into_iter()
            .map(|path| (path.clone(), self.spec.at(&path)))
            .find(|(_, port)| !port.is_null())
    }
}
