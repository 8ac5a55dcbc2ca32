pub(super) mod fallback;

use argus_core::{Category, Finding, Probe, Rule, Severity, Step};

use crate::Settings;
use crate::heuristics::failure::{self, Reported};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "swallowed_error",
    Category::ToolError,
    "A failure is stored as data or replaced by a default, and the run carries on",
    "Looks for an `error` key at any depth, a failed status, or an error's text in place of a \
     value. It also follows what a node returns when it has caught an exception or had a failed \
     HTTP response. It is only noted if nothing relies on that, a router or node checks for it, a \
     later step replaces it, or the output owns up to it. Prose about errors, logs, and errors \
     that came in with the input do not count. With `strict` an error fires as soon as it is stored.\n\n\
     Let the exception propagate, or route on the error.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, |step, settings, suspects| {
        let reports = failure::reported_by(step);
        if reports.is_empty() {
            suspects.extend(fallback::suspects(step));
        }
        let errors = reports.into_iter().filter(|report| !report.is_rate_limit);
        suspects.extend(errors.map(|report| suspect(&RULE, "an error", step, settings, report)));
    })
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
    // An error beside keys that are missing: a check of one of those finds nothing amiss.
    let looks_real = key.as_ref().is_some_and(|key| value.len() == 1 && value.get(key).is_some())
        && step.observed.caught.iter().any(|caught| caught.fallbacks.contains_key(&field));
    // As `gather(return_exceptions=True)` leaves it, where it counts as true.
    let is_item = step.update.at(&field).items().any(|item| *item == value)
        && value.as_str().is_some_and(failure::is_exception)
        && !failure::is_error_key(&field);
    let mut suspect = Suspect::new(finding, &field, Witness::Part(value), harm);
    suspect.looks_real = looks_real || is_item;
    suspect.on_sight = settings.strict;
    // To read a field that exists to hold errors is to deal with them.
    suspect.handled_by =
        key.into_iter().chain(failure::is_error_key(&field).then_some(field)).collect();
    suspect
        .handled_by
        .extend(["isinstance", "startswith"].map(str::to_owned).into_iter().filter(|_| is_item));
    suspect
}
