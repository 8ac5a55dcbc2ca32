//! What looking at the subject does to an incident.

use super::{Turn, milliseconds};
use crate::{Edit, Fault, Resolution, Route, Stage};

/// Nobody was watching in a longer gap between two looks, so it does not count.
const LONGEST_GAP_MS: u64 = 30_000;
/// A rollout takes time, so a change has this long, or three grace periods, to take effect.
const LEAST_PATIENCE_MS: u64 = 120_000;
const MOST_SYMPTOMS: usize = 50;
const MOST_EDITS: usize = 10;

impl Turn<'_> {
    pub(super) fn seen(&mut self, fault: &Fault) {
        let had_gone = self.incident.validation.quiet_ms > 0;
        let earlier = self.incident.occurrences;
        self.look(false);
        self.count(fault);
        if self.incident.stage == Stage::Validate {
            if had_gone {
                self.reopen("the symptom came back");
            } else if !self.runs_on_a_schedule() || self.incident.occurrences > earlier {
                self.lose_patience();
            }
        }
        if self.incident.stage <= Stage::Approve && !self.incident.awaits_undo() {
            self.diagnose(fault);
        }
    }

    pub(super) fn unsettled(&mut self) {
        self.look(false);
        if self.incident.stage == Stage::Validate && !self.runs_on_a_schedule() {
            self.lose_patience();
        }
    }

    pub(super) fn quiet(&mut self) {
        self.look(true);
        let incident = &mut *self.incident;
        if !incident.validation.is_quiet() {
            return;
        }
        let is_changing = incident.stage == Stage::Apply && incident.application.is_some();
        match incident.stage {
            Stage::Resolved => incident.absorbs = false,
            // Only the check of the changed field can end a validation.
            Stage::Validate => {}
            _ if is_changing || incident.awaits_undo() => {}
            // A change that took longer than it was given must still be shown to hold.
            _ if incident.landed.is_some() => {
                incident.recommendation.plan = incident.landed.clone().map(|(plan, _)| plan);
                incident.recommendation.route = incident
                    .recommendation
                    .plan
                    .as_ref()
                    .map_or(Route::Guidance, |plan| plan.route);
                self.begin_validation();
            }
            _ => {
                self.hand_back();
                self.resolve(Resolution::Recovered, &self.how_it_ended());
            }
        }
    }

    fn how_it_ended(&self) -> String {
        let edits = &self.incident.circumstances.later_changes;
        let own = edits.iter().rfind(|edit| edit.subject == self.incident.subject);
        match own.filter(|edit| edit.what == Edit::DELETED).or(edits.last()) {
            Some(last) if last.what == Edit::DELETED => format!("{last}."),
            Some(last) => format!("The fault went away after this change: {last}."),
            None => "The fault went away.".to_owned(),
        }
    }

    pub(super) fn edited(&mut self, edits: &[Edit]) {
        for edit in edits {
            let known = &mut self.incident.circumstances.later_changes;
            if known.contains(edit) || known.first().is_some_and(|oldest| edit.at < oldest.at) {
                continue;
            }
            known.push(edit.clone());
            known.drain(..known.len().saturating_sub(MOST_EDITS));
            // Its own writes are in the history already.
            if edit.manager.as_deref() != Some("argus") && edit.at >= self.incident.first_seen {
                self.note(format!("Changed: {edit}."));
            }
        }
    }

    pub(super) fn sight_regained(&mut self) {
        if !std::mem::replace(&mut self.incident.in_sight, true) {
            self.note("In sight again.");
        }
    }

    pub(super) fn sight_lost(&mut self) {
        self.incident.validation.last_look = None;
        if std::mem::replace(&mut self.incident.in_sight, false) {
            self.note("Out of sight.");
        }
        self.expire();
    }

    fn look(&mut self, is_quiet: bool) {
        self.sight_regained();
        let validation = &mut self.incident.validation;
        if let Some((then, was_quiet)) = validation.last_look.replace((self.now, is_quiet)) {
            let gap = Some(milliseconds(self.now.since(then))).filter(|ms| *ms <= LONGEST_GAP_MS);
            validation.watched_ms += gap.unwrap_or(0);
            validation.quiet_ms += gap.filter(|_| was_quiet).unwrap_or(0);
        }
        if !is_quiet {
            validation.quiet_ms = 0;
        }
        self.expire();
    }

    fn expire(&mut self) {
        let incident = &self.incident;
        let is_over = incident.approval.as_ref().is_some_and(|given| given.expires_at <= self.now);
        if incident.stage == Stage::Apply && incident.application.is_none() && is_over {
            let why = "The approval expired before an agent could carry it out.";
            self.audit("argus", "expire", why);
            self.note(why);
            self.await_approval();
        }
    }

    /// Its next run may be a day away, and until then nothing tells against a change.
    fn runs_on_a_schedule(&self) -> bool {
        self.incident.subject.kind == "CronJob"
    }

    fn lose_patience(&mut self) {
        let validation = &self.incident.validation;
        if validation.watched_ms > validation.grace_ms.saturating_mul(3).max(LEAST_PATIENCE_MS) {
            self.reopen("the workload is still not healthy");
        }
    }

    fn count(&mut self, fault: &Fault) {
        let incident = &mut *self.incident;
        for new in &fault.symptoms {
            let symptoms = &mut incident.symptoms;
            match symptoms.iter().position(|old| old.fingerprint() == new.fingerprint()) {
                Some(known) => symptoms[known].merge(new),
                None if symptoms.len() < MOST_SYMPTOMS => symptoms.push(new.clone()),
                None => {}
            }
        }
        let counts = incident.symptoms.iter().map(|symptom| symptom.occurrences);
        incident.occurrences = counts.max().unwrap_or(1);
        incident.last_seen = incident.last_seen.max(self.now);
        incident.severity = fault.severity();
        incident.subject = fault.subject.clone();
        incident.workloads.clone_from(&fault.workloads);
        let known = &mut incident.circumstances;
        let now = &fault.circumstances;
        known.began_at = known.began_at.or(now.began_at);
        known.pods = now.pods;
        // An agent that has started again has forgotten the details.
        if known.changes.len() < now.changes.len() && now.began_at == known.began_at {
            known.changes.clone_from(&now.changes);
        }
    }

    fn diagnose(&mut self, fault: &Fault) {
        let earlier = self.incident.recommendation.plan.take();
        self.incident.forensics = fault.forensics.clone();
        self.incident.recommendation = fault.recommendation.clone();
        if self.incident.stage == Stage::Detection {
            self.note_detection();
            self.notify("opened", "", &fault.forensics.root_cause.explanation);
        }
        self.settle_plan(earlier.map(|plan| plan.digest));
    }

    /// Code's plan comes before a model's choice, and a plan that was turned down is dropped.
    pub(super) fn settle_plan(&mut self, earlier: Option<String>) {
        let incident = &mut *self.incident;
        let choice = incident.investigation.as_ref().and_then(|found| found.choice.as_ref());
        let advice = &mut incident.recommendation;
        let chosen = advice.menu.iter().find(|entry| Some(&entry.digest) == choice).cloned();
        advice.plan = advice.plan.take().or(chosen);
        advice.plan.take_if(|plan| incident.declined.contains(&plan.digest));
        advice.route = advice.plan.as_ref().map_or(Route::Guidance, |plan| plan.route);
        match &advice.plan {
            None => incident.stage = Stage::Recommendation,
            Some(plan) if Some(&plan.digest) == earlier.as_ref() => {}
            Some(plan) => {
                let proposed = format!("Proposed: {}", plan.summary);
                self.note(proposed);
                self.await_approval();
            }
        }
    }
}
