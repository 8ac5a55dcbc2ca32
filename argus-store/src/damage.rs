//! Finding the records that cannot be read.

use argus_incident::{AuditRecord, Incident};
use serde::de::DeserializeOwned;

use crate::db::{Result, cells};
use crate::{Agent, Store, StoreError, codec};

const RUNS_AT_ONCE: u32 = 50;

impl Store {
    /// Reads everything in the store, and returns an error for each part that is damaged.
    pub fn damage(&self) -> Result<Vec<StoreError>> {
        let mut damage = self.damaged_pages()?;
        damage.extend(self.damaged_runs()?);
        damage.extend(self.damaged_incidents()?);
        damage.extend(self.damaged::<Agent>("SELECT key, body FROM agents")?);
        damage.extend(self.damaged::<AuditRecord>("SELECT 'audit ' || seq, record FROM audit")?);
        Ok(damage)
    }

    /// An error for each incident that listings leave out.
    pub fn damaged_incidents(&self) -> Result<Vec<StoreError>> {
        self.damaged::<Incident>("SELECT id, body FROM incidents")
    }

    fn damaged<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<StoreError>> {
        Ok(self.db.query(sql, &[])?.iter().filter_map(|row| row.record::<T>().err()).collect())
    }

    fn damaged_pages(&self) -> Result<Vec<StoreError>> {
        let sql = self.db.either("PRAGMA quick_check(1)", "SELECT 'ok'");
        let complaint = self.db.first(sql, &[])?.filter(|row| row.text(0) != "ok");
        Ok(complaint.iter().map(|row| StoreError::damaged("of pages", row.text(0))).collect())
    }

    fn damaged_runs(&self) -> Result<Vec<StoreError>> {
        let sql = "SELECT id, summary, body, seq FROM runs WHERE seq > $1 ORDER BY seq LIMIT $2";
        let mut damage = Vec::new();
        let mut after = 0_u64;
        loop {
            let rows = self.db.query(sql, cells![after, RUNS_AT_ONCE])?;
            let Some(last) = rows.last() else { return Ok(damage) };
            after = last.number(3);
            damage.extend(rows.iter().filter_map(|row| {
                let whole = |summary| {
                    codec::decode(summary, row.bytes(2))
                        .map_err(|error| StoreError::damaged(row.text(0), error))
                };
                row.record().and_then(whole).err()
            }));
        }
    }
}
