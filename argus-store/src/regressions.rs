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

    /// The ids of a graph's open regressions, each with its releases.
    pub fn regressions(&self, graph: &str) -> Result<Vec<(String, Regression)>> {
        let open = self.live(&graph_scope(graph))?.into_iter().filter(Incident::is_open);
        Ok(open.filter_map(|incident| Some((incident.id, incident.regression?))).collect())
    }

    /// Ends a regression, since `release` does as well as the one before it.
    pub fn end_regression(&self, id: &str, release: &str) -> Result<()> {
        self.transition(|| self.incident(id), |_| Ok(Event::MadeGood(release))).map(drop)
    }

    /// Notes that the newest release of `graph` has reached `stage`, and returns whether that is new.
    pub fn note_release_stage(&self, graph: &str, stage: &str) -> Result<bool> {
        let name = format!("compared:{}", graph_scope(graph));
        if self.setting(&name)?.as_deref() == Some(stage) {
            return Ok(false);
        }
        self.set_setting(&name, stage).map(|()| true)
    }
}
