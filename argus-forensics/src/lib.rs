//! From a run's findings, back through its data, to the first step that went wrong.
//!
//! No model is involved: the same run always gives the same answer.
//!
//! ```
//! use argus_core::{Category, Rule, Run, Severity, Step, Value};
//!
//! static STALE: Rule = Rule::new("stale", Category::Custom, "A price is out of date", "");
//!
//! let mut run = Run::default();
//! run.steps.push(Step::new("fetch", Value::NULL, Value::map([("price", 12_i64.into())])));
//! let finding = STALE.finding(Severity::Warning, "The price is a week old.").at(&run.steps[0]);
//! run.summary.detections.push(finding);
//!
//! let forensics = argus_forensics::investigate(&run).ok_or("nothing fired")?;
//! assert_eq!(forensics.root_cause.node.as_deref(), Some("fetch"));
//! # Ok::<(), &str>(())
//! ```

mod blame;
mod brief;
mod conversation;
mod crash;
mod diff;
mod diff_rows;
mod flow;
mod report;
mod trail;

use argus_core::{Category, Finding, Forensics, RootCause, Run, Severity, Status};

pub use argus_core;
pub use argus_core::RunSummary;
pub use brief::{brief, step_brief};
pub use diff::{Diff, StepDiff, compare, diff};
pub use diff_rows::DiffRow;
pub use report::{notice, verdict};
use trail::Trail;

/// Explains a run. Returns `None` if no detection fired.
pub fn investigate(run: &Run) -> Option<Forensics> {
    let is_the_crash =
        |f: &&Finding| f.category == Category::Crash && run.summary.status == Status::Failed;
    let mut trail = match run.summary.alarms().find(is_the_crash) {
        Some(finding) => crash::trace(run, finding),
        None => Trail::from_finding(run, first_alarm(run)?),
    };
    trail.follow_upstream();
    Some(trail.into_forensics())
}

/// The index of the message at the root cause, if the fault lies in one.
pub fn blamed_message(run: &Run) -> Option<usize> {
    let cause = &run.summary.forensics.as_ref().filter(|_| run.summary.is_failing())?.root_cause;
    let findings = || run.summary.detections.iter();
    let finding =
        findings().find(|finding| (finding.step, finding.call) == (cause.step, cause.call));
    let stated = finding.and_then(|finding| finding.evidence.at(Finding::MESSAGE).as_i64());
    let call = cause.call.and_then(|call| run.call(call));
    let index = stated
        .and_then(|index| u32::try_from(index).ok())
        .or_else(|| call?.reply.or(call?.asked_by));
    index.map(|index| index as usize)
}

/// What `investigate="always"` reports for a run in which nothing fired.
pub fn all_clear(run: &Run) -> Forensics {
    let mut cause = RootCause::default();
    cause.explanation = format!("No detection fired in {} steps.", run.steps.len());
    Forensics::new(cause, Vec::new(), 1.0)
}

/// Time and cost are the effects of other faults more often than their cause. A conversation may
/// get past a warning, so what spoilt its answer comes first, even if that came later.
fn first_alarm(run: &Run) -> Option<&Finding> {
    run.summary.alarms().min_by_key(|finding| {
        let is_effect = matches!(finding.category, Category::Latency | Category::Cost);
        let is_past = finding.call.is_some() && finding.severity == Severity::Warning;
        (is_effect, is_past, finding.step.unwrap_or(u32::MAX), std::cmp::Reverse(finding.severity))
    })
}
