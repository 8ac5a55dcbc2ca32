//! Finding runs.

use argus_core::{Run, RunSummary, Status, Timestamp};
use serde::{Deserialize, Serialize};

use crate::db::{Conditions, Result, Row, cells};
use crate::{Store, StoreError, codec};

/// Which runs to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// Only this graph's.
    pub graph: Option<String>,
    /// Only this thread's.
    pub thread_id: Option<String>,
    /// Only those of the job that stored a run last.
    pub last_job: bool,
    /// Only those that started at this time or later.
    pub since: Option<Timestamp>,
    /// Only those in which a detection fired.
    #[serde(rename = "failed")]
    pub failing_only: bool,
    /// Only those with this text in their id, graph, thread, blamed node or rule.
    pub search: Option<String>,
    /// At most this many.
    pub limit: Option<u32>,
    /// After skipping this many.
    pub offset: u32,
}

/// PostgreSQL cannot index a long text.
pub(crate) fn indexed(name: &str) -> &str {
    &name[..name.floor_char_boundary(400)]
}

/// What a listing shows of a row whose summary cannot be read.
fn damaged(row: &Row) -> RunSummary {
    let mut run = RunSummary::default();
    (run.id, run.graph) = (row.text(0).to_owned(), row.text(2).to_owned());
    (run.status, run.started_at) = (Status::Unknown, Timestamp::from_micros(row.number(3)));
    run.unread.push("its record, which is damaged".to_owned());
    run
}

impl Store {
    /// Lists runs, newest first. One whose record is damaged has the status `unknown`.
    pub fn list(&self, filter: &Filter) -> Result<Vec<RunSummary>> {
        let pattern = filter.search.as_ref().map(|text| {
            let text = text.trim().to_lowercase();
            format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
        });
        let (job, id) = if filter.last_job { self.last_job()? } else { (None, None) };
        let Conditions { sql, mut values } = Conditions::default()
            .and("job = ?", job)
            .and("id = ?", id)
            .and("graph = ?", filter.graph.as_deref().map(indexed))
            .and("thread_id = ?", filter.thread_id.as_deref().map(indexed))
            .and("started_at >= ?", filter.since)
            .and("failing = ?", filter.failing_only.then_some(true))
            .and("words LIKE ? ESCAPE '!'", pattern);
        values.extend([filter.limit.unwrap_or(u32::MAX).into(), filter.offset.into()]);
        let (order, last) = ("ORDER BY started_at DESC, seq DESC", values.len());
        let page = format!("SELECT seq FROM runs {sql} {order} LIMIT ?{} OFFSET ?{last}", last - 1);
        let sql = format!(
            "SELECT id, summary, graph, started_at FROM runs WHERE seq IN ({page}) {order}"
        );
        let rows = self.db.query(&sql, &values)?;
        Ok(rows.iter().map(|row| row.record().unwrap_or_else(|_| damaged(row))).collect())
    }

    /// The job that stored a run last, or else that run's id, if it was part of no job.
    fn last_job(&self) -> Result<(Option<String>, Option<String>)> {
        let sql = "SELECT job, id FROM runs ORDER BY stored_at DESC, started_at DESC LIMIT 1";
        Ok(match self.db.first(sql, &[])? {
            Some(row) if row.text(0).is_empty() => (None, Some(row.text(1).to_owned())),
            row => (row.map(|row| row.text(0).to_owned()), None),
        })
    }

    /// Loads a run by its id, by a prefix that only it has, or as `last`. If it failed on a
    /// workload that had an incident at the time, it says so.
    pub fn load(&self, id: &str) -> Result<Run> {
        let missing = || StoreError::NotFound { what: "run", id: id.to_owned() };
        let full_id = match id.trim().eq_ignore_ascii_case("last") {
            true => {
                self.list(&Filter { limit: Some(1), ..Filter::default() })?
                    .pop()
                    .ok_or_else(missing)?
                    .id
            }
            false => self.db.resolve("runs", id)?,
        };
        let row =
            self.db.first("SELECT id, summary, body FROM runs WHERE id = ?1", cells![&full_id])?;
        let row = row.ok_or_else(missing)?;
        let mut run = codec::decode(row.record()?, row.bytes(2))
            .map_err(|error| StoreError::damaged(&full_id, error))?;
        self.mention_incidents(&mut run.summary)?;
        Ok(run)
    }
}
