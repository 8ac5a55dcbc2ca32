//! Drives the rules that judge a conversation. They share one log, so that each result is read
//! once, and one report, so that one failure gives one alarm.

mod log;
mod report;
mod same_job;
mod supplied;
mod test_runs;

use argus_core::{Call, CallKind, Ending, Message, Probe, Role, Signal, Sink, Status, Timestamp};

pub(crate) use log::{Answer, Log, ToolUse, is_complaint, speaker};
use report::Blamed;
pub(crate) use report::Report;
pub(crate) use same_job::makes_up_for;

/// One rule's state for one run. Each method is called after the log has taken the event.
pub(crate) trait Check: Send + Sync {
    fn on_message(&mut self, _log: &Log, _message: &Message) {}
    fn on_model_call(&mut self, _log: &Log, _call: &Call, _report: &mut Report<'_>) {}
    fn on_tool_call(&mut self, _log: &Log, _used: &ToolUse, _report: &mut Report<'_>) {}
    /// The user has spoken again, or the run has ended.
    fn on_turn(&mut self, _log: &Log, _turn: &Turn<'_>, _report: &mut Report<'_>) {}
}

/// What the agent did between one word from its user and the next.
pub(crate) struct Turn<'a> {
    pub(crate) uses: &'a [ToolUse],
    /// What it said after its last call.
    pub(crate) answer: Option<&'a Answer>,
    /// How the run ended, if this turn is its last.
    pub(crate) ending: Option<&'a Ending>,
}

impl Turn<'_> {
    /// Whether the agent was done, and was not stopped or paused.
    pub(crate) fn is_whole(&self) -> bool {
        self.ending.is_none_or(|ending| ending.status == Status::Completed)
    }

    /// The run's last word to its user.
    pub(crate) fn last_word(&self) -> Option<&Answer> {
        self.answer.filter(|answer| self.ending.is_some() && self.is_whole() && answer.is_spoken)
    }

    /// The same, or else what it gave to the tool with which it ends a run.
    pub(crate) fn last_word_or_result(&self) -> Option<&Answer> {
        let is_result = |answer: &&Answer| answer.message.asks_for_tools();
        let result =
            self.answer.filter(is_result).filter(|_| self.ending.is_some() && self.is_whole());
        self.last_word().or(result)
    }
}

pub(crate) fn start(checks: Vec<Box<dyn Check>>) -> Box<dyn Probe> {
    Box::new(Conversation {
        log: Log::default(),
        checks,
        blamed: Blamed::default(),
        has_turn_ended: false,
    })
}

struct Conversation {
    log: Log,
    checks: Vec<Box<dyn Check>>,
    blamed: Blamed,
    /// Whether the user has answered, and the agent has not gone on yet.
    has_turn_ended: bool,
}

impl Conversation {
    fn end_turn(&mut self, ending: Option<&Ending>, sink: &mut dyn Sink) {
        let turn = Turn { uses: self.log.uses_of_turn(), answer: self.log.answer(), ending };
        // An earlier turn was judged in its own run.
        if ending.is_some() || turn.answer.is_some_and(|answer| answer.message.step.is_some()) {
            let mut report = self.blamed.report(sink);
            self.checks.iter_mut().for_each(|check| check.on_turn(&self.log, &turn, &mut report));
        }
    }

    fn message(&mut self, message: &Message, sink: &mut dyn Sink) {
        if message.role == Role::User
            && self.log.is_reply_to_answer(message)
            && !self.has_turn_ended
        {
            // A "thanks" may be the run's last message, so the turn stays until the agent goes on.
            self.has_turn_ended = true;
        } else if message.role == Role::Assistant {
            self.go_on(sink);
        }
        self.log.add_message(message);
        self.checks.iter_mut().for_each(|check| check.on_message(&self.log, message));
    }

    fn go_on(&mut self, sink: &mut dyn Sink) {
        if std::mem::take(&mut self.has_turn_ended) {
            self.end_turn(None, sink);
            self.log.begin_turn();
            self.blamed.begin_turn();
        }
    }

    fn call(&mut self, call: &Call, sink: &mut dyn Sink) {
        self.go_on(sink);
        let mut report = self.blamed.report(sink);
        if call.kind == CallKind::Model {
            self.log.add_model_call(call);
            self.checks
                .iter_mut()
                .for_each(|check| check.on_model_call(&self.log, call, &mut report));
        } else if call.kind == CallKind::Tool {
            self.log.add_tool_call(call);
            let Some(used) = self.log.uses.last() else { return };
            self.checks
                .iter_mut()
                .for_each(|check| check.on_tool_call(&self.log, used, &mut report));
        } else {
            self.log.add_source(&call.result);
        }
    }
}

impl Probe for Conversation {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::Message(message) => self.message(message, sink),
            Signal::Call(call) => self.call(call, sink),
            Signal::Step(step) => self.log.add_step(step),
            Signal::End(ending) if !self.log.is_empty() => {
                // A person's last words, which the agent has had no chance to answer, end no turn.
                self.end_turn(Some(ending), sink);
            }
            _ => {}
        }
    }
}
