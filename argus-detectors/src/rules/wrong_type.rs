use argus_core::{Category, Finding, Kind, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::heuristics::names::FINE_WHEN_EMPTY;
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "wrong_type",
    Category::Contract,
    "A node writes a value that does not fit the field's declared type",
    "Fires when the run carries on with the value. `None` in a field that is not optional fires \
     only when a later node uses it unchecked. A value that pydantic converts, or that a later \
     node checks with `isinstance`, is only noted. With `strict` it fires as soon as the \
     value is written, and the items of lists are checked too. A field with a reducer, and a \
     value that is passed on unchanged, never count.\n\n\
     Convert the value in the node that writes it, or correct the declaration.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, settings: Settings, suspects: &mut Vec<Suspect>) {
    for (field, value) in step.update.entries() {
        let Some(declared) = step.declared(field) else { continue };
        // A reducer may take any type, and turn it into the declared one.
        if declared.has_reducer
            || declared.shape.admits(value, settings.strict)
            || step.input.get(field) == Some(value)
        {
            continue;
        }
        let message = format!(
            "`{}` wrote {} to `{field}`, which is declared as {}.",
            step.node,
            describe(value),
            declared.shape
        );
        let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
        let finding = finding.with_evidence(Finding::VALUE, value.clone());
        let mut suspect =
            Suspect::new(finding, field, Witness::Whole(value.clone()), Harm::CarriedOn);
        suspect.on_sight = settings.strict;
        suspect.handled_by = vec!["isinstance".to_owned()];
        if value.is_null() {
            let is_reset = step.code().resets.contains(field) && FINE_WHEN_EMPTY.names(field);
            if is_reset && !settings.strict {
                continue;
            }
            suspect.harm = Harm::Used;
        } else {
            suspect.testable = false;
        }
        suspects.push(suspect);
    }
}

fn describe(value: &Value) -> String {
    let class = value.class().and_then(|class| class.rsplit(':').next());
    let name = match value.kind() {
        Kind::Null => return "None".to_owned(),
        Kind::Placeholder => return "a coroutine that was never awaited".to_owned(),
        Kind::Bool => "bool",
        Kind::Int => "int",
        Kind::Float => "float",
        Kind::Text => "str",
        Kind::List => "list",
        _ => "dict",
    };
    format!("the {} {}", class.unwrap_or(name), value.brief())
}
