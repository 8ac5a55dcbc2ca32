//! What people's decisions do to an incident.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Refusal, Turn};
use crate::{Approval, Resolution, Stage};

const LONGEST_REASON: usize = 2000;

/// What a person can decide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "decision", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// Carry out one exact plan. The machine takes it once signed, as [`Event::Approved`](crate::Event).
    Approve {
        /// The plan's digest.
        plan: String,
    },
    /// Turn one exact plan down.
    Reject {
        /// The plan's digest.
        plan: String,
    },
    /// Propose to take the last change back.
    Undo,
    /// Send no notices for a while.
    Mute {
        /// For how long. Zero ends a mute.
        seconds: u64,
    },
    /// End the incident as it stands.
    Close,
    /// Take a closure back, while the fault still stands.
    Reopen,
    /// Say that an agent's incident is no fault, which silences its cause until `undo`.
    FalseAlarm,
}

fn check_reason(reason: &str) -> Result<(), Refusal> {
    let is_fit = !reason.trim().is_empty() && reason.chars().count() <= LONGEST_REASON;
    is_fit.then_some(()).ok_or(Refusal::NoReason)
}

impl Turn<'_> {
    pub(super) fn approve(&mut self, approval: Approval) -> Result<(), Refusal> {
        check_reason(&approval.reason)?;
        self.require(self.incident.stage == Stage::Approve, "a plan must be waiting")?;
        if !self.has_plan(&approval.digest) {
            return Err(Refusal::OtherPlan);
        }
        if self.incident.recommendation.plan.as_ref().is_some_and(|plan| !plan.is_intact()) {
            return Err(Refusal::Tampered);
        }
        self.audit(&approval.by, "approve", &approval.reason);
        self.note(format!("Approved by {}: {}", approval.by, approval.reason));
        self.incident.stage = Stage::Apply;
        self.incident.approval = Some(approval);
        self.incident.application = None;
        Ok(())
    }

    pub(super) fn decide(&mut self, by: &str, reason: &str, what: Decision) -> Result<(), Refusal> {
        check_reason(reason)?;
        let stage = self.incident.stage;
        match what {
            Decision::Approve { .. } => return Err(Refusal::Tampered),
            Decision::Reject { plan } => {
                let is_unclaimed = stage == Stage::Apply && self.incident.application.is_none();
                self.require(stage == Stage::Approve || is_unclaimed, "a plan must be waiting")?;
                if !self.has_plan(&plan.trim().to_lowercase()) {
                    return Err(Refusal::OtherPlan);
                }
                self.audit(by, "reject", reason);
                let what = if is_unclaimed { "Withdrawn and rejected" } else { "Rejected" };
                self.note(format!("{what} by {by}: {reason}"));
                self.reject();
            }
            Decision::Undo if self.incident.resolution == Some(Resolution::FalseAlarm) => {
                self.incident.stage = Stage::Recommendation;
                self.incident.resolution = None;
                self.audit(by, "undo", reason);
                self.note(format!("It is no false alarm after all, says {by}: {reason}"));
            }
            Decision::FalseAlarm => {
                self.incident.is_of_an_agent().then_some(()).ok_or(Refusal::NotAnAgents)?;
                self.incident.stage = Stage::Resolved;
                self.incident.resolution = Some(Resolution::FalseAlarm);
                self.incident.absorbs = false;
                self.audit(by, "false_alarm", reason);
                self.note(format!("Marked a false alarm by {by}: {reason}"));
            }
            Decision::Undo if self.incident.is_overtaken => return Err(Refusal::Overtaken),
            Decision::Undo => {
                let landed = self.incident.landed.as_ref().filter(|_| self.incident.can_undo());
                let undo = landed.and_then(|(plan, version)| plan.inverse(version));
                let undo = undo.ok_or(Refusal::NothingToUndo)?;
                let incident = &mut *self.incident;
                incident.before_undo = incident.resolution.take();
                incident.absorbs = false;
                incident.recommendation.route = undo.route;
                // They describe the change that is being taken back.
                incident.recommendation.guidance.clear();
                incident.recommendation.commands.clear();
                incident.recommendation.plan = Some(undo);
                self.audit(by, "undo", reason);
                self.note(format!("{by} asked to undo the change: {reason}"));
                self.await_approval();
            }
            Decision::Mute { seconds: 0 } => {
                self.require(stage != Stage::Resolved, "it must be open")?;
                self.incident.muted_until = None;
                self.audit(by, "unmute", reason);
                self.note(format!("Unmuted by {by}: {reason}"));
            }
            Decision::Mute { seconds } => {
                self.require(stage != Stage::Resolved, "it must be open")?;
                let until = self.now + Duration::from_secs(seconds);
                self.incident.muted_until = Some(until);
                self.audit(by, "mute", reason);
                self.note(format!("Muted by {by} until {}: {reason}", until.to_the_second()));
            }
            Decision::Reopen => {
                let needs = "it must be a cluster's, and closed while its fault still stands";
                self.require(self.incident.can_reopen(), needs)?;
                self.incident.resolution = None;
                self.incident.absorbs = false;
                self.hand_back();
                self.audit(by, "reopen", reason);
                self.note(format!("Reopened by {by}: {reason}"));
            }
            Decision::Close => {
                self.require(stage != Stage::Resolved, "it must be open")?;
                self.audit(by, "close", reason);
                self.incident.absorbs = true;
                self.resolve(Resolution::Closed, &format!("Closed by {by}: {reason}"));
            }
        }
        Ok(())
    }

    fn reject(&mut self) {
        let is_undo = self.incident.recommendation.plan.as_ref().is_some_and(|p| p.is_undo());
        self.decline_plan();
        if is_undo {
            self.keep_change();
        }
    }

    /// No undo follows after all, so the incident is as it was before one was proposed.
    pub(super) fn keep_change(&mut self) {
        let incident = &mut *self.incident;
        let ending = incident.before_undo.take();
        let kept = incident.landed().cloned();
        self.hand_back();
        match ending {
            Some(ending) => {
                self.incident.stage = Stage::Resolved;
                self.incident.resolution = Some(ending);
                self.incident.recommendation.plan = kept;
            }
            // The change stays, so it must be shown to hold.
            None if kept.is_some() && !self.incident.is_overtaken => {
                self.incident.recommendation.plan = kept;
                self.begin_validation();
            }
            None => self.incident.landed = None,
        }
    }
}
