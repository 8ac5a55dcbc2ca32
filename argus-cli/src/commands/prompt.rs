//! The brief for a coding assistant, which `show --prompt` and `mcp` both give.

use std::path::Path;

use argus_core::Run;
use argus_watch::{Options, Watch};

use super::conversation;
use crate::context::Context;
use crate::programs::{self, for_a_shell, is_sealable};
use crate::source;

const MESSAGES_QUOTED: usize = 8;
const LONGEST_PART: usize = 300;

pub(super) fn brief(run: &Run, context: &Context) -> anyhow::Result<String> {
    let mut text = argus_forensics::brief(run) + "\n";
    if !run.messages.is_empty() {
        let start = conversation::start_around_cause(run, MESSAGES_QUOTED);
        text += &format!("\nOf its {} messages:\n", run.messages.len());
        text += &conversation::as_text(run, start, MESSAGES_QUOTED, LONGEST_PART);
    }
    let Some(alarm) = run.summary.main_alarm() else { return Ok(text) };
    let root = context.sources.project_root();
    let options = context.options()?;
    if let Some((path, lines)) = source::at_cause(run, root, &options) {
        text += &format!("\nToday's source, in {path}:\n{lines}");
    }
    if let Some(rule) =
        Watch::new(Options::default())?.roster().rules().find(|it| it.kind == alarm.kind)
    {
        text +=
            &format!("\nAbout the rule `{}`: {}. {}\n", rule.kind, rule.summary, rule.explanation);
    }
    let cause = run.summary.forensics.as_ref().map(|found| &found.root_cause);
    let step = cause.map_or(alarm.step, |cause| cause.step);
    text += "\nTask: fix the root cause, not the later symptom. ";
    let Some((arguments, advice)) = replay_arguments(run, step, root) else {
        return Ok(
            text + "Then run the program again with `argus run`, which should find nothing.\n"
        );
    };
    if alarm.kind == "expectation" && options.expect.is_empty() {
        text +=
            "Copy the program's `expect` rules into argus.yaml, where a replay looks for them. ";
    }
    text += &format!(
        "Then check the fix from the project's root, which should print \"fixed\".{advice}\n    \
         argus replay {} {arguments}\n\
         If it stops at an effect, ask before adding --live, which lets every effect really happen.\n",
        for_a_shell(&run.summary.id),
    );
    Ok(text)
}

/// What follows the run's id, and what to know before running it.
fn replay_arguments(run: &Run, step: Option<u32>, root: &Path) -> Option<(String, &'static str)> {
    let from = step.map(|step| format!(" --from {step}")).unwrap_or_default();
    match programs::guess(run, root) {
        Some(program) if program.graph.is_some() => {
            Some((programs::arguments_for(&program) + &from, ""))
        }
        Some(program) if is_sealable(&program.command) => {
            Some((programs::arguments_for(&program), ""))
        }
        Some(program) => Some((
            format!("--real-tools {}", programs::arguments_for(&program)),
            " Ask first, since this program's tools will really run.",
        )),
        None => programs::is_of_a_graph(run).then(|| {
            (
                format!("--graph MODULE:ATTR{from}"),
                " Put the graph's module and name for MODULE:ATTR.",
            )
        }),
    }
}
