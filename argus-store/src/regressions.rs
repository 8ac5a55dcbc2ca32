//! The incidents of releases that do worse than the one before.

use argus_incident::{Event, Fault, Incident, Regression};

use crate::db::Result;
use crate::incidents::graph_scope;
use crate::{Store, now};

impl Store {
    /// Opens the incident of `regression`, or brings it up to date.
    pub fn note_regression(&self, fault: &Fault, regression: &Regression) -> Result<()> {
        self.db.exclusively(|| {
            let known = self.incident_of(&fault.key)?;
            let mut incident = known.unwrap_or_else(|| Incident::dormant(fault, None, now()));
            let effects = incident.advance(Event::Regressed(fault, regression), now())?;
            self.put_incident(&incident)?;
            self.carry_out(effects)
        })
    }

    /// The regressions that are open.
    pub fn regressions(&self) -> Result<Vec<Incident>> {
        let sql =
            "SELECT id, body FROM incidents WHERE cause >= 'release-' AND stage <> 'resolved'";
        self.db.sound_records(sql, &[])
    }

    /// Ends a regression, since `release` does as well as the one before it.
    pub fn end_regression(&self, id: &str, release: &str) -> Result<()> {
        self.transition(|| self.incident(id), |_| Ok(Event::MadeGood(release))).map(drop)
    }

    /// Calls `compare`, unless that was done when the graph's releases were at this `stage`.
    /// Returns whether it did.
    pub fn once_at_stage(
        &self,
        graph: &str,
        stage: &str,
        compare: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let name = format!("compared:{}", graph_scope(graph));
        if self.setting(&name)?.as_deref() == Some(stage) {
            return Ok(false);
        }
        compare()?;
        self.set_setting(&name, stage).map(|()| true)
    }
}
