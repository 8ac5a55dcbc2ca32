//! The one transition function. Each kind of event has its file.

mod deciding;
mod executing;
mod observing;
mod recurring;

use std::time::Duration;

use argus_core::{Subject, Timestamp};
use serde::{Deserialize, Serialize};

pub use deciding::Decision;
pub use executing::Progress;

use crate::hashed::digest_of;
use crate::{
    Approval, AuditEntry, Count, Edit, Entry, Fault, Incident, Regression, Resolution, Stage,
};

const HISTORY: usize = 50;

/// Something that happened to an incident.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Its fault stands.
    Seen(&'a Fault),
    /// Its fault does not fire, but the subject is not healthy either.
    Unsettled,
    /// Its subject is in sight and healthy.
    Quiet,
    /// Its subject cannot be seen.
    SightLost,
    /// The agent that had fallen silent reports again.
    SightRegained,
    /// These changes were made since its fault began.
    Edited(&'a [Edit]),
    /// An agent's runs with its cause have been counted.
    Counted(&'a Count),
    /// An agent's release does worse than the one before.
    Regressed(&'a Fault, &'a Regression),
    /// This release does as well as the one before the regression.
    MadeGood(&'a str),
    /// A person approved its plan.
    Approved(Approval),
    /// A person decided something else.
    Decided {
        /// Who.
        by: String,
        /// Why.
        reason: String,
        /// What.
        decision: Decision,
    },
    /// An agent got further with it.
    Progressed {
        /// The agent.
        by: String,
        /// How far.
        progress: Progress,
        /// The ids of other open incidents on the same workload.
        siblings: Vec<String>,
    },
}

/// What must be stored together with the new state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// Append to the audit log.
    Audit(AuditEntry),
    /// Tell people, once for each key.
    Notify(Notice),
    /// Use up an approval's nonce. If it is used already, the transition must not be stored.
    Spend(String),
}

/// Something that people should hear of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Notice {
    /// The same on every delivery of it.
    pub key: String,
    /// `opened`, `regression`, `surge`, `needs_approval`, `resolved`, `unmerged`, `sight_lost` or `overflow`.
    pub event: String,
    /// The incident's id.
    pub incident: Option<String>,
    /// What it is about.
    pub subject: Subject,
    /// A sentence for people.
    pub text: String,
}

impl Notice {
    /// Stands for the notices about agents that are held back in the `period` with this number.
    pub fn overflow(period: u64) -> Self {
        Self {
            key: format!("overflow:{period}"),
            event: "overflow".to_owned(),
            incident: None,
            subject: Subject::new("Argus", "agents"),
            text: "More of your agents' incidents have news than is worth sending one by one."
                .into(),
        }
    }

    /// A cluster went out of sight at `since`.
    pub fn sight_lost(id: &str, name: &str, why: &str, since: Timestamp) -> Self {
        Self {
            key: format!("{id}:sight_lost:{}", since.micros()),
            event: "sight_lost".to_owned(),
            incident: None,
            subject: Subject::object(name, None, "Cluster", name),
            text: format!("Cluster {name} is out of sight: {why}"),
        }
    }
}

/// Why an event or an approval is not accepted. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The incident is not at a stage that allows it.
    #[error("{needs}, and this incident is at the stage `{stage}`; look at it again")]
    WrongStage {
        /// What would have to be true.
        needs: &'static str,
        /// Where it is.
        stage: Stage,
    },
    /// The plan is another than the one that was read.
    #[error("that is not the incident's current plan; read the current one, and decide on that")]
    OtherPlan,
    /// A decision came without a reason.
    #[error("a decision needs a reason, of at most 2,000 characters")]
    NoReason,
    /// Only an agent's incident can be a false alarm.
    #[error(
        "only an agent's incident can be marked a false alarm; close this one, or use the `ignore` option"
    )]
    NotAnAgents,
    /// There is no change to take back.
    #[error("there is no reversible change to undo here")]
    NothingToUndo,
    /// The object has moved on since the change.
    #[error(
        "this can no longer be undone, since the object has been changed again; change it by hand"
    )]
    Overtaken,
    /// The plan or its approval is not what was signed.
    #[error("the plan does not match its signature, or was signed with another key")]
    Tampered,
    /// The approval is too old.
    #[error("the approval expired at {0}; approve the plan again")]
    Expired(Timestamp),
    /// The approval has been used.
    #[error("the approval has been used already; approve the plan again")]
    Replayed,
    /// The plan was made for another cluster.
    #[error("the plan is for the cluster {0}, which is not this one")]
    OtherCluster(String),
}

/// One transition under way.
struct Turn<'a> {
    incident: &'a mut Incident,
    now: Timestamp,
    effects: Vec<Effect>,
}

impl Incident {
    /// Opens an incident for `fault`.
    pub fn open(fault: &Fault, cluster_id: Option<&str>, now: Timestamp) -> (Self, Vec<Effect>) {
        let mut incident = Self::dormant(fault, cluster_id, now);
        let effects = incident.advance(Event::Seen(fault), now).unwrap_or_default();
        (incident, effects)
    }

    /// An incident for `fault` that has not opened yet.
    pub fn dormant(fault: &Fault, cluster_id: Option<&str>, now: Timestamp) -> Self {
        Self {
            id: digest_of(&(cluster_id, &fault.key, now))[..12].to_owned(),
            stage: Stage::Detection,
            resolution: None,
            severity: fault.severity(),
            subject: fault.subject.clone(),
            cluster_id: cluster_id.map(str::to_owned),
            key: fault.key.clone(),
            workloads: Vec::new(),
            occurrences: 0,
            first_seen: now,
            last_seen: now,
            in_sight: true,
            muted_until: None,
            symptoms: fault.symptoms.clone(),
            forensics: fault.forensics.clone(),
            investigation: None,
            recommendation: Default::default(),
            approval: None,
            application: None,
            validation: Default::default(),
            history: Vec::new(),
            recurrence: None,
            regression: None,
            circumstances: fault.circumstances.clone(),
            before_undo: None,
            is_overtaken: false,
            landed: None,
            declined: Vec::new(),
            absorbs: false,
        }
    }

    /// Applies `event`. On a refusal the incident is as it was.
    pub fn advance(&mut self, event: Event<'_>, now: Timestamp) -> Result<Vec<Effect>, Refusal> {
        let mut turn = Turn { incident: self, now, effects: Vec::new() };
        match event {
            Event::Seen(fault) => turn.seen(fault),
            Event::Unsettled => turn.unsettled(),
            Event::Quiet => turn.quiet(),
            Event::SightLost => turn.sight_lost(),
            Event::SightRegained => turn.sight_regained(),
            Event::Edited(edits) => turn.edited(edits),
            Event::Counted(count) => turn.counted(count),
            Event::Regressed(fault, regression) => turn.regressed(fault, regression),
            Event::MadeGood(release) => turn.made_good(release),
            Event::Approved(approval) => turn.approve(approval)?,
            Event::Decided { by, reason, decision } => turn.decide(&by, &reason, decision)?,
            Event::Progressed { by, progress, siblings } => {
                turn.progress(&by, progress, siblings)?
            }
        }
        Ok(turn.effects)
    }
}

impl Turn<'_> {
    fn require(&self, is_allowed: bool, needs: &'static str) -> Result<(), Refusal> {
        is_allowed.then_some(()).ok_or(Refusal::WrongStage { needs, stage: self.incident.stage })
    }

    fn has_plan(&self, digest: &str) -> bool {
        self.incident.recommendation.plan.as_ref().is_some_and(|plan| plan.digest == digest)
    }

    fn note_detection(&mut self) {
        self.note("Detected.");
        self.incident.history.last_mut().into_iter().for_each(|entry| entry.is_detection = true);
    }

    fn note(&mut self, message: impl Into<String>) {
        let history = &mut self.incident.history;
        let message = message.into();
        if history.last().is_none_or(|last| last.message != message) {
            history.push(Entry { at: self.now, message, is_detection: false });
            history.drain(..history.len().saturating_sub(HISTORY));
        }
    }

    fn audit(&mut self, actor: &str, action: &str, reason: &str) {
        let plan = self.incident.recommendation.plan.as_ref().map(|plan| plan.digest.clone());
        self.audit_plan(plan, actor, action, reason);
    }

    fn audit_plan(&mut self, plan: Option<String>, actor: &str, action: &str, reason: &str) {
        let incident = &self.incident;
        self.effects.push(Effect::Audit(AuditEntry {
            at: self.now,
            actor: actor.to_owned(),
            action: action.to_owned(),
            incident: incident.id.clone(),
            subject: incident.subject.clone(),
            plan,
            reason: reason.to_owned(),
        }));
    }

    /// `occasion` tells apart notices of one kind that are each worth sending.
    fn notify(&mut self, event: &str, occasion: &str, text: &str) {
        let Incident { id, subject, .. } = &self.incident;
        if !self.incident.is_muted(self.now) {
            let place = subject.cluster.as_ref().map(|name| format!(" in {name}"));
            self.effects.push(Effect::Notify(Notice {
                key: format!("{id}:{event}:{occasion}").trim_end_matches(':').to_owned(),
                event: event.to_owned(),
                incident: Some(id.clone()),
                subject: subject.clone(),
                text: format!("{subject}{}: {text}", place.unwrap_or_default()),
            }));
        }
    }

    fn await_approval(&mut self) {
        self.incident.stage = Stage::Approve;
        self.incident.approval = None;
        if let Some(plan) = self.incident.recommendation.plan.clone() {
            let occasion = format!("{}:{}", plan.digest, self.attempt());
            self.notify("needs_approval", &occasion, &format!("needs approval. {}", plan.summary));
        }
    }

    fn attempt(&self) -> u64 {
        let returns = self.incident.recurrence.as_ref().map_or(0, |it| it.regressions.into());
        self.incident.application.as_ref().map_or(returns, |attempt| attempt.started_at.micros())
    }

    fn hand_back(&mut self) {
        let incident = &mut *self.incident;
        incident.stage = Stage::Recommendation;
        incident.approval = None;
        incident.recommendation.plan = None;
    }

    fn decline_plan(&mut self) {
        let incident = &mut *self.incident;
        incident.declined.extend(incident.recommendation.plan.iter().map(|p| p.digest.clone()));
        incident.declined.drain(..incident.declined.len().saturating_sub(HISTORY));
        self.hand_back();
    }

    fn begin_validation(&mut self) {
        let grace_ms = self.incident.validation.grace_ms;
        self.incident.validation = crate::Validation { grace_ms, ..Default::default() };
        self.incident.stage = Stage::Validate;
    }

    fn reopen(&mut self, why: &str) {
        let is_undo = self.incident.recommendation.plan.as_ref().is_some_and(|plan| plan.is_undo());
        let lead = if is_undo { "It is open again after the undo" } else { "The fix did not hold" };
        let why = format!("{lead}: {why}.");
        self.audit("argus", "reopen", &why);
        self.notify("opened", &self.attempt().to_string(), &why);
        self.note(why);
        self.hand_back();
        self.incident.validation.quiet_ms = 0;
    }

    fn resolve(&mut self, resolution: Resolution, why: &str) {
        self.incident.stage = Stage::Resolved;
        self.incident.resolution = Some(resolution);
        self.notify("resolved", &self.attempt().to_string(), &format!("{resolution}. {why}"));
        self.note(why);
    }
}

fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
