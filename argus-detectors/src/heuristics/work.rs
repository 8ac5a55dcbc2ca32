//! What a step achieved, as a digest that is the same when it achieves the same again.

use std::hash::{Hash, Hasher};

use argus_core::{Kind, Role, Step, Value};
use rustc_hash::FxHasher;

use super::names::{BUDGET, POLLING, POSITION};
use super::prose;

/// What to make of a step whose only change is to a counter of no known purpose.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Counting {
    /// It may be a plain `for` loop.
    #[default]
    MayBeWork,
    /// It is nothing to show for a model's tokens.
    IsNotWork,
}

/// What a step achieved, leaving out what changes whether or not it achieved anything.
#[derive(Default)]
pub(crate) struct Work {
    counting: Counting,
    hasher: FxHasher,
    pub(crate) is_substantial: bool,
    /// Repeated tool calls have a rule of their own.
    pub(crate) involves_tools: bool,
}

impl Work {
    pub(crate) fn digest(&self) -> u64 {
        self.hasher.finish()
    }

    pub(crate) fn of(step: &Step, counting: Counting) -> Self {
        let mut work = Work { counting, ..Work::default() };
        (&step.node, &step.routes).hash(&mut work.hasher);
        if step.observed.is_task {
            step.input.digest().hash(&mut work.hasher);
        }
        for (field, value) in step.state_update() {
            work.add_field(step, field, value);
        }
        for message in &step.said {
            work.involves_tools |= message.role == Role::Tool || message.asks_for_tools();
            work.add_value(&message.text());
        }
        // The same result for the next item is progress too.
        for field in step.code().uses.keys().filter(|field| !step.code().counts.contains(*field)) {
            if let Some(position) = step.input.get(field).and_then(Value::as_i64)
                && !BUDGET.names(field)
            {
                position.hash(&mut work.hasher);
            }
        }
        work
    }

    fn add_field(&mut self, step: &Step, field: &str, value: &Value) {
        let before = step.input.get(field);
        let is_merged = step.declared(field).is_some_and(|declared| declared.has_reducer);
        if let Some(number) = value.as_i64() {
            let before = before.and_then(Value::as_i64).unwrap_or(0);
            if is_merged || number.abs_diff(before) == 1 {
                return self.add_counter(step, field, before);
            }
        }
        field.hash(&mut self.hasher);
        if value.kind() != Kind::List {
            return self.add_value(value);
        }
        // Of a list that grows, only what it gained is this step's work.
        let gained = before.and_then(|before| gained(before, value));
        let has_kept = gained.is_some();
        let positions = gained.unwrap_or_else(|| (0..value.len()).collect());
        for item in positions.into_iter().filter_map(|at| value.item(at)) {
            // One more small result in a tally is progress.
            if (is_merged || has_kept) && item.kind() != Kind::Map && !is_wordy(item) {
                before.map(Value::len).hash(&mut self.hasher);
            }
            self.add_value(item);
        }
    }

    fn add_counter(&mut self, step: &Step, field: &str, before: i64) {
        let hands_off = step.router().is_none() && !step.routes.is_empty();
        let is_beside_the_point = || {
            self.counting == Counting::IsNotWork
                || hands_off
                || step.update.children().any(is_wordy)
        };
        if BUDGET.names(field) || !POSITION.names(field) && is_beside_the_point() {
            self.is_substantial |= hands_off && !step.routes.contains(&step.node);
        } else {
            before.hash(&mut self.hasher);
        }
    }

    fn add_value(&mut self, value: &Value) {
        self.is_substantial |= !value.is_empty();
        value.digest().hash(&mut self.hasher);
    }
}

/// The positions of the new items, if `list` is `before` with more at one end.
fn gained(before: &Value, list: &Value) -> Option<Vec<usize>> {
    let more = list.len().checked_sub(before.len()).filter(|more| *more > 0)?;
    before.item(0)?;
    if before.items().zip(list.items()).all(|(a, b)| a == b) {
        return Some((before.len()..list.len()).collect());
    }
    before.items().rev().zip(list.items().rev()).all(|(a, b)| a == b).then(|| (0..more).collect())
}

fn is_wordy(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.len() >= 12 && text.contains(' '))
}

pub(crate) fn is_waiting(step: &Step) -> bool {
    POLLING.names(&step.node)
        || step.update.any(&mut |part| part.as_str().is_some_and(prose::is_pending))
}
