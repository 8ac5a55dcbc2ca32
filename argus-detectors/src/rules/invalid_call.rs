use argus_core::{Call, Category, Finding, Rule, Severity, Status};

use crate::conversation::{Check, Log, Report, Turn, is_complaint, makes_up_for, speaker};
use crate::heuristics::outcome::{Cause, Outcome};
use crate::heuristics::tool::{self, Effect};
use crate::heuristics::{answer, phrases, prose};

pub(super) static RULE: Rule = Rule::new(
    "invalid_call",
    Category::Contract,
    "A tool call cannot be run as written, and is never put right",
    "Fires when a call is written as text, has arguments that do not parse or fit the tool's \
     schema, names a tool that does not exist, or gets no result. It stays quiet if the call is \
     sent again and succeeds, or if the agent asks its user for what it lacks. A closing call \
     such as `submit` needs no result.\n\n\
     Send the error back to the model so that it can try again, and check that the model supports \
     tool calls in the form that the framework expects.",
);

#[derive(Default)]
pub(super) struct InvalidCall;

impl Check for InvalidCall {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let found = rejected(log, turn, report)
            .or_else(|| unanswered(log, turn))
            .or_else(|| written_as_text(log, turn))
            .or_else(|| sent_back(log, turn));
        found.into_iter().for_each(|finding| report.raise(finding));
    }
}

/// The model is at fault, so the finding goes on the step that asked.
fn blame(log: &Log, call: &Call, trouble: &str) -> Finding {
    let asker = log.message(call.asked_by);
    let who = speaker(call.agent.as_deref(), asker.and_then(|asker| asker.node.as_deref()));
    let message = format!("{who} called `{}`{trouble}, and never put it right.", call.name);
    let finding = RULE.finding(Severity::Critical, message).on_call(call);
    let finding =
        asker.filter(|asker| asker.step.is_some()).into_iter().fold(finding, Finding::on_message);
    finding.with_evidence("arguments", call.arguments.clone())
}

fn rejected(log: &Log, turn: &Turn<'_>, report: &Report<'_>) -> Option<Finding> {
    let is_waiting = turn
        .ending
        .is_some_and(|ending| matches!(ending.status, Status::Interrupted | Status::Cancelled));
    if is_waiting || turn.answer.is_some_and(|answer| answer::asks_for_input(answer.text())) {
        return None;
    }
    turn.uses.iter().enumerate().find_map(|(at, used)| {
        let trouble = match used.outcome {
            Outcome::Failed(Cause::UnknownTool) => ", which is not one of its tools".to_owned(),
            Outcome::Failed(Cause::Unparsed) => " with arguments that do not parse".to_owned(),
            Outcome::Failed(Cause::Misfit) if used.effect != Effect::Runs => {
                " with arguments that do not fit its schema".to_owned()
            }
            _ => return None,
        };
        let is_settled = used.call.asked_by.is_none()
            || report.is_blamed(used.call.index)
            || turn.uses[at + 1..].iter().any(|later| makes_up_for(log, later, used));
        (!is_settled).then(|| blame(log, &used.call, &trouble))
    })
}

fn unanswered(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let ending =
        turn.ending.filter(|ending| matches!(ending.status, Status::Completed | Status::Failed))?;
    ending.unanswered.iter().rev().find_map(|call| {
        let asked_by = call.asked_by?;
        let mut later = log.uses.iter().rev().take_while(|used| used.messages_before > asked_by);
        if later.any(|used| used.call.name == call.name && used.call.asked_by != call.asked_by) {
            return None;
        }
        match log.misfit(call) {
            Some(Cause::Unparsed) => Some(blame(log, call, " with arguments that do not parse")),
            Some(Cause::UnknownTool) => Some(blame(log, call, ", which is not one of its tools")),
            _ if tool::finishes(&call.name, &call.arguments)
                || Effect::of(&call.name, &call.arguments) == Effect::HandsOff =>
            {
                None
            }
            // At the very end, the log may only have stopped short.
            _ => {
                let answer = turn.last_word().filter(|answer| answer.message.index > asked_by)?;
                let mut between =
                    log.messages[asked_by as usize..answer.message.index as usize].iter();
                let was_stopped = between.any(|message| message.role == argus_core::Role::User)
                    || log.answers.iter().any(|it| {
                        it.message.index > asked_by && answer::is_limit_notice(it.text())
                    });
                (!was_stopped && !log.has_gaps).then(|| blame(log, call, ", got no result"))
            }
        }
    })
}

fn written_as_text(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let answer = turn.last_word_or_result()?;
    let written = answer::written_call(answer.text())?;
    let is_tool = |name: &str| {
        log.offered(name).is_some()
            || log.uses.iter().any(|used| used.call.name == name)
            || log.tools.is_empty()
                && name.contains('_')
                && Effect::of(name, &Default::default()) != Effect::Unknown
    };
    let was_asked_for = phrases::asks_for_a_format(&log.request());
    if !written.is_markup && (was_asked_for || !written.tool.is_some_and(is_tool)) {
        return None;
    }
    let what =
        written.tool.map_or("a tool call".to_owned(), |name| format!("its call to `{name}`"));
    let message = format!("{} wrote {what} as text, so no tool ran.", answer.speaker());
    let mut finding = answer.place(RULE.finding(Severity::Critical, message));
    finding.tool = written.tool.map(str::to_owned);
    Some(finding)
}

/// The harness could not run the model's last attempt, and the model says that it worked.
fn sent_back(log: &Log, turn: &Turn<'_>) -> Option<Finding> {
    let answer = turn.last_word().filter(|_| log.has_tools())?;
    let complaint = log.message(answer.message.follows).filter(|message| is_complaint(message))?;
    let message = format!(
        "The last attempt of {} was sent back with {}, and it answered as if that had worked.",
        answer.speaker(),
        complaint.text().brief()
    );
    (answer::claims_success(answer.text()) && !prose::admits_failure(answer.text()))
        .then(|| answer.place(RULE.finding(Severity::Critical, message)))
}
