use argus_core::{Category, Finding, Probe, Rule, Severity, Step};

use crate::Settings;
use crate::heuristics::names::{BOOKKEEPING, TEMPLATED};
use crate::heuristics::{fresh, head, json, pattern};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "unparsed_output",
    Category::Content,
    "A model's JSON does not parse, or its reply is stored as a Python repr",
    "Fires when a reply that is meant as JSON has a syntax error, such as a trailing comma or \
     single quotes, and is passed on as it is. So does `str()` of a message, or of its list of \
     content blocks. It is only noted if a later node parses, checks or replaces it.\n\n\
     Use the provider's structured output, or parse the reply at once and ask again if that \
     fails. For a message's words, use `.text`.",
);

pattern!(
    REPR,
    r#"^(\[\{'type': '(text|thinking|reasoning)'|(AIMessage\()?content=['"\[].* additional_kwargs=\{)"#
);

/// A node that calls one of these finds out for itself.
const PARSERS: [&str; 11] = [
    "loads",
    "literal_eval",
    "repair_json",
    "safe_load",
    "parse",
    "model_validate_json",
    "validate_json",
    "raw_decode",
    "parse_json_markdown",
    "parse_partial_json",
    "JsonOutputParser",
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
        let what = match json::syntax_error(writing.text) {
            _ if REPR.is_match(head(writing.text, 2000)) => "a message's repr".to_owned(),
            Some(error) if writing.is_from_model(step) => {
                format!("JSON that does not parse ({error})")
            }
            _ => return,
        };
        if has_parsed(step) || TEMPLATED.names(field) || BOOKKEEPING.names(field) {
            return;
        }
        let message = format!("`{}` put {what} in `{field}`.", step.node);
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        let finding = finding.with_evidence(Finding::VALUE, writing.value.clone());
        let witness = Witness::Part(writing.value.clone());
        let mut suspect = Suspect::new(finding, field, witness, harm_of(writing.text));
        suspect.handled_by = PARSERS.map(str::to_owned).into();
        // It failed to parse, and was wrapped up to look like what should have come out.
        suspect.looks_real = !writing.path.is_top()
            && step.update.get(field).is_some_and(|wrapper| wrapper.len() == 1)
            && !step.observed.caught.is_empty();
        suspects.push(suspect);
    });
    suspects.extend(in_reply(step).filter(|_| !has_parsed(step)));
}

/// A node that keeps the raw reply beside what it parsed has dealt with it.
fn has_parsed(step: &Step) -> bool {
    PARSERS.iter().any(|parser| step.code().mentions.contains(*parser))
        && step.changes().count() > 1
}

/// An example, or a literal in another language, may be just what a person asked for.
fn harm_of(text: &str) -> Harm {
    if json::is_surely_meant(text) || REPR.is_match(head(text, 2000)) {
        Harm::Written
    } else {
        Harm::Used
    }
}

/// A model that reads the reply later can make sense of it, and code cannot.
fn in_reply(step: &Step) -> Option<Suspect> {
    let reply = fresh::closing_message(step)?;
    let field = step.message_fields.first()?;
    let text = reply.text();
    let json = text.as_str().filter(|text| json::opens_an_object(text))?;
    let (error, harm) = match json::syntax_error(json) {
        Some(error) => (error, harm_of(json)),
        // As the run's last word, that has a rule of its own.
        None => (json::is_cut_off(json).then(|| "it is cut off".to_owned())?, Harm::Used),
    };
    let message = format!("`{}` replied with JSON that does not parse ({error}).", step.node);
    let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
    let mut suspect = Suspect::new(finding, field, Witness::Part(text.clone()), harm);
    suspect.handled_by = PARSERS.map(str::to_owned).into();
    suspect.matters_to = |_, consumer| fresh::last_reply(consumer).is_none();
    Some(suspect)
}
