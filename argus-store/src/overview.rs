//! Runs over time.

use std::collections::BTreeMap;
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
    /// By the id of each open incident of an agent: its runs in each period.
    pub trends: BTreeMap<String, Vec<u64>>,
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
    /// Sums up `count` periods of `length`, of which the last holds the time `last`.
    pub fn overview(&self, length: Duration, count: u32, last: Timestamp) -> Result<Overview> {
        let width = (length.as_micros() as u64).max(1);
        let end = Timestamp::from_micros((last.micros() / width + 1).saturating_mul(width));
        let start = end - length.saturating_mul(count);
        let blamed = self.db.query(
            "SELECT graph, blamed, count(*) FROM run_facts
             WHERE started_at >= $1 AND started_at < $2 AND blamed IS NOT NULL AND is_replay = 0
             GROUP BY blamed, graph ORDER BY 3 DESC, 1, 2 LIMIT 10",
            cells![start, end],
        )?;
        let blame = |row: &crate::db::Row| Blame {
            graph: row.text(0).to_owned(),
            node: row.text(1).to_owned(),
            runs: row.number(2),
        };
        let sql = "SELECT i.id, (x.started_at - $1) / $3, count(*)
                   FROM incidents i JOIN failures x ON x.cause = i.cause
                   WHERE i.live = 1 AND i.stage <> 'detection' AND x.started_at >= $1 AND x.started_at < $2
                   GROUP BY 1, 2";
        let mut trends = BTreeMap::new();
        for row in self.db.query(sql, cells![start, end, width])? {
            let trend = trends.entry(row.text(0).to_owned()).or_insert(vec![0; count as usize]);
            if let Some(runs) = trend.get_mut(row.number(1) as usize) {
                *runs = row.number(2);
            }
        }
        Ok(Overview {
            trends,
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
                "SELECT count(*), count(CASE WHEN {failed} THEN 1 END), avg(f.cost),
                        CAST(avg(f.input_tokens + f.output_tokens) AS DOUBLE PRECISION), avg(f.duration_ms)
                 FROM run_facts f {sql}"
            );
            let row = self.db.first(&sql, &values)?;
            let number = |column| row.as_ref().map_or(0, |row| row.number(column));
            let mean = |column| row.as_ref().and_then(|row| row.real(column));
            Ok(Period {
                from,
                runs: number(0),
                failed: number(1),
                mean_cost_usd: mean(2),
                mean_tokens: mean(3).unwrap_or_default(),
                mean_ms: mean(4).unwrap_or_default(),
            })
        };
        (0..count).map(|n| period(start + length * n)).collect()
    }
}
