use argus_core::{
    Category, Kind, Probe, Rule, Severity, Signal, Sink, Status, Step, Timestamp, Value,
};

use crate::Settings;
use crate::heuristics::names::{FINE_WHEN_EMPTY, STATUS};

pub(super) static RULE: Rule = Rule::new(
    "lost_edit",
    Category::Contract,
    "Good data is overwritten at or after a resume",
    "Fires when a field is edited during a pause, by `update_state` or `Command(update=...)`, \
     and a node replaces the edit before anything has read it. It also fires when such an edit \
     blanks a field that a node then uses without a check.\n\n\
     Pause after the node that writes the field, or have that node keep a value that is there. \
     Send only the fields that were changed.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(LostEdits::default())
}

#[derive(Default)]
struct LostEdits {
    unread: Vec<Edit>,
}

struct Edit {
    field: String,
    before: Value,
    after: Value,
}

impl Edit {
    /// Returns whether it is still unread.
    fn follow(&self, step: &Step, sink: &mut dyn Sink) -> bool {
        let node = &step.node;
        let field = &*self.field;
        let code = step.code();
        let mut raise = |message: String| {
            sink.raise(
                RULE.finding(Severity::Critical, message).at(step).on_field(field).observed(),
            );
        };
        if step.input.get(field).is_some_and(|now| *now != self.after) {
            return false;
        }
        let written = step.update.get(field);
        if self.after.is_empty() {
            if code.trusts(field) && written.is_none() && !self.before.is_empty() {
                let before = self.before.brief();
                raise(format!(
                    "The resume blanked `{field}`, which held {before}. Then `{node}` relied on it."
                ));
            }
        } else if let Some(written) = written.filter(|written| **written != self.after)
            // Code that cannot be read has lost the edit only if it puts the old value back.
            && (!code.may_read(field) || *written == self.before && !code.reads(field))
        {
            raise(format!(
                "`{field}` was edited to {} during the pause, and `{node}` replaced it with {} before anything read it.",
                self.after.brief(),
                written.brief()
            ));
        }
        written.is_none()
            && !code.may_read(field)
            && !step.router().is_some_and(|router| router.may_read(field))
    }
}

impl LostEdits {
    fn note_edits(&mut self, step: &Step) {
        for (field, before) in step.observed.edited.entries() {
            let after = step.input.get(field).cloned().unwrap_or_default();
            let is_replaced = step.declared(field).is_some_and(|declared| !declared.has_reducer);
            // A verdict on the pause is read by a router, before any step begins.
            let is_routed_on = step
                .contract
                .iter()
                .flat_map(|it| &it.graph().nodes)
                .any(|node| node.router.as_ref().is_some_and(|router| router.may_read(field)));
            // To empty a list and change nothing else is a decision.
            let is_decision =
                step.observed.edited.len() == 1 && after.kind() == Kind::List && after.is_empty();
            if is_replaced
                && !is_decision
                && !is_routed_on
                && !FINE_WHEN_EMPTY.names(field)
                && !STATUS.names(field)
            {
                self.unread.push(Edit { field: field.to_owned(), before: before.clone(), after });
            }
        }
    }
}

impl Probe for LostEdits {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::StepStarted(step) => self.note_edits(step),
            Signal::Step(step) if step.status == Status::Completed && step.ancestors.is_empty() => {
                self.unread.retain(|edit| edit.follow(step, sink));
            }
            _ => {}
        }
    }
}
