//! Spans that wait to become a run. The store does not look inside them.

use std::time::Duration;

use argus_core::{Run, Timestamp};

use crate::db::{Result, cells};
use crate::saving::EncodedRun;
use crate::{Store, StoreError, now};

const LARGEST_TRACE: u64 = 64 << 20;
const TRACES_AT_ONCE: u32 = 50;
/// Children end just before their root, and may be in a request that is still on its way.
const AFTER_ROOT: Duration = Duration::from_millis(200);

/// The spans of one trace that came in one request.
pub struct SpanBatch {
    /// The trace's id.
    pub trace_id: String,
    /// The spans, redacted and encoded.
    pub spans: Vec<u8>,
    /// Hashes of the secrets that were taken out of them.
    pub secret_marks: Vec<String>,
    /// Whether the root is among them.
    pub has_root: bool,
    /// If so, the run that they make alone.
    pub run: Option<Run>,
}

impl Store {
    /// Stores all of `batches`, or none. A trace with no root is due once it has been `quiet`
    /// for that long. Returns the ids of the traces that are over 64 MB, whose spans are refused.
    pub fn add_spans(&self, batches: &[SpanBatch], quiet: Duration) -> Result<Vec<String>> {
        let mut encoded = Vec::new();
        for batch in batches {
            let packed = zstd::bulk::compress(&batch.spans, 1)
                .map_err(|e| StoreError::damaged(&batch.trace_id, e))?;
            encoded.push((batch, packed, batch.run.as_ref().map(EncodedRun::new).transpose()?));
        }
        // One order for all writers keeps PostgreSQL free of deadlocks.
        encoded.sort_by_key(|(batch, ..)| &batch.trace_id);
        self.db.saving(|| {
            let mut refused = Vec::new();
            for (SpanBatch { trace_id, spans, secret_marks, has_root, .. }, packed, run) in &encoded {
                let soon = now() + AFTER_ROOT;
                let later = now() + quiet;
                let row = self.db.first(
                    "INSERT INTO traces (id, batches, size, has_root, heard_at, due_at) VALUES ($1, 1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE
                     SET batches = traces.batches + 1, size = traces.size + $2, has_root = traces.has_root | $3, heard_at = $4,
                         due_at = CASE WHEN traces.has_root + $3 > 0 THEN CAST($6 AS BIGINT) ELSE $7 END
                     WHERE traces.size + $2 <= $8 RETURNING batches",
                    cells![trace_id, spans.len(), *has_root, now(), (!has_root).then_some(later), soon, later, LARGEST_TRACE],
                )?;
                let Some(row) = row else {
                    refused.push(trace_id.clone());
                    continue;
                };
                self.db.execute("INSERT INTO spans (trace_id, body) VALUES ($1, $2)", cells![trace_id, &packed[..]])?;
                for mark in secret_marks {
                    self.db.execute("INSERT INTO secret_marks (trace_id, mark) VALUES ($1, $2) ON CONFLICT DO NOTHING", cells![trace_id, mark])?;
                }
                if let Some(run) = run.as_ref().filter(|_| row.number(0) == 1) {
                    self.save_encoded(run)?;
                }
            }
            Ok(refused)
        })
    }

    /// The batches of a trace that are still kept, in no order.
    pub fn spans_of(&self, trace_id: &str) -> Result<Vec<Vec<u8>>> {
        let rows = self.db.query("SELECT body FROM spans WHERE trace_id = $1", cells![trace_id])?;
        Ok(rows.iter().filter_map(|row| zstd::decode_all(row.bytes(0)).ok()).collect())
    }

    /// The marks of the secrets that the trace's stored batches have shown.
    pub fn secret_marks(&self, trace_id: &str) -> Result<Vec<String>> {
        let sql = "SELECT mark FROM secret_marks WHERE trace_id = $1";
        Ok(self.db.query(sql, cells![trace_id])?.iter().map(|row| row.text(0).to_owned()).collect())
    }

    /// Makes runs of some traces that are due, and returns how many. `analyse` gets a trace's
    /// batches in no order, perhaps with repeats.
    pub fn analyse_due(
        &self,
        analyse: impl Fn(&str, Vec<Vec<u8>>) -> Result<Option<Run>>,
    ) -> Result<usize> {
        let sql = "SELECT id, batches FROM traces WHERE due_at <= $1 ORDER BY due_at LIMIT $2";
        let due = self.db.query(sql, cells![now(), TRACES_AT_ONCE])?;
        for trace in &due {
            let id = trace.text(0);
            let batches = trace.number(1);
            let run = analyse(id, self.spans_of(id)?)?;
            let run = run.as_ref().map(EncodedRun::new).transpose()?;
            // If more spans came, or another replica was first, this result is dropped.
            self.db.saving(|| {
                let sql = "UPDATE traces SET due_at = NULL WHERE id = $1 AND batches = $2 AND due_at IS NOT NULL";
                let is_current = self.db.execute(sql, cells![id, batches])? == 1;
                run.iter().filter(|_| is_current).try_for_each(|run| self.save_encoded(run).map(drop))
            })?;
        }
        Ok(due.len())
    }

    /// Drops the spans of analysed traces that were last heard of before `before`.
    pub(crate) fn forget_spans(&self, before: Timestamp) -> Result<()> {
        // A trace with no root yet may be a long run that is still under way.
        let sql = "DELETE FROM traces WHERE due_at IS NULL AND heard_at < $1 AND (has_root = 1 OR heard_at < $2) RETURNING id";
        let rootless = now() - Duration::from_secs(86_400);
        self.db.transaction(|| {
            for trace in self.db.query(sql, cells![before, rootless])? {
                self.db.execute("DELETE FROM spans WHERE trace_id = $1", cells![trace.text(0)])?;
                self.db.execute(
                    "DELETE FROM secret_marks WHERE trace_id = $1",
                    cells![trace.text(0)],
                )?;
            }
            Ok(())
        })
    }
}
