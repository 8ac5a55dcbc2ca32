//! What a cluster's agent and the keeper of its incidents say to each other.
//!
//! A report is the whole truth at one moment, so hearing it twice changes nothing.

use std::collections::BTreeMap;

use argus_core::{Subject, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Edit, Effect, Event, Fault, Incident, Progress};

/// Keeps incidents: a store in this process, or a server. Its methods block.
pub trait Hub: Send + Sync {
    /// Takes a report, and returns the work that is waiting for its agent.
    fn report(&self, report: &Report) -> Result<Orders, HubError>;

    /// Records how far the agent has come with an incident.
    fn progress(&self, incident: &str, progress: &Progress) -> Result<(), HubError>;
}

/// Why a hub did not take a message.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HubError {
    /// It may take the same message later.
    #[error("{0}")]
    Unavailable(String),
    /// It never will.
    #[error("{0}")]
    Refused(String),
    /// The approval that the agent claims has been used already.
    #[error("{}", crate::Refusal::Replayed)]
    Replayed,
}

/// Something that an agent cannot see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unseen {
    /// A kind, or an API group.
    pub what: String,
    /// Why not.
    pub why: String,
}

impl Unseen {
    /// `what` cannot be seen, because of `why`.
    pub fn new(what: &str, why: &str) -> Self {
        Self { what: what.to_owned(), why: why.to_owned() }
    }
}

/// What an agent can see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Sight {
    /// Why it sees nothing at all.
    pub lost: Option<String>,
    /// Whether it is still taking its first look.
    pub is_starting: bool,
    /// The only namespace that it watches.
    pub namespace: Option<String>,
    /// The kinds that it watches.
    pub kinds: Vec<String>,
    /// Whether every API group answered, so that a kind that it does not know does not exist.
    pub knows_every_kind: bool,
    /// What it cannot watch.
    pub unseen: Vec<Unseen>,
}

impl Sight {
    fn sees_kind(&self, kind: &str) -> bool {
        !self.unseen.iter().any(|unseen| unseen.what == kind)
            && (self.knows_every_kind || kind == "Cluster" || self.kinds.iter().any(|k| k == kind))
    }

    fn sees(&self, incident: &Incident) -> bool {
        let mut needed = incident.symptoms.iter().flat_map(|symptom| {
            let evidence = symptom.finding.evidence.at("needs").items();
            evidence.filter_map(|kind| kind.as_str()).chain([&*symptom.subject.kind])
        });
        self.lost.is_none()
            && !self.is_starting
            && self.sees_kind(&incident.subject.kind)
            && needed.all(|kind| self.sees_kind(kind))
    }

    /// Whether `incident` is this agent's to report on.
    pub fn covers(&self, incident: &Incident) -> bool {
        let is_of_nodes = matches!(&*incident.subject.kind, "Node" | "Cluster");
        self.namespace.is_none()
            || self.namespace == incident.subject.namespace
            || is_of_nodes && self.kinds.iter().any(|kind| kind == "Node")
    }
}

/// A GitOps controller's view of one set of objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Reconciler {
    /// Its name, as the objects' marks give it.
    pub name: String,
    /// The cluster that it writes to, if that is not its own.
    pub destination: Option<String>,
    /// The repository that it applies.
    pub repository: Option<String>,
    /// The branch, if it follows one that it names.
    pub branch: Option<String>,
    /// The folder.
    pub path: String,
    /// The files of Helm values, from the repository's root. A later one overrides an earlier.
    pub value_files: Vec<String>,
    /// Whether it puts back what is changed in place.
    pub reverts: bool,
    /// The commit that it last applied.
    pub synced: Option<String>,
}

/// A call of a read-only tool, for an agent to answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[doc(hidden)]
pub struct Question {
    /// Its id.
    pub id: String,
    /// The tool.
    pub tool: String,
    /// Its arguments.
    pub arguments: serde_json::Value,
}

/// Everything that an agent knows at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// The cluster's name. It is empty in the report of a [`Driver`](crate::Driver).
    pub cluster: String,
    /// Its identity.
    pub cluster_id: String,
    /// When the agent started.
    pub started_at: Timestamp,
    /// When this was true: when the cluster was last asked something, and answered.
    pub at: Timestamp,
    /// How long a symptom must stay away.
    pub grace_ms: u64,
    /// What it can see.
    pub sight: Sight,
    /// Every fault that stands.
    pub faults: Vec<Fault>,
    /// What has changed since each recent fault began, by its key, whether or not it still stands.
    pub later_changes: BTreeMap<String, Vec<Edit>>,
    /// Every subject that is not healthy, fault or not.
    pub unsettled: Vec<Subject>,
    /// Argo CD Applications here that write to other clusters.
    pub reconcilers: Vec<Reconciler>,
    /// The names of Applications that own something here and live elsewhere.
    pub wanted: Vec<String>,
    /// Replies to questions, by id.
    pub answers: BTreeMap<String, String>,
}

/// The work that waits for an agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Orders {
    /// Incidents to apply or validate.
    pub work: Vec<Incident>,
    /// Incidents to look in on: an undo waits for approval, or a pull request for its merge.
    pub followed: Vec<Incident>,
    /// Whether a plan waits or a clock runs, so that the next report should come soon.
    pub is_busy: bool,
    /// Tool calls to answer.
    pub questions: Vec<Question>,
    /// The Applications that were wanted.
    pub reconcilers: Vec<Reconciler>,
}

impl Report {
    /// Whether it comes from a cluster's agent.
    pub fn is_of_a_cluster(&self) -> bool {
        !self.cluster.is_empty()
    }

    /// Brings the cluster's `live` incidents up to date, and opens those that are new.
    pub fn apply(&self, live: &mut Vec<Incident>) -> Vec<Effect> {
        let is_blind = self.sight.lost.is_some() || self.sight.is_starting;
        let standing = self.faults.iter().filter(|_| !is_blind);
        let mut faults: BTreeMap<_, _> = standing.map(|fault| (&fault.key, fault)).collect();
        let unsettled: std::collections::HashSet<_> = self.unsettled.iter().collect();
        let mut effects = Vec::new();
        for incident in live.iter_mut().filter(|incident| incident.has_its_fault()) {
            // Closing an incident accepts that fault, and not a worse one or another.
            let is_another = |fault: &&Fault| {
                fault.severity() > incident.severity
                    || fault.circumstances.is_an_outage() == Some(true)
                        && incident.circumstances.is_an_outage() == Some(false)
                    || fault.forensics.root_cause.field.is_some()
                        && fault.forensics.root_cause.field != incident.forensics.root_cause.field
            };
            if incident.absorbs && faults.get(&incident.key).is_some_and(is_another) {
                incident.absorbs = false;
                continue;
            }
            let fault = faults.remove(&incident.key);
            if fault.is_none() && !self.sight.covers(incident) {
                continue;
            }
            incident.subject.cluster = self.is_of_a_cluster().then(|| self.cluster.clone());
            if let Some(edits) = self.later_changes.get(&incident.key) {
                effects.extend(incident.advance(Event::Edited(edits), self.at).unwrap_or_default());
            }
            let event = match fault {
                _ if !self.sight.sees(incident) => Event::SightLost,
                Some(fault) => Event::Seen(fault),
                None if incident
                    .workloads
                    .iter()
                    .chain([&incident.subject])
                    .any(|subject| unsettled.contains(subject)) =>
                {
                    Event::Unsettled
                }
                None => Event::Quiet,
            };
            incident.validation.grace_ms = self.grace_ms;
            effects.extend(incident.advance(event, self.at).unwrap_or_default());
        }
        for fault in faults.into_values() {
            let (mut incident, opening) = Incident::open(fault, Some(&self.cluster_id), self.at);
            incident.validation.grace_ms = self.grace_ms;
            live.push(incident);
            effects.extend(opening);
        }
        effects
    }
}
