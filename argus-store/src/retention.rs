//! Dropping old runs. Incidents and the audit log are never dropped.

use std::collections::BTreeSet;
use std::time::Duration;

use argus_core::Timestamp;

use crate::db::{Cell, Result, cells, listed};
use crate::recurrences::EXAMPLES;
use crate::{IncidentFilter, Page, Store, StoreError};

/// SQLite's default, which a store keeps.
const PAGE_BYTES: u64 = 4096;
const SIZE_SETTING: &str = "max_store_size";
const FOLDER_SIZE: u64 = 2_000_000_000;
/// Clean runs are dropped first, which would skew every rate, so their numbers stay: those of one
/// run for each of this many bytes that the store may hold.
const BYTES_FOR_A_DROPPED_RUN: u64 = 4000;
const RUNS_AT_ONCE: usize = 200;

/// Which runs to keep. A run is dropped if it is past any limit that is set.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Retention {
    /// Those that started at this time or later.
    pub since: Option<Timestamp>,
    /// This many of the newest.
    pub count: Option<u32>,
    /// This many bytes. Clean runs go first, oldest first. The run that was stored last stays,
    /// and so do the newest examples of each open incident.
    pub bytes: Option<u64>,
}

/// How much a store holds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Size {
    /// Stored runs.
    pub runs: u64,
    /// Their size.
    pub bytes: u64,
}

impl Store {
    /// Drops the runs that are past `keep`, and returns how many. The file keeps its size, for
    /// new runs to fill, until [`compact`](Self::compact).
    pub fn prune(&self, keep: Retention) -> Result<u64> {
        let mut dropped = 0;
        if let Some(since) = keep.since {
            dropped += self.drop_where("started_at < $1", cells![since])?;
        }
        if let Some(count) = keep.count {
            let older =
                "seq NOT IN (SELECT seq FROM runs ORDER BY started_at DESC, seq DESC LIMIT $1)";
            dropped += self.drop_where(older, cells![count])?;
        }
        Ok(dropped + keep.bytes.map_or(Ok(0), |bytes| self.cut_to(bytes))?)
    }

    fn seqs(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<u64>> {
        Ok(self.db.query(sql, values)?.iter().map(|row| row.number(0)).collect())
    }

    /// Drops runs with their numbers, their labels and any spans that wait for more.
    pub(crate) fn drop_where(&self, condition: &str, values: &[Cell<'_>]) -> Result<u64> {
        let stored = self.seqs(&format!("SELECT seq FROM runs WHERE {condition}"), values)?;
        let sql = format!("SELECT seq FROM run_facts WHERE is_stored = 0 AND {condition}");
        self.drop_whole(&stored)?;
        self.drop_whole(&self.seqs(&sql, values)?)?;
        Ok(stored.len() as u64)
    }

    fn drop_whole(&self, seqs: &[u64]) -> Result<()> {
        seqs.chunks(RUNS_AT_ONCE).try_for_each(|seqs| {
            self.db.transaction(|| {
                let ids = format!("SELECT id FROM run_facts WHERE seq IN ({})", listed(seqs));
                self.db.batch(&format!(
                    "DELETE FROM labels WHERE run_id IN ({ids});
                     DELETE FROM traces WHERE id IN ({ids});
                     DELETE FROM spans WHERE trace_id IN ({ids});
                     DELETE FROM secret_marks WHERE trace_id IN ({ids});"
                ))?;
                self.forget_facts(seqs)
            })
        })
    }

    fn cut_to(&self, bytes: u64) -> Result<u64> {
        let mut excess = self.size()?.bytes.saturating_sub(bytes);
        if excess == 0 {
            return Ok(0);
        }
        let examples = self.examples()?;
        let sql = "SELECT id, size, seq FROM runs WHERE seq < (SELECT max(seq) FROM runs) ORDER BY failing, started_at, seq";
        let mut dropped = Vec::new();
        for run in self.db.query(sql, &[])?.iter().filter(|run| !examples.contains(run.text(0))) {
            if excess == 0 {
                break;
            }
            dropped.push(run.number(2));
            excess = excess.saturating_sub(run.number(1));
        }
        for seqs in dropped.chunks(RUNS_AT_ONCE) {
            self.db.transaction(|| {
                self.forget_content(seqs)?;
                self.db.batch(&format!(
                    "UPDATE run_uses SET arguments = '{{}}' WHERE seq IN ({})",
                    listed(seqs)
                ))
            })?;
        }
        let sql = "SELECT seq FROM run_facts WHERE is_stored = 0 ORDER BY started_at DESC LIMIT $1 OFFSET $2";
        self.drop_whole(&self.seqs(sql, cells![u32::MAX, bytes / BYTES_FOR_A_DROPPED_RUN])?)?;
        Ok(dropped.len() as u64)
    }

    /// The ids of the runs that show what each open incident is about.
    fn examples(&self) -> Result<BTreeSet<String>> {
        // This runs inside watched programs, which must not be the ones to migrate a store.
        if !self.is_far_from_migrated()? {
            self.catch_up()?;
        }
        let mut ids = BTreeSet::new();
        for incident in self.incidents(&IncidentFilter::default(), Page::default())? {
            let quoted =
                incident.symptoms.iter().filter_map(|it| it.finding.evidence.get_str("run"));
            ids.extend(quoted.map(str::to_owned));
            if !incident.is_of_an_agent() {
                let runs = self.runs_during(&incident)?.into_iter().take(EXAMPLES as usize);
                ids.extend(runs.map(|run| run.id));
            }
            ids.extend(incident.recurrence.into_iter().flat_map(|it| it.examples));
            ids.extend(incident.regression.into_iter().flat_map(|it| it.examples));
        }
        Ok(ids)
    }

    /// How many bytes the store may hold: the size that is `named`, which it remembers, or else
    /// the last that was. Until one is, a folder may hold 2 GB and PostgreSQL has no limit.
    pub fn size_limit(&self, named: Option<u64>) -> Result<Option<u64>> {
        let known = self.setting(SIZE_SETTING)?.and_then(|text| text.parse().ok());
        let limit = match named.or(known) {
            Some(limit) => limit,
            None if self.db.folder().is_none() => return Ok(None),
            // Format 1 did not remember its size. One that is larger was told that it may be.
            None => match self.size()?.bytes {
                ..=FOLDER_SIZE => FOLDER_SIZE,
                held => held.saturating_mul(2),
            },
        };
        if known != Some(limit) {
            self.set_setting(SIZE_SETTING, &limit.to_string())?;
        }
        Ok(Some(limit))
    }

    /// Drops runs if the store is over its [`size_limit`](Self::size_limit). For a folder it is
    /// cheap enough to call after each save.
    pub fn keep_to_size(&self, named: Option<u64>) -> Result<()> {
        let Some(bytes) = self.size_limit(named)? else { return Ok(()) };
        let pragma =
            |sql| Ok::<_, StoreError>(self.db.first(sql, &[])?.map_or(0, |row| row.number(0)));
        let used = match self.db.folder() {
            Some(_) if pragma("PRAGMA page_count")?.saturating_mul(PAGE_BYTES) <= bytes => {
                return Ok(());
            }
            Some(_) => {
                (pragma("PRAGMA page_count")? - pragma("PRAGMA freelist_count")?) * PAGE_BYTES
            }
            None => self.size()?.bytes,
        };
        if used > bytes {
            // Pages hold more than the runs' own bytes. Going a tenth under makes this rare.
            let share = bytes as f64 / used as f64 * 0.9;
            self.forget_spans(crate::now() - Duration::from_secs(300))?;
            // What else the store holds must not push out every run.
            self.cut_to(((self.size()?.bytes as f64 * share) as u64).max(bytes / 2))?;
        }
        Ok(())
    }

    /// Gives the space of dropped runs back to the file system.
    pub fn compact(&self) -> Result<()> {
        self.db.batch(self.db.either(
            "INSERT INTO run_words (run_words) VALUES ('optimize'); VACUUM; PRAGMA wal_checkpoint(TRUNCATE);",
            "VACUUM runs, run_facts, run_uses, run_attributes, run_words",
        ))
    }

    /// Counts what is stored.
    pub fn size(&self) -> Result<Size> {
        let row = self.db.first("SELECT count(*), CAST(sum(size) AS BIGINT) FROM runs", &[])?;
        let number = |column| row.as_ref().map_or(0, |row| row.number(column));
        Ok(Size { runs: number(0), bytes: number(1) })
    }
}
