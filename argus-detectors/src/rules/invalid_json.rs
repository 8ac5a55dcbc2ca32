use argus_core::{Category, Finding, Probe, Rule, Severity, Step};

use crate::Settings;
use crate::heuristics::names::TEMPLATED;
use crate::heuristics::{fresh, json};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "invalid_json",
    Category::Content,
    "A model's JSON does not parse, and is passed on",
    "Fires when a reply that is meant as JSON has a syntax error, such as a trailing comma or \
     single quotes, and goes into the state as it is. It is only noted if a later node parses, \
     checks or replaces it.\n\n\
     Use the provider's structured output, or parse the reply at once and ask again if that fails.",
);

/// A node that calls one of these finds out for itself.
const PARSERS: [&str; 8] = [
    "loads",
    "literal_eval",
    "repair_json",
    "safe_load",
    "parse",
    "model_validate_json",
    "validate_json",
    "raw_decode",
];

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    if fresh::last_reply(step).is_none() {
        return;
    }
    fresh::writings(step, |writing| {
        let field = writing.path.field;
        let Some(error) = json::syntax_error(writing.text) else { return };
        // A node that keeps the raw reply beside what it parsed has dealt with it.
        let has_parsed = PARSERS.iter().any(|parser| step.code().mentions.contains(*parser))
            && step.changes().count() > 1;
        if has_parsed || TEMPLATED.names(field) || !writing.is_from_model(step) {
            return;
        }
        let message =
            format!("`{}` put JSON that does not parse in `{field}`: {error}.", step.node);
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        let finding = finding.with_evidence(Finding::VALUE, writing.value.clone());
        let witness = Witness::Part(writing.value.clone());
        let mut suspect = Suspect::new(finding, field, witness, Harm::Written);
        suspect.handled_by = PARSERS.map(str::to_owned).into();
        suspects.push(suspect);
    });
}
