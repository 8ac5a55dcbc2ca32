//! Bringing incidents and sums up to date with the runs. Each step can be done twice, or by two
//! processes, so a kill loses nothing. Each transaction is short, so no watched program waits.

use std::collections::{BTreeMap, BTreeSet};

use crate::Store;
use crate::db::{Result, cells, listed};
use crate::incidents::graph_scope;

/// The setting for the last run that has been taken into account.
const CURSOR: &str = "counted_runs";
const CAUSES_AT_ONCE: usize = 20;

impl Store {
    /// Counts new runs into incidents and sums, and marks the clusters whose agents have gone
    /// silent. The first call on a store of format 1 fills in the facts of its runs.
    pub fn catch_up(&self) -> Result<()> {
        self.mark_silent_agents()?;
        let latest =
            || Ok(self.db.first("SELECT max(seq) FROM runs", &[])?.map_or(0, |row| row.number(0)));
        let cursor = self.counter(CURSOR)?;
        let recounts = self.db.query("SELECT seq, block, cause FROM recounts", &[])?;
        if latest()? <= cursor && recounts.is_empty() {
            return Ok(());
        }
        // PostgreSQL numbers a row before it commits, so wait for the writers that are under way.
        let settled = self.db.transaction(|| {
            self.db.batch(self.db.either("", "LOCK TABLE runs IN SHARE MODE"))?;
            latest()
        })?;
        self.fill_in_facts(cursor, settled)?;
        self.adopt_incidents()?;

        let mut causes = self.causes_touched(cursor, settled)?;
        causes.extend(recounts.iter().filter_map(|row| Some((row.some_text(2)?, true))));
        for batch in Vec::from_iter(causes).chunks(CAUSES_AT_ONCE) {
            let recount =
                |(key, has_new_failures): &(String, bool)| self.recount(key, *has_new_failures);
            self.db.exclusively(|| batch.iter().try_for_each(recount))?;
        }
        let blocks: BTreeSet<u64> = recounts.iter().map(|row| row.number(1)).collect();
        self.sum_blocks(settled, blocks.into_iter())?;
        self.db.exclusively(|| {
            let done: Vec<u64> = recounts.iter().map(|row| row.number(0)).collect();
            self.db.batch(&format!("DELETE FROM recounts WHERE seq IN ({})", listed(&done)))?;
            self.raise_counter(CURSOR, settled)
        })
    }

    /// The causes that the runs in a range bear on, and whether one of them has each.
    fn causes_touched(&self, after: u64, up_to: u64) -> Result<BTreeMap<String, bool>> {
        let sql = "SELECT DISTINCT cause, graph FROM run_facts WHERE seq > $1 AND seq <= $2";
        let mut causes = BTreeMap::new();
        for row in self.db.query(sql, cells![after, up_to])? {
            if let Some(cause) = row.some_text(0) {
                causes.insert(cause, true);
                continue;
            }
            let sql = "SELECT cause FROM incidents WHERE live = 1 AND scope = $1";
            for standing in self.db.query(sql, cells![graph_scope(row.text(1))])? {
                causes.entry(standing.text(0).to_owned()).or_insert(false);
            }
        }
        Ok(causes)
    }
}
