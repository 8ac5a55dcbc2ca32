//! The values that a node returns in place of a result, when it has caught an exception.

use argus_core::{Caught, Fallback, Finding, Kind, Severity, Step, Value};

use super::RULE;
use crate::heuristics::names::{ANSWER, EVIDENCE, FINE_WHEN_EMPTY, HANDLER, NO_VALUE};
use crate::heuristics::{answer, deed, fresh, prose};
use crate::suspects::{Harm, Suspect, Witness};

const LONGEST_LABEL: usize = 40;

pub(in crate::rules) fn suspects(step: &Step) -> Vec<Suspect> {
    if step.observed.may_have_caught {
        return step.code().fallbacks.iter().filter_map(|field| guessed(step, field)).collect();
    }
    let mut found = Vec::new();
    for caught in &step.observed.caught {
        if caught.is_pause || is_side_job(&caught.attempt) {
            continue;
        }
        for (field, &how) in &caught.fallbacks {
            let is_asked_for = caught.is_expected && how != Fallback::Text && !is_bad_reply(step);
            if is_asked_for || is_side_job(field) {
                continue;
            }
            found.extend(match step.message_fields.contains(field) {
                true => in_reply(step, caught, field, how),
                false => in_state(step, caught, field, how),
            });
        }
    }
    found
}

fn is_side_job(name: &str) -> bool {
    deed::is_side_job(name.split(' ').next().unwrap_or(name))
}

/// A default for a key that is missing is an answer. One for a model's reply that cannot be read
/// is not.
fn is_bad_reply(step: &Step) -> bool {
    fresh::last_reply(step).is_some()
}

fn is_hollow(value: &Value) -> bool {
    value.is_empty()
        || value.as_f64() == Some(0.0)
        || value.as_bool() == Some(false)
        || value.kind() == Kind::Map && value.children().all(is_hollow)
}

/// Whether whoever reads the value can tell that it is not a real result.
fn gives_itself_away(value: &Value) -> bool {
    let is_label = |text: &str| {
        text.len() <= LONGEST_LABEL
            && (NO_VALUE.names(text) || HANDLER.names(text) || text.eq_ignore_ascii_case("n/a"))
    };
    value.as_f64().is_some_and(|number| number < 0.0 || !number.is_finite())
        || value.any(&mut |part| {
            part.as_str().is_some_and(|text| {
                is_label(text) || prose::admits_failure(text) || prose::admits_absence(text)
            })
        })
}

fn describe(step: &Step, caught: &Caught, field: &str, how: Fallback, value: &Value) -> Finding {
    let brief = value.brief();
    let (severity, did) = match how {
        Fallback::Text => (Severity::Critical, format!("stored its text in `{field}`: {brief}")),
        Fallback::Derived => {
            (Severity::Warning, format!("made `{field}` from a fallback: {brief}"))
        }
        Fallback::Unfilled => (Severity::Warning, format!("left `{field}` empty")),
        _ => (Severity::Warning, format!("set `{field}` to {brief} in place of the result")),
    };
    let message = format!("`{}` carried on after {}, and {did}.", step.node, caught.name);
    let finding = RULE.finding(severity, message).at(step).on_field(field);
    super::super::about(caught, finding)
}

fn in_state(step: &Step, caught: &Caught, field: &str, how: Fallback) -> Option<Suspect> {
    let value = step.update.get(field).unwrap_or(&Value::NULL);
    let is_merged = step.declared(field).is_some_and(|declared| declared.has_reducer);
    let is_kept = step.update.get(field).is_none() || is_merged;
    let has_older = is_kept && step.input.get(field).is_some_and(|old| !old.is_empty());
    if how == Fallback::Unfilled && (!value.is_empty() || has_older) {
        return None;
    }
    let is_open = match how {
        Fallback::Text => value.any(&mut |part| part.as_str().is_some_and(prose::apologises)),
        _ => gives_itself_away(value),
    };
    if is_open && how == Fallback::Derived {
        return None;
    }
    let witness = match value.item(0).filter(|_| is_merged) {
        _ if value.is_empty() => Witness::Empty,
        Some(item) => Witness::Part(item.clone()),
        None if how == Fallback::Text && !is_open => Witness::Part(value.clone()),
        None => Witness::Whole(value.clone()),
    };
    let is_last = step.contract.as_ref().is_none_or(|contract| {
        contract.node().next.as_ref().is_some_and(|next| next.iter().all(|it| it == "__end__"))
    });
    let is_result = ANSWER.names(field) || how == Fallback::Derived || is_last;
    let is_owned_up = is_open
        || !caught.flags.is_empty()
        || how != Fallback::Text && prose::step_says(step, None, prose::admits_failure);
    let harm = match value.is_empty() {
        _ if is_owned_up => Harm::Used,
        true if how == Fallback::Unfilled && !ANSWER.names(field) => Harm::Used,
        _ if is_result => Harm::Written,
        true if EVIDENCE.names(field) => Harm::CarriedOn,
        _ => Harm::Used,
    };
    let finding = describe(step, caught, field, how, value);
    let mut suspect = Suspect::new(finding, field, witness, harm);
    // "No violations" after a failed check looks just like "no violations" after a good one.
    suspect.looks_real = !is_open
        && how != Fallback::Text
        && !value.is_null()
        && (!is_hollow(value) || value.as_f64().is_some() || FINE_WHEN_EMPTY.names(field));
    // A verdict that the same handler set to false tells of the failure too.
    let is_false = |other: &&String| {
        *other != field
            && step.update.at(other).as_bool() == Some(false)
            && !FINE_WHEN_EMPTY.names(other)
    };
    suspect.flags =
        caught.flags.iter().chain(caught.fallbacks.keys().filter(is_false)).cloned().collect();
    Some(suspect)
}

/// Error texts and tools' results in a conversation have rules of their own.
fn in_reply(step: &Step, caught: &Caught, field: &str, how: Fallback) -> Option<Suspect> {
    let reply = fresh::closing_message(step)?;
    let text = reply.text();
    let is_open = gives_itself_away(&text) || answer::asks_for_input(text.as_str()?);
    if is_open || !caught.flags.is_empty() || !matches!(how, Fallback::MadeUp | Fallback::Derived) {
        return None;
    }
    let finding = describe(step, caught, field, how, &text);
    Some(Suspect::new(finding, field, Witness::Part(text), Harm::Written))
}

/// Where exceptions cannot be seen, an empty value that a handler would return is taken for one.
fn guessed(step: &Step, field: &str) -> Option<Suspect> {
    let is_nothing = |value: &Value| value.is_empty() || value.as_f64() == Some(0.0);
    let value = step.update.get(field).filter(|_| step.changes().all(|(_, it)| is_nothing(it)))?;
    if FINE_WHEN_EMPTY.names(field) || !is_nothing(value) {
        return None;
    }
    let message = format!(
        "`{}` set `{field}` to {}, which is what it returns when it has caught an exception.",
        step.node,
        value.brief()
    );
    let finding = RULE.finding(Severity::Warning, message).at(step).on_field(field).observed();
    Some(Suspect::new(finding, field, Witness::Whole(value.clone()), Harm::Used))
}
