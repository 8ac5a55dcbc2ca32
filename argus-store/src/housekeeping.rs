//! Leases, settings, and dropping what is only needed for a while.

use std::time::Duration;

use crate::db::{Result, cells};
use crate::{Store, now};

const HOUR: Duration = Duration::from_secs(3600);

impl Store {
    /// Whether this caller is the one that has the job `name` for the next `time`.
    pub fn lease(&self, name: &str, time: Duration) -> Result<bool> {
        let sql = "INSERT INTO leases (name, until) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET until = $2 WHERE leases.until < $3";
        Ok(self.db.execute(sql, cells![name, now() + time, now()])? == 1)
    }

    /// Drops what is only needed for a while: spans, leases and questions.
    pub fn tidy(&self) -> Result<()> {
        self.forget_spans(now() - HOUR)?;
        self.db.execute("DELETE FROM leases WHERE until < $1", cells![now()])?;
        self.db.execute("DELETE FROM questions WHERE asked_at < $1", cells![now() - HOUR]).map(drop)
    }

    pub(crate) fn setting(&self, name: &str) -> Result<Option<String>> {
        let row = self.db.first("SELECT value FROM settings WHERE name = $1", cells![name])?;
        Ok(row.map(|row| row.text(0).to_owned()))
    }

    /// A setting that is a number, and 0 at first.
    pub(crate) fn counter(&self, name: &str) -> Result<u64> {
        Ok(self.setting(name)?.and_then(|text| text.parse().ok()).unwrap_or(0))
    }

    pub(crate) fn raise_counter(&self, name: &str, to: u64) -> Result<()> {
        self.set_setting(name, &to.max(self.counter(name)?).to_string())
    }

    pub(crate) fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        let sql = "INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";
        self.db.execute(sql, cells![name, value]).map(drop)
    }
}
