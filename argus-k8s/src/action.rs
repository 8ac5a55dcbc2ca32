//! The menu. Nothing outside it is ever planned.

use argus_core::Change;

/// What Argus can do to an object. A [`Change`]'s `old` is the value that was seen to fail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Bring back the pod template of the last revision that worked.
    RollBack,
    /// Use another image.
    SetImage(Change),
    /// Change requests or limits.
    SetResources(Vec<Change>),
    /// Change a probe's port or path.
    CorrectProbe(Change),
    /// Refer to another key of a ConfigMap.
    CorrectKey(Change),
    /// Change a Service's selector.
    CorrectSelector(Vec<Change>),
    /// Change a Service's target port.
    CorrectTargetPort(Change),
    /// Change the port of an address, an Ingress's backend or a Service.
    CorrectPort(Change),
    /// Refer to the Service, class or workload that was meant.
    CorrectName(Change),
    /// Let a probe wait longer for its program to start.
    GiveTime(Change),
    /// Set the number of replicas.
    Scale(u32),
    /// Replace every pod, by a rollout.
    Restart,
    /// Delete the workload's pod with this name, so that it is made again.
    ReplacePod(String),
}

/// Whether the menu may change the `spec` of an object of this kind.
pub(crate) fn is_editable(kind: &str) -> bool {
    matches!(
        kind,
        "Deployment"
            | "StatefulSet"
            | "DaemonSet"
            | "CronJob"
            | "Service"
            | "Ingress"
            | "HorizontalPodAutoscaler"
    )
}
