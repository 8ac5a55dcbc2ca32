//! Assembles a run's conversation from messages and calls, whatever their source.

use std::sync::Arc;
use std::time::Duration;

use argus_core::{Call, CallKind, Message, Part, Role, Signal, Status, Step, Value};

use super::Recording;
use super::pairing::Reported;

/// Where a message comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// A step added it. With none, it gets a step of its own.
    Said(Option<u32>),
    /// A step's model call was given it.
    Given(Option<u32>),
}

impl Recording {
    /// Says what the next model call is given. Messages that the run has seen are not kept again,
    /// and the results of calls that it asked for become calls of `step`, or steps of their own.
    pub fn set_history(&mut self, step: Option<u32>, messages: &[Arc<Message>]) {
        let digests: Vec<u64> = messages.iter().map(|message| message.digest()).collect();
        let shared = self.pool.rewind(&digests);
        for (message, digest) in messages.iter().zip(digests).skip(shared) {
            match self.pool.find(digest).filter(|_| !self.is_awaited(message)) {
                Some(known) => self.pool.extend_history(known),
                None => drop(self.take_message(Message::clone(message), Origin::Given(step))),
            }
        }
    }

    /// Whether `message` answers a call in this history, and so is new, however familiar it looks.
    fn is_awaited(&self, message: &Message) -> bool {
        message.parts.iter().any(|part| match part {
            Part::ToolResult { id, name, .. } => {
                self.pairing.awaiting(id, name).is_some_and(|asker| self.pool.is_in_history(asker))
            }
            _ => false,
        })
    }

    /// Adds a message that no model call made, such as a person's turn or the results of tools.
    /// With no `step`, it gets one of its own.
    pub fn add_message(&mut self, step: Option<u32>, message: Message) {
        self.take_message(message, Origin::Said(step));
    }

    /// Adds a call that has ended, with its `reply` if it is a model's. With no `step`, it gets
    /// one of its own, named after `call.node`.
    pub fn add_call(&mut self, step: Option<u32>, call: Call, reply: Option<Message>) {
        match step {
            Some(step) => self.add_call_to(step, call, reply),
            None => self.add_call_as_step(call, reply, Status::Completed),
        }
    }

    pub(super) fn add_call_as_step(&mut self, call: Call, reply: Option<Message>, status: Status) {
        let took = Duration::try_from_secs_f64(call.duration_ms.unwrap_or(0.0) / 1000.0);
        let ended_at = call.started_at.unwrap_or(self.now) + took.unwrap_or_default();
        let source_id = call.source_id.clone().or_else(|| reply.as_ref()?.source_id.clone());
        let error = call.error.clone().filter(|_| status == Status::Failed);
        let step = self.begin_own_step(&call, source_id);
        self.add_call_to(step, call, reply);
        self.run.steps[step as usize].error = error;
        self.end_own_step(step, status, ended_at);
    }

    pub(super) fn add_call_to(&mut self, step: u32, mut call: Call, reply: Option<Message>) {
        self.number(&mut call, Some(step));
        if call.kind == CallKind::Tool {
            self.pairing.ran(&mut call);
        } else if call.kind == CallKind::Model {
            self.describe_model_call(&mut call, reply, step);
        }
        self.keep_call(call);
    }

    fn describe_model_call(&mut self, call: &mut Call, reply: Option<Message>, step: u32) {
        call.given = self.pool.history_ranges();
        call.agent = call.agent.take().or_else(|| reply.as_ref()?.agent.clone());
        let last_reply = self.pool.history().rfind(|message| message.role == Role::Assistant);
        let last_agent = last_reply.and_then(|reply| reply.agent.as_ref());
        call.handed_from =
            last_agent.filter(|last| call.agent.as_ref().is_some_and(|own| own != *last)).cloned();
        // Most calls are offered the same tools, which are then redacted and stored once.
        if call.tools != self.tools {
            self.tools = call.tools.clone();
        }
        call.tools = self.tools.clone();
        let Some(mut reply) = reply else { return };
        reply.agent.clone_from(&call.agent);
        reply.finish_reason = call.finish_reason.take().or(reply.finish_reason);
        call.finish_reason.clone_from(&reply.finish_reason);
        call.result = reply.text();
        call.requested_tools = reply.tool_calls().map(|(_, name, _)| name.to_owned()).collect();
        call.reply = Some(self.take_message(reply, Origin::Said(Some(step))));
    }

    fn number(&mut self, call: &mut Call, step: Option<u32>) {
        call.index = self.call_count;
        self.call_count += 1;
        call.step = step;
        call.node = self.node_of(step);
    }

    fn node_of(&self, step: Option<u32>) -> Option<String> {
        Some(self.run.steps.get(step? as usize)?.node.clone())
    }

    fn keep_call(&mut self, call: Call) {
        self.detectors.observe(self.now, Signal::Call(&call));
        if let Some(step) = call.step.and_then(|step| self.step_mut(step)) {
            step.calls.push(call);
        }
    }

    /// Keeps a message that is new to the run, and returns its index.
    pub(super) fn take_message(&mut self, mut message: Message, origin: Origin) -> u32 {
        let (Origin::Said(step) | Origin::Given(step)) = origin;
        let is_said = matches!(origin, Origin::Said(_));
        let calls = self.calls_reported_by(&message, is_said);
        let first_of_this_run = calls.iter().find(|(_, is_of_this_run)| *is_of_this_run);
        let is_own_step = is_said && step.is_none() && first_of_this_run.is_none();
        if is_own_step {
            let mut own = Step::new(message.role.to_string(), Value::NULL, Value::NULL);
            own.source_id.clone_from(&message.source_id);
            own.started_at = self.now;
            own.round = self.next_round();
            message.step = Some(self.begin_step(own));
        } else if is_said || first_of_this_run.is_some() {
            message.step = step.or(u32::try_from(self.run.steps.len()).ok());
        } else {
            message.step = None;
        }
        message.node =
            self.node_of(message.step).or_else(|| Some(first_of_this_run?.0.name.clone()));
        let role = message.role;
        let own_step = message.step;
        let source_id = message.source_id.clone();
        let index = self.pool.add(message);
        let kept = &self.pool.messages[index as usize];
        self.pairing.ask(kept);
        self.detectors.observe(self.now, Signal::Message(kept));
        for (mut call, is_of_this_run) in calls {
            let own = (is_of_this_run && step.is_none()).then(|| {
                call.node = None;
                self.begin_own_step(&call, source_id.clone())
            });
            self.number(&mut call, own.or(step).filter(|_| is_of_this_run));
            self.keep_call(call);
            own.into_iter().for_each(|own| self.end_own_step(own, Status::Completed, self.now));
        }
        if let Some(own) = own_step.filter(|_| is_own_step) {
            // The agent has paused for a person, whose words are not its work.
            let status =
                if role == Role::Assistant { Status::Completed } else { Status::Interrupted };
            self.end_own_step(own, status, self.now);
        }
        index
    }

    /// The calls that only the results in `message` show, and whether this run made each.
    fn calls_reported_by(&mut self, message: &Message, is_said: bool) -> Vec<(Call, bool)> {
        let index = self.pool.next_index();
        let mut calls = Vec::new();
        for part in &message.parts {
            let Part::ToolResult { id, name, content, is_error } = part else { continue };
            match self.pairing.report(id, name, content, *is_error) {
                Reported::Ran(step, ran) => {
                    let step = step.and_then(|step| self.step_mut(step));
                    let call =
                        step.and_then(|step| step.calls.iter_mut().rfind(|call| call.index == ran));
                    call.into_iter().for_each(|call| call.reply = Some(index));
                }
                Reported::Asked(call) => {
                    let is_of_this_run = is_said || call.step.is_some();
                    calls.push((call, is_of_this_run));
                }
                Reported::Unasked(call) if is_said => calls.push((call, true)),
                Reported::Unasked(_) | Reported::Again => {}
            }
        }
        for (call, _) in &mut calls {
            call.reply = Some(index);
            call.location = self.locations.get(&call.name).cloned();
        }
        calls
    }
}
