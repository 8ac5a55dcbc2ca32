//! The requests. A doc comment here is also its description in the OpenAPI document.

mod clusters;
mod comparing;
mod incidents;
mod runs;
mod totals;

pub use clusters::{GetKey, Key, ListAgents, RetireAgents, SendProgress, SendReport};
pub use comparing::{Compare, Compared, Sides};
pub use incidents::{
    Decide, GetIncident, ListAudit, ListIncidents, ListRunsDuring, MarkFalseAlarm,
};
pub use runs::{DiffRuns, GetRun, GetThread, Label, ListRuns, save_packed};
pub use totals::{GetOverview, GetStats};

use crate::{Need, Route};

const fn get(path: &'static str, need: Need, summary: &'static str) -> Route {
    Route { method: "get", path, need, summary }
}

const fn post(path: &'static str, need: Need, summary: &'static str) -> Route {
    Route { method: "post", path, need, summary }
}
