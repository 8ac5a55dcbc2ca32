use argus_core::{Category, Rule, Severity};
use rustc_hash::FxHashMap;

use crate::conversation::{Check, Log, Report, ToolUse, Turn};
use crate::heuristics::edits::Change;

pub(super) static RULE: Rule = Rule::new(
    "undone_edit",
    Category::Loop,
    "Edits undo each other, back and forth",
    "Fires when, within one turn, the same change to a file is made, undone, made again and undone \
     again. Taking a change back once is ordinary, and so is putting it back after seeing a test \
     fail without it.\n\n\
     Two requirements probably conflict, such as two tests or a test and a linter. Settle which \
     holds, and tell the agent.",
);

const FEWEST_SWINGS: u32 = 4;

#[derive(Default)]
pub(super) struct UndoneEdit {
    /// By the file and its two texts, in order of their hashes.
    swings: FxHashMap<(String, u64, u64), Swings>,
    /// The hash of what was last written to each file as a whole.
    contents: FxHashMap<String, u64>,
}

struct Swings {
    first: usize,
    count: u32,
    /// The text that stands now.
    current: u64,
}

impl Check for UndoneEdit {
    fn on_tool_call(&mut self, log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        for edit in used.edited().filter(|_| used.call.step.is_some()) {
            let (old, new) = match &edit.change {
                Change::Replaces { old, new } => (old.digest(), new.digest()),
                Change::Writes(content) => {
                    let old = self.contents.insert(edit.path.clone(), content.digest());
                    (old.unwrap_or_default(), content.digest())
                }
                Change::Deletes | Change::Unknown => continue,
            };
            let key = (edit.path.clone(), old.min(new), old.max(new));
            let first = Swings { first: log.uses.len() - 1, count: 0, current: old };
            let swings = self.swings.entry(key).or_insert(first);
            swings.count += u32::from(std::mem::replace(&mut swings.current, new) != new);
            if swings.count >= FEWEST_SWINGS {
                let message = format!(
                    "{} edits of `{}` went back and forth between the same two texts.",
                    swings.count, edit.path
                );
                let finding =
                    log.uses[swings.first].place(RULE.finding(Severity::Warning, message));
                report.raise(finding.clone());
                report.cover(&finding, used.call.index);
            }
        }
    }

    fn on_turn(&mut self, _log: &Log, _turn: &Turn<'_>, _report: &mut Report<'_>) {
        // A user may change their mind as often as they like.
        self.swings.clear();
    }
}
