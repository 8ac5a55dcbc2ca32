//! The rows that are written beside each run, so that no question has to read its body.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{CallKind, Run, RunSummary, Timestamp, Value};
use argus_fleet::{Facts, UseKind};
use argus_incident::Cause;

use crate::db::{Cell, Result, cells, json, listed};
use crate::runs::indexed;
use crate::stats::{BLOCK, time_bucket};
use crate::{Store, now, search_index};

/// A sum of any number of runs must fit 63 bits, whatever a span claims.
const MOST_TOKENS: u64 = 1 << 36;

pub(crate) fn name_of(kind: UseKind) -> &'static str {
    match kind {
        UseKind::Tool => "tool",
        UseKind::Model => "model",
        UseKind::Rule => "rule",
    }
}

/// What is worked out from a run before a transaction begins.
pub(crate) struct Extract {
    facts: Facts,
    causes: Vec<String>,
    places: String,
    /// `None` if they are left for the first search.
    words: Option<String>,
}

impl Extract {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        Ok(Self { words: Some(search_index::words_of(run)), ..Self::without_words(run)? })
    }

    pub(crate) fn without_words(run: &Run) -> Result<Self> {
        let tools = run.calls().filter(|call| call.kind != CallKind::Model).map(|call| &call.name);
        let places: BTreeSet<_> = run.steps.iter().map(|step| &step.node).chain(tools).collect();
        let counts = run.summary.replay.is_none() && !run.summary.is_partial();
        Ok(Self {
            facts: Facts::of(run),
            causes: Cause::all_of(run).iter().filter(|_| counts).map(Cause::key).collect(),
            places: json(&run.summary.id, &places)?,
            words: None,
        })
    }

    /// Roughly how many bytes its rows take, with their indexes.
    pub(crate) fn size(&self, head: &RunSummary) -> usize {
        const ROW: usize = 80;
        let words = self.words.as_ref().map_or(0, String::len);
        (4 + self.facts.uses.len() + head.metadata.len()) * ROW + words / 2
    }
}

fn blamed_in(run: &RunSummary) -> Option<&str> {
    let alarm = run.main_alarm()?;
    let root = run.forensics.as_ref().map(|it| &it.root_cause);
    let node = root.and_then(|root| root.node.as_deref()).or(alarm.node.as_deref());
    alarm.blamed_tool().or(node).map(indexed)
}

impl Store {
    /// Writes the facts of the run at `seq`, in place of any that its id had.
    pub(crate) fn write_facts(
        &self,
        seq: u64,
        head: &RunSummary,
        extract: &Extract,
        stored_at: Timestamp,
    ) -> Result<()> {
        let Extract { facts, causes, places, words } = extract;
        let mut started_at = head.started_at.min(now());
        let sql = "SELECT seq, started_at FROM run_facts WHERE id = $1";
        if let Some(earlier) = self.db.first(sql, cells![&head.id])? {
            // A run from a clock that is ahead must not grow younger each time that it comes.
            started_at = started_at.min(earlier.time(1));
            self.forget_facts(&[earlier.number(0)])?;
            self.db.execute("DELETE FROM failures WHERE run_id = $1", cells![&head.id])?;
        }
        let release = indexed(head.release.as_deref().unwrap_or_default());
        let columns = "seq, id, graph, release, thread_id, job, started_at, stored_at, is_stored, \
                       is_replay, is_whole, status, failing, causes, blamed, rules_version, prompt, \
                       steps, input_tokens, output_tokens, cost, duration_ms, time_bucket, places";
        let row = cells![
            seq,
            &head.id,
            indexed(&head.graph),
            release,
            head.thread_id.as_deref().map(indexed),
            head.job.as_deref().map(indexed),
            started_at,
            stored_at,
            true,
            head.replay.is_some(),
            !head.is_partial(),
            head.status.to_string(),
            facts.is_failing,
            causes.join(" "),
            blamed_in(head),
            &facts.rules_version,
            facts.prompt.as_ref(),
            facts.steps,
            head.usage.input_tokens.min(MOST_TOKENS),
            head.usage.output_tokens.min(MOST_TOKENS),
            facts.cost_usd,
            facts.duration_ms,
            time_bucket(facts.duration_ms),
            places,
        ];
        self.db.insert("run_facts", columns, &[row.to_vec()])?;
        self.write_uses(seq, facts)?;
        let attributes = argus_fleet::attributes_of(head);
        let rows = attributes
            .iter()
            .map(|(key, value)| cells![seq, indexed(key), indexed(value)].to_vec());
        self.db.insert("run_attributes", "seq, key, value", &rows.collect::<Vec<_>>())?;
        self.index(seq, words.as_deref())?;
        let hashed = |name: Option<String>| name.map(|name| Value::from(name).digest() >> 24);
        let thread = hashed(head.thread_id.clone());
        let user = hashed(argus_fleet::user_of(head));
        let row = |cause| cells![&head.id, cause, started_at, release, thread, user].to_vec();
        let rows: Vec<_> = causes.iter().map(row).collect();
        self.db.insert("failures", "run_id, cause, started_at, release, thread, person", &rows)
    }

    fn write_uses(&self, seq: u64, facts: &Facts) -> Result<()> {
        let columns = "seq, kind, name, calls, failures, empties, call_ms, input_tokens, \
                       output_tokens, cost, shape, arguments";
        let mut rows: Vec<Vec<Cell<'_>>> = Vec::new();
        for used in &facts.uses {
            let row = cells![
                seq,
                name_of(used.kind),
                indexed(&used.name),
                used.calls,
                used.failures,
                used.empties,
                used.call_ms,
                used.usage.input_tokens.min(MOST_TOKENS),
                used.usage.output_tokens.min(MOST_TOKENS),
                used.cost_usd,
                json(&facts.id, &used.shape)?,
                json(&facts.id, &used.arguments)?,
            ];
            rows.push(row.to_vec());
        }
        self.db.insert("run_uses", columns, &rows)
    }

    /// Drops what the runs at `seqs` said, and leaves their numbers.
    pub(crate) fn forget_content(&self, seqs: &[u64]) -> Result<()> {
        let seqs = listed(seqs);
        // Deleting from `unindexed_runs` waits for a search that is writing these runs' words.
        self.db.batch(&format!(
            "DELETE FROM runs WHERE seq IN ({seqs});
             DELETE FROM unindexed_runs WHERE seq IN ({seqs});
             DELETE FROM run_words WHERE rowid IN ({seqs});
             DELETE FROM run_attributes WHERE seq IN ({seqs});
             UPDATE run_facts SET is_stored = 0 WHERE seq IN ({seqs});"
        ))
    }

    /// Drops the runs at `seqs` with their numbers. Their incidents still count them.
    pub(crate) fn forget_facts(&self, seqs: &[u64]) -> Result<()> {
        self.forget_content(seqs)?;
        let seqs = listed(seqs);
        self.db.batch(&format!(
            "INSERT INTO recounts (block, causes)
             SELECT DISTINCT seq / {BLOCK}, causes FROM run_facts WHERE seq IN ({seqs});
             DELETE FROM run_facts WHERE seq IN ({seqs});
             DELETE FROM run_uses WHERE seq IN ({seqs});"
        ))
    }
}

/// The JSON of a map of texts, or nothing if it is damaged.
pub(crate) fn texts(json: &str) -> BTreeMap<String, String> {
    serde_json::from_str(json).unwrap_or_default()
}
