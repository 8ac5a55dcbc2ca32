use argus_core::{Category, Kind, Probe, Rule, Severity, Step};

use crate::Settings;
use crate::heuristics::names::{ANSWER, FINE_WHEN_EMPTY};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "overwritten_field",
    Category::Contract,
    "A node replaces a good value with an empty one",
    "Fires when a later node uses the emptied field unchecked, or when it was the run's answer \
     and stays empty. Clearing an error, draining a queue, filtering a list and resetting a \
     field after consuming it are fine.\n\n\
     Leave the field out of the update when the node has nothing better for it.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    let code = step.code();
    for (field, after) in step.update.entries().filter(|(_, after)| after.is_empty()) {
        let Some(before) = step.input.get(field).filter(|before| !before.is_empty()) else {
            continue;
        };
        let is_reset = code.resets.contains(field);
        let is_consumed = code.may_read(field) && (is_reset || after.kind() == Kind::List);
        let is_merged = step.declared(field).is_some_and(|declared| declared.has_reducer);
        if is_consumed || is_merged || FINE_WHEN_EMPTY.names(field) {
            continue;
        }
        let is_all_it_did = !is_reset && step.changes().count() == 1;
        let is_the_point = is_all_it_did || before.kind() == Kind::Text && ANSWER.names(field);
        let message = format!(
            "`{}` replaced `{field}`, which held {}, with {}.",
            step.node,
            before.brief(),
            after.brief()
        );
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        let harm = if is_the_point { Harm::Written } else { Harm::Used };
        // A later `or []` hides the loss of a value that the node was meant to improve.
        let testable = !(is_all_it_did && after.is_null());
        suspects.push(Suspect {
            noteworthy: false,
            testable,
            ..Suspect::new(finding, field, Witness::Empty, harm)
        });
    }
}
