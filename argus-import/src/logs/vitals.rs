//! The snapshots that `agent_vitals` exports. Each attempt at a mission is a run.

use std::collections::BTreeMap;

use argus_core::{Event, Step, Transcript, Usage, Value};

use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{count, optional_text, text, time};

pub(super) const FORMAT: Format = Format {
    name: "agent_vitals",
    recognises: is_snapshot,
    layout: Layout::Stream(|| Box::new(Missions::default())),
};

fn is_snapshot(record: &Value) -> bool {
    record.at("signals").get("findings_count").is_some()
}

/// By the ids of the mission and of the attempt. Several may write to one file at once.
#[derive(Default)]
struct Missions(BTreeMap<[String; 2], Vec<Value>>);

impl Reader for Missions {
    fn take(&mut self, record: &Value, _output: &mut Output<'_>) -> Outcome {
        if is_snapshot(record) {
            let ids = ["mission_id", "run_id"].map(|key| text(record, &[key]).to_owned());
            self.0.entry(ids).or_default().push(record.clone());
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        for ([mission, _], snapshots) in std::mem::take(&mut self.0) {
            let Some(first) = snapshots.first() else { continue };
            let identity = ["mission_id", "run_id", "timestamp"].map(|key| first.at(key).clone());
            let id = format!("{:016x}", Value::list(identity).digest());
            let name = if mission.is_empty() { "mission" } else { &mission };
            let mut transcript =
                Transcript::new(id, name, time(first.at("timestamp")).unwrap_or(output.now));
            let summary = &mut transcript.run.summary;
            summary.thread_id = optional_text(first, &["thread_id"]);
            summary.metadata = Value::map([("run_id", first.at("run_id").clone())]);
            summary.imported_size = Some(snapshots.len() as u64);
            summary.usage = usage(&snapshots);
            for snapshot in snapshots {
                let mut step = Step::new("step", Value::NULL, snapshot);
                step.started_at = time(step.update.at("timestamp")).unwrap_or(transcript.ended_at);
                transcript.ended_at = transcript.ended_at.max(step.started_at);
                transcript.events.push(Event::MissionStep(Box::new(step)));
            }
            output.hand_over(transcript);
        }
    }
}

/// An agent reports totals, which fall only at a restart, or each call's own counts, which often do.
fn usage(snapshots: &[Value]) -> Usage {
    let total = |key| {
        let counts: Vec<u64> =
            snapshots.iter().map(|one| count(one.at("signals"), &[key])).collect();
        let peaks: Vec<u64> =
            counts.chunk_by(|a, b| a <= b).filter_map(|rise| rise.last().copied()).collect();
        let are_totals = peaks.len().saturating_sub(1) * 5 <= counts.len();
        if are_totals { peaks } else { counts }.into_iter().fold(0, u64::saturating_add)
    };
    Usage::new(total("prompt_tokens"), total("completion_tokens"))
}
