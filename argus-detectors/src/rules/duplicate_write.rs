use argus_core::{Category, Rule, Severity};

use crate::conversation::{Check, Log, Report, ToolUse, Turn};
use crate::heuristics::answer;
use crate::heuristics::tool::Effect;

pub(super) static RULE: Rule = Rule::new(
    "duplicate_write",
    Category::Loop,
    "The same change succeeds twice",
    "Fires when a tool that creates, sends or pays succeeds twice in one turn with the same \
     arguments, and nothing was undone in between. Setting a value twice is harmless, and does \
     not count. Neither does a request that asks for more than one.\n\n\
     Make the tool idempotent, for example with a key for each request, and have its result say \
     plainly that the job is done.",
);

/// How far back the first of the two is looked for.
const REACH: usize = 50;

#[derive(Default)]
pub(super) struct DuplicateWrite;

impl Check for DuplicateWrite {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let adds_up = |used: &ToolUse| {
            matches!(used.effect, Effect::Creates | Effect::Sends)
                && used.worked()
                && used.call.id.is_some()
                && !used.call.arguments.is_empty()
        };
        let has_twin = |(at, used): &(usize, &ToolUse)| {
            let earlier = turn.uses[..*at].iter().rev().take(REACH);
            let mut since_a_change = earlier.take_while(|other| {
                !matches!(other.effect, Effect::Changes | Effect::Runs) || !other.worked()
            });
            since_a_change.any(|other| {
                other.worked()
                    && other.call.name == used.call.name
                    && other.call.arguments == used.call.arguments
            })
        };
        let second = turn
            .uses
            .iter()
            .enumerate()
            .filter(|(_, used)| adds_up(used) && used.call.step.is_some())
            .find(has_twin);
        if let Some((_, used)) = second.filter(|_| !answer::asks_for_several(&log.request())) {
            let message = format!(
                "The tool `{}` succeeded twice with {}.",
                used.call.name,
                used.call.arguments.brief()
            );
            report.raise(used.place(RULE.finding(Severity::Critical, message)));
        }
    }
}
