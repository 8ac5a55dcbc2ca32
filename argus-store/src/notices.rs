//! The outbox of notices.

use std::time::Duration;

use argus_incident::Notice;

use crate::db::{Result, cells, json};
use crate::{Store, now};

/// Older news is not worth sending, so a webhook that is set up late brings no flood.
const FRESH_FOR: Duration = Duration::from_secs(3600);
/// Past this many in ten minutes, one notice stands for the rest of those about agents.
const MOST_IN_A_PERIOD: u64 = 20;
const PERIOD_MICROS: u64 = 600_000_000;

impl Store {
    pub(crate) fn post_notice(&self, notice: &Notice) -> Result<()> {
        let period = now().micros() / PERIOD_MICROS;
        let sql = "SELECT count(*) FROM notices WHERE made_at >= $1";
        let sent =
            self.db.first(sql, cells![period * PERIOD_MICROS])?.map_or(0, |row| row.number(0));
        let overflow = Notice::overflow(period);
        let is_held_back = notice.subject.cluster.is_none() && sent >= MOST_IN_A_PERIOD;
        let notice = if is_held_back { &overflow } else { notice };
        let sql = "INSERT INTO notices (key, made_at, due_at, body) VALUES ($1, $2, $2, $3) ON CONFLICT DO NOTHING";
        self.db.execute(sql, cells![&notice.key, now(), json(&notice.key, notice)?]).map(drop)
    }

    /// Takes the oldest notice that is due. It is due again after `retry`, unless it is marked
    /// as [`delivered`](Self::delivered).
    pub fn next_notice(&self, retry: Duration) -> Result<Option<Notice>> {
        let sql =
            "SELECT key, body, made_at FROM notices WHERE due_at <= $1 ORDER BY made_at LIMIT 1";
        while let Some(row) = self.db.first(sql, cells![now()])? {
            let notice: Notice = row.record()?;
            let incident = notice.incident.as_ref().and_then(|id| self.incident(id).ok());
            let take = "UPDATE notices SET due_at = $1 WHERE key = $2 AND due_at <= $3";
            if row.number(2) < (now() - FRESH_FOR).micros()
                || incident.is_some_and(|i| i.is_muted(now()))
            {
                self.delivered(&notice)?;
            } else if self.db.execute(take, cells![now() + retry, &notice.key, now()])? == 1 {
                return Ok(Some(notice));
            }
        }
        Ok(None)
    }

    /// Notes that a notice need not be sent again.
    pub fn delivered(&self, notice: &Notice) -> Result<()> {
        self.db
            .execute("UPDATE notices SET due_at = NULL WHERE key = $1", cells![&notice.key])
            .map(drop)
    }
}
