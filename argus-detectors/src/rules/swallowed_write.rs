use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Sink, Status, Step, Timestamp};

use crate::Settings;
use crate::heuristics::{answer, deed, failure, fresh, prose};

pub(super) static RULE: Rule = Rule::new(
    "swallowed_write",
    Category::ToolError,
    "A node catches the failure of a change, and the run reports it as done",
    "Fires when a call that saves, sends or changes something raises, the node carries on, and \
     that node or a later one says that the thing was saved, sent or changed. A retry, another \
     way of doing the job, a flag in the update or an admission is fine. So is a failure of \
     logging, metrics or a cache.\n\n\
     Let the exception propagate, or report success only after the call has returned.",
);

const MOST_OPEN: usize = 50;

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(SwallowedWrites::default())
}

#[derive(Default)]
struct SwallowedWrites {
    open: Vec<(Finding, Attempt)>,
}

struct Attempt {
    verb: String,
    /// Whether the node is named after the call, so that any claim of success is about it.
    is_the_job: bool,
}

impl SwallowedWrites {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        // The node has run again, which may be a retry.
        self.open.retain(|(finding, _)| finding.node.as_ref() != Some(&step.node));
        for caught in &step.observed.caught {
            let is_untold = !caught.is_pause && !caught.is_expected && caught.flags.is_empty();
            if let Some(verb) = deed::verb_of(&caught.attempt).filter(|_| is_untold)
                && caught.fallbacks.is_empty()
                && self.open.len() < MOST_OPEN
            {
                let call = caught.attempt.split(' ').next().unwrap_or_default();
                let message =
                    format!("`{}` carried on after {} from `{call}`.", step.node, caught.name);
                let finding = RULE.finding(Severity::Critical, message).at(step);
                let is_the_job = deed::is_named_after(&step.node, &caught.attempt);
                self.open.push((super::about(caught, finding), Attempt { verb, is_the_job }));
            }
        }
        if self.open.is_empty() {
            return;
        }
        if prose::step_says(step, None, prose::admits_failure)
            || !failure::reported_by(step).is_empty()
        {
            return self.open.clear();
        }
        for (mut finding, _) in self.open.extract_if(.., |(_, it)| reports_done(step, it)) {
            finding.message += &format!(" Then `{}` reported it as done.", step.node);
            sink.raise(finding.with_evidence(Finding::CONSUMER_STEP, step.index));
        }
    }
}

fn reports_done(step: &Step, Attempt { verb, is_the_job }: &Attempt) -> bool {
    fresh::says(step, |text| {
        deed::is_reported(verb, text) || *is_the_job && answer::claims_success(text)
    }) || step
        .changes()
        .any(|(field, value)| value.as_bool() == Some(true) && deed::is_reported(verb, field))
}

impl Probe for SwallowedWrites {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        if let Signal::Step(step) = signal
            && step.status == Status::Completed
            && !step.is_subgraph()
        {
            self.step(step, sink);
        }
    }
}
