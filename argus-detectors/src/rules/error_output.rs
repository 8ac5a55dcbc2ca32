use argus_core::{Category, Rule, Severity};

use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::{answer, phrases};

pub(super) static RULE: Rule = Rule::new(
    "error_output",
    Category::Content,
    "The answer is a stack trace or an exception's text",
    "Fires when the run's last word is an exception that some code caught and returned as a \
     message. An answer that explains an error, or repeats one that the user pasted, does not \
     count.\n\n\
     Let the exception propagate, or reply with a sentence that is meant for the user.",
);

#[derive(Default)]
pub(super) struct ErrorOutput;

impl Check for ErrorOutput {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word().filter(|answer| answer::is_stack_trace(answer.text()))
        else {
            return;
        };
        if !phrases::is_about_errors(&log.request()) {
            let message = format!(
                "{} gave an exception as its answer: {}.",
                answer.speaker(),
                answer.quoted()
            );
            report.raise_symptom(answer.place(RULE.finding(Severity::Critical, message)));
        }
    }
}
