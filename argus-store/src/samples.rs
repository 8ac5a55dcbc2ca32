//! Reading the facts of runs back, for statistics that SQL does not have.

use std::collections::BTreeMap;

use argus_fleet::{Facts, Use, UseKind};

use crate::db::{Conditions, Result, Row, listed};
use crate::facts::{name_of, texts};
use crate::runs::outcome_named;
use crate::{Filter, Store};

/// A run, and the plain values of its metadata.
pub(crate) type Described = (Facts, BTreeMap<String, String>);

fn facts_in(row: &Row) -> Facts {
    Facts {
        id: row.text(1).to_owned(),
        is_stored: row.number(2) == 1,
        release: row.some_text(3),
        is_failing: row.number(4) == 1,
        has_crashed: row.text(5) == "failed",
        rules_version: row.text(6).to_owned(),
        prompt: row.some_text(7),
        tokens: row.number(8),
        cost_usd: row.real(9),
        duration_ms: row.real(10).unwrap_or_default(),
        steps: row.number(11),
        outcome: outcome_named(row.text(12)),
        uses: Vec::new(),
    }
}

impl Store {
    /// The facts of the newest whole runs, without replays. What has been marked a false alarm
    /// does not count as a failure.
    pub fn sample(&self, filter: &Filter, limit: u32) -> Result<Vec<Facts>> {
        let silenced = self.false_alarms()?;
        let rows = self.newest_facts(self.conditions(filter)?, limit)?;
        let mut runs = self.with_uses(&rows, "shape")?;
        for (run, row) in runs.iter_mut().zip(&rows) {
            let causes: Vec<_> =
                row.text(13).split_whitespace().map(|key| silenced.get(key)).collect();
            if !causes.is_empty() && causes.iter().all(Option::is_some) {
                run.is_failing = false;
                run.has_crashed = false;
            }
            for tool in causes.iter().flatten().filter_map(|cause| cause.tool.as_ref()) {
                let blamed = run.uses.iter_mut().filter(|used| used.name == *tool);
                blamed.for_each(|used| (used.failures, used.empties) = (0, 0));
            }
        }
        Ok(runs)
    }

    /// The same, with each run's arguments and metadata.
    pub(crate) fn described(&self, runs: Conditions<'_>, limit: u32) -> Result<Vec<Described>> {
        let rows = self.newest_facts(runs.with("f.is_stored = 1", &[]), limit)?;
        let seqs: Vec<u64> = rows.iter().map(|row| row.number(0)).collect();
        let mut attributes = BTreeMap::<u64, BTreeMap<_, _>>::new();
        let sql =
            format!("SELECT seq, key, value FROM run_attributes WHERE seq IN ({})", listed(&seqs));
        for row in self.db.query(&sql, &[])? {
            attributes
                .entry(row.number(0))
                .or_default()
                .insert(row.text(1).into(), row.text(2).into());
        }
        let attributes = seqs.iter().map(|seq| attributes.remove(seq).unwrap_or_default());
        Ok(self.with_uses(&rows, "arguments")?.into_iter().zip(attributes).collect())
    }

    fn newest_facts(&self, runs: Conditions<'_>, limit: u32) -> Result<Vec<Row>> {
        let Conditions { sql, values } = runs.with("f.is_replay = 0 AND f.is_whole = 1", &[]);
        let sql = format!(
            "SELECT f.seq, f.id, is_stored, release, failing, status, rules_version, prompt,
                    input_tokens + output_tokens, cost, duration_ms, steps, outcome, causes
             FROM run_facts f LEFT JOIN labels ON run_id = f.id {sql}
             ORDER BY f.started_at DESC LIMIT {limit}"
        );
        self.db.query(&sql, &values)
    }

    /// `detail` is the one of the two JSON columns that is wanted.
    fn with_uses(&self, rows: &[Row], detail: &str) -> Result<Vec<Facts>> {
        let mut runs: Vec<Facts> = rows.iter().map(facts_in).collect();
        let places: BTreeMap<u64, usize> = rows.iter().map(|row| row.number(0)).zip(0..).collect();
        let sql = format!(
            "SELECT seq, kind, name, calls, failures, empties, call_ms, {detail} FROM run_uses
             WHERE seq IN ({}) AND kind <> 'rule'",
            listed(&places.keys().copied().collect::<Vec<_>>())
        );
        for row in self.db.query(&sql, &[])? {
            let is_model = row.text(1) == name_of(UseKind::Model);
            let mut used = Use {
                kind: if is_model { UseKind::Model } else { UseKind::Tool },
                name: row.text(2).to_owned(),
                calls: row.number(3),
                failures: row.number(4),
                empties: row.number(5),
                call_ms: row.real(6),
                ..Use::default()
            };
            *(if detail == "shape" { &mut used.shape } else { &mut used.arguments }) =
                texts(row.text(7));
            if let Some(at) = places.get(&row.number(0)) {
                runs[*at].uses.push(used);
            }
        }
        Ok(runs)
    }
}
