//! Gives a fix for a feature flag the approval, audit and validation that a cluster's fixes have.
//!
//! Run it, and in another terminal use `argus incidents list`, `show` and `approve`.
#![allow(clippy::print_stdout, reason = "an example")]

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use argus_core::{
    Basis, Category, Change, Plan, Remediation, Risk, Rule, Severity, Subject, WriteOutcome,
};
use argus_incident::{Approved, Driver};
use argus_service::Pool;
use argus_store::Store;

static RULE: Rule = Rule::new("bad_flag", Category::Custom, "A flag breaks the checkout", "");
/// The flag is a file that says `on` or `off`.
const FILE: &str = "new-checkout.flag";

struct Flags;
struct TurnOff;

fn state() -> io::Result<String> {
    Ok(std::fs::read_to_string(FILE)?.trim().to_owned())
}

impl Remediation for Flags {
    type Action = TurnOff;
    type Approved = Approved;
    type Error = io::Error;

    fn menu(&self, _flag: &Subject) -> Vec<TurnOff> {
        vec![TurnOff]
    }

    fn plan(&self, flag: &Subject, _: &TurnOff) -> io::Result<Plan> {
        let change = Change { field: "state".into(), old: state()?.into(), new: "off".into() };
        Ok(Plan::new("turn_off", flag.clone(), Basis::default(), vec![change], Risk::Low))
    }

    async fn apply(&self, approved: &Approved) -> io::Result<WriteOutcome> {
        std::fs::write(FILE, approved.as_ref().changes[0].new.to_string())?;
        Ok(WriteOutcome::Accepted)
    }

    async fn verify(&self, plan: &Plan) -> io::Result<bool> {
        Ok(plan.changes[0].new.as_str() == Some(&state()?))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::fs::write(FILE, "on")?;
    let store = Arc::new(Pool::new(".argus/runs", "flags", Default::default()));
    let mut driver = Driver::new("flags", Flags, store.clone(), store.with(Store::verifier)?);
    driver.grace = Duration::from_secs(2);
    println!("The flag is on. Approve its fix with `argus incidents`, and stop this with Ctrl-C.");
    loop {
        let finding = RULE.finding(Severity::Critical, "Payments fail while this flag is on.");
        let wrong = (state()? == "on").then(|| (Subject::new("Flag", "new-checkout"), finding));
        driver.turn(wrong.as_slice(), SystemTime::now().into()).await?;
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
