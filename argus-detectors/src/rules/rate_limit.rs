use argus_core::{Category, Probe, Rule};

use super::swallowed_error::suspect;
use crate::Settings;
use crate::heuristics::failure;
use crate::suspects::follow;

pub(super) static RULE: Rule = Rule::new(
    "rate_limit",
    Category::ToolError,
    "A rate-limit reply is stored as if it were data",
    "Looks for status 429, `retry_after`, or a provider's message about rate limits or quota, and \
     fires when the run carries on with it. One that is checked or retried is only noted. With \
     `strict` it fires as soon as it is stored.\n\n\
     Raise on the reply and give the node a `RetryPolicy`, or route to a wait.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, |step, settings, suspects| {
        let limits = failure::reported_by(step).into_iter().filter(|report| report.is_rate_limit);
        suspects.extend(
            limits.map(|report| suspect(&RULE, "a rate-limit reply", step, settings, report)),
        );
    })
}
