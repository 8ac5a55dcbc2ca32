use argus_core::{Category, Role, Rule, Severity, Value, excerpt};

use crate::conversation::{Check, Log, Report, Turn, speaker};
use crate::heuristics::{testing, tool};

pub(super) static RULE: Rule = Rule::new(
    "untested_claim",
    Category::Content,
    "The answer says that the tests pass, and their last run does not show that",
    "Critical when their last run failed, and a warning when code was edited after it. An answer \
     that only expects them to pass does not count, nor does one that tells of the failures. \
     Neither does an edit of documentation, or one that a script or a sub-agent may have tested.\n\n\
     Have the agent run the tests after its last edit, or run them yourself in a hook.",
);

#[derive(Default)]
pub(super) struct UntestedClaim;

impl Check for UntestedClaim {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(run) = log.last_test_run.as_ref().filter(|run| !run.may_be_superseded) else {
            return;
        };
        // Between turns, the user may have changed the code or run the tests.
        let is_of_this_turn = |position: usize| position + turn.uses.len() >= log.uses.len();
        let Some((said, who)) = closing_words(log, turn).filter(|_| turn.is_whole()) else {
            return;
        };
        let command = excerpt(&run.command, 80);
        let (severity, blamed, why) = match run.next_edit.filter(|edit| is_of_this_turn(*edit)) {
            _ if run.has_failed && is_of_this_turn(run.shown_by) => {
                (Severity::Critical, run.shown_by, format!("The last run of `{command}` failed"))
            }
            Some(edit) => {
                let file = log.uses[edit].edits.first().map_or("", |edit| edit.file_name());
                (
                    Severity::Warning,
                    edit,
                    format!("`{file}` was edited after the last run of `{command}`"),
                )
            }
            None => return,
        };
        let said = said.as_str().unwrap_or_default();
        if testing::claims_tests_pass(said) {
            let message =
                format!("{why}. Then {who} said that the tests pass: \"{}\".", excerpt(said, 100));
            report.raise(log.uses[blamed].place(RULE.finding(severity, message)));
        }
    }
}

/// The turn's answer, or what the agent said as it submitted its work, and who said it.
fn closing_words(log: &Log, turn: &Turn<'_>) -> Option<(Value, String)> {
    let last = log.messages.iter().rfind(|message| message.role == Role::Assistant)?;
    let submits = last.tool_calls().any(|(.., arguments)| tool::is_closing_command(arguments));
    if submits && turn.ending.is_some() {
        return Some((last.text(), speaker(last.agent.as_deref(), last.node.as_deref())));
    }
    turn.answer.map(|answer| (answer.text.clone(), answer.speaker()))
}
