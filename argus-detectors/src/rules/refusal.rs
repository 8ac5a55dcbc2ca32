use argus_core::{Category, Finding, Part, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::fresh::{self, Writing};
use crate::heuristics::refusal::{declines, is_filter, language_of};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "refusal",
    Category::Content,
    "A model declines the task, and its refusal is used as the result",
    "Fires when a short reply that declines and offers nothing else is stored in the state as a \
     result. It knows the wording of 26 languages, and a provider's own mark in any. \
     A refusal that is the reply to the user may be right, so it is only a note. An \
     apology followed by an answer, an honest report of an outage, and a guardrail's own fixed \
     reply do not count.\n\n\
     Reword the prompt, or route refusals to a fallback.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    fresh::writings(step, |writing| {
        let Some(said) = in_words(step, &writing) else {
            return;
        };
        let field = writing.path.field;
        let message =
            format!("`{}` put a model's refusal in `{field}`: {}.", step.node, said.brief());
        let finding =
            RULE.finding(Severity::Critical, message).at(step).on_field(writing.path.to_string());
        let finding = finding.with_evidence(Finding::VALUE, said.clone());
        suspects.push(Suspect::new(finding, field, Witness::Part(said), Harm::Written));
    });
}

#[derive(Default)]
pub(super) struct RefusalAsAnswer;

impl Check for RefusalAsAnswer {
    fn on_turn(&mut self, _log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word_or_result() else { return };
        let is_filtered = answer.message.finish_reason.as_deref().is_some_and(is_filter);
        let is_stated =
            answer.message.parts.iter().any(|part| matches!(part, Part::Refusal { .. }));
        if is_filtered || is_stated || declines(answer.text()) {
            let message =
                format!("{} declined the request: {}.", answer.speaker(), answer.quoted());
            report.raise(answer.place(RULE.finding(Severity::Info, message)));
        }
    }
}

fn in_words(step: &Step, writing: &Writing<'_>) -> Option<Value> {
    let is_flagged = fresh::last_reply(step).is_some_and(|call| {
        call.finish_reason.as_deref().is_some_and(is_filter)
            && !writing.value.is_empty()
            && call.result.as_str().map(str::trim) == Some(writing.text.trim())
    });
    if is_flagged {
        return Some(writing.value.clone());
    }
    if !declines(writing.text) || is_translation(step, writing.text) {
        return None;
    }
    let is_chosen = step.contract.as_ref().is_some_and(|contract| contract.node().is_conditional);
    let is_fixed_reply = (is_chosen || !step.code().tests.is_empty()) && step.calls.is_empty();
    (!is_fixed_reply && !fresh::was_given(step, writing.value)).then(|| writing.value.clone())
}

/// Whether the step was given a refusal to put into another language.
fn is_translation(step: &Step, text: &str) -> bool {
    let is_original = |given: &str| declines(given) && language_of(given) != language_of(text);
    step.input.children().any(|given| given.as_str().is_some_and(is_original))
}
