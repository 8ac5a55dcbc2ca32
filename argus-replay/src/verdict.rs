//! Says what a replay shows, also when it ended before its original did.

use std::collections::BTreeSet;

use argus_core::{
    Call, CallKind, Category, Finding, Kind, Message, Replay, Role, Run, Status, Step, Verdict,
};
use argus_detectors::{Yield, as_data, yield_of};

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
    /// It ended by itself, and never came to what was blamed.
    #[error(
        "the program ended without a result from `{0}`, so the replay has no verdict; if it no longer needs that, record the run again"
    )]
    NeverReached(String),
    /// The blamed tool was called with `[REDACTED]` in place of a secret.
    #[error(
        "`{0}` was given a secret that is not recorded, so its result shows nothing; --live asks the model"
    )]
    Redacted(String),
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
    if !replay.summary.is_failing() {
        verdict = match ended_early {
            Some(why) => {
                let before = match verdict {
                    Verdict::StillPassing => "with part of the run still to come",
                    _ => "before it showed whether the fault recurs",
                };
                so_far(original, replay)
                    .ok_or(Inconclusive::EndedEarly { why: why.to_owned(), before })?
            }
            None => unreached(original, replay).map_or(Ok(verdict), Err)?,
        };
    }
    let is_redacted = |call: &&Call| {
        call.arguments.any(&mut |it| it.as_str().is_some_and(|it| it.contains("[REDACTED]")))
    };
    if let Some(tool) =
        blamed_tool(original).filter(|_| verdict == Verdict::StillFailing && ended_early.is_some())
        && calls_of(original, tool).iter().any(is_redacted)
    {
        return Err(Inconclusive::Redacted(tool.to_owned()));
    }
    let from_step = replay.summary.replay.as_ref().map_or(0, |link| link.from_step);
    let mut link = Replay::new(original.summary.id.clone(), from_step, verdict);
    link.ended_early = ended_early.map(str::to_owned);
    replay.summary.replay = Some(link);
    Ok(())
}

/// A program that gives up early, or exits in the tool, sets off no rule either.
fn unreached(original: &Run, replay: &Run) -> Option<Inconclusive> {
    let tool = blamed_tool(original)?;
    let replies = |run: &Run| {
        run.calls().filter(|it| it.kind == CallKind::Model && it.reply.is_some()).count()
    };
    let results = |run| {
        calls_of(run, tool).iter().filter(|it| it.reply.is_some() || !it.result.is_null()).count()
    };
    let last_reply = replay.messages.iter().rfind(|it| it.role == Role::Assistant);
    let is_cut_off =
        last_reply.is_some_and(Message::asks_for_tools) || replies(replay) < replies(original);
    // A graph that takes another way has been changed to.
    let is_rerouted = replay.steps.iter().any(|step| !step.input.is_null())
        && !last_reply.is_some_and(Message::asks_for_tools);
    let needed = blamed_visit(original, tool) + 1;
    (is_cut_off && !is_rerouted && results(replay) < needed)
        .then(|| Inconclusive::NeverReached(tool.to_owned()))
}

/// Which call of `tool` was blamed, counted from 0.
fn blamed_visit(original: &Run, tool: &str) -> usize {
    let cause = original.summary.forensics.as_ref().and_then(|found| found.root_cause.call);
    let index = cause.or(original.summary.main_alarm().and_then(|alarm| alarm.call));
    calls_of(original, tool).iter().position(|call| Some(call.index) == index).unwrap_or(0)
}

/// Many rules wait for what the model makes of a fault, so silence alone does not show a fix.
fn so_far(original: &Run, replay: &Run) -> Option<Verdict> {
    let alarm = original.summary.main_alarm()?;
    let cause = original.summary.forensics.as_ref().map(|found| &found.root_cause);
    if let Some(tool) = blamed_tool(original) {
        let then = calls_of(original, tool);
        let now = calls_of(replay, tool);
        let blamed = then.get(blamed_visit(original, tool));
        // In a loop, the first new result is where the replay ends.
        let is_new = |(old, new): &(&&Call, &&Call)| {
            Segment::of(&old.result).matches(&Segment::of(&new.result)).is_none()
                || old.error.is_some() != new.error.is_some()
        };
        let is_as_blamed = |old: &Call| blamed.is_some_and(|it| it.result == old.result);
        let mut pairs = then.iter().zip(&now).filter(|(old, _)| is_as_blamed(old));
        return match (pairs.find(is_new), now.first()) {
            (Some((old, new)), _) => judge(Some(old), new, alarm),
            // The original ended before the tool gave anything.
            (None, Some(new)) if then.is_empty() => judge(None, new, alarm),
            _ => None,
        };
    }
    // The fix may be in the node that was blamed, or in the one that could not cope with it.
    let symptom = original.steps.get(alarm.step? as usize)?;
    let has_coped = counterpart(original, symptom, replay)?.status == Status::Completed;
    let blamed = original.steps.get(cause.and_then(|cause| cause.step).or(alarm.step)? as usize)?;
    let again = counterpart(original, blamed, replay)?;
    let has_changed = blamed.error.is_some()
        || Segment::of(&blamed.update).matches(&Segment::of(&again.update)).is_none();
    (again.status == Status::Completed && has_changed || symptom.error.is_some() && has_coped)
        .then_some(Verdict::Fixed)
}

fn judge(old: Option<&Call>, new: &Call, alarm: &Finding) -> Option<Verdict> {
    let was = old.map_or(Yield::Failure, yield_of);
    let result = as_data(&new.result);
    let is_blank = result.is_null()
        || matches!(result.kind(), Kind::Text | Kind::List | Kind::Map) && result.is_empty()
        || ["None", "null"].contains(&result.as_str().unwrap_or_default());
    match yield_of(new) {
        // That may be a fix, or an error that is now swallowed.
        Yield::Something | Yield::Nothing
            if was == Yield::Failure && (is_blank || yield_of(new) == Yield::Nothing) =>
        {
            None
        }
        // The model may well go round in circles at the same answer in other words.
        Yield::Something
            if alarm.category == Category::Loop && old.is_some_and(|old| is_reworded(old, new)) =>
        {
            None
        }
        Yield::Something => Some(Verdict::Fixed),
        _ => Some(Verdict::StillFailing),
    }
}

/// Whether the new result says all that the old one did, and little more.
fn is_reworded(old: &Call, new: &Call) -> bool {
    let words = |call: &Call| -> BTreeSet<String> {
        let text = call.result.to_string().to_lowercase();
        text.split(|c: char| !c.is_alphabetic())
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let old = words(old);
    let new = words(new);
    !old.is_empty() && old.is_subset(&new) && new.len() <= 2 * old.len()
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
