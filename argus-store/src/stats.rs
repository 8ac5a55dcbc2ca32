//! Sums over runs.
//!
//! Runs are numbered as they come, and the sums of each full block of them are kept in `totals`.
//! So a question about a million runs reads those sums, and only the last few runs one by one.
//! Percentiles cannot be added up, so each sum is split by buckets of duration, 4% apart.

use std::collections::BTreeMap;

use argus_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::db::{Conditions, Result, Row, cells};
use crate::runs::indexed;
use crate::{Filter, Store, StoreError};

pub(crate) const BLOCK: u64 = 8192;
/// The setting for how many blocks are in `totals`.
const SUMMED: &str = "summed_blocks";
const DAY: u64 = 86_400_000_000;
const SUMS: &str = "first_at, runs, failed, input_tokens, output_tokens, cost, unpriced, duration_ms, calls, failed_calls";

pub(crate) fn time_bucket(milliseconds: f64) -> u64 {
    (milliseconds * 1000.0).log(1.04) as u64
}

/// The sums of one group of runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Stats {
    /// What its runs share, or null for those that have no such value.
    pub group: Option<String>,
    /// How many there are.
    pub runs: u64,
    /// In how many a detection fired.
    pub failed: u64,
    /// Their tokens in. For a model, only its own.
    pub input_tokens: u64,
    /// Their tokens out.
    pub output_tokens: u64,
    /// The cost of those that have one.
    pub cost_usd: Option<f64>,
    /// How many spent tokens and have no cost, because a model has no price.
    pub unpriced_runs: u64,
    /// The median time of a run.
    pub p50_ms: f64,
    /// The time that 95% of them stay within.
    pub p95_ms: f64,
    /// About when its runs began. A few with a wrong clock do not move this.
    pub began_at: Timestamp,
    /// For a tool or a model, how often it was called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// How many of those calls failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_calls: Option<u64>,
}

/// What runs are grouped by.
#[derive(Clone, Copy)]
enum By<'a> {
    /// A column that `run_facts` and `totals` both have.
    Column(&'static str),
    GraphAndRelease,
    Day,
    /// A kind in `run_uses`.
    Use(&'static str),
    Attribute(&'a str),
}

/// The SQL for `SUMS`, and the tables that it reads. `kind` is `run`, `tool` or `model`.
fn sums_of(kind: &str) -> String {
    let spender = if kind == "model" { "u" } else { "f" };
    let (calls, tables) = match kind {
        "run" => ("0, 0", "run_facts f".to_owned()),
        _ => (
            "CAST(sum(u.calls) AS BIGINT), CAST(sum(u.failures) AS BIGINT)",
            format!("run_facts f JOIN run_uses u ON u.seq = f.seq AND u.kind = '{kind}'"),
        ),
    };
    format!(
        "min(f.started_at), count(*), CAST(sum(f.failing) AS BIGINT), CAST(sum({spender}.input_tokens) AS BIGINT),
         CAST(sum({spender}.output_tokens) AS BIGINT), sum({spender}.cost),
         count(CASE WHEN {spender}.cost IS NULL AND {spender}.input_tokens + {spender}.output_tokens > 0 THEN 1 END),
         sum(f.duration_ms), {calls} FROM {tables}"
    )
}

#[derive(Default)]
struct Tally {
    stats: Stats,
    buckets: BTreeMap<u64, Bucket>,
}

#[derive(Default)]
struct Bucket {
    runs: u64,
    milliseconds: f64,
    first_at: Option<Timestamp>,
}

/// The bucket in which `percent` of the runs have been passed.
fn reaching<'a>(buckets: &[&'a Bucket], percent: u64) -> Option<&'a Bucket> {
    let runs: u64 = buckets.iter().map(|bucket| bucket.runs).sum();
    let mut passed = 0;
    buckets.iter().copied().find(|bucket| {
        passed += bucket.runs;
        passed * 100 >= runs * percent
    })
}

impl Tally {
    /// The row has two names, a bucket, and `SUMS`.
    fn add(&mut self, row: &Row, has_calls: bool) {
        let stats = &mut self.stats;
        stats.runs += row.number(4);
        stats.failed += row.number(5);
        stats.input_tokens += row.number(6);
        stats.output_tokens += row.number(7);
        if let Some(cost) = row.real(8) {
            *stats.cost_usd.get_or_insert(0.0) += cost;
        }
        stats.unpriced_runs += row.number(9);
        if has_calls {
            *stats.calls.get_or_insert(0) += row.number(11);
            *stats.failed_calls.get_or_insert(0) += row.number(12);
        }
        let bucket = self.buckets.entry(row.number(2)).or_default();
        bucket.runs += row.number(4);
        bucket.milliseconds += row.real(10).unwrap_or_default();
        bucket.first_at = bucket.first_at.into_iter().chain([row.time(3)]).min();
    }

    fn finish(self, group: String) -> Stats {
        let mut buckets: Vec<&Bucket> = self.buckets.values().collect();
        let [p50_ms, p95_ms] = [50, 95].map(|percent| {
            let mean = reaching(&buckets, percent).map(|it| it.milliseconds / it.runs as f64);
            (mean.unwrap_or(0.0) * 1000.0).round() / 1000.0
        });
        // A stray run is the first of only one bucket.
        buckets.sort_by_key(|bucket| bucket.first_at);
        let began_at = reaching(&buckets, 50).and_then(|it| it.first_at).unwrap_or_default();
        let group = Some(group).filter(|name| !name.is_empty());
        Stats { group, p50_ms, p95_ms, began_at, ..self.stats }
    }
}

impl Store {
    /// Sums the runs, without replays, by `release`, `graph`, `model`, `tool`, `day` or a key of
    /// their metadata. Releases and days come newest first, and other groups largest first.
    pub fn stats(&self, filter: &Filter, by: &str) -> Result<Vec<Stats>> {
        let by = match &*by.trim().to_lowercase() {
            "release" => By::Column("release"),
            "graph" => By::Column("graph"),
            "model" => By::Use("model"),
            "tool" => By::Use("tool"),
            "day" => By::Day,
            _ => By::Attribute(self.attribute(by)?),
        };
        let mut groups: Vec<Stats> = self.tally(filter, by)?.into_iter().map(|it| it.1).collect();
        if let By::Day = by {
            for day in &mut groups {
                day.group = Some(day.began_at.to_the_second()[..10].to_owned());
            }
        }
        groups.sort_by_key(|group| match by {
            By::Day | By::Column("release") => std::cmp::Reverse(group.began_at.micros()),
            _ => std::cmp::Reverse(group.runs),
        });
        Ok(groups)
    }

    /// Each graph's releases, in the order in which they first ran.
    pub fn releases(&self, filter: &Filter) -> Result<BTreeMap<String, Vec<Stats>>> {
        let mut graphs = BTreeMap::<String, Vec<Stats>>::new();
        let mut all = self.tally(filter, By::GraphAndRelease)?;
        all.sort_by_key(|(_, release)| release.began_at);
        for (graph, release) in all.into_iter().filter(|(_, release)| release.group.is_some()) {
            graphs.entry(graph).or_default().push(release);
        }
        Ok(graphs)
    }

    fn attribute<'a>(&self, key: &'a str) -> Result<&'a str> {
        let sql = "SELECT 1 FROM run_attributes WHERE key = $1 LIMIT 1";
        self.db.first(sql, cells![indexed(key)])?.map(|_| indexed(key)).ok_or_else(|| {
            StoreError::Invalid(format!(
                "no run has `{key}` in its metadata; group by release, graph, model, tool, day or a key that one has"
            ))
        })
    }

    /// Each group, beside its graph if that is part of the grouping.
    fn tally(&self, filter: &Filter, by: By<'_>) -> Result<Vec<(String, Stats)>> {
        let kind = if let By::Use(kind) = by { kind } else { "run" };
        let day = format!("CAST(f.started_at / {DAY} AS TEXT), ''");
        let column =
            if let By::Column(name) = by { format!("f.{name}, ''") } else { String::new() };
        let (of_runs, of_totals) = match by {
            By::Column(_) => (&*column, Some(&*column)),
            By::GraphAndRelease => ("f.release, f.graph", Some("f.release, f.graph")),
            By::Day => (&*day, Some("CAST(f.day AS TEXT), ''")),
            By::Use(_) => ("u.name, ''", Some("f.name, ''")),
            By::Attribute(_) => ("a.value, ''", None),
        };
        let graph = filter.graph.clone();
        let release = filter.release.clone();
        let of_totals =
            of_totals.filter(|_| *filter == Filter { graph, release, ..Filter::default() });
        let summed = if of_totals.is_some() { self.summed_blocks()? } else { 0 };

        let conditions = self.conditions(filter)?.with("f.is_replay = 0", &[]);
        let Conditions { sql, mut values } =
            conditions.and("f.seq >= ?", (summed > 0).then_some(summed * BLOCK));
        let mut tables = sums_of(kind);
        if let By::Attribute(key) = by {
            values.push(key.into());
            tables += &format!(
                " LEFT JOIN run_attributes a ON a.seq = f.seq AND a.key = ${}",
                values.len()
            );
        }
        // The `+ 0` keeps SQLite from walking a whole index for the sake of its order.
        let sql = format!("SELECT {of_runs}, f.time_bucket + 0, {tables} {sql} GROUP BY 3, 1, 2");
        let mut rows = self.db.query(&sql, &values)?;
        if let Some(names) = of_totals {
            let Conditions { sql, values } =
                self.conditions(filter)?.with("kind = ? AND block < ?", cells![kind, summed]);
            let sums = SUMS
                .split(", ")
                .skip(1)
                .map(|column| format!("CAST(sum({column}) AS DOUBLE PRECISION)"));
            let sums = sums.collect::<Vec<_>>().join(", ");
            let sql = format!(
                "SELECT {names}, time_bucket, min(first_at), {sums} FROM totals f {sql} GROUP BY 3, 1, 2"
            );
            rows.extend(self.db.query(&sql, &values)?);
        }
        let mut tallies = BTreeMap::<(&str, &str), Tally>::new();
        for row in &rows {
            tallies.entry((row.text(0), row.text(1))).or_default().add(row, kind != "run");
        }
        let finish = |((name, graph), tally): ((&str, &str), Tally)| {
            (graph.into(), tally.finish(name.into()))
        };
        Ok(tallies.into_iter().map(finish).collect())
    }

    fn summed_blocks(&self) -> Result<u64> {
        self.counter(SUMMED)
    }

    /// Sums the blocks that have filled up to the run `settled`, and again those that have `changed`.
    pub(crate) fn sum_blocks(
        &self,
        settled: u64,
        changed: impl Iterator<Item = u64>,
    ) -> Result<()> {
        let summed = self.summed_blocks()?;
        for block in changed.filter(|block| *block < summed).chain(summed..(settled + 1) / BLOCK) {
            self.db.exclusively(|| {
                for kind in ["run", "tool", "model"] {
                    self.sum_block(block, kind)?;
                }
                self.raise_counter(SUMMED, block + 1)
            })?;
        }
        Ok(())
    }

    fn sum_block(&self, block: u64, kind: &str) -> Result<()> {
        self.db
            .execute("DELETE FROM totals WHERE kind = $1 AND block = $2", cells![kind, block])?;
        let (name, range) = match kind {
            "run" => ("''", ""),
            _ => ("u.name", "AND u.seq >= $3 AND u.seq < $4"),
        };
        let sql = format!(
            "INSERT INTO totals (block, kind, time_bucket, graph, release, day, name, {SUMS})
             SELECT $1, $2, f.time_bucket, f.graph, f.release, f.started_at / {DAY}, {name}, {}
             WHERE f.seq >= $3 AND f.seq < $4 {range} AND f.is_replay = 0 GROUP BY 3, 4, 5, 6, 7",
            sums_of(kind)
        );
        self.db.execute(&sql, cells![block, kind, block * BLOCK, (block + 1) * BLOCK]).map(drop)
    }
}
