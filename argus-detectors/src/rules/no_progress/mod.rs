mod counting;

use argus_core::Timestamp;
use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Sink, Status, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;
use crate::heuristics::work::{Counting, Work, is_waiting};
use crate::heuristics::{failure, prose};
use crate::repeats::{self, Origin, Repeats};
use counting::IdleLaps;

pub(super) static RULE: Rule = Rule::new(
    "no_progress",
    Category::Loop,
    "A cycle of nodes keeps producing the same updates",
    "Warns when a node gives the same update for the third time with nothing new anywhere in \
     between, and is critical from the sixth. Counters of attempts or hops are not progress; a \
     position in the work is. It also warns when a loop changes only a counter until it runs out \
     of attempts, and the run goes on as if it had worked. Polling, parallel workers, and up to five retries of a failing \
     call do not count.\n\n\
     Feed the last attempt and its feedback into the next one, or leave the cycle when nothing \
     changes.",
);

/// A cycle that shows no work may be doing it outside the state, so it gets much longer.
const IDLE_ROUNDS: u32 = 100;

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(NoProgress::default())
}

#[derive(Default)]
struct NoProgress {
    by_parent: FxHashMap<Option<u32>, Cycle>,
}

#[derive(Default)]
struct Cycle {
    repeats: Repeats<Origin>,
    /// The latest round, and its updates. The same one again is a parallel worker's.
    round: u32,
    in_round: FxHashSet<u64>,
    raised: Option<Finding>,
    has_alarm: bool,
    idle: IdleLaps,
}

fn is_failing(step: &Step) -> bool {
    step.update.any(&mut failure::is_failure)
}

impl Cycle {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        let work = Work::of(step, Counting::MayBeWork);
        // A person who answers a pause is new input.
        if work.involves_tools || step.status == Status::Interrupted {
            return self.repeats.progress();
        }
        if std::mem::replace(&mut self.round, step.round) != step.round {
            self.in_round.clear();
        }
        let is_parallel = !self.in_round.insert(work.digest());
        let Some((times, first)) =
            self.repeats.see(work.digest(), !is_parallel, || Origin::of(step))
        else {
            if let Some(finding) = self.raised.take()
                && finding.severity < Severity::Critical
                && finding.node.as_ref() == Some(&step.node)
                && step.routes.iter().all(|route| route != "__end__" || step.router().is_some())
                && !prose::step_says(step, None, prose::admits_failure)
            {
                sink.clear(&finding);
                self.has_alarm = false;
            }
            return;
        };
        let Some(severity) = repeats::severity(times) else { return };
        if is_waiting(step) || severity < Severity::Critical && is_failing(step) {
            if is_waiting(step) {
                self.repeats.progress();
            }
            return;
        }
        let is_other_node =
            self.raised.as_ref().is_some_and(|f| f.node.as_ref() != Some(&step.node));
        if is_other_node || !work.is_substantial && (times < IDLE_ROUNDS || !step.update.is_empty())
        {
            return;
        }
        let first = self.raised.as_ref().and_then(Origin::of_finding).unwrap_or(first);
        let message = format!(
            "`{}` gave the same update {times} times, with nothing new in between: {}.",
            step.node,
            step.update.brief()
        );
        let finding = first.place(RULE.finding(severity, message)).with_evidence("times", times);
        sink.raise(finding.clone());
        self.raised = Some(finding);
        self.has_alarm = true;
    }
}

impl NoProgress {
    fn end(&mut self, parent: Option<u32>, sink: &mut dyn Sink) {
        let cycle = self.by_parent.remove(&parent).filter(|cycle| !cycle.has_alarm);
        cycle.and_then(|cycle| cycle.idle.finding()).into_iter().for_each(|it| sink.raise(it));
    }
}

impl Probe for NoProgress {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        if let Signal::End(ending) = signal
            && ending.status == Status::Completed
        {
            self.end(None, sink);
        }
        let Signal::Step(step) = signal else { return };
        if step.has_children {
            self.end(Some(step.index), sink);
        }
        if matches!(step.status, Status::Completed | Status::Interrupted) {
            let cycle = self.by_parent.entry(step.parent()).or_default();
            cycle.idle.step(step);
            cycle.step(step, sink);
        }
    }
}
