//! Dropping old runs. Incidents and the audit log are never dropped.

use std::collections::BTreeSet;
use std::time::Duration;

use argus_core::{RunSummary, Timestamp};
use argus_incident::{Incident, fault_key};

use crate::db::{Result, cells};
use crate::runs::indexed;
use crate::{IncidentFilter, Store, StoreError};

/// SQLite's default, which a store keeps.
const PAGE_BYTES: u64 = 4096;
const SIZE_SETTING: &str = "max_store_size";
const FOLDER_SIZE: u64 = 2_000_000_000;
/// How many of an open incident's runs are kept, however full the store is.
const EXAMPLES: usize = 5;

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
pub struct Stats {
    /// Stored runs.
    pub runs: u64,
    /// Their size.
    pub bytes: u64,
}

impl Store {
    /// Drops the runs that are past `keep`, and returns how many. The file keeps its size, for
    /// new runs to fill, until [`compact`](Self::compact).
    pub fn prune(&self, keep: Retention) -> Result<u64> {
        let mut dropped =
            self.db.execute("DELETE FROM runs WHERE started_at < ?1", cells![keep.since])?;
        if let Some(count) = keep.count {
            let sql = "DELETE FROM runs WHERE seq NOT IN (SELECT seq FROM runs ORDER BY started_at DESC, seq DESC LIMIT ?1)";
            dropped += self.db.execute(sql, cells![count])?;
        }
        Ok(dropped + keep.bytes.map_or(Ok(0), |bytes| self.cut_to(bytes))?)
    }

    fn cut_to(&self, bytes: u64) -> Result<u64> {
        let mut excess = self.stats()?.bytes.saturating_sub(bytes);
        if excess == 0 {
            return Ok(0);
        }
        let examples = self.examples()?;
        let sql = "SELECT id, size FROM runs WHERE seq < (SELECT max(seq) FROM runs) ORDER BY failing, started_at, seq";
        let runs = self.db.query(sql, &[])?;
        self.db.transaction(|| {
            let mut dropped = 0;
            for run in runs.iter().filter(|run| !examples.contains(run.text(0))) {
                if excess == 0 {
                    break;
                }
                dropped +=
                    self.db.execute("DELETE FROM runs WHERE id = ?1", cells![run.text(0)])?;
                excess = excess.saturating_sub(run.number(1));
            }
            Ok(dropped)
        })
    }

    /// The ids of the runs that show what each open incident is about.
    fn examples(&self) -> Result<BTreeSet<String>> {
        self.catch_up()?;
        let mut ids = BTreeSet::new();
        for incident in self.incidents(&IncidentFilter::default())? {
            let quoted = incident.symptoms.iter().filter_map(|s| s.finding.evidence.get_str("run"));
            ids.extend(quoted.map(str::to_owned));
            ids.extend(self.runs_of(&incident)?.into_iter().take(EXAMPLES).map(|run| run.id));
        }
        Ok(ids)
    }

    fn runs_of(&self, incident: &Incident) -> Result<Vec<RunSummary>> {
        if incident.cluster_id.is_some() {
            return self.runs_during(incident);
        }
        let mut runs: Vec<RunSummary> = self.db.sound_records(
            "SELECT id, summary FROM runs WHERE started_at <= ?1 AND failing = 1 AND graph = ?2
             ORDER BY started_at DESC LIMIT 500",
            cells![incident.last_seen, indexed(&incident.subject.name)],
        )?;
        runs.retain(|run| fault_key(run).as_ref() == Some(&incident.key));
        Ok(runs)
    }

    /// How many bytes the store may hold: the size that is `named`, which it remembers, or else
    /// the last that was. Until one is, a folder may hold 2 GB and PostgreSQL has no limit.
    pub fn size_limit(&self, named: Option<u64>) -> Result<Option<u64>> {
        let known = self.setting(SIZE_SETTING)?.and_then(|text| text.parse().ok());
        let limit = match named.or(known) {
            Some(limit) => limit,
            None if self.db.folder().is_none() => return Ok(None),
            // Format 1 did not remember its size. One that is larger was told that it may be.
            None => match self.stats()?.bytes {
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
            None => self.stats()?.bytes,
        };
        if used > bytes {
            // Pages hold more than the runs' own bytes. Going a tenth under makes this rare.
            let share = bytes as f64 / used as f64 * 0.9;
            self.forget_spans(crate::now() - Duration::from_secs(300))?;
            // What else the store holds must not push out every run.
            self.cut_to(((self.stats()?.bytes as f64 * share) as u64).max(bytes / 2))?;
        }
        Ok(())
    }

    /// Gives the space of dropped runs back to the file system.
    pub fn compact(&self) -> Result<()> {
        self.db.batch(self.db.either("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);", "VACUUM runs"))
    }

    /// Counts what is stored.
    pub fn stats(&self) -> Result<Stats> {
        let row = self.db.first("SELECT count(*), CAST(sum(size) AS BIGINT) FROM runs", &[])?;
        let number = |column| row.as_ref().map_or(0, |row| row.number(column));
        Ok(Stats { runs: number(0), bytes: number(1) })
    }
}
