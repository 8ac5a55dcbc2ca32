//! Warning events that keep coming.

use std::time::Duration;

use argus_core::{Object, Rule, Severity};

use super::{Trouble, rule};
use crate::heuristics::{Fields, event_series};

pub(super) static RULES: [Rule; 1] = [rule(
    "k8s_warning_event",
    "A Warning event keeps recurring",
    "Fires on an event that has come three times over the sustain period, and stands for twice the usual gap after its last. \
     Healthy objects give off warnings too, so where an object's state can be judged, an event only adds to an incident.",
)];

pub(super) fn check(Object { body: event, .. }: &Object, sustain: Duration) -> Vec<Trouble> {
    let (count @ 3.., Some(first), Some(last)) = event_series(event) else { return Vec::new() };
    if event.text("type") != "Warning" || last.since(first) < sustain {
        return Vec::new();
    }
    // Controllers back off, so the next gap may be as long as all the earlier ones together.
    let stands_for = (last.since(first) * 2).min(Duration::from_secs(1200));
    let trouble = Trouble::new(
        &RULES[0],
        Severity::Warning,
        format!("{}: {}", event.text("reason"), event.text("message")),
    );
    vec![
        trouble
            .on(event.text("reason"))
            .with("count", count)
            .patience(Some(0))
            .until(Some(last + stands_for)),
    ]
}
