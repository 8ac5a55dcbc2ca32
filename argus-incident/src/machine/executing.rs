//! What an agent's work does to an incident.

use serde::{Deserialize, Serialize};

use super::{Effect, Refusal, Turn};
use crate::{Application, Investigation, PullRequest, PullState, Resolution, Route, Stage};

/// How far an agent has come. Each step of an attempt names its approval's nonce, so that a late
/// message cannot be taken for news of a newer attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "progress", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// A model has finished.
    Investigated(Investigation),
    /// The agent cannot go on for now, and has written nothing.
    Waiting {
        /// Why.
        why: String,
    },
    /// The agent means to write. It must not until this is stored.
    Claimed {
        /// The approval's nonce.
        nonce: String,
    },
    /// The agent gives the approval up, as a check, the rehearsal or a request has failed.
    Refused {
        /// The approval's nonce.
        nonce: String,
        /// Why.
        why: String,
        /// Whether the agent knew of a claim. If not, it must not void another agent's.
        is_claimed: bool,
        /// The object's version, if only fields outside the plan have changed.
        rebase_on: Option<String>,
        /// Whether it cannot rule out that something was written under the approval.
        #[serde(default)]
        may_have_written: bool,
    },
    /// The object has been changed.
    Applied {
        /// The approval's nonce.
        nonce: String,
        /// The object's version since.
        version: String,
        /// Whether a rehearsal is known to have passed first.
        #[serde(default)]
        was_rehearsed: bool,
    },
    /// News of the pull request.
    Pulled {
        /// The approval's nonce.
        nonce: String,
        /// The pull request.
        pull_request: PullRequest,
    },
    /// The undo that waits no longer fits, since its fields have been changed again.
    Overtaken {
        /// The undo's digest.
        plan: String,
    },
    /// The changed fields have been read back.
    Checked {
        /// The plan's digest.
        plan: String,
        /// Whether they all hold their new values.
        holds: bool,
        /// The object's version.
        version: String,
    },
}

impl Turn<'_> {
    pub(super) fn progress(
        &mut self,
        by: &str,
        progress: Progress,
        siblings: Vec<String>,
    ) -> Result<(), Refusal> {
        match progress {
            Progress::Investigated(found) => {
                self.incident.investigation = Some(found);
                if self.incident.stage == Stage::Recommendation {
                    self.settle_plan(None);
                }
            }
            Progress::Waiting { why } => self.note(why),
            Progress::Claimed { nonce } => self.claim(by, nonce)?,
            Progress::Refused { nonce, why, is_claimed, rebase_on, may_have_written } => {
                self.require(
                    is_claimed || self.incident.application.is_none(),
                    "the approval must be unclaimed",
                )?;
                self.give_up(by, &nonce, why, rebase_on, may_have_written)?;
            }
            Progress::Applied { nonce, version, was_rehearsed } => {
                self.applied(by, &nonce, version, was_rehearsed)?
            }
            Progress::Pulled { nonce, pull_request } => self.pulled(by, &nonce, pull_request)?,
            Progress::Overtaken { plan } => {
                let is_due = self.incident.awaits_undo() && self.has_plan(&plan);
                self.require(is_due && self.is_unclaimed(), "this undo must be waiting")?;
                let why = "This can no longer be undone, since the object has been changed again.";
                self.audit(by, "refuse", why);
                self.note(why);
                self.incident.is_overtaken = true;
                self.keep_change();
            }
            Progress::Checked { plan, holds, version } => {
                let is_due = self.incident.stage == Stage::Validate && self.has_plan(&plan);
                self.require(is_due, "this plan must be under validation")?;
                self.checked(holds, version, siblings);
            }
        }
        Ok(())
    }

    fn is_unclaimed(&self) -> bool {
        self.incident.stage == Stage::Approve || self.incident.application.is_none()
    }

    fn is_approved(&self, nonce: &str) -> bool {
        self.incident.stage == Stage::Apply
            && self.incident.approval.as_ref().is_some_and(|given| given.nonce == nonce)
    }

    /// Two agents can share a claim, so news of a write may come after the other has given up.
    fn attempt_of(&mut self, nonce: &str) -> Result<&mut Application, Refusal> {
        let stage = self.incident.stage;
        let attempt = self.incident.application.as_mut();
        attempt
            .filter(|attempt| attempt.nonce == nonce)
            .filter(|attempt| attempt.plan.is_some() || !attempt.is_given_up())
            .ok_or(Refusal::WrongStage { needs: "the approval must have been claimed", stage })
    }

    fn claim(&mut self, by: &str, nonce: String) -> Result<(), Refusal> {
        let is_free = self.is_approved(&nonce) && self.incident.application.is_none();
        self.require(is_free, "the approval must be unclaimed")?;
        self.effects.push(Effect::Spend(nonce.clone()));
        self.audit(by, "claim", "It is about to carry out the plan.");
        let plan = self.incident.approval.as_ref().map(|given| given.digest.clone());
        self.incident.application =
            Some(Application { nonce, plan, started_at: self.now, ..Application::default() });
        Ok(())
    }

    /// Only an attempt that is known to have written nothing is audited as a refusal.
    fn give_up(
        &mut self,
        by: &str,
        nonce: &str,
        why: String,
        rebase_on: Option<String>,
        may_have_written: bool,
    ) -> Result<(), Refusal> {
        self.require(self.is_approved(nonce), "the plan must be approved")?;
        let attempt = self.incident.application.get_or_insert_with(|| Application {
            nonce: nonce.to_owned(),
            started_at: self.now,
            ..Application::default()
        });
        if attempt.applied_at.is_some() {
            self.audit(by, "pull_request_failed", &why);
            self.note(format!("The change stays applied, but its pull request failed: {why}"));
            self.begin_validation();
            return Ok(());
        }
        if may_have_written || attempt.pull_request.is_some() {
            attempt.doubt = Some(why.clone());
            let what = format!("Something may have been written before it was given up: {why}");
            self.audit(by, "unknown", &what);
            self.note(what);
        } else {
            attempt.refusal = Some(why.clone());
            self.audit(by, "refuse", &why);
            self.note(format!("Nothing was applied: {why}"));
        }
        // No diagnosis renews an undo, so it is made again here for the object as it is.
        let plan = &mut self.incident.recommendation.plan;
        if let Some(((landed, _), version)) = self.incident.landed.as_ref().zip(rebase_on)
            && plan.as_ref().is_some_and(|plan| plan.is_undo())
        {
            *plan = landed.inverse(&version);
        }
        self.await_approval();
        Ok(())
    }

    fn applied(
        &mut self,
        by: &str,
        nonce: &str,
        version: String,
        was_rehearsed: bool,
    ) -> Result<(), Refusal> {
        let now = self.now;
        let attempt = self.attempt_of(nonce)?;
        if attempt.applied_at.is_some() {
            return Ok(());
        }
        let is_late = attempt.is_given_up();
        attempt.applied_at = Some(now);
        attempt.refusal = None;
        attempt.doubt = None;
        let what = if was_rehearsed {
            "The rehearsal passed, and the change was applied."
        } else {
            "The change was applied."
        };
        self.record_write(by, "apply", what);
        if is_late {
            // Its plan may have been replaced since, and then there is nothing to validate.
            let waits_again = self.incident.stage == Stage::Approve
                && self.attempted_plan().is_some_and(|plan| self.has_plan(&plan));
            if waits_again {
                self.land(version);
                self.begin_validation();
            }
            return Ok(());
        }
        self.land(version);
        if self.is_approved(nonce) && self.incident.recommendation.route != Route::Both {
            self.begin_validation();
        }
        Ok(())
    }

    fn attempted_plan(&self) -> Option<String> {
        self.incident.application.as_ref()?.plan.clone()
    }

    /// The record names the plan that was carried out, which need no longer be the current one.
    fn record_write(&mut self, by: &str, action: &str, what: &str) {
        match self.attempted_plan() {
            Some(plan) => self.audit_plan(Some(plan), by, action, what),
            None => self.audit(by, action, what),
        }
        self.note(what);
    }

    fn land(&mut self, version: String) {
        self.incident.before_undo = None;
        self.incident.is_overtaken = false;
        self.incident.landed =
            self.incident.recommendation.plan.clone().map(|plan| (plan, version));
    }

    fn pulled(&mut self, by: &str, nonce: &str, pull: PullRequest) -> Result<(), Refusal> {
        let attempt = self.attempt_of(nonce)?;
        if attempt.pull_request.as_ref() == Some(&pull) {
            return Ok(());
        }
        let state = pull.state;
        let is_applied = attempt.applied_at.is_some();
        let what = format!("The pull request {} is {state}.", pull.url);
        attempt.pull_request = Some(pull);
        attempt.refusal = None;
        self.record_write(by, "pull_request", &what);
        match state {
            PullState::Closed if is_applied && !self.is_approved(nonce) => {
                let why = "The repository still has the fault, and its next use brings that back.";
                self.notify("unmerged", nonce, &format!("{what} {why}"));
                self.note(why);
            }
            _ if !self.is_approved(nonce) => {}
            _ if is_applied => self.begin_validation(),
            PullState::Closed => self.decline_plan(),
            PullState::Synced => {
                self.land(String::new());
                self.begin_validation();
            }
            PullState::Open | PullState::Merged | PullState::Unknown => {}
        }
        Ok(())
    }

    fn checked(&mut self, holds: bool, version: String, siblings: Vec<String>) {
        let incident = &mut *self.incident;
        incident.validation.holds = Some(holds);
        incident.validation.siblings = siblings;
        if !holds {
            incident.landed = None;
            return self.reopen("the changed field no longer has the value that was set");
        }
        incident.landed.iter_mut().for_each(|(_, known)| known.clone_from(&version));
        if incident.validation.is_quiet() && incident.validation.siblings.is_empty() {
            let why = "The symptoms stayed away, and the change held.";
            self.audit("argus", "resolve", why);
            self.resolve(Resolution::Fixed, why);
        }
    }
}
