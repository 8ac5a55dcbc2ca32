//! What the `record_content` option leaves out of a run once it has been judged.

use argus_core::{CallKind, Part, Role, Run, Value};
use rustc_hash::FxHashSet;

/// A shorter text recurs by chance.
const SHORTEST: usize = 6;

/// Takes the prompts and replies out of `run`, and out of the state's `fields` that hold messages.
/// Returns them as data for redaction: findings and HTTP repeat their texts, and a tool's
/// arguments may repeat a secret that only a prompt marked as one.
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
    let mut said = Vec::new();
    let mut texts = Vec::new();
    for message in run.messages.drain(..) {
        for part in message.parts {
            match part {
                Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text } => {
                    if message.role != Role::Tool && text.len() >= SHORTEST {
                        texts.push(as_it_recurs(&text));
                    }
                    said.push(text);
                }
                Part::ToolCall { arguments: data, .. } | Part::ToolResult { content: data, .. } => {
                    said.push(data);
                }
                _ => {}
            }
        }
    }
    Value::map([("said", Value::list(said)), ("password", Value::list(texts))])
}

/// A lone word is looked for only in quotes, since it may also be part of a tool's or node's name.
fn as_it_recurs(text: &Value) -> Value {
    let is_word = |text: &&str| text.chars().all(|c| c.is_alphabetic() || c == '_');
    let word = text.as_str().map(str::trim).filter(is_word);
    word.map_or_else(|| text.clone(), |word| format!("\"{word}\"").into())
}
