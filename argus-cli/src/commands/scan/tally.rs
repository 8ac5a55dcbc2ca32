//! What a scan says at its end: the commonest causes, and what it did not judge.

use std::collections::BTreeMap;
use std::io::{self, Write};

use argus_core::{RunSummary, Severity, excerpt};

use crate::remark;
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, count, span, style_of};

const MOST_CAUSES: usize = 5;
const MOST_NAMES: usize = 3;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) runs: u64,
    pub(super) failing: u64,
    /// Files that an earlier scan had read.
    pub(super) unchanged: u64,
    /// Files in a folder that are not logs.
    pub(super) skipped: Vec<String>,
    unread: Vec<String>,
    /// By the run's name, the rule, and the tool or node at fault.
    causes: BTreeMap<(String, String, String), Cause>,
}

struct Cause {
    runs: u64,
    severity: Severity,
    example: String,
}

impl Tally {
    pub(super) fn add(&mut self, run: &RunSummary) {
        self.runs += 1;
        self.unread.extend(run.unread.first().cloned());
        let Some(alarm) = run.main_alarm() else { return };
        self.failing += 1;
        let place = alarm.tool.clone().or(alarm.node.clone()).unwrap_or_default();
        let first = Cause { runs: 0, severity: alarm.severity, example: run.id.clone() };
        self.causes.entry((run.graph.clone(), alarm.kind.clone(), place)).or_insert(first).runs +=
            1;
    }

    pub(super) fn print_remarks(&self) {
        if !self.skipped.is_empty() {
            let names = self.skipped[..self.skipped.len().min(MOST_NAMES)].join(", ");
            let more = if self.skipped.len() > MOST_NAMES { ", and others" } else { "" };
            let files = count(self.skipped.len() as u64, "file");
            remark(&format!("{files} skipped, in no known format: {names}{more}"));
        }
        if self.unchanged > 0 {
            let files = count(self.unchanged, "file");
            remark(&format!("{files} unchanged since an earlier scan, whose verdicts count"));
        }
        remark(&format!("{} scanned, {} with findings", count(self.runs, "run"), self.failing));
        if let Some(example) = self.unread.first() {
            let runs = count(self.unread.len() as u64, "run");
            remark(&format!("{runs} not all read, such as {example}"));
        }
    }

    /// The causes that spoiled the most runs.
    pub(super) fn print_causes(&self, out: &mut Terminal) -> io::Result<()> {
        let mut causes: Vec<_> = self.causes.iter().collect();
        causes.sort_by_key(|(_, cause)| {
            std::cmp::Reverse((cause.runs, cause.severity == Severity::Critical))
        });
        let rows = causes.iter().take(MOST_CAUSES).map(|((name, kind, place), cause)| {
            vec![
                span(BOLD, count(cause.runs, "run")),
                span(style_of(cause.severity), kind),
                span(PLAIN, format!("{} in {}", excerpt(place, 40), excerpt(name, 40))),
                span(DIM, format!("such as {}", cause.example)),
            ]
        });
        out.heading("Commonest causes")?;
        out.table("  ", rows.collect())?;
        out.flush()
    }
}
