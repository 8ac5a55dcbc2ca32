use argus_core::{Category, Kind, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::confirm::{Guess, confirming};

pub(super) static RULE: Rule = Rule::new(
    "duplicated_items",
    Category::Contract,
    "A node returns a whole list to a reducer that appends, so earlier items double",
    "Fires when an update repeats what the field already held and the next state has it twice. \
     A subgraph that shares an appending field with its parent does this too, and so does a \
     reducer that changes its list in place, when a router follows the node. Reducers that \
     merge by id, such as `add_messages`, are fine.\n\n\
     Return only the new items, and have a reducer return a new list.",
);

const IS_BY_REDUCER: &str = "is_by_reducer";

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    confirming(guess, |guess, after| {
        after.is_some_and(|after| match guess.finding.evidence.get(IS_BY_REDUCER) {
            Some(_) => *after == guess.expected,
            None => has_twice(after, &guess.expected),
        })
    })
}

fn guess(step: &Step, guesses: &mut Vec<Guess>) {
    for (field, update) in step.update.entries() {
        guesses.extend(applied_twice(step, field, update));
        let Some(before) = step.input.get(field).filter(|before| !before.is_empty()) else {
            continue;
        };
        // A node that never saw the list can only have matched it by chance.
        if !step.declared(field).is_some_and(|declared| declared.has_reducer)
            || !starts_with(update, before, 0)
            || !step.code().opaque && !step.code().uses.contains_key(field)
        {
            continue;
        }
        let restates =
            |(other, value): (&str, &Value)| other != field && step.input.get(other) == Some(value);
        let hands_back_state =
            step.has_children || step.code().opaque && step.update.entries().any(restates);
        let is_chance = before.kind() == Kind::List && update.len() == 1 && !hands_back_state;
        if !is_chance {
            let message = format!(
                "`{}` returned all of `{field}` to a reducer that appends, so {} is now there twice.",
                step.node,
                before.brief()
            );
            let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
            guesses.push(Guess { finding, field: field.to_owned(), expected: before.clone() });
        }
    }
}

/// LangGraph applies an update to a copy for the router, and the copy shares the list.
fn applied_twice(step: &Step, field: &str, update: &Value) -> Option<Guess> {
    step.router().zip(update.item(0))?;
    // Only a list that has changed in place can have had that done to it.
    let once = step
        .mutated
        .get(field)
        .filter(|_| step.declared(field).is_some_and(|it| it.has_reducer))?;
    let message = format!(
        "The reducer of `{field}` changes its list in place, so what `{}` added is there twice.",
        step.node
    );
    let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
    let expected = Value::list(once.items().chain(update.items()).cloned());
    let is_applied =
        once.len() >= update.len() && starts_with(once, update, once.len() - update.len());
    let finding = finding.with_evidence(IS_BY_REDUCER, true);
    is_applied.then(|| Guess { finding, field: field.to_owned(), expected })
}

/// Whether the list or text `whole` has `part` at `offset`.
fn starts_with(whole: &Value, part: &Value, offset: usize) -> bool {
    match (whole.as_str(), part.as_str()) {
        (Some(whole), Some(part)) => whole.get(offset..).is_some_and(|rest| rest.starts_with(part)),
        _ => {
            part.kind() == Kind::List
                && whole.len() >= offset + part.len()
                && part.items().enumerate().all(|(at, item)| whole.item(offset + at) == Some(item))
        }
    }
}

fn has_twice(after: &Value, before: &Value) -> bool {
    // Parallel steps may have appended in between.
    starts_with(after, before, 0)
        && (before.len()..after.len()).any(|at| starts_with(after, before, at))
}
