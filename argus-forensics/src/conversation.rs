//! The edges of a conversation along which blame passes.

use argus_core::{CallKind, Category, Finding, Run};

use crate::blame::Blame;
use crate::flow::{self, call_of};

/// What lies behind the fault that `finding` reports, if the conversation shows anything.
pub(crate) fn cause_of<'a>(run: &'a Run, finding: &Finding) -> Option<Blame<'a>> {
    let cause = in_sub_agent(run, finding).or_else(|| outage_before(run, finding));
    cause.map(|cause| Blame::of(run, cause)).or_else(|| who_cut_the_history(run, finding))
}

/// A tool that runs an agent fails because something failed inside it.
fn in_sub_agent<'a>(run: &'a Run, finding: &Finding) -> Option<&'a Finding> {
    let id = call_of(run, finding)?.id.as_ref().filter(|id| !id.is_empty())?;
    let is_inside = |inner: &&Finding| {
        inner.call < finding.call
            && call_of(run, inner).is_some_and(|call| call.parent.as_ref() == Some(id))
    };
    run.summary.detections.iter().filter(is_inside).max_by_key(|inner| (inner.fires(), inner.call))
}

/// A model guesses a value when the tool that should have given it was out of order.
fn outage_before<'a>(run: &'a Run, finding: &Finding) -> Option<&'a Finding> {
    let call = call_of(run, finding).filter(|_| finding.category == Category::Content)?;
    let asker = run.calls().find(|model| {
        model.kind == CallKind::Model && model.reply.is_some() && model.reply == call.asked_by
    })?;
    let earlier =
        run.calls().filter(|other| other.kind == CallKind::Tool && other.index < asker.index);
    let last = earlier.max_by_key(|other| other.index)?;
    let is_outage = |found: &&Finding| {
        found.call == Some(last.index)
            && found.evidence.at(Finding::IS_OUTAGE).as_bool() == Some(true)
    };
    run.summary.detections.iter().find(is_outage)
}

/// In a graph, the node that last rewrote the messages, and called nothing.
fn who_cut_the_history<'a>(run: &'a Run, finding: &Finding) -> Option<Blame<'a>> {
    let reader = flow::step_under(run, finding, Finding::HISTORY_OF)
        .filter(|reader| finding.step == Some(reader.index))?;
    let writer = flow::before(run, Some(reader)).find(|step| !step.message_fields.is_empty())?;
    let message = format!("`{}` rewrote the history.", writer.node);
    (writer.calls.is_empty() && writer.contract.is_some()).then(|| Blame::on_step(writer, message))
}

/// The alarm that led to a crash outside any tool: a history that the model could not take, or a
/// call that the framework gave up on.
pub(crate) fn behind_crash<'a>(run: &'a Run, crash: &Finding) -> Option<&'a Finding> {
    let alarms = || run.summary.alarms().filter(|alarm| alarm.call.is_some());
    let broke_its_request = |alarm: &&Finding| {
        let readers = [Finding::HISTORY_OF, Finding::CONSUMER_STEP]
            .map(|key| flow::step_under(run, alarm, key));
        readers.into_iter().flatten().any(|reader| Some(reader.index) == crash.step)
    };
    let is_in_a_call = flow::step_of(run, crash)
        .is_some_and(|step| step.calls.iter().any(|call| call.error.is_some()));
    let is_about_calls =
        |alarm: &&Finding| matches!(alarm.category, Category::Loop | Category::Contract);
    alarms()
        .find(broke_its_request)
        .or_else(|| alarms().filter(|_| !is_in_a_call).filter(is_about_calls).last())
}
