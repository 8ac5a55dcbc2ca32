//! Finding things in a run: who wrote what a step read, and what a finding is about.

use argus_core::{Call, CallKind, Failure, Finding, Run, Status, Step, Value};

/// The steps whose updates `reader` could see, latest first. No reader means the end of the run.
pub(crate) fn before<'a>(run: &'a Run, reader: Option<&'a Step>) -> impl Iterator<Item = &'a Step> {
    run.steps.iter().rev().filter(move |step| {
        step.status == Status::Completed
            && !step.is_subgraph()
            && reader.is_none_or(|r| step.round < r.round && !r.ancestors.contains(&step.index))
    })
}

/// What `step` changed `field` to, by returning it or in place.
pub(crate) fn written<'a>(step: &'a Step, field: &str) -> Option<&'a Value> {
    let returned = step.changes().find(|(name, _)| *name == field).map(|(_, value)| value);
    // A value that equals the default is a write too, unless the whole state was handed back.
    let restated = || step.update.get(field).filter(|_| step.code().writes.contains(field));
    returned.or_else(|| step.mutated.get(field)).or_else(restated)
}

/// The step that gave `field` the part for which `is_bad` holds.
pub(crate) fn writer<'a>(
    run: &'a Run,
    reader: &'a Step,
    field: &str,
    is_bad: impl Fn(&Value) -> bool,
) -> Option<&'a Step> {
    let mut writes =
        before(run, Some(reader)).filter_map(|step| Some((step, written(step, field)?)));
    let found = if reader.declared(field).is_some_and(|declared| declared.has_reducer) {
        writes.find(|(_, value)| is_bad(value))
    } else {
        writes.next().filter(|(_, value)| is_bad(value))
    };
    found.map(|(step, _)| step)
}

/// The fields of its input that a step or its router may have read.
pub(crate) fn reads(step: &Step) -> impl Iterator<Item = (&str, &Value)> {
    step.input.entries().filter(|(field, _)| {
        step.code().may_read(field) || step.router().is_some_and(|router| router.may_read(field))
    })
}

/// The step that a finding is on.
pub(crate) fn step_of<'a>(run: &'a Run, finding: &Finding) -> Option<&'a Step> {
    run.steps.get(finding.step? as usize)
}

/// The step that a finding's evidence names under `key`.
pub(crate) fn step_under<'a>(run: &'a Run, finding: &Finding, key: &str) -> Option<&'a Step> {
    run.steps.get(usize::try_from(finding.evidence.get(key)?.as_i64()?).ok()?)
}

/// Whether the value that a finding is about is the one that `reader` was given.
pub(crate) fn reached(run: &Run, finding: &Finding, reader: &Step) -> bool {
    let Some((field, step)) = finding.top_field().zip(step_of(run, finding)) else { return false };
    if !before(run, Some(reader)).any(|earlier| earlier.index == step.index) {
        return false;
    }
    match (finding.evidence.get(Finding::VALUE), reader.input.get(field)) {
        (Some(bad), Some(given)) => given.any(&mut |part| part == bad),
        _ => writer(run, reader, field, |_| true).is_none_or(|last| last.index <= step.index),
    }
}

/// The call that a finding is about.
pub(crate) fn call_of<'a>(run: &'a Run, finding: &Finding) -> Option<&'a Call> {
    run.call(finding.call?)
}

/// The tool whose exception the step let through.
pub(crate) fn crashed_tool(step: &Step) -> Option<&Call> {
    let error = step.error.as_ref()?;
    // A framework may wrap the exception in one of its own.
    let is_it = |own: &Failure| own.class == error.class || error.message.contains(&own.message);
    step.calls
        .iter()
        .rfind(|call| call.kind == CallKind::Tool && call.error.as_ref().is_some_and(is_it))
}
