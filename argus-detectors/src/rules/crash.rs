use argus_core::{Category, Ending, Failure, Finding, Probe, Rule, Severity, Signal, Sink};
use argus_core::{Status, Step, Timestamp};

use crate::Settings;

pub(super) static RULE: Rule = Rule::new(
    "crash",
    Category::Crash,
    "An exception ended the run",
    "Fires on the innermost step that raised the exception which reached the caller. An attempt \
     that was retried, or an exception that an outer node caught, is only noted. Interrupts and \
     cancellation are not crashes.\n\n\
     Read the root cause first: the node that raised is often not the one at fault.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(Crashes::default())
}

#[derive(Default)]
struct Crashes {
    /// The failed steps that no later attempt has made up for.
    standing: Vec<Attempt>,
    is_graph: bool,
}

struct Attempt {
    finding: Finding,
    failure: Failure,
    round: u32,
    ancestors: Vec<u32>,
}

fn describe(who: &str, failure: &Failure, severity: Severity) -> Finding {
    let line = failure.traceback.last().and_then(|place| place.rsplit(['/', '\\']).next());
    let place = line.map(|line| format!(" (at {line})")).unwrap_or_default();
    RULE.finding(severity, format!("{who} raised {}{place}", failure.brief()))
        .with_evidence(Finding::EXCEPTION, failure.specific_class().unwrap_or(&failure.class))
}

impl Crashes {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        self.is_graph |= step.contract.is_some() || !step.input.is_null();
        let failure = step.error.as_ref().filter(|_| step.status == Status::Failed);
        let is_inner = |attempt: &Attempt| attempt.ancestors.contains(&step.index);
        let came_from_inside = self
            .standing
            .iter()
            .any(|a| is_inner(a) && failure.is_some_and(|f| came_from(f, &a.failure)));
        self.standing.retain(|attempt| {
            let is_retried = attempt.round == step.round
                && attempt.finding.node.as_ref() == Some(&step.node)
                && failure.is_some_and(|failure| is_same(failure, &attempt.failure));
            !is_retried && (came_from_inside || !is_inner(attempt))
        });
        if let Some(failure) = failure.filter(|_| !came_from_inside) {
            let mut finding =
                describe(&format!("`{}`", step.node), failure, Severity::Info).at(step);
            if let Some(tool) = step.tool_that_raised() {
                finding = finding.with_evidence("tool", &*tool.name);
            }
            sink.raise(finding.clone());
            let failure = failure.clone();
            let ancestors = step.ancestors.clone();
            self.standing.push(Attempt { finding, failure, round: step.round, ancestors });
        }
    }

    fn end(&self, ending: &Ending, sink: &mut dyn Sink) {
        let Some(failure) = ending.error.as_ref().filter(|_| ending.status == Status::Failed)
        else {
            return;
        };
        sink.raise(
            match self.standing.iter().rfind(|attempt| came_from(failure, &attempt.failure)) {
                Some(attempt) => attempt.finding.clone().with_severity(Severity::Critical),
                None if self.is_graph => describe("The graph", failure, Severity::Critical),
                None => {
                    let open = ending.unanswered.last();
                    let who = open
                        .map(|call| format!("With a call to `{}` open, the program", call.name));
                    describe(who.as_deref().unwrap_or("The program"), failure, Severity::Critical)
                }
            },
        );
    }
}

fn is_same(a: &Failure, b: &Failure) -> bool {
    (&a.class, &a.message) == (&b.class, &b.message)
}

/// Python turns a `StopIteration` into a `RuntimeError` as it leaves a generator or a coroutine.
fn came_from(outer: &Failure, inner: &Failure) -> bool {
    let is_converted = outer.class == "RuntimeError"
        && ["StopIteration", "StopAsyncIteration"].contains(&&*inner.class)
        && (outer.message.contains(&inner.class) || outer.message.is_empty());
    is_converted || is_same(outer, inner)
}

impl Probe for Crashes {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::Step(step) => self.step(step, sink),
            Signal::End(ending) => self.end(ending, sink),
            _ => {}
        }
    }
}
