//! An agent that is not a graph has no nodes, so each of its calls is a step.

use std::time::Duration;

use argus_core::{
    Call, CallKind, Ending, Event, Message, Role, Run, Signal, Status, Step, Timestamp, Transcript,
    Value,
};

use super::{Recording, Watch};

impl Watch {
    /// Judges a run that a reader found, and returns it explained and redacted.
    pub fn analyse(&self, mut transcript: Transcript) -> Run {
        let mut recording = self.start_with(std::mem::take(&mut transcript.run), true);
        let ended_at = transcript.ended_at;
        let ending = recording.add_transcript(transcript);
        recording.finish(ending, ended_at)
    }
}

impl Recording {
    /// Adds all that happened in `transcript`, and returns how that ended.
    pub fn add_transcript(&mut self, transcript: Transcript) -> Ending {
        let Transcript { run, events, mut ending, locations, unrecorded, .. } = transcript;
        if let (true, Some(Event::History(opening))) = (self.run.input.is_null(), events.first()) {
            let opening = opening.iter().map(|message| as_chat(message));
            self.run.input = Value::map([("messages", Value::list(opening))]);
        }
        if run.summary.started_at != Timestamp::default() {
            self.started_by(run.summary.started_at);
        }
        run.summary.unread.iter().for_each(|what| self.note_unread(what));
        self.locations.extend(locations);
        self.unrecorded.extend(unrecorded);
        events.into_iter().for_each(|event| self.add(event));
        if ending.output.is_null() {
            let last =
                self.run.calls().rfind(|call| call.kind == CallKind::Model && call.reply.is_some());
            ending.output = last.map(|call| call.result.clone()).unwrap_or_default();
        }
        ending
    }

    /// Moves the run's start back to `time`, if it was later.
    pub fn started_by(&mut self, time: Timestamp) {
        self.run.summary.started_at = self.run.summary.started_at.min(time);
        if self.run.steps.is_empty() {
            self.now = self.run.summary.started_at;
        }
    }

    /// Adds something that a reader found.
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Message(message) => self.add_message(None, message),
            Event::History(messages) => self.set_history(None, &messages),
            Event::Call { call, reply, status } => self.add_call_as_step(*call, reply, status),
            Event::Step(step) => {
                let took = Duration::try_from_secs_f64(step.duration_ms / 1000.0);
                let ended_at = step.started_at + took.unwrap_or_default();
                self.record(*step, ended_at);
            }
            // It has no state or conversation, so the other rules are not shown it as a step.
            Event::MissionStep(mut step) => {
                step.index = self.next_round();
                step.round = self.next_round();
                self.detectors.observe(step.started_at, Signal::MissionStep(&step));
                self.run.steps.push(*step);
            }
            _ => {}
        }
    }

    pub(super) fn next_round(&self) -> u32 {
        self.run.steps.last().map_or(0, |last| last.round + 1)
    }

    pub(super) fn begin_own_step(&mut self, call: &Call, source_id: Option<String>) -> u32 {
        let mut step =
            Step::new(call.node.as_ref().unwrap_or(&call.name), Value::NULL, Value::NULL);
        step.source_id = source_id;
        step.started_at = call.started_at.unwrap_or(self.now);
        step.location.clone_from(&call.location);
        let previous = self.run.steps.last().and_then(|step| step.calls.last());
        // Tools that follow each other with no model between them were asked for together.
        let is_beside = previous.is_some_and(|previous| {
            previous.kind == call.kind
                && (step.started_at < self.now
                    || call.kind == CallKind::Tool && previous.asked_by.is_some())
        });
        step.round = self.next_round() - u32::from(is_beside);
        self.push_step(step)
    }

    /// Its update shows what it said, in the form that plugins know from graphs.
    pub(super) fn end_own_step(&mut self, index: u32, status: Status, now: Timestamp) {
        let said = self.pool.messages.last().filter(|last| last.step == Some(index));
        let step = &mut self.run.steps[index as usize];
        let shown = match (step.calls.last(), said) {
            (Some(call), _) if call.kind != CallKind::Model => Some(Value::map([
                ("role", "tool".into()),
                ("name", call.name.as_str().into()),
                ("content", call.result.clone()),
            ])),
            (_, said) => said.map(as_chat),
        };
        step.update = Value::map([("messages", Value::list(shown))]);
        step.said.extend(said.cloned());
        step.message_fields.push("messages".to_owned());
        self.end_step(index, status, now);
    }
}

fn as_chat(message: &Message) -> Value {
    let mut fields = vec![("role", message.role.to_string().into()), ("content", message.text())];
    if message.role == Role::Assistant {
        let call = |(_, name, arguments): (&str, &str, &Value)| {
            Value::map([("name", name.into()), ("args", arguments.clone())])
        };
        fields.push(("tool_calls", Value::list(message.tool_calls().map(call))));
        fields.extend(
            message.finish_reason.as_deref().map(|reason| ("finish_reason", reason.into())),
        );
    }
    Value::map(fields)
}
