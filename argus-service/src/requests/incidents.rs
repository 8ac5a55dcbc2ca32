//! Reading incidents, and deciding on them.

use argus_core::RunSummary;
use argus_incident::{AuditRecord, Decision, Incident};
use argus_store::Capability::{Approve, View};
use argus_store::{IncidentFilter, Page, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{get, post};
use crate::Need::{Everywhere, InReach};
use crate::{Request, Result, Route};

/// An incident in another cluster does not exist, as far as the token can tell.
pub(super) fn within_reach(store: &Store, token: &Token, id: &str) -> Result<Incident> {
    let found = Some(store.incident(id)?).filter(|it| token.reaches(it.subject.cluster.as_deref()));
    found.ok_or(StoreError::NotFound { what: "incident", id: id.to_owned() })
}

/// Lists incidents, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListIncidents {
    /// Which.
    #[serde(flatten)]
    pub filter: IncidentFilter,
    /// How many.
    #[serde(flatten)]
    pub page: Page,
}

impl Request for ListIncidents {
    type Reply = Vec<Incident>;
    const ROUTE: Route = get("/api/v1/incidents", InReach(View), "List incidents, newest first");

    fn answer(mut self, store: &Store, token: &Token) -> Result<Self::Reply> {
        if let Some(own) = &token.cluster {
            if self.filter.cluster.is_some_and(|asked| !asked.eq_ignore_ascii_case(own)) {
                return Ok(Vec::new());
            }
            self.filter.cluster = Some(own.clone());
        }
        let mut incidents = store.incidents(&self.filter, self.page)?;
        // A filter ignores letter case, and a token does not.
        incidents.retain(|incident| token.reaches(incident.subject.cluster.as_deref()));
        Ok(incidents)
    }

    fn page(&mut self) -> Option<&mut Page> {
        Some(&mut self.page)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// Gets an incident. An agent's comes with its rate, and what its runs have in common.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetIncident {
    /// Its id, or a prefix that only it has.
    pub id: String,
}

impl Request for GetIncident {
    type Reply = Incident;
    const ROUTE: Route = get("/api/v1/incidents/{id}", InReach(View), "An incident");

    fn answer(self, store: &Store, token: &Token) -> Result<Incident> {
        let mut incident = within_reach(store, token, &self.id)?;
        store.look_into(&mut incident).map(|()| incident)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// Lists the runs that failed on a cluster incident's workloads while it stood.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListRunsDuring {
    /// The incident.
    pub id: String,
}

impl Request for ListRunsDuring {
    type Reply = Vec<RunSummary>;
    const ROUTE: Route = get(
        "/api/v1/incidents/{id}/runs",
        Everywhere(View),
        "Runs that failed on its workloads meanwhile",
    );

    fn answer(self, store: &Store, _: &Token) -> Result<Self::Reply> {
        store.runs_during(&store.incident(&self.id)?)
    }
}

/// Decides on an incident, in the name of the token's owner.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Decide {
    /// The incident.
    pub id: String,
    /// What is decided.
    #[serde(flatten)]
    pub decision: Decision,
    /// Why.
    pub reason: String,
}

impl Request for Decide {
    type Reply = Incident;
    const ROUTE: Route = post(
        "/api/v1/incidents/{id}/decisions",
        InReach(Approve),
        "Approve, reject, undo, mute, close, or mark a false alarm",
    );

    fn answer(self, store: &Store, token: &Token) -> Result<Incident> {
        let id = within_reach(store, token, &self.id)?.id;
        store.decide(&id, self.decision, &token.name, &self.reason)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// Marks the cause of one run a false alarm, whether or not it has an incident yet.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarkFalseAlarm {
    /// The run.
    pub id: String,
    /// Why.
    pub reason: String,
}

impl Request for MarkFalseAlarm {
    type Reply = Incident;
    const ROUTE: Route = post(
        "/api/v1/runs/{id}/false-alarm",
        Everywhere(Approve),
        "Mark a run's cause a false alarm",
    );

    fn answer(self, store: &Store, token: &Token) -> Result<Incident> {
        store.mark_false_alarm(&self.id, &token.name, &self.reason)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// Lists the audit log, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListAudit {
    /// From the record after the one with this `seq`.
    pub after: u64,
    /// How many.
    #[serde(flatten)]
    pub page: Page,
}

impl Request for ListAudit {
    type Reply = Vec<AuditRecord>;
    const ROUTE: Route = get("/api/v1/audit", Everywhere(View), "The audit log, oldest first");

    fn answer(self, store: &Store, _: &Token) -> Result<Self::Reply> {
        store.audit(self.after, self.page)
    }

    fn page(&mut self) -> Option<&mut Page> {
        Some(&mut self.page)
    }
}
