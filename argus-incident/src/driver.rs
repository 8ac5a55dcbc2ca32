//! Approval, audit and validation for a [`Remediation`] of your own.

use std::sync::Arc;
use std::time::Duration;

use argus_core::{
    Finding, Forensics, Plan, Remediation, RootCause, Subject, Timestamp, WriteOutcome,
};

use crate::{
    Approved, Fault, Hub, HubError, Incident, Progress, Proposal, Report, Route, Stage, Symptom,
    Verifier,
};

/// Why a turn ended early. The next one takes the work up again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError<E> {
    /// The store or the server did not take a message.
    #[error(transparent)]
    Hub(#[from] HubError),
    /// The remediation failed.
    #[error(transparent)]
    Remediation(E),
}

/// Turns findings into incidents, proposes the first action of the menu for each, and carries out
/// what a person approves. The calls to its [`Hub`] block.
pub struct Driver<R> {
    /// What it drives.
    pub remediation: R,
    /// How long a finding must stay away for its incident to resolve. It starts as two minutes.
    pub grace: Duration,
    id: String,
    hub: Arc<dyn Hub>,
    verifier: Verifier,
}

impl<R: Remediation<Approved = Approved>> Driver<R> {
    /// `name` tells its incidents from those of other drivers. `verifier` is the hub's key.
    pub fn new(name: &str, remediation: R, hub: Arc<dyn Hub>, verifier: Verifier) -> Self {
        Self {
            remediation,
            grace: Duration::from_secs(120),
            id: format!("driver:{name}"),
            hub,
            verifier,
        }
    }

    /// Reports all that is wrong `now`, and does the work that waits. Call it every few seconds:
    /// a gap of more than half a minute does not count towards the grace.
    pub async fn turn(
        &self,
        findings: &[(Subject, Finding)],
        now: Timestamp,
    ) -> Result<(), DriverError<R::Error>> {
        let mut report = Report { cluster_id: self.id.clone(), at: now, ..Report::default() };
        report.grace_ms = u64::try_from(self.grace.as_millis()).unwrap_or(u64::MAX);
        report.sight.knows_every_kind = true;
        let alarms = findings.iter().filter(|(_, finding)| finding.fires());
        report.faults = alarms.map(|(subject, finding)| self.fault(subject, finding)).collect();
        let mut outcome = Ok(());
        for incident in self.hub.report(&report)?.work {
            // One that fails must not hold up the rest.
            outcome = outcome.and(self.work_on(&incident, now).await);
        }
        outcome
    }

    async fn work_on(
        &self,
        incident: &Incident,
        now: Timestamp,
    ) -> Result<(), DriverError<R::Error>> {
        let (Stage::Validate, Some(Proposal { digest, plan, .. })) =
            (incident.stage, &incident.recommendation.plan)
        else {
            return self.carry_out(incident, now).await;
        };
        let holds = self.remediation.verify(plan).await.map_err(DriverError::Remediation)?;
        let checked =
            Progress::Checked { plan: digest.clone(), holds, version: plan.basis.version.clone() };
        Ok(self.hub.progress(&incident.id, &checked)?)
    }

    fn plan_for(&self, subject: &Subject) -> Option<Result<Plan, R::Error>> {
        let mut plan = self.remediation.plan(subject, self.remediation.menu(subject).first()?);
        plan.iter_mut().for_each(|plan| plan.basis.cluster_id.clone_from(&self.id));
        Some(plan)
    }

    fn fault(&self, subject: &Subject, finding: &Finding) -> Fault {
        let mut cause = RootCause::default();
        cause.field.clone_from(&finding.field);
        cause.explanation.clone_from(&finding.message);
        let key = format!("{subject} {}", finding.kind);
        let mut fault = Fault::new(key, subject.clone(), Forensics::new(cause, Vec::new(), 1.0));
        let mut symptom = Symptom::new(subject.clone(), finding.clone());
        symptom.count(&self.id, 1);
        fault.symptoms.push(symptom);
        let advice = &mut fault.recommendation;
        match self.plan_for(subject) {
            Some(Ok(plan)) => {
                let each = plan
                    .changes
                    .iter()
                    .map(|it| format!("Set `{}` from {} to {}.", it.field, it.old, it.new));
                advice.plan = Some(Proposal::new(
                    each.collect::<Vec<_>>().join(" "),
                    Route::InPlace,
                    plan,
                    None,
                ));
            }
            Some(Err(why)) => advice.reasons.push(format!("No plan can be made: {why}")),
            None => advice.reasons.push("No action is safe to offer.".to_owned()),
        }
        fault
    }

    /// The intent is stored before the write, and after a crash the subject is read first.
    async fn carry_out(
        &self,
        incident: &Incident,
        now: Timestamp,
    ) -> Result<(), DriverError<R::Error>> {
        let nonce = incident.approval.as_ref().map(|it| it.nonce.clone()).unwrap_or_default();
        let was_claimed = incident.application.is_some();
        let tell = |progress: Progress| Ok(self.hub.progress(&incident.id, &progress)?);
        let refuse = |why: String, is_claimed| {
            tell(Progress::Refused {
                nonce: nonce.clone(),
                why,
                is_claimed,
                rebase_on: None,
                may_have_written: was_claimed,
            })
        };
        let approved = match self.verifier.verify(incident, &self.id, now) {
            Ok(approved) => approved,
            Err(refusal) => return refuse(format!("{refusal}."), was_claimed),
        };
        let plan = approved.as_ref();
        let applied = |was_rehearsed| Progress::Applied {
            nonce: nonce.clone(),
            version: plan.basis.version.clone(),
            was_rehearsed,
        };
        let holds =
            async |plan| self.remediation.verify(plan).await.map_err(DriverError::Remediation);
        if was_claimed && holds(plan).await? {
            return tell(applied(false));
        }
        let is_current = match approved.proposal().is_undo() {
            true => match incident.landed() {
                Some(landed) => holds(&landed.plan).await?,
                None => false,
            },
            false => {
                self.plan_for(&incident.subject).is_some_and(|now| now.is_ok_and(|it| it == *plan))
            }
        };
        if !is_current && approved.proposal().is_undo() && !was_claimed {
            return tell(Progress::Overtaken { plan: approved.proposal().digest.clone() });
        } else if !is_current {
            return refuse("it has changed since the plan was made.".to_owned(), was_claimed);
        }
        if !was_claimed {
            tell(Progress::Claimed { nonce: nonce.clone() })?;
        }
        let rehearsal = self.remediation.rehearse(plan).await.map_err(DriverError::Remediation)?;
        let was_rehearsed = rehearsal == WriteOutcome::Accepted;
        let outcome = match rehearsal {
            WriteOutcome::Accepted | WriteOutcome::Skipped => {
                self.remediation.apply(&approved).await.map_err(DriverError::Remediation)?
            }
            other => other,
        };
        match outcome {
            WriteOutcome::Accepted => tell(applied(was_rehearsed)),
            WriteOutcome::Rejected(why) => refuse(why, true),
            _ => Ok(()),
        }
    }
}
