//! The latest run of a project's tests, and whether the code has changed since.

use super::ToolUse;
use crate::heuristics::edits::{Edit, command};
use crate::heuristics::outcome::Outcome;
use crate::heuristics::testing;
use crate::heuristics::tool::{self, Effect};

/// Calls are named by their position in the log.
pub(crate) struct TestRun {
    /// The call whose result shows how it went.
    pub(crate) shown_by: usize,
    pub(crate) command: String,
    pub(crate) has_failed: bool,
    /// The first call since then to change code.
    pub(crate) next_edit: Option<usize>,
    /// Whether anything since that edit, or since the run, might have run tests too.
    pub(crate) may_be_superseded: bool,
    is_running: bool,
}

/// Brings `latest` up to date with the call at `position`.
pub(super) fn follow(latest: &mut Option<TestRun>, used: &ToolUse, position: usize) {
    if used.outcome == Outcome::Declined {
        return;
    }
    if let Some(run) = latest.as_mut().filter(|_| used.edited().any(Edit::changes_code)) {
        run.next_edit.get_or_insert(position);
        run.may_be_superseded = false;
    }
    let line = command(&used.call.arguments);
    let polled =
        latest.as_ref().filter(|run| run.is_running && line.is_none() && used.edits.is_empty());
    let is_tool_for_tests =
        line.is_none() && used.call.name.to_lowercase().replace('_', "") == "runtests";
    let command = match (line, polled) {
        (Some(line), _) if testing::runs_tests(&line) => line,
        _ if is_tool_for_tests => used.call.name.clone(),
        (None, Some(run)) if used.effect == Effect::Runs => run.command.clone(),
        (line, _) => {
            // A sub-agent may have run them, and so may a script.
            let may_test = match used.effect {
                Effect::Runs => {
                    used.edits.is_empty()
                        && line.is_none_or(|line| testing::may_run_tests(&line))
                        && !tool::is_closing_command(&used.call.arguments)
                }
                effect => {
                    matches!(effect, Effect::Unknown | Effect::HandsOff) && used.edits.is_empty()
                }
            };
            latest.iter_mut().for_each(|run| run.may_be_superseded |= may_test);
            return;
        }
    };
    let output = used.output();
    *latest = Some(TestRun {
        shown_by: position,
        has_failed: testing::shows_failure(&command, &output, used.call.error.is_some()),
        command,
        next_edit: None,
        may_be_superseded: false,
        is_running: output.starts_with("Still running") || used.outcome == Outcome::Pending,
    });
}
