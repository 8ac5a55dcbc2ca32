//! The state machine, under any order of events and with crashes between any two steps.
#![allow(clippy::unwrap_used)]

use std::collections::HashSet;
use std::time::Duration;

use argus_core::{Basis, Change, Forensics, Plan, Risk, Subject, Timestamp};
use argus_incident::{
    Decision, Effect, Event, Fault, Incident, Progress, Proposal, PullRequest, PullState, Refusal,
    Resolution, Route, Signer, Stage,
};
use proptest::prelude::*;

const GRACE_MS: u64 = 10_000;

fn signer() -> Signer {
    "07".repeat(32).parse().unwrap()
}

/// A cluster with one object, a store, people and an agent.
struct World {
    incident: Incident,
    now: Timestamp,
    spent: HashSet<String>,
    approvals: Vec<String>,
    writes: Vec<String>,
    /// Each audited action, and the plan that it names.
    audited: Vec<(String, Option<String>)>,
    version: u32,
    value: &'static str,
    /// Time in sight, and healthy, since the last write or symptom.
    quiet_ms: u64,
    was_quiet: bool,
}

fn fault(version: u32) -> Fault {
    let subject = Subject::object("prod", Some("shop"), "Service", "web");
    let mut basis = Basis::default();
    basis.cluster_id = "id".to_owned();
    basis.version = version.to_string();
    let change = Change { field: "spec.x".to_owned(), old: "bad".into(), new: "good".into() };
    let plan = Plan::new("set", subject.clone(), basis, vec![change], Risk::Low);
    let mut fault = Fault::new("key", subject, Forensics::default());
    fault.recommendation.plan =
        Some(Proposal::new("Set it.".to_owned(), Route::InPlace, plan, None));
    fault
}

impl World {
    fn new() -> Self {
        let now = Timestamp::from_micros(1 << 50);
        let (mut incident, _) = Incident::open(&fault(0), Some("id"), now);
        incident.validation.grace_ms = GRACE_MS;
        let (spent, approvals, writes) = Default::default();
        Self {
            incident,
            now,
            spent,
            approvals,
            writes,
            audited: Vec::new(),
            version: 0,
            value: "bad",
            quiet_ms: 0,
            was_quiet: false,
        }
    }

    /// As the store does it: through JSON, and all or nothing.
    fn tell(&mut self, event: Event<'_>) -> bool {
        let mut next: Incident =
            serde_json::from_value(serde_json::to_value(&self.incident).unwrap()).unwrap();
        let Ok(effects) = next.advance(event, self.now) else {
            assert_eq!(next, self.incident, "a refusal changes nothing");
            return false;
        };
        let is_fresh = effects.iter().all(|effect| {
            if let Effect::Spend(nonce) = effect { self.spent.insert(nonce.clone()) } else { true }
        });
        if is_fresh {
            self.incident = next;
            for effect in effects {
                if let Effect::Audit(entry) = effect {
                    self.audited.push((entry.action, entry.plan));
                }
            }
        }
        is_fresh
    }

    fn progress(&mut self, progress: Progress, siblings: Vec<String>) -> bool {
        self.tell(Event::Progressed { by: "agent".to_owned(), progress, siblings })
    }

    /// An agent has claimed the approval `n0` of a plan with this route.
    fn claimed(route: Route) -> Self {
        let mut world = Self::new();
        let mut fault = fault(0);
        let plan = fault.recommendation.plan.take().unwrap().plan;
        fault.recommendation.plan = Some(Proposal::new("Set it.".to_owned(), route, plan, None));
        world.look(Event::Seen(&fault));
        world.approve();
        assert!(world.progress(Progress::Claimed { nonce: "n0".to_owned() }, Vec::new()));
        world
    }

    fn give_up(&mut self, may_have_written: bool) {
        let nonce = "n0".to_owned();
        let why = "It is gone.".to_owned();
        let given_up =
            Progress::Refused { nonce, why, is_claimed: true, rebase_on: None, may_have_written };
        assert!(self.progress(given_up, Vec::new()));
    }

    fn report_a_write(&mut self) -> bool {
        let nonce = "n0".to_owned();
        let version = "1".to_owned();
        self.progress(Progress::Applied { nonce, version, was_rehearsed: true }, Vec::new())
    }

    fn actions(&self) -> Vec<&str> {
        self.audited.iter().map(|(action, _)| &**action).collect()
    }

    fn digest(&self) -> String {
        self.incident.recommendation.plan.as_ref().map_or("none", |plan| &plan.digest).to_owned()
    }

    fn approve(&mut self) {
        let digest = &self.digest();
        let nonce = format!("n{}", self.approvals.len());
        let approval =
            signer().approve(&self.incident, digest, ("ada", "why"), nonce.clone(), self.now);
        if self.tell(Event::Approved(approval)) {
            self.approvals.push(nonce);
        }
    }

    /// The agent dies after `lifetime` of its three steps.
    fn carry_out(&mut self, lifetime: u8) {
        let Some(nonce) = self
            .incident
            .approval
            .clone()
            .filter(|_| self.incident.stage == Stage::Apply)
            .map(|given| given.nonce)
        else {
            return;
        };
        let Ok(approved) = signer().verifier().verify(&self.incident, "id", self.now) else {
            return;
        };
        let plan = approved.as_ref();
        let is_claimed = self.incident.application.is_some();
        let new = if plan.changes[0].new == "good".into() { "good" } else { "bad" };
        if !(is_claimed && self.value == new) {
            if plan.basis.version != self.version.to_string() {
                self.progress(
                    Progress::Refused {
                        nonce,
                        why: "stale".to_owned(),
                        is_claimed,
                        rebase_on: None,
                        may_have_written: is_claimed,
                    },
                    Vec::new(),
                );
                return;
            }
            if !(is_claimed
                || self.progress(Progress::Claimed { nonce: nonce.clone() }, Vec::new()))
                || lifetime < 2
            {
                return;
            }
            self.writes.push(nonce.clone());
            (self.value, self.version, self.quiet_ms) = (new, self.version + 1, 0);
        }
        if lifetime > 2 {
            self.progress(
                Progress::Applied { nonce, version: self.version.to_string(), was_rehearsed: true },
                Vec::new(),
            );
        }
    }

    fn check(&mut self, has_sibling: bool) {
        let Some(proposal) = self.incident.recommendation.plan.clone() else { return };
        let holds = proposal.plan.changes[0].new == self.value.into();
        let was_resolved = self.incident.resolution.is_some();
        let checked =
            Progress::Checked { plan: proposal.digest, holds, version: self.version.to_string() };
        self.progress(checked, Vec::from_iter(has_sibling.then(|| "other".to_owned())));
        if !was_resolved && self.incident.resolution.is_some() {
            assert!(
                holds && !has_sibling && self.quiet_ms >= GRACE_MS,
                "resolved without validation"
            );
        }
    }

    fn look(&mut self, event: Event<'_>) {
        let is_quiet = matches!(event, Event::Quiet);
        self.now = self.now + Duration::from_secs(6);
        self.quiet_ms = match event {
            Event::Quiet => self.quiet_ms + 6000 * u64::from(self.was_quiet),
            Event::SightLost => self.quiet_ms,
            _ => 0,
        };
        self.was_quiet = is_quiet;
        let is_changing = self.incident.stage != Stage::Resolved && self.incident.can_undo()
            || self.incident.stage == Stage::Validate
            || self.incident.stage == Stage::Apply && self.incident.application.is_some();
        let is_undoing = |incident: &Incident| {
            matches!(incident.stage, Stage::Approve | Stage::Apply)
                && incident.recommendation.plan.as_ref().is_some_and(Proposal::is_undo)
        };
        let was_undoing = is_undoing(&self.incident);
        self.tell(event);
        assert_eq!(was_undoing, is_undoing(&self.incident), "a look ended an undo");
        assert!(
            !is_changing || self.incident.stage != Stage::Resolved,
            "a look alone ended a change"
        );
    }

    fn act(&mut self, choice: u8) {
        let decide =
            |decision| Event::Decided { by: "ada".to_owned(), reason: "why".to_owned(), decision };
        match choice {
            0..3 => self.approve(),
            3..7 => self.carry_out(choice - 2),
            7..11 => self.check(choice == 7),
            11..17 if self.value == "good" => self.look(Event::Quiet),
            11..18 => self.look(Event::Seen(&fault(self.version))),
            18 => self.look(Event::SightLost),
            19 => self.look(Event::Unsettled),
            20 => (self.value, self.version) = ("bad", self.version + 1),
            21 => drop(self.tell(decide(Decision::Reject { plan: self.digest() }))),
            22 => drop(self.tell(decide(Decision::Undo))),
            23 => drop(self.progress(Progress::Claimed { nonce: "n0".to_owned() }, Vec::new())),
            _ => drop(self.progress(
                Progress::Applied {
                    nonce: "forged".to_owned(),
                    version: String::new(),
                    was_rehearsed: true,
                },
                Vec::new(),
            )),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_write_has_its_own_approval_and_every_fix_its_validation(choices in prop::collection::vec(0..25_u8, 0..70)) {
        let mut world = World::new();
        for choice in choices {
            world.act(choice);
            let distinct: HashSet<_> = world.writes.iter().collect();
            prop_assert!(distinct.len() == world.writes.len() && distinct.iter().all(|nonce| world.approvals.contains(nonce)));
            prop_assert!(world.incident.stage != Stage::Validate || !world.writes.is_empty());
        }
    }
}

#[test]
fn time_out_of_sight_does_not_count() {
    let mut world = World::new();
    [0, 5, 11, 18, 18, 18, 11, 8].into_iter().for_each(|choice| world.act(choice));
    assert_eq!((world.incident.stage, world.incident.validation.quiet_ms), (Stage::Validate, 0));
    [11, 11, 8].into_iter().for_each(|choice| world.act(choice));
    assert_eq!(world.incident.resolution, Some(Resolution::Fixed));
}

#[test]
fn an_approval_is_for_one_plan_one_cluster_and_one_hour() {
    let mut world = World::new();
    world.approve();
    let verify = |incident: &Incident, cluster, seconds| {
        signer()
            .verifier()
            .verify(incident, cluster, world.now + Duration::from_secs(seconds))
            .err()
    };
    assert_eq!(verify(&world.incident, "id", 3599), None);
    assert!(matches!(verify(&world.incident, "id", 3600), Some(Refusal::Expired(_))));
    assert!(matches!(verify(&world.incident, "other", 0), Some(Refusal::OtherCluster(_))));
    let forgeries: [fn(&mut Incident); 3] = [
        |incident| incident.id.push('0'),
        |incident| incident.recommendation.plan = fault(1).recommendation.plan,
        |incident| {
            incident
                .approval
                .iter_mut()
                .for_each(|given| given.expires_at = given.expires_at + Duration::from_secs(1))
        },
    ];
    for forge in forgeries {
        let mut forged = world.incident.clone();
        forge(&mut forged);
        assert_eq!(verify(&forged, "id", 0), Some(Refusal::Tampered));
    }
}

#[test]
fn a_rejection_is_of_one_exact_plan() {
    let mut world = World::new();
    let reject = |plan| Event::Decided {
        by: "ada".to_owned(),
        reason: "why".to_owned(),
        decision: Decision::Reject { plan },
    };
    let read = world.digest();
    world.look(Event::Seen(&fault(1)));
    assert_eq!(world.incident.advance(reject(read), world.now), Err(Refusal::OtherPlan));
    assert!(world.tell(reject(format!(" {}\n", world.digest().to_uppercase()))));
    assert_eq!(world.incident.stage, Stage::Recommendation);
}

#[test]
fn only_an_attempt_that_wrote_nothing_is_a_refusal() {
    for (may_have_written, action) in [(false, "refuse"), (true, "unknown")] {
        let mut world = World::claimed(Route::InPlace);
        world.give_up(may_have_written);
        assert_eq!(world.actions(), ["approve", "claim", action]);
        let attempt = world.incident.application.unwrap();
        assert_eq!(
            (attempt.doubt.is_some(), attempt.refusal.is_none()),
            (may_have_written, may_have_written)
        );
    }
}

#[test]
fn a_write_that_the_hub_knows_of_is_no_refusal_whatever_the_agent_says() {
    let mut world = World::claimed(Route::Both);
    world.report_a_write();
    world.give_up(false);
    assert_eq!(world.actions(), ["approve", "claim", "apply", "pull_request_failed"]);
    assert_eq!(world.incident.stage, Stage::Validate);

    let mut world = World::claimed(Route::PullRequest);
    let pull_request = PullRequest::new(4, "https://forge.example/4".to_owned(), PullState::Open);
    world.progress(Progress::Pulled { nonce: "n0".to_owned(), pull_request }, Vec::new());
    world.give_up(false);
    assert_eq!(world.actions(), ["approve", "claim", "pull_request", "unknown"]);
}

#[test]
fn a_write_that_is_reported_after_another_agent_gave_up_is_recorded() {
    for (seen, stage) in [(0, Stage::Validate), (1, Stage::Approve)] {
        let mut world = World::claimed(Route::InPlace);
        let written = world.digest();
        world.give_up(false);
        world.look(Event::Seen(&fault(seen)));
        assert!(world.report_a_write());
        assert_eq!(world.audited.last(), Some(&("apply".to_owned(), Some(written))));
        assert_eq!(world.incident.stage, stage);
        assert_eq!(world.incident.application.unwrap().refusal, None);
    }
}

#[test]
fn a_refused_approval_that_nobody_claimed_takes_no_write() {
    let mut world = World::new();
    world.approve();
    world.give_up(false);
    assert!(!world.report_a_write());
}
