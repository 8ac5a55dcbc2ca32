//! Listing, loading and labelling runs.

use argus_core::{Outcome, Run, RunSummary, Status};
use serde::{Deserialize, Serialize};

use crate::db::{Conditions, Result, Row, cells};
use crate::{Filter, Store, StoreError, codec};

const LONGEST_NOTE: usize = 2000;
/// The columns that `summary_in` reads, of the run `r`.
const SUMMARY: &str =
    "r.id, r.summary, r.graph, r.started_at, k.release, k.cost, l.outcome, l.note";
const JOINED: &str =
    "runs r LEFT JOIN run_facts k ON k.seq = r.seq LEFT JOIN labels l ON l.run_id = r.id";

/// The order of a list of runs. The greatest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sort {
    /// The newest first.
    #[default]
    Time,
    /// The dearest first, and those with no cost last.
    Cost,
    /// The slowest first.
    Duration,
    /// The one with the most tokens first.
    Tokens,
}

/// A part of a list.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Page {
    /// At most this many. Over HTTP it is 100 by default, and at most 1,000.
    pub limit: Option<u32>,
    /// After skipping this many.
    pub offset: u32,
}

impl Page {
    /// The first `limit` items.
    pub fn first(limit: u32) -> Self {
        Self { limit: Some(limit), offset: 0 }
    }

    pub(crate) fn sql(self) -> String {
        format!("LIMIT {} OFFSET {}", self.limit.unwrap_or(u32::MAX), self.offset)
    }
}

/// PostgreSQL cannot index a long text.
pub(crate) fn indexed(name: &str) -> &str {
    &name[..name.floor_char_boundary(400)]
}

pub(crate) fn outcome_named(name: &str) -> Option<Outcome> {
    [Outcome::Pass, Outcome::Fail].into_iter().find(|outcome| outcome.to_string() == name)
}

fn summary_in(row: &Row) -> Result<RunSummary> {
    let mut run: RunSummary = row.record()?;
    // A run of format 1 has these in its facts alone.
    run.release = run.release.or_else(|| row.some_text(4));
    run.cost_usd = run.cost_usd.or(row.real(5));
    run.outcome = outcome_named(row.text(6));
    run.outcome_note = row.some_text(7);
    Ok(run)
}

/// What a listing shows of a row whose summary cannot be read.
fn damaged(row: &Row) -> RunSummary {
    let mut run = RunSummary::default();
    run.id = row.text(0).to_owned();
    run.graph = row.text(2).to_owned();
    run.status = Status::Unknown;
    run.started_at = row.time(3);
    run.unread.push("its record, which is damaged".to_owned());
    run
}

impl Store {
    /// Lists runs. One whose record is damaged has the status `unknown`.
    pub fn list(&self, filter: &Filter, sort: Sort, page: Page) -> Result<Vec<RunSummary>> {
        let conditions = self.conditions(filter)?;
        let (table, Conditions { sql, values }) = match filter.is_basic() && sort == Sort::Time {
            true => ("runs", conditions),
            false => ("run_facts", conditions.with("f.is_stored = 1", &[])),
        };
        let rank = match sort {
            Sort::Time => "f.started_at",
            Sort::Cost => "coalesce(f.cost, -1)",
            Sort::Duration => "f.duration_ms",
            Sort::Tokens => "f.input_tokens + f.output_tokens",
        };
        let chosen = format!(
            "SELECT f.seq, {rank} AS rank FROM {table} f {sql} ORDER BY 2 DESC, 1 DESC {}",
            page.sql()
        );
        let sql = format!(
            "SELECT {SUMMARY} FROM ({chosen}) chosen CROSS JOIN {JOINED} WHERE r.seq = chosen.seq
             ORDER BY chosen.rank DESC, chosen.seq DESC"
        );
        let rows = self.db.query(&sql, &values)?;
        Ok(rows.iter().map(|row| summary_in(row).unwrap_or_else(|_| damaged(row))).collect())
    }

    /// The whole id of a run, from a prefix that only it has, or from `last`.
    fn run_id(&self, given: &str) -> Result<String> {
        if !given.trim().eq_ignore_ascii_case("last") {
            return self.db.resolve("runs", given);
        }
        let last = self.list(&Filter::default(), Sort::Time, Page::first(1))?.pop();
        last.map(|run| run.id).ok_or(StoreError::NotFound { what: "run", id: given.to_owned() })
    }

    /// The summary of the run with exactly this id.
    pub fn summary(&self, id: &str) -> Result<Option<RunSummary>> {
        let sql = format!("SELECT {SUMMARY} FROM {JOINED} WHERE r.id = $1");
        Ok(self.db.first(&sql, cells![id])?.and_then(|row| summary_in(&row).ok()))
    }

    /// Loads a run by its id, by a prefix that only it has, or as `last`. If it failed on a
    /// workload that had an incident at the time, it says so.
    pub fn load(&self, id: &str) -> Result<Run> {
        let full_id = self.run_id(id)?;
        let sql = format!("SELECT {SUMMARY}, r.body FROM {JOINED} WHERE r.id = $1");
        let row = self.db.first(&sql, cells![&full_id])?;
        let row = row.ok_or(StoreError::NotFound { what: "run", id: id.to_owned() })?;
        let mut run = codec::decode(summary_in(&row)?, row.bytes(8))
            .map_err(|error| StoreError::damaged(&full_id, error))?;
        self.mention_incidents(&mut run.summary)?;
        Ok(run)
    }

    /// Records how a run turned out, in place of any earlier label, and returns its whole id.
    pub fn label(&self, id: &str, outcome: Outcome, note: Option<&str>) -> Result<String> {
        if outcome == Outcome::Unknown {
            return Err(StoreError::Invalid("`outcome` must be pass or fail".to_owned()));
        } else if note.is_some_and(|note| note.chars().count() > LONGEST_NOTE) {
            return Err(StoreError::Invalid("a note may have 2,000 characters".to_owned()));
        }
        let id = self.run_id(id)?;
        let sql = "INSERT INTO labels (run_id, outcome, note) VALUES ($1, $2, $3)
                   ON CONFLICT (run_id) DO UPDATE SET outcome = $2, note = $3";
        self.db.execute(sql, cells![&id, outcome.to_string(), note])?;
        Ok(id)
    }
}
