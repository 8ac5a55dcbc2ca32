//! What the `record_content` option leaves out of a run once it has been judged.

use argus_core::{CallKind, Part, Role, Run, Value};
use rustc_hash::FxHashSet;

/// A shorter text recurs by chance.
const SHORTEST: usize = 6;

/// Takes the prompts and replies out of `run`, and out of the state's `fields` that hold messages.
/// Returns their texts as data in which redaction finds them, since findings and HTTP repeat them.
pub(super) fn withhold(run: &mut Run, fields: &FxHashSet<String>) -> Value {
    let withheld = || Value::placeholder("`record_content` is off");
    let without_messages = |state: &mut Value| {
        let is_messages = |field: &str| field == "messages" || fields.contains(field);
        if state.entries().any(|(field, _)| is_messages(field)) {
            let entry = |(field, value): (_, &Value)| {
                (field, if is_messages(field) { withheld() } else { value.clone() })
            };
            *state = Value::map(state.entries().map(entry));
        }
    };
    for end in [&mut run.input, &mut run.output] {
        without_messages(end);
        if end.as_str().is_some() {
            *end = withheld();
        }
    }
    for step in &mut run.steps {
        [&mut step.input, &mut step.update, &mut step.mutated]
            .into_iter()
            .for_each(without_messages);
        for call in &mut step.calls {
            call.given.clear();
            call.reply = None;
            call.asked_by = None;
            call.tools = Value::NULL;
            if call.kind == CallKind::Model {
                call.result = withheld();
            }
        }
    }
    let messages = run.messages.drain(..).filter(|message| message.role != Role::Tool);
    let texts = messages.flat_map(|message| message.parts).filter_map(|part| match part {
        Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text } => Some(text),
        _ => None,
    });
    Value::map([("password", Value::list(texts.filter(|text| text.len() >= SHORTEST)))])
}
