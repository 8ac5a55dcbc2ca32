//! Vitals for an agent that reports none, taken from its steps.

use std::hash::BuildHasher;

use argus_core::{CallKind, Status, Step, Vitals};
use rustc_hash::FxBuildHasher;

use crate::heuristics::prose;
use crate::heuristics::work::{Counting, Work, is_waiting};
use crate::repeats::Repeats;

/// Counts a run's tokens, errors and progress. A step makes progress if its update or a tool's
/// result is new to the run, or a model asked for the tool. There is no measure of coverage, which stays at 0.
#[derive(Default)]
pub struct Progress {
    vitals: Vitals,
    seen: Repeats<()>,
    has_progressed: bool,
    last_spending_round: Option<u32>,
}

impl Progress {
    /// Takes a step that has ended. Returns the run's vitals if the step spent tokens.
    pub fn observe(&mut self, step: &Step) -> Option<&Vitals> {
        let errors = step.calls.iter().filter(|call| call.error.is_some()).count() as u64;
        self.vitals.error_count += errors.max(step.error.is_some().into());
        let spent = step.usage().total();
        // Nothing can be wasted before the first token, and many runs never report any.
        if spent == 0 && self.last_spending_round.is_none() {
            return None;
        }
        self.has_progressed |= self.is_new(step) || step.status == Status::Interrupted;
        if spent == 0 {
            return None;
        }
        let is_parallel = self.last_spending_round.replace(step.round) == Some(step.round)
            && step.error.is_none();
        self.vitals.findings_count +=
            u64::from(std::mem::take(&mut self.has_progressed) || is_parallel);
        self.vitals.total_tokens = self.vitals.total_tokens.saturating_add(spent);
        Some(&self.vitals)
    }

    fn is_new(&mut self, step: &Step) -> bool {
        let mut is_new = |digest: u64| {
            let digest = FxBuildHasher.hash_one((digest, &step.ancestors));
            self.seen.see(digest, true, || ()).is_none()
        };
        let mut found = step.status == Status::Completed
            && is_new(Work::of(step, Counting::IsNotWork).digest());
        for call in step.calls.iter().filter(|call| {
            call.kind != CallKind::Model && (call.error.is_none() || call.id.is_some())
        }) {
            found |= is_new(FxBuildHasher.hash_one((
                &call.name,
                call.arguments.digest(),
                call.result.digest(),
            )));
            // A cycle of calls that a model asks for may be waiting, and has a rule of its own.
            found |= call.id.is_some()
                || call.result.any(&mut |part| part.as_str().is_some_and(prose::is_pending));
        }
        // A reply that was not recorded may have said anything.
        found |= (step.calls.iter())
            .any(|call| call.kind == CallKind::Model && call.result.as_placeholder().is_some());
        found || step.usage().total() == 0 && is_waiting(step)
    }
}
