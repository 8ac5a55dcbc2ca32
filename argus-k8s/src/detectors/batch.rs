//! CronJobs that skip their runs.

use std::time::Duration;

use argus_core::Severity::Warning;
use argus_core::{Object, Rule};

use super::{Trouble, rule};
use crate::heuristics::Fields;

pub(super) static RULES: [Rule; 1] = [rule(
    "k8s_job_blocks",
    "A Job does not end, and its CronJob skips its runs",
    "It is an incident if one container has finished and another keeps the pod alive, or else after ten missed runs and half an hour.",
)];

pub(super) fn check(Object { body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    let is_blocked = body.text("spec.concurrencyPolicy") == "Forbid"
        && !body.at("status.active").is_empty()
        && !body.is_true("spec.suspend");
    let gap = longest_gap(body.text("spec.schedule"));
    let trouble = |started| {
        Trouble::new(&RULES[0], Warning, "Its last Job still runs, so later ones are skipped.")
            .on("spec.concurrencyPolicy")
            .with("gap_seconds", gap.as_secs())
            .since(Some(started + gap))
    };
    body.time("status.lastScheduleTime").filter(|_| is_blocked).map(trouble).into_iter().collect()
}

/// No two runs of a schedule are further apart than this.
fn longest_gap(schedule: &str) -> Duration {
    const DAY: u64 = 24 * 60;
    let step = |field: &str| {
        field.strip_prefix("*/").map_or((field == "*").then_some(1), |it| it.parse::<u8>().ok())
    };
    let minutes = match schedule.split_whitespace().collect::<Vec<_>>()[..] {
        [minute, "*", "*", "*", "*"] => step(minute).map_or(60, u64::from),
        [_, hour, "*", "*", "*"] => step(hour).map_or(DAY, |hours| u64::from(hours) * 60),
        ["@hourly"] => 60,
        ["@daily" | "@midnight"] => DAY,
        [_, _, "*", "*", _] | ["@weekly"] => 7 * DAY,
        [_, _, _, "*", _] | ["@monthly"] => 62 * DAY,
        _ => 366 * DAY,
    };
    Duration::from_secs(minutes * 60)
}
