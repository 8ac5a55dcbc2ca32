//! Agents' incidents, counted from the rows of their runs.

use std::collections::BTreeMap;
use std::time::Duration;

use argus_core::Timestamp;
use argus_fleet::{Share, clean_runs_to_recover, is_surge};
use argus_incident::{Cause, Count, Event, Incident, Recurrence, Resolution, Stage};

use crate::db::{Conditions, Result, cells, json};
use crate::runs::indexed;
use crate::{Store, StoreError, now};

/// How many of an incident's runs it names. They are kept, however full the store is.
pub(crate) const EXAMPLES: u32 = 5;
/// A fault's rate is taken from this many of its latest failures.
const FAILURES_FOR_A_RATE: u64 = 50;
const FAILURES_FOR_A_SURGE: u64 = 20;
const PERIODS: u32 = 12;

/// The runs of the cause's graph that could have failed in its way.
fn exposed(cause: &Cause) -> Result<Conditions<'_>> {
    // A tool that does not exist is in no clean run.
    let place =
        cause.tool.as_ref().filter(|_| cause.rule != "invalid_call").or(cause.node.as_ref());
    Ok(Conditions::default().and("f.graph = ?", Some(indexed(&cause.graph))).and(
        "replace(f.places, ?, '') <> f.places",
        place.map(|it| json("a cause", it)).transpose()?,
    ))
}

impl Store {
    /// The incident of a cause or of a regression.
    pub(crate) fn incident_of(&self, key: &str) -> Result<Option<Incident>> {
        let sql = "SELECT id, body FROM incidents WHERE cause = $1";
        Ok(self.db.sound_records(sql, cells![key])?.pop())
    }

    /// The causes that people have marked as false alarms, by key.
    pub(crate) fn false_alarms(&self) -> Result<BTreeMap<String, Cause>> {
        let sql = "SELECT id, body FROM incidents WHERE cause IS NOT NULL AND resolution = $1";
        let marked: Vec<Incident> =
            self.db.sound_records(sql, cells![Resolution::FalseAlarm.to_string()])?;
        Ok(marked.into_iter().filter_map(|it| Some((it.key, it.recurrence?.cause))).collect())
    }

    /// Brings the incident of the cause `key` up to date. `has_new_failures` is false if only
    /// clean runs have come.
    pub(crate) fn recount(&self, key: &str, has_new_failures: bool) -> Result<()> {
        let known = self.incident_of(key)?;
        let Some(mut incident) =
            known.clone().map_or_else(|| self.unopened(key), |it| Ok(Some(it)))?
        else {
            return Ok(());
        };
        let Some(count) = self.count(&incident, has_new_failures)? else { return Ok(()) };
        let effects = incident.advance(Event::Counted(&count), now())?;
        if incident.stage != Stage::Detection && known.as_ref() != Some(&incident) {
            self.put_incident(&incident)?;
        }
        self.carry_out(effects)
    }

    /// An incident for the cause `key`, from the latest of its runs that can be read.
    pub(crate) fn unopened(&self, key: &str) -> Result<Option<Incident>> {
        let mut runs = self.examples_of(key)?.into_iter().filter_map(|id| self.load(&id).ok());
        Ok(runs.find_map(|run| {
            let cause = Cause::all_of(&run).into_iter().find(|cause| cause.key() == key)?;
            let mut incident =
                Incident::dormant(&cause.fault(&run.summary)?, None, Timestamp::default());
            incident.recurrence = Some(Recurrence::of(cause));
            Some(incident)
        }))
    }

    /// The incident that a run counts for, which it gets even if it is its cause's only run.
    pub(crate) fn incident_of_run(&self, id: &str) -> Result<Incident> {
        let run = self.load(id)?;
        let none = || {
            StoreError::Invalid(format!(
                "the run {} counts for no incident: nothing fired in it, or it is a replay or not whole yet",
                run.summary.id
            ))
        };
        let row =
            self.db.first("SELECT causes FROM run_facts WHERE id = $1", cells![&run.summary.id])?;
        let main = row.as_ref().and_then(|row| row.text(0).split_whitespace().next());
        let key = main.ok_or_else(none)?.to_owned();
        let mut incident = self.incident_of(&key)?.or(self.unopened(&key)?).ok_or_else(none)?;
        if let Some(count) = self.count(&incident, true)? {
            incident.advance(Event::Counted(&count), now())?;
        }
        Ok(incident)
    }

    pub(crate) fn examples_of(&self, key: &str) -> Result<Vec<String>> {
        let sql = "SELECT run_id FROM failures WHERE cause = $1 AND EXISTS (SELECT 1 FROM runs WHERE id = run_id)
                   ORDER BY started_at DESC LIMIT $2";
        Ok(self
            .db
            .query(sql, cells![key, EXAMPLES])?
            .iter()
            .map(|row| row.text(0).into())
            .collect())
    }

    fn count(&self, incident: &Incident, has_new_failures: bool) -> Result<Option<Count>> {
        let Some(recurrence) = &incident.recurrence else { return Ok(None) };
        let key = &incident.key;
        let cause = &recurrence.cause;
        let mut count = Count::default();
        count.examples = self.examples_of(key)?;
        if has_new_failures {
            self.count_failures(incident, recurrence, &mut count)?;
            let latest = count.examples.first().map(|id| self.summary(id)).transpose()?.flatten();
            count.fault = latest.and_then(|run| cause.fault(&run));
        } else {
            count.runs = incident.occurrences.saturating_sub(recurrence.earlier_runs);
            count.conversations = recurrence.conversations;
            count.users = recurrence.users;
        }
        let last = count.seen.map_or(incident.last_seen, |(_, last)| last);
        // Its rate can take long to find, and matters only when it fails or is about to end.
        count.clean_runs_needed = recurrence.clean_runs_needed;
        count.clean_runs = self.clean_runs(cause, last, None, count.clean_runs_needed)?;
        if has_new_failures || count.clean_runs >= count.clean_runs_needed {
            count.clean_runs_needed = self.clean_runs_needed(incident, cause, last, count.runs)?;
            count.clean_runs = self.clean_runs(cause, last, None, count.clean_runs_needed)?;
        }
        Ok(Some(count))
    }

    fn count_failures(
        &self,
        incident: &Incident,
        known: &Recurrence,
        count: &mut Count,
    ) -> Result<()> {
        let sql = "SELECT count(*), min(started_at), max(started_at), count(DISTINCT thread), count(DISTINCT person),
                          (SELECT release FROM failures WHERE cause = $1 ORDER BY started_at LIMIT 1)
                   FROM failures WHERE cause = $1";
        let Some(row) = self.db.first(sql, cells![&incident.key])?.filter(|row| row.number(0) > 0)
        else {
            return Ok(());
        };
        count.runs = row.number(0);
        count.seen = Some((row.time(1), row.time(2)));
        count.conversations = row.number(3);
        count.users = row.number(4);
        count.first_release = row.some_text(5);
        if incident.is_open() && !known.has_surged {
            count.surge = self.surge(incident, &known.cause, count.runs)?;
        } else if incident.stage == Stage::Resolved && incident.is_live() {
            count.had_ended = self.had_ended(incident, &known.cause)?;
        }
        Ok(())
    }

    /// When the cause's first `limit` failures started, of those that meet `condition`, in `order`.
    fn failure_times(
        &self,
        failures: Conditions<'_>,
        order: &str,
        limit: u64,
    ) -> Result<Vec<Timestamp>> {
        let Conditions { sql, values } = failures;
        let sql = format!(
            "SELECT started_at FROM failures {sql} ORDER BY started_at {order} LIMIT {limit}"
        );
        Ok(self.db.query(&sql, &values)?.iter().map(|row| row.time(0)).collect())
    }

    /// Counts the runs that came to their end without this cause, between two moments, up to `enough`.
    fn clean_runs(
        &self,
        cause: &Cause,
        after: Timestamp,
        before: Option<Timestamp>,
        enough: u64,
    ) -> Result<u64> {
        let clean =
            "f.causes NOT LIKE ? AND f.status = 'completed' AND f.is_whole = 1 AND f.is_replay = 0";
        let runs = exposed(cause)?
            .with(clean, cells![format!("%{}%", cause.key())])
            .and("f.started_at > ?", Some(after));
        let Conditions { sql, values } = runs.and("f.started_at < ?", before);
        let sql =
            format!("SELECT count(*) FROM (SELECT 1 FROM run_facts f {sql} LIMIT {enough}) clean");
        Ok(self.db.first(&sql, &values)?.map_or(0, |row| row.number(0)))
    }

    /// The share that the failures at `times` have of the runs from the first to the last.
    fn share(&self, cause: &Cause, times: &[Timestamp]) -> Result<Share> {
        let Some((first, last)) = times.iter().min().zip(times.iter().max()) else {
            return Ok(Share::default());
        };
        let part = times.len() as u64;
        Ok(Share {
            part,
            whole: part + self.clean_runs(cause, *first, Some(*last), u32::MAX.into())?,
        })
    }

    /// How many clean runs after the failure at `last` would end the incident.
    fn clean_runs_needed(
        &self,
        incident: &Incident,
        cause: &Cause,
        last: Timestamp,
        runs: u64,
    ) -> Result<u64> {
        let failures = of_cause(incident).and("started_at <= ?", Some(last));
        let lately =
            self.share(cause, &self.failure_times(failures, "DESC", FAILURES_FOR_A_RATE)?)?;
        let known = incident.recurrence.as_ref().map_or(0, |it| it.clean_runs_needed);
        // Once its runs have been pruned, the rate that it had is all there is to go by.
        Ok(if lately.part < 2 && known > 0 { known } else { clean_runs_to_recover(lately, runs) })
    }

    /// Whether the longest pause between the failures since the last count was an end.
    fn had_ended(&self, incident: &Incident, cause: &Cause) -> Result<bool> {
        let since = of_cause(incident).and("started_at >= ?", Some(incident.last_seen));
        let times = self.failure_times(since, "ASC", u32::MAX.into())?;
        let Some(&[from, to]) = times.windows(2).max_by_key(|pair| pair[1].since(pair[0])) else {
            return Ok(false);
        };
        let needed = self.clean_runs_needed(incident, cause, from, incident.occurrences)?;
        Ok(self.clean_runs(cause, from, Some(to), needed)? >= needed)
    }

    /// Sets its latest failures against its first.
    fn surge(&self, incident: &Incident, cause: &Cause, runs: u64) -> Result<Option<String>> {
        let Some(earlier @ 3..) = runs.checked_sub(FAILURES_FOR_A_SURGE) else { return Ok(None) };
        let first =
            self.failure_times(of_cause(incident), "ASC", earlier.min(FAILURES_FOR_A_RATE))?;
        let last = self.failure_times(of_cause(incident), "DESC", FAILURES_FOR_A_SURGE)?;
        let earlier = self.share(cause, &first)?;
        let lately = self.share(cause, &last)?;
        Ok(is_surge(earlier, lately).then(|| format!("from {earlier} of runs to {lately}")))
    }

    /// Fills in an agent's incident with its rate over time, and what its runs have in common.
    pub fn look_into(&self, incident: &mut Incident) -> Result<()> {
        let Some(recurrence) = &mut incident.recurrence else { return Ok(()) };
        let key = &incident.key;
        let cause = &recurrence.cause;
        let during = cells![incident.first_seen, incident.last_seen];
        let others = exposed(cause)?.with("f.failing = 0 AND f.started_at BETWEEN ? AND ?", during);
        let own = "f.id IN (SELECT run_id FROM failures WHERE cause = ? ORDER BY started_at DESC LIMIT 200)";
        let own = self.described(Conditions::default().and(own, Some(key)), 200)?;
        recurrence.in_common = argus_fleet::in_common(&own, &self.described(others, 1000)?);
        recurrence.examples = self.examples_of(key)?;

        let graph = indexed(&cause.graph);
        let latest = self
            .db
            .first("SELECT max(started_at) FROM run_facts WHERE graph = $1", cells![graph])?;
        let end = latest.map_or(incident.last_seen, |row| row.time(0).max(incident.last_seen));
        let length = round_length(end.since(incident.first_seen) / PERIODS);
        let width = length.as_micros() as u64;
        let start = Timestamp::from_micros(incident.first_seen.micros() / width * width);
        let count = (end.since(start).as_micros() as u64 / width + 1) as u32;
        let runs = Conditions::default().and("f.graph = ?", Some(graph));
        // A key is hexadecimal.
        let failed = format!("f.causes LIKE '%{}%'", cause.key());
        recurrence.rate = self.periods(&runs, &failed, start, length, count)?;
        Ok(())
    }
}

/// Its failures, without those that were pruned, as the clean runs around them were.
fn of_cause(incident: &Incident) -> Conditions<'_> {
    let is_counted = "EXISTS (SELECT 1 FROM run_facts WHERE id = run_id)";
    Conditions::default().and("cause = ?", Some(&incident.key)).with(is_counted, &[])
}

/// A length of time that people count in, and that is no shorter than `least`.
fn round_length(least: Duration) -> Duration {
    let lengths = [60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600];
    let day = 86_400;
    let length = lengths.into_iter().find(|length| *length >= least.as_secs());
    Duration::from_secs(length.unwrap_or(least.as_secs().next_multiple_of(day)))
}
