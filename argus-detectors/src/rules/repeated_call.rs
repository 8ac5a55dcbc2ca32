use std::hash::{BuildHasher, Hash, Hasher};

use argus_core::{Call, Category, Finding, Kind, Message, Role, Rule, Severity, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::conversation::{Check, Log, Report, ToolUse, Turn, speaker};
use crate::heuristics::names::INCIDENTAL;
use crate::heuristics::outcome::Outcome;
use crate::heuristics::tool::{self, Effect};
use crate::heuristics::{edits, phrases, prose, without_timings};
use crate::repeats::{self, Repeats};

pub(super) static RULE: Rule = Rule::new(
    "repeated_call",
    Category::Loop,
    "An agent asks for the same tool call again and again, and learns nothing",
    "Warns at the third call with the same arguments and the same result when nothing new came in \
     between, and is critical from the sixth. Cycles of several calls count, and so do calls in \
     one message, results that differ only in a duration, and agents that hand off to each other. \
     Waiting for a job that then finishes does not, nor does a run of retries that ends in \
     success.\n\n\
     Check that the tool's result reaches the model and says what happened, and cap the loop.",
);

/// A job that says it is under way gets this many looks before it has to have finished.
const PATIENCE: u32 = 10;

#[derive(Default)]
pub(super) struct RepeatedCall {
    /// Each with the position of its first call.
    repeats: Repeats<usize>,
    /// By request: the position of its latest call.
    latest: FxHashMap<u64, usize>,
    replies: FxHashSet<u64>,
    /// The streak that is under way: its finding, and the requests that it repeats.
    streak: Option<(Finding, FxHashSet<u64>)>,
    /// A job that has been pending for long, with its request.
    waiting: Option<(Finding, u64)>,
}

/// Hashes a result without what differs each time.
fn hash_result(result: &Value, hasher: &mut FxHasher) {
    match result.kind() {
        Kind::Text => without_timings(result.as_str().unwrap_or_default()).hash(hasher),
        Kind::Map if result.len() <= 50 => {
            let lasting = result
                .entries()
                .filter(|(key, value)| value.children().next().is_some() || !is_incidental(key));
            lasting.for_each(|(_, value)| hash_result(value, hasher));
        }
        _ => result.digest().hash(hasher),
    }
}

fn is_incidental(key: &str) -> bool {
    INCIDENTAL.names(key) || key.ends_with("_time")
}

impl Check for RepeatedCall {
    fn on_message(&mut self, log: &Log, message: &Message) {
        let is_answer = message.role == Role::Assistant && !message.asks_for_tools();
        let is_new_reply = is_answer && self.replies.insert(message.digest());
        let has_answered =
            |used: &ToolUse| used.worked() && tool::finishes(&used.call.name, &used.call.arguments);
        let is_turn = message.role == Role::User
            && (message.step.is_some()
                || log.uses.last().is_some_and(has_answered)
                || log.message(message.follows).is_none_or(|before| before.role != Role::Tool));
        if is_new_reply || is_turn {
            self.repeats.progress();
            self.streak = None;
        }
    }

    fn on_tool_call(&mut self, log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        let call = &used.call;
        // Stored spans are redacted already, which makes different arguments look alike.
        let is_hidden = || call.arguments.any(&mut |part| part.as_str() == Some("[REDACTED]"));
        // The framework tried again, and the model asked only once.
        let is_retry = log.uses.iter().rev().nth(1).is_some_and(|last| {
            last.call.error.is_some()
                && last.call.duration_ms.is_some()
                && last.call.asked_by.is_some()
                && (&last.call.id, last.call.asked_by) == (&call.id, call.asked_by)
        });
        if call.id.is_none() || call.step.is_none() || is_retry {
            return;
        } else if tool::waits(&call.name, &call.arguments) || is_hidden() {
            return self.repeats.progress();
        }
        // A handoff is the same whatever reason it gives.
        let arguments = if used.effect == Effect::HandsOff { 0 } else { call.arguments.digest() };
        let request = FxBuildHasher.hash_one((&call.name, arguments, &call.agent));
        let mut hasher = FxHasher::with_seed(request as usize);
        if used.effect == Effect::Reads && edits::names_a_file(&call.arguments) {
            // A file's text is long, and has no timings of the call in it.
            call.result.digest().hash(&mut hasher);
        } else {
            hash_result(&call.result, &mut hasher);
        }
        call.error.iter().for_each(|error| without_timings(&error.message).hash(&mut hasher));
        let position = log.uses.len() - 1;
        // Workers that ask at the same time have not seen each other's results.
        let is_parallel = self.latest.insert(request, position).is_some_and(|at| {
            let earlier = &log.uses[at];
            call.asked_by.is_some_and(|asker| {
                asker < earlier.messages_before && call.asked_by != earlier.call.asked_by
            })
        });
        if self.is_told_off(log, request, used) {
            return;
        }
        let Some((times, first)) = self.repeats.see(hasher.finish(), !is_parallel, || position)
        else {
            return self.recover(request, used, report);
        };
        let Some(severity) = repeats::severity(times) else { return };
        if used.outcome == Outcome::Pending {
            if times >= PATIENCE {
                self.waiting =
                    Some((describe(log, &log.uses[first].call, times, Severity::Warning), request));
            }
            return;
        }
        let latest = describe(log, &log.uses[first].call, times, severity);
        let (finding, requests) =
            self.streak.get_or_insert_with(|| (latest.clone(), FxHashSet::default()));
        if finding.is_same(&latest) {
            *finding = latest;
        }
        requests.insert(request);
        report.raise(finding.clone());
        let from = if times == 3 { first } else { position };
        let repeated =
            log.uses[from..].iter().rev().take(64).filter(|other| other.call.name == call.name);
        repeated.for_each(|other| report.cover(finding, other.call.index));
    }

    fn on_turn(&mut self, _log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let is_told = turn.answer.is_some_and(|answer| {
            prose::admits_failure(answer.text()) || phrases::says_unchanged(answer.text())
        });
        if let Some((finding, _)) = self.waiting.take().filter(|_| !is_told) {
            report.raise(finding);
        }
    }
}

impl RepeatedCall {
    /// A framework that notices a loop writes about the tool in its result, which is no news.
    fn is_told_off(&self, log: &Log, request: u64, used: &ToolUse) -> bool {
        let name = &used.call.name;
        let is_quoted = |used: &ToolUse| {
            ["'", "\"", "`"]
                .iter()
                .any(|mark| used.output().contains(&format!("{mark}{name}{mark}")))
        };
        let mut earlier = log.uses.iter().rev().skip(1).filter(|other| other.call.name == *name);
        self.streak.as_ref().is_some_and(|(_, requests)| requests.contains(&request))
            && is_quoted(used)
            && earlier.next().is_some_and(|other| !is_quoted(other))
    }

    /// Something new has happened. If it is the awaited result, the repeats were waiting.
    fn recover(&mut self, request: u64, used: &ToolUse, report: &mut Report<'_>) {
        self.waiting.take_if(|(_, awaited)| *awaited == request || used.worked());
        if let Some((finding, requests)) = self.streak.take()
            && requests.contains(&request)
            && !used.outcome.is_failure()
        {
            report.clear(&finding);
        }
    }
}

/// A loop is blamed on the step that asked for its first call.
fn describe(log: &Log, first: &Call, times: u32, severity: Severity) -> Finding {
    let asker = log.message(first.asked_by).filter(|asker| asker.step.is_some());
    let who = speaker(
        first.agent.as_deref(),
        asker.map_or(first.node.as_deref(), |asker| asker.node.as_deref()),
    );
    let message = match Effect::of(&first.name, &first.arguments) {
        Effect::HandsOff => format!(
            "{who} handed off with `{}` {times} times, and nothing new came of it.",
            first.name
        ),
        _ => format!(
            "{who} called `{}` with {} {times} times, and got the same result each time.",
            first.name,
            first.arguments.brief()
        ),
    };
    let finding =
        asker.into_iter().fold(RULE.finding(severity, message).on_call(first), Finding::on_message);
    finding.with_evidence("times", times).with_evidence("tool", first.name.as_str())
}
