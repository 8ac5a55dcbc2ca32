use argus_core::{Category, Rule, Severity};
use rustc_hash::FxHashMap;

use crate::conversation::{Check, Log, Report, ToolUse, Turn};
use crate::heuristics::outcome::{Cause, Outcome};
use crate::heuristics::prose;

pub(super) static RULE: Rule = Rule::new(
    "rejected_action",
    Category::ToolError,
    "An agent's change is refused, and it works around that or keeps trying",
    "Fires when a tool that changes something is refused on its merits, such as for a balance or \
     a record's state, and the agent then gets a different change through without a word to its \
     user. It also fires when one tool is refused three times in a row, which shows that the \
     agent has misread its situation. A refusal that the agent explains, an outage, a malformed \
     argument and a mistyped id do not count.\n\n\
     Have the agent look up what the action depends on, and go back to the user when it is \
     refused.",
);

const MOST_REFUSALS: u32 = 3;

#[derive(Default)]
pub(super) struct RejectedAction {
    /// By tool: how often it has been refused since it last worked, and the last message to ask.
    refusals: FxHashMap<String, (u32, Option<u32>)>,
}

fn is_refused(used: &ToolUse) -> bool {
    used.effect.writes()
        && used.call.id.is_some()
        && used.edits.is_empty()
        && used.outcome == Outcome::Failed(Cause::Refused)
}

impl Check for RejectedAction {
    fn on_tool_call(&mut self, _log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        if used.worked() {
            self.refusals.remove(&used.call.name);
        } else if is_refused(used) && used.call.step.is_some() {
            let (times, asker) = self.refusals.entry(used.call.name.clone()).or_default();
            // Calls that were asked for together are one try.
            let is_new_try = std::mem::replace(asker, used.call.asked_by) != used.call.asked_by;
            *times += u32::from(is_new_try);
            if *times == MOST_REFUSALS && is_new_try {
                let message = format!(
                    "The tool `{}` was refused {times} times in a row, the last with {}.",
                    used.call.name,
                    used.said()
                );
                report.raise(used.place(RULE.finding(Severity::Warning, message)));
            }
        }
    }

    fn on_turn(&mut self, _log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(at) = turn.uses.iter().position(is_refused) else { return };
        let Some(answer) =
            turn.answer.filter(|answer| turn.is_whole() && !prose::admits_failure(answer.text()))
        else {
            return;
        };
        let refused = &turn.uses[at];
        let mut later = turn.uses[at + 1..]
            .iter()
            .filter(|used| used.worked() && used.call.name == refused.call.name);
        let is_untold = |other: &ToolUse| {
            let mut given_up = refused
                .call
                .arguments
                .entries()
                .filter(|(key, old)| other.call.arguments.get(key) != Some(old))
                .peekable();
            given_up.peek().is_some()
                && !given_up.any(|(_, old)| {
                    old.address().is_none_or(|_| old.as_str().is_some())
                        && answer.text().contains(&old.to_string())
                })
        };
        if later.next().is_some_and(is_untold) {
            let message = format!(
                "The tool `{}` refused: {}. Then {} changed the request and did not say so.",
                refused.call.name,
                refused.said(),
                answer.speaker()
            );
            report.raise_symptom(refused.place(RULE.finding(Severity::Warning, message)));
        }
    }
}
