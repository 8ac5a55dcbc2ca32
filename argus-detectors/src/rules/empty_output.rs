use argus_core::{Category, Part, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::fresh;
use crate::heuristics::names::{ANSWER, FINE_WHEN_EMPTY};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "empty_output",
    Category::Content,
    "A model's reply is blank",
    "Fires on a reply with no text and no usable tool call, unless the run tries again or checks \
     for it, and when a blank summary replaces a history. A reply that only calls tools is fine.\n\n\
     Look at the finish reason and the prompt, and retry on a blank reply.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    let reply = fresh::last_reply(step);
    let was_blank =
        reply.is_some_and(|call| call.result.is_empty() && call.requested_tools.is_empty());
    suspects.extend(blank_summary(step).filter(|_| was_blank));
    for (field, value) in step.state_update().filter(|(_, v)| v.as_str().is_some() && v.is_empty())
    {
        let is_new = step.input.get(field).is_none_or(|before| before.is_empty());
        if (was_blank || is_new && ANSWER.names(field))
            && !FINE_WHEN_EMPTY.names(field)
            && !step.code().resets.contains(field)
        {
            let reason = why(reply.and_then(|call| call.finish_reason.as_deref()));
            let message = format!("`{}` put a blank reply in `{field}`.{reason}", step.node);
            let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
            suspects.push(Suspect::new(
                finding,
                field,
                Witness::Whole(value.clone()),
                Harm::Written,
            ));
        }
    }
}

/// The history is gone, whatever the node put in the summary's place.
fn blank_summary(step: &Step) -> Option<Suspect> {
    let is_removal = |item: &Value| item.class().is_some_and(|it| it.ends_with("RemoveMessage"));
    let (field, _) = step.update.entries().find(|(_, list)| list.items().any(is_removal))?;
    let message =
        format!("`{}` removed messages from `{field}`, and their summary was blank.", step.node);
    let finding = RULE.finding(Severity::Critical, message).at(step).on_field(field);
    let has_own_alarm = step.state_update().any(|(_, it)| it.as_str() == Some(""));
    let suspect = Suspect::new(finding, field, Witness::Empty, Harm::Written);
    (!has_own_alarm).then_some(Suspect { on_sight: true, ..suspect })
}

fn why(finish_reason: Option<&str>) -> String {
    finish_reason.map(|reason| format!(" The finish reason was `{reason}`.")).unwrap_or_default()
}

#[derive(Default)]
pub(super) struct BlankAnswer;

impl Check for BlankAnswer {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word().filter(|answer| answer.text.is_empty()) else { return };
        let has_more = answer
            .message
            .parts
            .iter()
            .any(|part| matches!(part, Part::Media { .. } | Part::Unread { .. }));
        // A supervisor may have nothing to add to its worker's answer.
        let is_said = log.answers.iter().any(|other| {
            other.is_spoken && !other.text.is_empty() && other.message.agent != answer.message.agent
        });
        if !has_more && !is_said {
            let reason = why(answer.message.finish_reason.as_deref());
            let message = format!("{} gave a blank answer.{reason}", answer.speaker());
            report.raise_symptom(answer.place(RULE.finding(Severity::Critical, message)));
        }
    }
}
