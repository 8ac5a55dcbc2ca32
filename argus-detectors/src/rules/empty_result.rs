use argus_core::{CallKind, Category, Kind, Probe, Rule, Severity, Step, Value};

use super::swallowed_error::fallback;
use crate::Settings;
use crate::heuristics::names::{EVIDENCE, FINE_WHEN_EMPTY, LOOKUP, SCREENING};
use crate::heuristics::{failure, fresh};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "empty_result",
    Category::ToolError,
    "A look-up finds nothing, and a later node answers anyway",
    "Fires when a retrieval, search or query comes back empty and a later node produces its \
     output as though it had not. It is only noted if a router or node checks for it, another \
     source fills the gap, or the output says that nothing was found. Lists for which empty is \
     good news, such as warnings, do not count. With `strict` any other empty list, but not an \
     empty text or dict, fires as soon as it is written.\n\n\
     Route on the empty result: widen the search, or say that nothing was found.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, settings: Settings, suspects: &mut Vec<Suspect>) {
    for (field, value) in step.update.entries() {
        let Some(path) = empty_part(field, value) else { continue };
        let is_fallback = || {
            let seen = step.observed.caught.iter().any(|it| it.fallbacks.contains_key(field));
            seen && !settings.strict
                && failure::reported_by(step).is_empty()
                && fallback::suspects(step).iter().any(|suspect| suspect.field == field)
        };
        if FINE_WHEN_EMPTY.names(&path) || is_fallback() {
            continue;
        }
        let is_merged = step.declared(field).is_some_and(|declared| declared.has_reducer);
        let is_evidence = EVIDENCE.names(&path) || !value.is_empty();
        let is_lookup =
            LOOKUP.names(&step.node) || step.calls.iter().any(|c| c.kind != CallKind::Model);
        let is_not_a_search = SCREENING.names(&step.node)
            && !(is_evidence && LOOKUP.names(&step.node))
            || FINE_WHEN_EMPTY.names(&step.node)
            || step.code().resets.contains(field) && !is_lookup
            || is_merged && step.input.get(field).is_some_and(|before| !before.is_empty());
        let on_sight = settings.strict && value.any(&mut |part| part.kind() == Kind::List);
        let is_all_it_found = is_lookup && !value.is_null() && step.changes().count() <= 1;
        if !on_sight && (is_not_a_search || !(is_evidence && !value.is_null() || is_all_it_found)) {
            continue;
        }
        let message = format!("`{}` returned an empty `{path}`.", step.node);
        let finding = RULE.finding(Severity::Warning, message).at(step).on_field(path);
        let witness = if value.is_empty() { Witness::Empty } else { Witness::Whole(value.clone()) };
        let harm = if is_evidence && is_lookup { Harm::CarriedOn } else { Harm::Used };
        suspects.push(Suspect {
            on_sight,
            matters_to,
            ..Suspect::new(finding, field, witness, harm)
        });
    }
}

/// The path of an empty field, or of the empty list in an envelope such as `{"results": []}`.
fn empty_part(field: &str, value: &Value) -> Option<String> {
    if value.is_empty() {
        return Some(field.to_owned());
    }
    let mut lists = value.entries().filter(|(_, inner)| inner.kind() == Kind::List);
    let (key, only) = lists.next().filter(|_| lists.next().is_none())?;
    (only.is_empty()
        && (EVIDENCE.names(key) || matches!(key, "items" | "matches" | "entries" | "value")))
    .then(|| format!("{field}.{key}"))
}

/// It matters to a step that writes something, and has no other source to go on.
fn matters_to(suspect: &Suspect, consumer: &Step) -> bool {
    let code = consumer.code();
    let has_other_source = consumer.input.entries().any(|(field, value)| {
        field != suspect.field
            && EVIDENCE.names(field)
            && code.may_read(field)
            && value.item(0).is_some()
    });
    let writes_prose = fresh::says(consumer, |text| text.contains(' '));
    !has_other_source && (writes_prose || !consumer.calls.is_empty() || code.trusts(&suspect.field))
}
