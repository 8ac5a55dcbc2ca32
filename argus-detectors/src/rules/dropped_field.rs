use std::collections::BTreeSet;

use argus_core::{Category, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::heuristics::fresh;
use crate::heuristics::names::ANSWER;
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "dropped_field",
    Category::Contract,
    "A node loses data that a later node needs",
    "Fires when a node does not return a field that it computes or that its return type \
     promises, or rebuilds a record without one of its keys, and a later node then reads what is \
     missing without checking for it. Dropping a key that nothing reads is fine.\n\n\
     Return the field, or copy the record's other keys: `{**old, \"name\": new}`.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, |step, _, suspects| {
        not_returned(step, suspects);
        for (field, after) in step.update.entries() {
            if let Some(before) = step.input.get(field).filter(|before| !before.is(after))
                && !step.declared(field).is_some_and(|declared| declared.has_reducer)
            {
                lost_keys(step, field, before, after, suspects);
            }
        }
    })
}

fn not_returned(step: &Step, suspects: &mut Vec<Suspect>) {
    let code = step.code();
    // A node that is declared to return the whole state means a part of it.
    let schema = step.contract.as_ref().map(|contract| &contract.graph().schema);
    let is_state =
        schema.is_some_and(|it| it.fields.iter().all(|f| code.promises.contains(&f.name)));
    let promises = code.promises.iter().filter(|_| !is_state);
    let fields: BTreeSet<_> = code.discards.iter().chain(&code.writes).chain(promises).collect();
    for field in fields {
        let is_promised = code.promises.contains(field) && !is_state;
        let held = step.input.get(field).filter(|held| !held.is_empty());
        let is_default = |held: &Value| held.as_bool() == Some(false) || held.as_f64() == Some(0.0);
        let is_missing = step.update.get(field).is_none()
            && step.mutated.get(field).is_none()
            && held.is_none_or(|held| is_promised && is_default(held));
        if !is_missing || step.declared(field).is_none() {
            continue;
        }
        let though = if is_promised { ", which its return type promises" } else { "" };
        let message = format!("`{}` did not return `{field}`{though}.", step.node);
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        let harm = if is_promised && ANSWER.names(field) { Harm::Written } else { Harm::Used };
        let witness = held.cloned().map_or(Witness::Empty, Witness::Whole);
        let mut suspect = Suspect::new(finding, field, witness, harm);
        suspect.looks_real = held.is_some();
        suspect.noteworthy = false;
        if !code.discards.contains(field) && !is_promised {
            // It writes the field on some paths only, which is a fault if the hole shows.
            suspect.matters_to = |_, consumer| prints_none(consumer);
        }
        suspects.push(suspect);
    }
}

fn prints_none(step: &Step) -> bool {
    fresh::says(step, |text| {
        text.split(|c: char| !c.is_alphanumeric()).skip(1).any(|w| w == "None")
    })
}

/// More keys than this make it a look-up table, from which entries come and go.
const LARGEST_RECORD: usize = 40;

fn lost_keys(step: &Step, field: &str, before: &Value, after: &Value, out: &mut Vec<Suspect>) {
    // The first record stands for a list of them, unless that has been sorted or filtered.
    if after.item(0).is_some_and(|first| before.items().any(|old| old == first)) {
        return;
    }
    let (before, after) = before.item(0).zip(after.item(0)).unwrap_or((before, after));
    let is_another = before.get("id").zip(after.get("id")).is_some_and(|(old, new)| old != new);
    if is_another || after.entry(0).is_none() || before.len() > LARGEST_RECORD {
        return;
    }
    for (key, _) in before.entries().filter(|(key, v)| !v.is_empty() && after.get(key).is_none()) {
        let message = format!("`{}` rebuilt `{field}` without its `{key}`.", step.node);
        let finding =
            RULE.finding(Severity::Critical, message).at(step).on_field(format!("{field}.{key}"));
        let mut suspect = Suspect::new(finding, field, Witness::Lacks(key.to_owned()), Harm::Used);
        suspect.noteworthy = false;
        suspect.matters_to = |suspect, consumer| matches!(&suspect.witness, Witness::Lacks(key) if consumer.code().mentions.contains(key));
        out.push(suspect);
    }
}
