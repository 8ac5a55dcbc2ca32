use std::hash::BuildHasher;

use argus_core::{Category, Finding, Rule, Severity, excerpt};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::conversation::{Check, Log, Report, ToolUse, Turn};
use crate::heuristics::edits::command;
use crate::heuristics::tool::Effect;
use crate::heuristics::{head, tail, testing, without_timings};

pub(super) static RULE: Rule = Rule::new(
    "repeated_failure",
    Category::Loop,
    "The same edit or command fails in the same way, again and again",
    "Fires at the third such failure, or for a command at the fifth if something was changed in \
     between. Other work between them does not excuse it. It is only a note if the command, or \
     an edit of that file, then succeeds. A command that fails in a new way is making progress, and \
     a search that finds nothing has not failed.\n\n\
     Have the agent read the file or the error again before it retries, and stop it after a few.",
);

const WITHOUT_CHANGES: u32 = 3;
const WITH_CHANGES: u32 = 5;

#[derive(Default)]
pub(super) struct RepeatedFailure {
    /// By the command, or by the file that is edited.
    streaks: FxHashMap<String, Streak>,
    /// How many calls may have changed something.
    changes: usize,
}

struct Streak {
    /// A hash of what was asked and what came back.
    failure: u64,
    first: usize,
    times: u32,
    changes_at_start: usize,
    finding: Option<Finding>,
}

impl Check for RepeatedFailure {
    fn on_tool_call(&mut self, log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        self.changes += usize::from(used.worked() && used.effect != Effect::Reads);
        let line = command(&used.call.arguments).filter(|_| used.effect == Effect::Runs);
        let file = used.edits.first().map(|edit| edit.path.clone());
        let Some(subject) = line.clone().or(file).filter(|_| used.call.step.is_some()) else {
            return;
        };
        let output = used.output();
        let has_failed = match &line {
            Some(line) if testing::runs_tests(line) => {
                testing::shows_failure(line, &output, used.outcome.is_failure())
            }
            Some(_) => used.outcome.is_failure() && !testing::is_bare_exit_code(&output),
            None => used.outcome.is_failure(),
        };
        if !has_failed {
            let finding = self.streaks.remove(&subject).and_then(|streak| streak.finding);
            return finding.iter().for_each(|finding| report.clear(finding));
        }
        let request: Vec<u64> = used.edits.iter().map(|edit| edit.change.digest()).collect();
        let ends = [head(&output, 4000), tail(&output, 4000)].map(without_timings);
        let failure = FxBuildHasher.hash_one((request, ends));
        let new = || Streak {
            failure,
            first: log.uses.len() - 1,
            times: 0,
            changes_at_start: self.changes,
            finding: None,
        };
        let streak = self.streaks.entry(subject.clone()).or_insert_with(new);
        if streak.failure != failure {
            *streak = Streak { finding: streak.finding.take(), ..new() };
        }
        streak.times += 1;
        if streak.times
            < if line.is_none() || streak.changes_at_start == self.changes {
                WITHOUT_CHANGES
            } else {
                WITH_CHANGES
            }
        {
            return;
        }
        if line.is_some() && testing::expects_failures(&log.request()) {
            return;
        }
        let what = if line.is_some() { "The command" } else { "The same edit of" };
        let message = format!(
            "{what} `{}` failed {} times, each time with {}.",
            excerpt(&subject, 80),
            streak.times,
            used.said().trim_end_matches('.')
        );
        let finding = log.uses[streak.first].place(RULE.finding(Severity::Warning, message));
        report.raise(finding.clone());
        let is_same =
            |other: &&ToolUse| other.call.name == used.call.name && other.output() == output;
        let same = log.uses[streak.first..].iter().rev().take(64).filter(is_same);
        same.for_each(|other| report.cover(&finding, other.call.index));
        streak.finding = Some(finding);
    }

    fn on_turn(&mut self, _log: &Log, _turn: &Turn<'_>, _report: &mut Report<'_>) {
        // The user may have put things right, and asked for another try.
        self.streaks.values_mut().for_each(|streak| streak.times = 0);
    }
}
