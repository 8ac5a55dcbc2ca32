//! Runs over time.

use std::time::Duration;

use argus_core::Timestamp;
use argus_incident::Period;
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::db::{Conditions, Result, cells};

/// Failures over time, and where they come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Overview {
    /// Equal spans of time, oldest first.
    pub periods: Vec<Period>,
    /// The ten nodes and tools most often to blame.
    pub blamed: Vec<Blame>,
}

/// How often a node or a tool was the root cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Blame {
    /// Its graph.
    pub graph: String,
    /// Its name.
    pub node: String,
    /// In how many runs.
    pub runs: u64,
}

impl Store {
    /// Sums up the latest `count` periods of `length`, of which the last is under way.
    pub fn overview(&self, length: Duration, count: u32) -> Result<Overview> {
        let width = (length.as_micros() as u64).max(1);
        let end = Timestamp::from_micros((crate::now().micros() / width + 1) * width);
        let start = end - length.saturating_mul(count);
        let blamed = self.db.query(
            "SELECT graph, blamed, count(*) FROM run_facts
             WHERE started_at >= $1 AND blamed IS NOT NULL AND is_replay = 0
             GROUP BY blamed, graph ORDER BY 3 DESC, 1, 2 LIMIT 10",
            cells![start],
        )?;
        let blame = |row: &crate::db::Row| Blame {
            graph: row.text(0).to_owned(),
            node: row.text(1).to_owned(),
            runs: row.number(2),
        };
        Ok(Overview {
            periods: self.periods(&Conditions::default(), "f.failing = 1", start, length, count)?,
            blamed: blamed.iter().map(blame).collect(),
        })
    }

    /// Counts `runs`, and those that meet the condition `failed`, in each of `count` periods from `start` on.
    pub(crate) fn periods(
        &self,
        runs: &Conditions<'_>,
        failed: &str,
        start: Timestamp,
        length: Duration,
        count: u32,
    ) -> Result<Vec<Period>> {
        let period = |from: Timestamp| {
            let within = "f.started_at >= ? AND f.started_at < ? AND f.is_replay = 0";
            let Conditions { sql, values } = runs.clone().with(within, cells![from, from + length]);
            let sql = format!(
                "SELECT count(*), count(CASE WHEN {failed} THEN 1 END) FROM run_facts f {sql}"
            );
            let row = self.db.first(&sql, &values)?;
            let number = |column| row.as_ref().map_or(0, |row| row.number(column));
            Ok(Period { from, runs: number(0), failed: number(1) })
        };
        (0..count).map(|n| period(start + length * n)).collect()
    }
}
