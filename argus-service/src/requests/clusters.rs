//! What clusters' agents say and ask.

use argus_core::Subject;
use argus_incident::{Orders, Progress, Report};
use argus_store::Capability::{Approve, Execute, Ingest, View};
use argus_store::{Agent, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::incidents::within_reach;
use super::{get, post};
use crate::Need::{Everywhere, InReach};
use crate::{Request, Result, Route};

/// Lists the clusters' agents.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListAgents {}

impl Request for ListAgents {
    type Reply = Vec<Agent>;
    const ROUTE: Route =
        get("/api/v1/agents", InReach(View), "Clusters' agents, and what each can see");

    fn answer(self, store: &Store, token: &Token) -> Result<Self::Reply> {
        Ok(store
            .agents()?
            .into_iter()
            .filter(|agent| token.reaches(Some(&agent.cluster)))
            .collect())
    }
}

/// Forgets a cluster's agents that have fallen silent, and closes their incidents.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetireAgents {
    /// The cluster's name.
    pub cluster: String,
    /// Why, for the audit log.
    pub reason: String,
}

impl Request for RetireAgents {
    type Reply = Vec<Agent>;
    const ROUTE: Route =
        post("/api/v1/agents/retire", Everywhere(Approve), "Retire a cluster's silent agents");

    fn answer(self, store: &Store, token: &Token) -> Result<Self::Reply> {
        store.retire_agents(&self.cluster, &token.name, &argus_core::excerpt(&self.reason, 1900))
    }
}

/// Gets the public key of approvals.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetKey {}

/// A public key.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// Ed25519, in hex.
    pub key: String,
}

impl Request for GetKey {
    type Reply = Key;
    const ROUTE: Route = get("/api/v1/agent/key", InReach(Ingest), "The public key of approvals");

    fn answer(self, store: &Store, _: &Token) -> Result<Key> {
        Ok(Key { key: store.verifier()?.to_string() })
    }
}

/// Tells all that an agent knows, and gets its work.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SendReport(pub Report);

fn speaks_for_itself(report: &Report) -> bool {
    let is_here = |subject: &Subject| subject.cluster.as_ref() == Some(&report.cluster);
    let is_its_own = report.faults.iter().all(|fault| {
        let mut plans = fault.recommendation.plan.iter().chain(&fault.recommendation.menu);
        is_here(&fault.subject)
            && plans.all(|proposal| {
                proposal.is_intact()
                    && is_here(&proposal.plan.target)
                    && proposal.plan.basis.cluster_id == report.cluster_id
            })
    });
    is_its_own
        && !report.cluster.is_empty()
        && (1..=200).contains(&report.cluster_id.len())
        && !report.cluster_id.starts_with("graph:")
}

impl Request for SendReport {
    type Reply = Orders;
    const ROUTE: Route = post(
        "/api/v1/agent/reports",
        InReach(Ingest),
        "An agent's findings. Plans come back only with `execute`",
    );

    fn answer(self, store: &Store, token: &Token) -> Result<Orders> {
        let Self(report) = self;
        if !speaks_for_itself(&report) {
            let why = "a report must name its cluster, speak only of that one, and give its plans their true digests";
            return Err(StoreError::Invalid(why.to_owned()));
        }
        if token.cluster.is_none() && !token.may(Execute) {
            let why = "a token for traces cannot speak for a cluster; make one with --cluster";
            return Err(StoreError::Forbidden(why.to_owned()));
        }
        // A cluster is known by its identity, so a limited token must not bring another's.
        let is_foreign = |name: &String| !token.reaches(Some(name));
        let is_taken =
            |agent: &Agent| agent.cluster_id == report.cluster_id && is_foreign(&agent.cluster);
        if is_foreign(&report.cluster) || store.agents()?.iter().any(is_taken) {
            let why = format!("the token of {} is limited to another cluster", token.name);
            return Err(StoreError::Forbidden(why));
        }
        let mut orders = store.report(&report)?;
        orders.work.retain(|_| token.may(Execute));
        Ok(orders)
    }
}

/// Tells how far an agent has come with an incident's plan.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SendProgress {
    /// The incident.
    pub id: String,
    /// How far.
    #[serde(flatten)]
    pub progress: Progress,
}

impl Request for SendProgress {
    type Reply = ();
    const ROUTE: Route = post(
        "/api/v1/agent/progress/{id}",
        InReach(Execute),
        "How far an agent has come with a plan",
    );

    fn answer(self, store: &Store, token: &Token) -> Result<()> {
        let id = within_reach(store, token, &self.id)?.id;
        store.progress(&id, self.progress, &token.name).map(drop)
    }
}
