use argus_core::{Call, Category, Finding, Probe, Rule, Severity, Signal, Sink, Status, Step};
use argus_core::{Timestamp, Value};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::heuristics::tool::Effect;

pub(super) static RULE: Rule = Rule::new(
    "lost_update",
    Category::Contract,
    "Two tool calls run side by side, and the work of only one is kept",
    "Fires when two calls of one reply edit the same entry of a field, such as a file, so that \
     the second undoes the first. It also fires when several of them send a `Command` to the \
     parent graph, and only one arrives.\n\n\
     Turn parallel tool calls off for that model, or have one call do the whole job.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(LostUpdates::default())
}

#[derive(Default)]
struct LostUpdates {
    round: u32,
    /// By field and key: the text that a tool of this round has put there.
    edits: FxHashMap<(String, String), Value>,
    /// Each with the field, the key and the two texts. A reducer may yet merge them.
    clashes: Vec<(Finding, (String, String), [Value; 2])>,
}

impl LostUpdates {
    fn note_edits(&mut self, step: &Step) {
        if std::mem::replace(&mut self.round, step.round) != step.round {
            self.edits.clear();
        }
        let edits =
            |call: &&Call| call.id.is_some() && Effect::of(&call.name, &call.arguments).writes();
        let Some(tool) = step.calls.iter().find(edits) else { return };
        for (field, entries) in step.state_update() {
            for (key, now) in entries.entries().filter(|(_, now)| is_document(now)) {
                let place = (field.to_owned(), key.to_owned());
                if let Some(other) = self.edits.insert(place.clone(), now.clone())
                    && other != *now
                {
                    let message = format!(
                        "Two calls edited `{key}` in `{field}` side by side, so one undid the other."
                    );
                    let finding = RULE.finding(Severity::Critical, message).on_call(tool);
                    self.clashes.push((finding.on_field(field), place, [other, now.clone()]));
                }
            }
        }
    }

    fn settle(&mut self, state: &Value, sink: &mut dyn Sink) {
        for (finding, (field, key), either) in self.clashes.drain(..) {
            let kept = state.get(&field).and_then(|entries| entries.get(&key));
            if kept.is_some_and(|kept| either.contains(kept)) {
                sink.raise(finding);
            }
        }
    }
}

/// A label, such as a status, is meant to be replaced.
fn is_document(value: &Value) -> bool {
    value.get("content").is_some() || value.as_str().is_some_and(|text| text.contains([' ', '\n']))
}

impl Probe for LostUpdates {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::StepStarted(step) if step.round > self.round => self.settle(&step.input, sink),
            Signal::Step(step) if step.status == Status::Completed => {
                if let Some(tool) = step.observed.lost_commands.first() {
                    let message = format!(
                        "Several tools in `{}` sent a command to the parent graph, and that of `{tool}` never arrived.",
                        step.node
                    );
                    sink.raise(RULE.finding(Severity::Critical, message).at(step).observed());
                }
                self.note_edits(step);
            }
            Signal::End(ending) => self.settle(&ending.output, sink),
            _ => {}
        }
    }
}
