//! Gives the runs and incidents that store format 1 holds what later ones are stored with.

use std::collections::BTreeSet;

use argus_core::{Run, RunSummary};
use argus_incident::{Cause, Incident, Recurrence};

use crate::db::{Result, Row, cells};
use crate::facts::Extract;
use crate::runs::indexed;
use crate::{Store, codec, now};

const ADOPTED: &str = "adopted_incidents";
const RUNS_AT_ONCE: u32 = 100;
const TELL_EVERY: usize = 10_000;

impl Store {
    /// Whether more than a moment's work is left.
    pub(crate) fn is_far_from_migrated(&self) -> Result<bool> {
        let sql = "SELECT (SELECT count(*) FROM runs) - (SELECT count(*) FROM run_facts WHERE is_stored = 1)";
        Ok(self.db.first(sql, &[])?.is_some_and(|row| row.number(0) > RUNS_AT_ONCE.into()))
    }

    /// Writes the facts of the runs in a range that have none.
    pub(crate) fn fill_in_facts(&self, mut after: u64, up_to: u64) -> Result<()> {
        let lacking = "NOT EXISTS (SELECT 1 FROM run_facts WHERE run_facts.seq = runs.seq)";
        let next = format!(
            "SELECT id, summary, body, seq FROM runs WHERE seq > $1 AND seq <= $2 AND {lacking} ORDER BY seq LIMIT $3"
        );
        // The lock keeps a replica from replacing the run meanwhile.
        let lock = self.db.either("", "FOR UPDATE");
        let still_lacking = format!("SELECT 1 FROM runs WHERE seq = $1 AND {lacking} {lock}");
        let mut done = 0;
        loop {
            let rows = self.db.query(&next, cells![after, up_to, RUNS_AT_ONCE])?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = last.number(3);
            // A damaged run must not stop every later one from being counted.
            let batch: Vec<_> = rows.iter().filter_map(|row| self.extract(row)).collect();
            self.db.exclusively(|| {
                for (seq, head, extract) in &batch {
                    if self.db.first(&still_lacking, cells![*seq])?.is_some() {
                        self.write_facts(*seq, head, extract, head.started_at.min(now()))?;
                    }
                }
                Ok(())
            })?;
            done += rows.len();
            if done.is_multiple_of(TELL_EVERY) {
                tracing::info!("bringing the store up to date: {done} runs so far");
            }
        }
    }

    fn extract(&self, row: &Row) -> Option<(u64, RunSummary, Extract)> {
        let mut run = Run::default();
        run.summary = row.record().ok()?;
        let mut run = codec::decode(run.summary.clone(), row.bytes(2)).unwrap_or(run);
        run.summary.release = argus_fleet::release_in(&run.summary.metadata);
        self.prices.apply(&mut run);
        let extract = Extract::of(&run).ok()?;
        Some((row.number(3), run.summary, extract))
    }

    /// Format 1 opened a new incident each time that a fault came back, and kept the faults of all
    /// a node's tools in one. The latest incident of each cause goes on, and the others are history.
    pub(crate) fn adopt_incidents(&self) -> Result<()> {
        if self.setting(ADOPTED)?.is_some() {
            return Ok(());
        }
        let sql = "SELECT id, body FROM incidents WHERE cause IS NULL AND cluster IS NULL AND scope LIKE 'graph:%'
                   ORDER BY live DESC, last_seen DESC";
        self.db.execute("DELETE FROM incidents WHERE stage = 'detection'", &[])?;
        for row in self.db.query(sql, &[])? {
            self.db.exclusively(|| {
                let claim = "UPDATE incidents SET cause = '' WHERE id = $1 AND cause IS NULL";
                let is_ours = self.db.execute(claim, cells![row.text(0)])? == 1;
                row.record().ok().filter(|_| is_ours).map_or(Ok(()), |old| self.adopt(old))
            })?;
        }
        self.set_setting(ADOPTED, "yes")
    }

    fn adopt(&self, old: Incident) -> Result<()> {
        let Some(alarm) = old.symptoms.first().map(|symptom| &symptom.finding) else {
            return Ok(());
        };
        let latest = alarm
            .evidence
            .get_str("run")
            .and_then(|id| Cause::all_of(&self.load(id).ok()?).into_iter().next());
        let cause = latest.unwrap_or_else(|| Cause::named_by(&old.subject.name, alarm));
        let key = cause.key();
        if old.is_muted(now()) || old.is_live() && !old.is_open() {
            self.hand_down(&old, &key)?;
        }
        if self.incident_of(&key)?.is_some() {
            return self
                .db
                .execute("UPDATE incidents SET live = 0 WHERE id = $1", cells![&old.id])
                .map(drop);
        }
        let sql = "SELECT count(*), min(started_at) FROM failures WHERE cause = $1";
        let row = self.db.first(sql, cells![&key])?;
        let (runs, first) = row.map_or((0, old.first_seen), |row| (row.number(0), row.time(1)));
        let sql =
            "SELECT 1 FROM run_facts WHERE graph = $1 AND started_at <= $2 AND failing = 1 LIMIT 1";
        let has_its_start =
            self.db.first(sql, cells![indexed(&cause.graph), old.first_seen])?.is_some();
        let mut recurrence = Recurrence::of(cause);
        if runs == 0 || !has_its_start && first > old.first_seen {
            recurrence.earlier_runs = old.occurrences.saturating_sub(runs);
        }
        let mut adopted = old;
        adopted.key = key;
        adopted.recurrence = Some(recurrence);
        self.put_incident(&adopted)?;
        self.recount(&adopted.key, true)
    }

    /// A mute or a closure goes on holding for every other cause that the incident had taken in.
    fn hand_down(&self, old: &Incident, own: &str) -> Result<()> {
        let sql = "SELECT DISTINCT causes FROM run_facts WHERE graph = $1 AND started_at BETWEEN $2 AND $3";
        let rows = self
            .db
            .query(sql, cells![indexed(&old.subject.name), old.first_seen, old.last_seen])?;
        let keys: BTreeSet<&str> =
            rows.iter().flat_map(|row| row.text(0).split_whitespace()).collect();
        let place = |incident: &Incident| {
            let alarm = &incident.symptoms.first()?.finding;
            Some((alarm.kind.clone(), alarm.node.clone(), alarm.field.clone()))
        };
        for key in keys.into_iter().filter(|key| *key != own) {
            let heir = self.unopened(key)?.filter(|heir| place(heir) == place(old));
            if let (Some(heir), None) = (heir, self.incident_of(key)?) {
                let mut copy = old.clone();
                copy.id = heir.id;
                copy.key = heir.key;
                copy.recurrence = heir.recurrence;
                self.put_incident(&copy)?;
            }
        }
        Ok(())
    }
}
