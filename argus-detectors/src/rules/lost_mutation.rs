use argus_core::{Category, Node, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::confirm::{Guess, confirming};

pub(super) static RULE: Rule = Rule::new(
    "lost_mutation",
    Category::Contract,
    "A node or a router changes its input in place, and the change never reaches the state",
    "A node is given a copy of the state, and only what it returns is kept. Fires when a node \
     assigns to a declared field, does not return it, and the next state lacks the value. \
     Nothing that a router assigns is kept. Tidying a value for the function's own use is fine.\n\n\
     Return the field from a node: `return {\"field\": value}`.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    confirming(guess, |guess, after| after.is_none_or(|after| *after == guess.expected))
}

fn guess(step: &Step, guesses: &mut Vec<Guess>) {
    guesses.extend(step.observed.router_wrote.entries().filter_map(|it| by_router(step, it)));
    for (field, value) in step.mutated.entries() {
        if step.declared(field).is_none() || step.update.get(field).is_some() {
            continue;
        }
        let before = step.input.get(field).cloned().unwrap_or_default();
        let is_tidying = !before.is_empty() && before.as_str().is_some() && !step.update.is_empty();
        let is_default = value.is_empty();
        if is_tidying || is_default || is_for_own_use(step, field) {
            continue;
        }
        let message = format!(
            "`{}` set `{field}` to {} on its input and did not return it, so the change was lost.",
            step.node,
            value.brief()
        );
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        guesses.push(Guess { finding, field: field.to_owned(), expected: before });
    }
}

/// A default or a limit that the node works with, and that nothing else reads.
fn is_for_own_use(step: &Step, field: &str) -> bool {
    let Some(contract) = step.contract.as_ref().filter(|_| !step.update.is_empty()) else {
        return false;
    };
    let is_other_reader = |node: &Node| {
        node.name != contract.node().name && node.code.may_read(field)
            || node.router.as_ref().is_some_and(|router| router.may_read(field))
    };
    step.code().reads(field) && !contract.graph().nodes.iter().any(is_other_reader)
}

fn by_router(step: &Step, (field, value): (&str, &Value)) -> Option<Guess> {
    let declared = step.declared(field);
    let before = step.update.get(field).or(step.input.get(field)).cloned().unwrap_or_default();
    let is_read = || step.contract.iter().any(|it| it.any_from_here(|node| node.code.reads(field)));
    let is_tidying = before.as_str().zip(value.as_str()).is_some_and(|(before, after)| {
        before.to_lowercase().contains(&after.to_lowercase()) && !after.is_empty()
    });
    let is_default = before.is_null() && (value.is_empty() || value.as_i64() == Some(0));
    if is_tidying || is_default || before == *value || declared.is_none() && !is_read() {
        return None;
    }
    let message = format!(
        "The router after `{}` set `{field}` to {}, but only nodes can change the state.",
        step.node,
        value.brief()
    );
    let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field).observed();
    Some(Guess { finding, field: field.to_owned(), expected: before })
}
