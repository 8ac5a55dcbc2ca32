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
        let recounts = self.db.query("SELECT seq, block, causes FROM recounts", &[])?;
        if latest()? <= cursor && recounts.is_empty() {
            return Ok(());
        }
        let settled = self.db.between_savings(latest)?;
        self.fill_in_facts(cursor, settled)?;
        self.adopt_incidents()?;

        let mut causes = self.causes_touched(cursor, settled)?;
        let lost = recounts.iter().flat_map(|row| row.text(2).split_whitespace());
        causes.extend(lost.map(|key| (key.to_owned(), true)));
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
        let sql = "SELECT DISTINCT causes, graph FROM run_facts WHERE seq > $1 AND seq <= $2";
        let rows = self.db.query(sql, cells![after, up_to])?;
        let mut causes = BTreeMap::new();
        for graph in rows.iter().map(|row| row.text(1)).collect::<BTreeSet<_>>() {
            let sql = "SELECT cause FROM incidents WHERE live = 1 AND scope = $1";
            let standing = self.db.query(sql, cells![graph_scope(graph)])?;
            causes.extend(standing.iter().map(|row| (row.text(0).to_owned(), false)));
        }
        let failed = rows.iter().flat_map(|row| row.text(0).split_whitespace());
        causes.extend(failed.map(|key| (key.to_owned(), true)));
        Ok(causes)
    }
}
