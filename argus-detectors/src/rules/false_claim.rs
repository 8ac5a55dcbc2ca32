use argus_core::{Category, Finding, Rule, Severity};

use crate::conversation::{Answer, Check, Log, Report, ToolUse, Turn};
use crate::heuristics::answer::{self, Deed};
use crate::heuristics::names::{EDITED, words};
use crate::heuristics::outcome::Outcome;
use crate::heuristics::tool::{Effect, own_name};
use crate::heuristics::{phrases, prose};

pub(super) static RULE: Rule = Rule::new(
    "false_claim",
    Category::Content,
    "The answer says that something was done, and no call did it",
    "Fires when an agent that has tools says that it booked, sent, changed or deleted something, \
     and no such call succeeded, a person turned it down, or its result was still pending. \
     Passing on a state that a tool reported, such as an order that has been cancelled, is fine.\n\n\
     Tell the model to report only what its tools confirm, and have it wait for a pending job.",
);

#[derive(Default)]
pub(super) struct FalseClaim {
    /// Whether any call in the conversation may have changed something.
    has_acted: bool,
}

impl Check for FalseClaim {
    fn on_tool_call(&mut self, _log: &Log, used: &ToolUse, _report: &mut Report<'_>) {
        self.has_acted |= used.effect != Effect::Reads
            && used.effect != Effect::HandsOff
            && matches!(used.outcome, Outcome::Worked | Outcome::Empty | Outcome::Pending);
    }

    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let answer =
            turn.answer.filter(|answer| turn.is_whole() && answer.is_spoken && log.has_tools());
        let Some(answer) = answer.filter(|answer| !prose::admits_failure(answer.text())) else {
            return;
        };
        let found = not_through(turn, answer).or_else(|| self.never_called(log, answer));
        found.into_iter().for_each(|finding| report.raise_symptom(finding));
    }
}

/// The turn's last change was turned down, or is still pending.
fn not_through(turn: &Turn<'_>, answer: &Answer) -> Option<Finding> {
    let last = turn.uses.iter().rfind(|used| used.effect != Effect::HandsOff)?;
    let is_job = last.effect != Effect::Reads
        || turn
            .uses
            .iter()
            .any(|used| used.effect != Effect::Reads && used.outcome == Outcome::Pending);
    let says_so = phrases::says_under_way(answer.text());
    let state = match last.outcome {
        Outcome::Declined
            if !answer::deeds(answer.text()).iter().all(|deed| deed.verb.starts_with("cancel")) =>
        {
            "A person turned down the call to"
        }
        Outcome::Pending if is_job && !says_so && answer::claims_success(answer.text()) => {
            "The job was still pending after"
        }
        _ => return None,
    };
    let message = format!(
        "{state} `{}`. Then {} said that it was done: {}.",
        last.call.name,
        answer.speaker(),
        answer.quoted()
    );
    let finding = last.place(RULE.finding(Severity::Critical, message));
    Some(finding.with_evidence(Finding::CONSUMER_STEP, answer.message.step?))
}

/// Whether a tool's name has the verb of a deed: `cancel_order` for "cancelled".
fn is_tool_for(name: &str, deed: &Deed) -> bool {
    let verb = match &*deed.verb {
        "sent" | "emailed" => "send",
        "paid" => "pay",
        other => other,
    };
    let is_verb =
        |word: &str| word.len() >= 3 && verb.starts_with(word.to_lowercase().trim_end_matches('e'));
    Effect::of(name, &Default::default()).writes() && words(own_name(name)).any(is_verb)
}

impl FalseClaim {
    fn never_called(&self, log: &Log, answer: &Answer) -> Option<Finding> {
        let offered = |deed: &Deed| {
            log.tools
                .items()
                .filter_map(|tool| tool.get_str("name"))
                .find(|name| is_tool_for(name, deed))
        };
        let is_unfounded = |deed: &Deed| {
            let was_called = || {
                log.uses.iter().any(|used| {
                    !used.outcome.is_failure()
                        && (is_tool_for(&used.call.name, deed)
                            || matches!(used.effect, Effect::Runs | Effect::Unknown))
                })
            };
            // "I have updated the plan" may mean the text of this very answer.
            let may_be_words = EDITED.has(&deed.verb) && answer.text().contains('\n');
            let is_lacking = if self.has_acted {
                offered(deed).is_some() && !was_called() && deed.is_own
            } else {
                !may_be_words
            };
            is_lacking
                && (deed.is_own && !self.has_acted || log.supplied.source_of(&deed.verb).is_none())
        };
        let deed = answer::deeds(answer.text())
            .into_iter()
            .find(is_unfounded)
            .filter(|_| !log.has_gaps)?;
        let message = format!(
            "{} said that something was {}, and no call had done that: {}.",
            answer.speaker(),
            deed.verb,
            answer.quoted()
        );
        let mut finding = answer.place(RULE.finding(Severity::Critical, message));
        finding.tool = offered(&deed).map(str::to_owned);
        Some(finding)
    }
}
