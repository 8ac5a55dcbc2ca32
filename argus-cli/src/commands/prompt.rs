//! `show --prompt`: a brief for a coding assistant.

use std::io::{self, Write};

use argus_core::{Run, printable};
use argus_watch::{Options, Watch};

pub(super) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", argus_forensics::brief(run))?;
    let Some(alarm) = run.summary.main_alarm() else { return Ok(()) };
    if let Ok(watch) = Watch::new(Options::default())
        && let Some(rule) = watch.roster().rules().find(|rule| rule.kind == alarm.kind)
    {
        writeln!(out, "\nAbout the rule `{}`: {}. {}", rule.kind, rule.summary, rule.explanation)?;
    }
    let cause = run.summary.forensics.as_ref().map_or(alarm.step, |found| found.root_cause.step);
    let from = cause.map(|step| format!(" --from {step}")).unwrap_or_default();
    writeln!(
        out,
        "\nTask: fix the root cause, not the later symptom. Then check the fix, which should print \
         \"fixed\":\n    argus replay {} --graph MODULE:ATTR{from}\n\
         If it stops at an effect, ask before adding --live, which lets every effect really happen.",
        printable(&run.summary.id)
    )
}
