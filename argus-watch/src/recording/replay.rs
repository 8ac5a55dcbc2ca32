//! A recording that takes over the first steps of an earlier run.

use std::sync::Arc;
use std::time::Duration;

use argus_core::{CallKind, Category, Contract, Finding, Replay, Run, RunSummary, Severity};

use super::Recording;

pub(super) struct Original {
    summary: RunSummary,
    copied_steps: u32,
    patched_fields: Vec<String>,
}

impl Recording {
    /// Makes this recording a replay of `original`, and copies one step for each of `contracts`.
    /// The detectors see those steps again, so a fault that lies before the replayed part stays
    /// a fault, unless it is in one of `patched_fields`.
    pub fn replay(
        &mut self,
        original: &Run,
        contracts: Vec<Option<Contract>>,
        patched_fields: Vec<String>,
    ) {
        self.run.input = original.input.clone();
        let messages: Vec<_> = original.messages.iter().cloned().map(Arc::new).collect();
        let message = |index: u32| messages.get(index as usize).map(Arc::clone);
        for (step, contract) in original.steps.iter().zip(contracts) {
            let mut copy = step.clone();
            copy.contract = contract;
            let took = Duration::try_from_secs_f64(step.duration_ms / 1000.0).unwrap_or_default();
            let calls = std::mem::take(&mut copy.calls);
            let index = self.push_step(copy);
            for mut call in calls {
                let mut reply = call.reply.take().and_then(message).map(Arc::unwrap_or_clone);
                if call.kind == CallKind::Model {
                    let given =
                        call.given.iter().flat_map(|range| range.clone().map_while(message));
                    self.set_history(Some(index), &given.collect::<Vec<_>>());
                } else {
                    // The step's update has the result's message.
                    reply = None;
                }
                self.add_call_to(index, call, reply);
            }
            self.end_step(index, step.status, step.started_at + took);
        }
        let copied_steps = self.run.steps.last().map_or(0, |last| last.index + 1);
        self.run.http =
            original.http.iter().filter(|made| made.step < copied_steps).cloned().collect();
        self.original =
            Some(Original { summary: original.summary.clone(), copied_steps, patched_fields });
    }
}

impl Original {
    pub(super) fn settle_copied_steps(&self, run: &mut Run) {
        let is_copied =
            |finding: &Finding| finding.step.is_some_and(|step| step < self.copied_steps);
        let before = &self.summary.detections;
        let found = &mut run.summary.detections;
        // The copies are redacted and cut, which a rule may mistake for a fault.
        let has_marker = |finding: &Finding| {
            ["[REDACTED]", "[TRUNCATED"].iter().any(|mark| finding.message.contains(mark))
        };
        found
            .retain(|f| !is_copied(f) || !has_marker(f) || before.iter().any(|old| old.is_same(f)));
        // Validators and the judge do not see the copies again, and the copies did not run.
        let is_unrepeated = |old: &&Finding| {
            old.evidence.get(Finding::IS_OBSERVED).is_some()
                || old.category == Category::Custom
                || old.kind == crate::roster::SEMANTIC_JUDGE.kind
        };
        for old in before.iter().filter(|old| is_copied(old)).filter(is_unrepeated) {
            if !found.iter().any(|new| new.is_same(old)) {
                found.push(old.clone());
            }
        }
        for finding in found.iter_mut().filter(|finding| is_copied(finding)) {
            let meant = finding.evidence.get_str(Finding::MEANT);
            if self
                .patched_fields
                .iter()
                .any(|field| [finding.top_field(), meant].contains(&Some(field)))
            {
                finding.severity = Severity::Info;
            }
        }
        found.sort_by_key(|finding| finding.step.unwrap_or(u32::MAX));
    }

    pub(super) fn link(&self, run: &mut Run) {
        let verdict = argus_forensics::compare(&self.summary, &run.summary);
        run.summary.replay = Some(Replay::new(self.summary.id.clone(), self.copied_steps, verdict));
    }
}
