use argus_core::{Category, Finding, Role, Rule, Severity};

use crate::conversation::{Answer, Check, Log, Report, ToolUse, Turn, is_complaint, speaker};
use crate::heuristics::names::PERSON;
use crate::heuristics::outcome::Outcome;
use crate::heuristics::tool::Effect;
use crate::heuristics::{answer, tool};

pub(super) static RULE: Rule = Rule::new(
    "unfinished",
    Category::Content,
    "An agent stops before its job is done",
    "Fires when the run's last word announces an action that never comes, when the agent gives up \
     though no tool stood in its way, or when a run that has been struggling ends with no answer \
     at all. It also fires when an agent hands the job to a person after more than a dozen tries \
     of its own, or keeps asking for details and never uses any of its tools. A question to the \
     user is a proper end. So are a report that a tool failed, and an early handover.\n\n\
     Ask the model again when it stops without a result, and raise the limit on steps if the run \
     was cut short.",
);

/// A shorter run that ends on a tool's result is returning it.
const FEWEST_ATTEMPTS: usize = 5;
/// Before this many replies, handing over to a person is a decision, and not a defeat.
const LONG_EFFORT: usize = 13;
/// Asking this often for what it lacks, with no call made, is being stuck.
const MOST_ASKING: usize = 4;

#[derive(Default)]
pub(super) struct Unfinished;

impl Check for Unfinished {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        if turn.ending.is_none_or(|ending| ending.limit.is_some()) || !turn.is_whole() {
            return;
        }
        let found = match turn.last_word() {
            Some(answer) if log.has_tools() => promise(answer).or_else(|| giving_up(turn, answer)),
            _ => None,
        };
        found
            .or_else(|| never_acts(log, turn))
            .or_else(|| no_answer(log, turn))
            .or_else(|| late_handover(log, turn))
            .into_iter()
            .for_each(|finding| report.raise_symptom(finding));
    }
}

fn promise(answer: &Answer) -> Option<Finding> {
    let sentence = answer::promise(answer.text())?;
    let cut = if sentence.len() < answer.text().trim().len() { "…" } else { "" };
    let message =
        format!("{} ended on a promise, and made no call: \"{cut}{sentence}\".", answer.speaker());
    Some(answer.place(RULE.finding(Severity::Warning, message)))
}

fn giving_up(turn: &Turn<'_>, answer: &Answer) -> Option<Finding> {
    let was_hindered = turn.uses.iter().any(|used| !used.worked());
    let message =
        format!("{} gave up, though no tool had failed: {}.", answer.speaker(), answer.quoted());
    (!was_hindered && answer::gives_up(answer.text()) && !answer::asks_for_input(answer.text()))
        .then(|| answer.place(RULE.finding(Severity::Warning, message)))
}

fn never_acts(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let answer = turn.last_word().filter(|_| log.uses.is_empty())?;
    let says = |role, test: fn(&str) -> bool| {
        let own = log.messages.iter().filter(|message| message.role == role);
        own.filter(|message| message.text().as_str().is_some_and(test)).count()
    };
    // A transcript may not list the tools, and then its instructions tell of them.
    if !log.has_tools() && says(Role::System, answer::mentions_tools) == 0 {
        return None;
    }
    let times = says(Role::Assistant, answer::is_blocked);
    let message = format!(
        "{} said {times} times that it needed more, and never used a tool.",
        answer.speaker()
    );
    // Each turn of a service is a run of its own, and a conversation is flagged only once.
    let is_news = log
        .messages
        .iter()
        .all(|message| message.role != Role::Assistant || message.step.is_some())
        || times == MOST_ASKING && answer::is_blocked(answer.text());
    (times >= MOST_ASKING && is_news)
        .then(|| answer.place(RULE.finding(Severity::Warning, message)))
}

fn late_handover(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let is_to_person =
        |used: &&ToolUse| used.effect == Effect::HandsOff && PERSON.names(&used.call.name);
    let handover = turn.uses.last().filter(is_to_person)?;
    let before = &log.messages[..handover.call.asked_by? as usize];
    let tries = before.iter().filter(|message| message.role == Role::Assistant).count();
    let who = speaker(
        handover.call.agent.as_deref(),
        log.message(handover.call.asked_by)?.node.as_deref(),
    );
    let message = format!(
        "{who} gave up after {tries} tries, and handed over with `{}`.",
        handover.call.name
    );
    (tries >= LONG_EFFORT).then(|| handover.place(RULE.finding(Severity::Warning, message)))
}

fn no_answer(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let last = log
        .messages
        .iter()
        .rfind(|message| message.role == Role::Assistant && message.step.is_some())?;
    let ends_on_complaint = log.messages.last().is_some_and(is_complaint);
    let is_closing = |(_, name, arguments)| {
        tool::finishes(name, arguments) || tool::is_closing_command(arguments)
    };
    if !ends_on_complaint
        && (turn.answer.is_some() || !last.asks_for_tools() || last.tool_calls().any(is_closing))
    {
        return None;
    }
    let complaints = log.messages.iter().filter(|message| is_complaint(message)).count();
    let uses = if complaints > 0 { &log.uses[..] } else { turn.uses };
    let setbacks = complaints
        + uses
            .iter()
            .filter(|used| matches!(used.outcome, Outcome::Failed(_) | Outcome::Empty))
            .count();
    let attempts = complaints + uses.len();
    let message = format!(
        "{} never gave an answer. Of its {attempts} attempts, {setbacks} failed or found nothing.",
        speaker(last.agent.as_deref(), last.node.as_deref())
    );
    (attempts >= FEWEST_ATTEMPTS && setbacks > 0)
        .then(|| RULE.finding(Severity::Warning, message).on_message(last))
}
