//! A plan and an audit log that a released version hashed.
#![allow(clippy::unwrap_used)]

use argus_incident::{AuditRecord, Proposal, verify_chain};

const PROPOSAL: &str = include_str!("golden/proposal-1.json");

#[test]
fn a_released_plan_keeps_its_digest() {
    assert!(serde_json::from_str::<Proposal>(PROPOSAL).unwrap().is_intact());
}

#[test]
fn a_plan_with_an_unknown_risk_is_read_and_is_not_intact() {
    let later = PROPOSAL.replace(r#""risk": "low""#, r#""risk": "slight""#);
    assert!(!serde_json::from_str::<Proposal>(&later).unwrap().is_intact());
}

#[test]
fn a_released_chain_verifies_and_can_be_extended() {
    let lines = include_str!("golden/audit-1.jsonl").lines();
    let mut records: Vec<AuditRecord> =
        lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    records.push(AuditRecord::after(records.last(), records[0].entry.clone()));
    assert_eq!((records.len(), verify_chain(&records)), (5, Ok(())));
}
