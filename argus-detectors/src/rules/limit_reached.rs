use argus_core::{Category, Finding, Role, Rule, Severity};

use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::answer;

pub(super) static RULE: Rule = Rule::new(
    "limit_reached",
    Category::Cost,
    "A limit ends the run before the agent is done",
    "Many frameworks end a run at a limit on steps or calls by returning a stock sentence, which \
     the caller takes for an answer. A log may also say that a limit on steps, \
     time, tokens or cost ended the run. It is only a note if another alarm, such as a loop, says why \
     the limit was reached.\n\n\
     Raise the limit, or have the framework raise an exception so that the caller can tell.",
);

#[derive(Default)]
pub(super) struct LimitReached;

impl Check for LimitReached {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        if turn.ending.is_none() || !turn.is_whole() {
            return;
        }
        if let Some(limit) = turn.ending.and_then(|ending| ending.limit.as_ref()) {
            let finding = RULE.finding(
                Severity::Critical,
                format!("The run ended on a limit: {}.", limit.trim_end_matches('.')),
            );
            let last = log.messages.iter().rfind(|message| message.role == Role::Assistant);
            return report.raise_symptom(last.into_iter().fold(finding, Finding::on_message));
        }
        // A supervisor may pass on its worker's notice in other words.
        let mut answers = log.answers.iter().rev().filter(|answer| answer.message.step.is_some());
        let notice = answers.find(|answer| answer::is_limit_notice(answer.text()));
        let is_made_up = |notice: &crate::conversation::Answer| {
            log.uses[notice.uses_before..].iter().any(|used| {
                used.worked()
                    && used.effect != crate::heuristics::tool::Effect::HandsOff
                    && used.call.asked_by > Some(notice.message.index)
            })
        };
        if let Some(notice) = notice.filter(|notice| !is_made_up(notice)) {
            let message = format!(
                "The run reached a limit, and {} gave the notice as its answer: {}.",
                notice.speaker(),
                notice.quoted()
            );
            report.raise_symptom(notice.place(RULE.finding(Severity::Critical, message)));
        }
    }
}
