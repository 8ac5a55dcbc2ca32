//! The rules for cluster objects. Each says what is wrong with an object now, and one probe
//! decides when that has lasted long enough to be an alarm.

mod batch;
mod conditions;
mod events;
mod ingresses;
mod objects;
mod pods;
mod services;
mod sustained;
mod workloads;

use std::time::Duration;

use argus_core::{Category, Detector, Rule};

use crate::heuristics::pod::WORKLOADS;
use sustained::{Check, Sustained, Trouble};
pub(crate) use sustained::{began_at, is_pending};

/// The built-in detectors. A condition must last for `sustain` before it fires.
pub fn detectors(sustain: Duration) -> Vec<Box<dyn Detector>> {
    for_looks(sustain, false)
}

/// With `is_only_look`, a condition that does not say when it began is as old as its object.
pub(crate) fn for_looks(sustain: Duration, is_only_look: bool) -> Vec<Box<dyn Detector>> {
    let detector = |rules, applies_to, check: Check| {
        Box::new(Sustained { rules, applies_to, check, sustain, is_only_look }) as _
    };
    vec![
        detector(&pods::RULES[..], (|kind| kind == "Pod") as fn(&str) -> bool, pods::check),
        detector(&workloads::RULES, |kind| WORKLOADS.contains(&kind), workloads::check),
        detector(&batch::RULES, |kind| kind == "CronJob", batch::check),
        detector(&services::RULES, |kind| kind == "Service", services::check),
        detector(&ingresses::RULES, |kind| kind == "Ingress", ingresses::check),
        detector(
            &conditions::RULES,
            |kind| !is_judged_by_state(kind) && kind != "Event",
            conditions::check,
        ),
        detector(&objects::RULES, |kind| kind != "Event", objects::check),
        detector(&events::RULES, |kind| kind == "Event", events::check),
    ]
}

/// Whether the kind has rules of its own, so that its conditions and events add no alarm.
pub(crate) fn is_judged_by_state(kind: &str) -> bool {
    matches!(kind, "Pod" | "Node" | "PersistentVolumeClaim")
        || WORKLOADS.contains(&kind) && kind != "CronJob"
}

const fn rule(kind: &'static str, summary: &'static str, explanation: &'static str) -> Rule {
    Rule::new(kind, Category::Availability, summary, explanation)
}
