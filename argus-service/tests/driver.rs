//! A remediation of someone's own, driven against a real store.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use argus_core::{
    Basis, Category, Change, Plan, Remediation, Risk, Rule, Severity, Subject, WriteOutcome,
};
use argus_incident::{Approved, Decision, Driver, DriverError, Incident};
use argus_service::Pool;
use argus_store::{IncidentFilter, Page, Store};

static RULE: Rule = Rule::new("bad_flag", Category::Custom, "", "");

/// Flags that should be off. The one that is `jammed` cannot be written.
#[derive(Default)]
struct Flags {
    states: Mutex<BTreeMap<String, String>>,
    jammed: Option<&'static str>,
}

impl Flags {
    fn get(&self, name: &str) -> String {
        self.states.lock().unwrap()[name].clone()
    }

    fn set(&self, name: &str, state: &str) {
        self.states.lock().unwrap().insert(name.to_owned(), state.to_owned());
    }
}

impl Remediation for Flags {
    type Action = ();
    type Approved = Approved;
    type Error = io::Error;

    fn menu(&self, _: &Subject) -> Vec<()> {
        vec![()]
    }

    fn plan(&self, flag: &Subject, (): &()) -> io::Result<Plan> {
        let old = self.get(&flag.name).into();
        let change = Change { field: "state".into(), old, new: "off".into() };
        Ok(Plan::new("turn_off", flag.clone(), Basis::default(), vec![change], Risk::Low))
    }

    async fn apply(&self, approved: &Approved) -> io::Result<WriteOutcome> {
        let plan = approved.as_ref();
        if self.jammed == Some(&plan.target.name) {
            return Err(io::Error::other("jammed"));
        }
        self.set(&plan.target.name, &plan.changes[0].new.to_string());
        Ok(WriteOutcome::Accepted)
    }

    async fn verify(&self, plan: &Plan) -> io::Result<bool> {
        Ok(plan.changes[0].new.to_string() == self.get(&plan.target.name))
    }
}

struct Rig {
    driver: Driver<Flags>,
    pool: Arc<Pool>,
    _folder: tempfile::TempDir,
}

impl Rig {
    async fn with_flags_on(names: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().to_str().unwrap();
        let pool = Arc::new(Pool::new(place, "test", Default::default()));
        let verifier = pool.with(Store::verifier).unwrap();
        let driver = Driver::new("flags", Flags::default(), pool.clone(), verifier);
        names.iter().for_each(|name| driver.remediation.set(name, "on"));
        let rig = Self { driver, pool, _folder: folder };
        rig.turn().await.unwrap();
        rig
    }

    async fn turn(&self) -> Result<(), DriverError<io::Error>> {
        let states = self.driver.remediation.states.lock().unwrap().clone();
        let wrong = states.iter().filter(|(_, state)| *state == "on").map(|(name, _)| {
            (Subject::new("Flag", name), RULE.finding(Severity::Critical, "It is on."))
        });
        self.driver.turn(&wrong.collect::<Vec<_>>(), SystemTime::now().into()).await
    }

    fn incident(&self, name: &str) -> Incident {
        let filter = IncidentFilter::default();
        let all = self.pool.with(|store| store.incidents(&filter, Page::default())).unwrap();
        all.into_iter().find(|incident| incident.subject.name == name).unwrap()
    }

    fn decide(&self, name: &str, decision: Decision) {
        let id = self.incident(name).id;
        self.pool
            .with(|store| store.decide(&id, decision.clone(), "test", "It is right."))
            .unwrap();
    }

    fn approve(&self, name: &str) {
        let plan = self.incident(name).recommendation.plan.unwrap().digest;
        self.decide(name, Decision::Approve { plan });
    }
}

#[tokio::test]
async fn an_undo_takes_back_its_own_change_and_nobody_elses() {
    let rig = Rig::with_flags_on(&["ours", "theirs"]).await;
    let flags = &rig.driver.remediation;
    rig.approve("ours");
    rig.approve("theirs");
    rig.turn().await.unwrap();
    assert_eq!([flags.get("ours"), flags.get("theirs")], ["off", "off"]);

    for name in ["ours", "theirs"] {
        rig.decide(name, Decision::Undo);
        rig.approve(name);
    }
    flags.set("theirs", "half");
    rig.turn().await.unwrap();
    assert_eq!([flags.get("ours"), flags.get("theirs")], ["on", "half"]);
    assert!(!rig.incident("theirs").can_undo());
}

#[tokio::test]
async fn a_fix_that_fails_holds_up_no_other_and_is_tried_again() {
    for (jammed, free) in [("a", "b"), ("b", "a")] {
        let mut rig = Rig::with_flags_on(&["a", "b"]).await;
        rig.driver.remediation.jammed = Some(jammed);
        rig.approve("a");
        rig.approve("b");
        assert!(matches!(rig.turn().await, Err(DriverError::Remediation(_))));
        let flags = &rig.driver.remediation;
        assert_eq!([flags.get(jammed), flags.get(free)], ["on", "off"]);

        rig.driver.remediation.jammed = None;
        rig.turn().await.unwrap();
        assert_eq!(rig.driver.remediation.get(jammed), "off");
    }
}
