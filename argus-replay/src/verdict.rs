//! Says what a replay shows, also when it ended before its original did.

use argus_core::{Call, Replay, Run, Status, Step, Verdict};
use argus_detectors::{Yield, yield_of};

use crate::gist::Segment;

/// Why a replay has no verdict.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Inconclusive {
    /// It ended before it could show whether the fault is gone.
    #[error(
        "{why}, and the replay ended there {before}, so it has no verdict; \
         --live or live=True asks the model"
    )]
    EndedEarly {
        /// What the model had no recorded reply to.
        why: String,
        /// How far it had come.
        before: &'static str,
    },
    /// It checks less than its original did.
    #[error("`{kind}` fired in the run, so its replay needs the `{option}` option too")]
    LacksCheck {
        /// The rule that fired.
        kind: String,
        /// The option that turns it on.
        option: &'static str,
    },
}

/// Fails if a rule that fired in `original` needs an option that is not among `options`.
pub fn require_checks(original: &Run, options: &[String]) -> Result<(), Inconclusive> {
    for kind in original.summary.alarms().map(|alarm| alarm.kind.to_string()) {
        let option = match kind.as_str() {
            "validator" => "validators",
            "semantic_judge" => "semantic_judge",
            "expectation" => "expect",
            kind if kind.contains('/') => "plugins",
            _ => continue,
        };
        if !options.iter().any(|name| name == option) {
            return Err(Inconclusive::LacksCheck { kind, option });
        }
    }
    Ok(())
}

/// The tool at the root of a run's fault.
pub fn blamed_tool(run: &Run) -> Option<&str> {
    let cause = run.summary.forensics.as_ref().and_then(|found| found.root_cause.tool.as_deref());
    cause.or(run.summary.main_alarm()?.blamed_tool())
}

/// Links `replay` to its `original`. `ended_early` is what the model had no recorded reply to.
pub fn conclude(
    original: &Run,
    replay: &mut Run,
    ended_early: Option<&str>,
) -> Result<(), Inconclusive> {
    let mut verdict = argus_forensics::compare(&original.summary, &replay.summary);
    if let Some(why) = ended_early.filter(|_| !replay.summary.is_failing()) {
        let before = match verdict {
            Verdict::StillPassing => "with part of the run still to come",
            _ => "before it showed whether the fault recurs",
        };
        verdict = so_far(original, replay)
            .ok_or(Inconclusive::EndedEarly { why: why.to_owned(), before })?;
    }
    let from_step = replay.summary.replay.as_ref().map_or(0, |link| link.from_step);
    let mut link = Replay::new(original.summary.id.clone(), from_step, verdict);
    link.ended_early = ended_early.map(str::to_owned);
    replay.summary.replay = Some(link);
    Ok(())
}

/// Many rules wait for what the model makes of a fault, so silence alone does not show a fix.
fn so_far(original: &Run, replay: &Run) -> Option<Verdict> {
    let alarm = original.summary.main_alarm()?;
    let cause = original.summary.forensics.as_ref().map(|found| &found.root_cause);
    if let Some(tool) = blamed_tool(original) {
        let index = cause.and_then(|cause| cause.call).or(alarm.call);
        let (then, now) = (calls_of(original, tool), calls_of(replay, tool));
        let nth = then.iter().position(|call| Some(call.index) == index).unwrap_or(0);
        // In a loop, the first new result is where the replay ends.
        let is_new = |(old, new): &(&&Call, &&Call)| {
            Segment::of(&old.result).matches(&Segment::of(&new.result)).is_none()
                || old.error.is_some() != new.error.is_some()
        };
        let is_as_blamed = |old: &Call| then.get(nth).is_some_and(|it| it.result == old.result);
        let mut pairs = then.iter().zip(&now).filter(|(old, _)| is_as_blamed(old));
        return match (pairs.find(is_new), now.first()) {
            (Some((old, new)), _) => judge(Some(old), new),
            // The original ended before the tool gave anything.
            (None, Some(new)) if then.is_empty() => judge(None, new),
            _ => None,
        };
    }
    let blamed = original.steps.get(cause.and_then(|cause| cause.step).or(alarm.step)? as usize)?;
    let again = counterpart(original, blamed, replay)?;
    counterpart(original, original.steps.get(alarm.step? as usize)?, replay)?;
    let has_changed = blamed.error.is_some()
        || Segment::of(&blamed.update).matches(&Segment::of(&again.update)).is_none();
    (again.status == Status::Completed && has_changed).then_some(Verdict::Fixed)
}

fn judge(old: Option<&Call>, new: &Call) -> Option<Verdict> {
    match yield_of(new) {
        Yield::Something => Some(Verdict::Fixed),
        // That may be a fix, or an error that is now swallowed.
        Yield::Nothing if old.is_none_or(|old| yield_of(old) == Yield::Failure) => None,
        _ => Some(Verdict::StillFailing),
    }
}

fn calls_of<'a>(run: &'a Run, tool: &str) -> Vec<&'a Call> {
    run.calls().filter(|call| call.name == tool).collect()
}

/// The same visit to the same node.
fn counterpart<'a>(original: &Run, step: &Step, replay: &'a Run) -> Option<&'a Step> {
    let is_earlier = |other: &&Step| other.node == step.node && other.index < step.index;
    let visit = original.steps.iter().filter(is_earlier).count();
    replay.steps.iter().filter(|other| other.node == step.node).nth(visit)
}
