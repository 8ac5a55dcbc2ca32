//! Finds the conversation in a graph's state.

use std::sync::Arc;

use argus_core::{Kind, Message, Recorded, Role, Step, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Recording;
use super::conversation::Origin;

/// Gives the message that a value in a framework's state is, if it is one.
pub type ReadMessage = fn(&Value) -> Option<Message>;

#[derive(Default)]
pub(super) struct StateReader {
    read: Option<ReadMessage>,
    /// By address. The value is kept so that its address is not reused.
    known: FxHashMap<usize, (Value, Arc<Message>)>,
    /// The ids of the messages that the run has kept.
    ids: FxHashSet<String>,
    /// Every field that has held messages.
    pub(super) fields: FxHashSet<String>,
}

impl StateReader {
    fn message(&mut self, value: &Value) -> Option<Arc<Message>> {
        let kept = value.at_rest();
        let address = kept.address()?;
        if let Some((_, known)) = self.known.get(&address) {
            return Some(Arc::clone(known));
        }
        let mut message = self.read?(value)?;
        // A prompt that quotes a growing text is a new message on each call.
        message.visit(&mut |recorded| {
            if let Recorded::Data(data) = recorded {
                *data = data.at_rest();
            }
        });
        let message = Arc::new(message);
        self.known.insert(address, (kept, Arc::clone(&message)));
        Some(message)
    }

    /// A field's value as a list, if it holds messages.
    fn list(&mut self, field: &str, value: &Value) -> Option<Value> {
        // A wrapper, such as LangGraph's `Overwrite`.
        let value = value.get("value").filter(|_| value.class().is_some()).unwrap_or(value);
        let list = if value.kind() == Kind::List
            && value.items().next_back().is_some_and(|last| self.message(last).is_some())
        {
            value.clone()
        } else {
            self.message(value).map(|_| Value::list([value.clone()]))?
        };
        if !self.fields.contains(field) {
            self.fields.insert(field.to_owned());
        }
        Some(list)
    }
}

impl Recording {
    /// Has the messages in each step's state join the conversation.
    pub fn read_messages_with(&mut self, read: ReadMessage) {
        self.state.read = Some(read);
    }

    /// The message that `value` is, by the reader that was given.
    pub fn read_message(&mut self, value: &Value) -> Option<Arc<Message>> {
        let message = self.state.message(value)?;
        if let Some(id) = message.source_id.as_ref().filter(|id| !self.state.ids.contains(*id)) {
            self.state.ids.insert(id.clone());
        }
        Some(message)
    }

    /// The history that the run starts from, which earlier turns may have left.
    pub(super) fn read_opening(&mut self, input: &Value) {
        if self.state.read.is_none() || !self.pool.messages.is_empty() {
            return;
        }
        for (field, value) in input.entries() {
            let Some(list) = self.state.list(field, value) else { continue };
            let messages: Vec<_> =
                list.items().filter_map(|item| self.read_message(item)).collect();
            self.set_history(None, &messages);
        }
    }

    /// Adds the messages that are new in a step's update.
    pub(super) fn read_update(&mut self, index: u32) {
        // The update of a step that is one call only repeats what the run has kept.
        let is_of_graph = |step: &&Step| !step.input.is_null() || step.message_fields.is_empty();
        let step = self.run.steps.get(index as usize).filter(is_of_graph);
        let Some(step) = step.filter(|_| self.state.read.is_some()) else {
            return;
        };
        let input = step.input.clone();
        let update = step.update.clone();
        for (field, after) in step.mutated.clone().entries() {
            self.read_edits(index, input.get(field).unwrap_or(&Value::NULL), after);
        }
        for (field, value) in update.entries() {
            let Some(list) = self.state.list(field, value) else { continue };
            self.run.steps[index as usize].message_fields.push(field.to_owned());
            let before = input.get(field).cloned().unwrap_or_default();
            for (position, item) in list.items().enumerate() {
                if !before.item(position).is_some_and(|given| given.is(item)) {
                    self.read_written(index, item, &before);
                }
            }
        }
    }

    /// Keeps the new wording of the messages that a step edited in place and did not return.
    fn read_edits(&mut self, index: u32, before: &Value, after: &Value) {
        let pairs = before.items().zip(after.items()).filter(|(old, new)| !old.is(new));
        for (old, new) in pairs {
            if let Some((old, new)) = self.state.message(old).zip(self.state.message(new))
                && (old.role, &old.source_id) == (new.role, &new.source_id)
                && new.role != Role::Unknown
                && self.pool.latest(new.digest()).is_none()
                && !self.is_returned(index, &new)
            {
                self.take_message(Message::clone(&new), Origin::Given(Some(index)));
            }
        }
    }

    fn is_returned(&mut self, index: u32, message: &Message) -> bool {
        let update = self.run.steps[index as usize].update.clone();
        let values = update.children().flat_map(|value| value.items().chain([value]));
        values
            .filter_map(|value| self.state.message(value))
            .any(|one| one.digest() == message.digest())
    }

    fn read_written(&mut self, index: u32, item: &Value, before: &Value) {
        let message = self.state.message(item).filter(|message| message.role != Role::Unknown);
        let Some(message) = message else { return };
        let step = &self.run.steps[index as usize];
        let known = self.pool.latest(message.digest());
        if known.is_some() && before.items().rev().any(|given| given == item) {
            return;
        }
        let kept = match known.filter(|known| is_own(known, step, &self.run.steps)) {
            Some(own) => own.index,
            None => {
                // Code that masks or shortens an earlier message says nothing new.
                let is_edit =
                    message.source_id.as_ref().is_some_and(|id| self.state.ids.contains(id));
                let is_answer = message.role == Role::Assistant && !message.asks_for_tools();
                match (is_edit, known) {
                    (true, Some(_)) => return,
                    (true, None) if !is_answer => {
                        self.take_message(Message::clone(&message), Origin::Given(Some(index)));
                        return;
                    }
                    _ => self.take_message(Message::clone(&message), Origin::Said(Some(index))),
                }
            }
        };
        self.read_message(item);
        let said = self.pool.messages[kept as usize].clone();
        self.run.steps[index as usize].said.push(said);
    }
}

/// Whether the step's own model, or a step inside it, has said this already.
fn is_own(message: &Message, step: &Step, steps: &[Step]) -> bool {
    let author = message.step.and_then(|author| steps.get(author as usize));
    step.calls.iter().any(|call| call.reply == Some(message.index))
        || author.map_or(step.has_children, |author| author.ancestors.contains(&step.index))
}
