//! The words by which runs are found. Indexing a long run takes several times as long as storing
//! it, so a program that waits for the write leaves that to the first search.

use argus_core::Run;

use crate::db::{Result, Row, cells};
use crate::{Store, codec};

const RUNS_AT_ONCE: u32 = 32;
const TELL_EVERY: usize = 100 * RUNS_AT_ONCE as usize;

pub(crate) fn words_of(run: &Run) -> String {
    argus_fleet::words_of(run).join(" ")
}

/// A damaged run must not keep the others from being found.
fn words_of_stored(row: &Row) -> String {
    let run = row.record().ok().and_then(|summary| codec::decode(summary, row.bytes(2)).ok());
    run.as_ref().map(words_of).unwrap_or_default()
}

impl Store {
    /// Indexes the run at `seq`. Without its words, it waits for [`Store::index_waiting_runs`].
    pub(crate) fn index(&self, seq: u64, words: Option<&str>) -> Result<()> {
        let Some(words) = words else {
            return self.db.insert("unindexed_runs", "seq", &[cells![seq].to_vec()]);
        };
        let sql = self.db.either(
            "INSERT INTO run_words (rowid, words) VALUES ($1, $2)",
            "INSERT INTO run_words (rowid, words) VALUES ($1, string_to_array($2, ' '))",
        );
        self.db.execute(sql, cells![seq, words]).map(drop)
    }

    pub(crate) fn index_waiting_runs(&self) -> Result<()> {
        let next = "SELECT id, summary, body, runs.seq FROM unindexed_runs
                    CROSS JOIN runs WHERE runs.seq = unindexed_runs.seq LIMIT $1";
        let mut done = 0;
        loop {
            let rows = self.db.query(next, cells![RUNS_AT_ONCE])?;
            if rows.is_empty() {
                return Ok(());
            }
            let batch: Vec<_> =
                rows.iter().map(|row| (row.number(3), words_of_stored(row))).collect();
            self.db.exclusively(|| {
                for (seq, words) in &batch {
                    // Another process may have indexed or dropped it meanwhile.
                    let claim = "DELETE FROM unindexed_runs WHERE seq = $1";
                    if self.db.execute(claim, cells![*seq])? > 0 {
                        self.index(*seq, Some(words))?;
                    }
                }
                Ok(())
            })?;
            // Runs that keep arriving must not hold the search up.
            if rows.len() < RUNS_AT_ONCE as usize {
                return Ok(());
            }
            done += rows.len();
            if done.is_multiple_of(TELL_EVERY) {
                tracing::info!("preparing new runs for search: {done} so far");
            }
        }
    }
}
