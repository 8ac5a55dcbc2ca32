use argus_core::{Category, Finding, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::heuristics::failure::{self, Reported};
use crate::heuristics::names::FINE_WHEN_EMPTY;
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "swallowed_error",
    Category::ToolError,
    "A failure is stored as data, and the run carries on",
    "Looks for an `error` key at any depth, a failed status, an error's text in place of a \
     value, or the empty stand-in that the node's `except` block returns. It is only noted if a router or node checks for it, a later step replaces it, or the \
     output owns up to it. Prose about errors, logs, and errors that came in with the input do \
     not count. With `strict` it fires on sight.\n\n\
     Let the exception propagate, or route on the error.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, |step, settings, suspects| {
        let errors = failure::reported_by(step).into_iter().filter(|report| !report.is_rate_limit);
        suspects.extend(errors.map(|report| suspect(&RULE, "an error", step, settings, report)));
        if suspects.is_empty() {
            suspects.extend(step.code().fallbacks.iter().filter_map(|field| stand_in(step, field)));
        }
    })
}

/// The exception left no trace but the empty value that the node's handler returns in its place.
fn stand_in(step: &Step, field: &str) -> Option<Suspect> {
    let is_hollow = |value: &Value| value.is_empty() || value.as_f64() == Some(0.0);
    let value =
        step.update.get(field).filter(|_| step.changes().all(|(_, value)| is_hollow(value)))?;
    if FINE_WHEN_EMPTY.names(field) || !is_hollow(value) {
        return None;
    }
    let message = format!(
        "`{}` set `{field}` to {}, which is what it returns when it has caught an exception.",
        step.node,
        value.brief()
    );
    let finding = RULE.finding(Severity::Warning, message).at(step).on_field(field);
    Some(Suspect::new(finding, field, Witness::Whole(value.clone()), Harm::Used))
}

pub(super) fn suspect(
    rule: &Rule,
    what: &str,
    step: &Step,
    settings: Settings,
    report: Reported,
) -> Suspect {
    let Reported { path, field, key, value, .. } = report;
    let message = format!("`{}` stored {what} in `{field}`: {}.", step.node, value.brief());
    let finding = rule.finding(Severity::Critical, message).at(step).on_field(path);
    let finding = finding.with_evidence(Finding::VALUE, value.clone());
    let is_last_word = report.is_technical && !report.is_nested && !report.is_rate_limit;
    let harm = if is_last_word { Harm::Written } else { Harm::CarriedOn };
    let mut suspect = Suspect::new(finding, &field, Witness::Part(value), harm);
    suspect.on_sight = settings.strict;
    // To read a field that exists to hold errors is to deal with them.
    suspect.handled_by =
        key.into_iter().chain(failure::is_error_key(&field).then_some(field)).collect();
    suspect
}
