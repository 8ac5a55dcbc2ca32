//! Exactly what a plan's digest and an audit record's hash cover.
//!
//! These layouts are frozen, so that the live types can grow without breaking a signature or the
//! chain. To cover a new field, add it here so that it is left out while it has its default.

use argus_core::{Timestamp, Value};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{AuditEntry, Proposal};

/// SHA-256 of `value` as compact JSON, in hex.
pub(crate) fn digest_of(value: &impl Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(value).unwrap_or_default()))
}

pub(crate) fn plan_digest(proposal: &Proposal) -> String {
    let covered = proposal_v1(proposal);
    let digest = match proposal.deletes_stuck_pods {
        true => digest_of(&(covered, "deletes_stuck_pods")),
        false => digest_of(&covered),
    };
    digest[..32].to_owned()
}

pub(crate) fn audit_hash(seq: u64, entry: &AuditEntry, previous: &str) -> String {
    let AuditEntry { at, actor, action, incident, subject, plan, reason } = entry;
    let subject = SubjectV1::of(subject);
    let entry = EntryV1 { at: *at, actor, action, incident, subject, plan, reason };
    digest_of(&(seq, entry, previous))
}

fn proposal_v1(proposal: &Proposal) -> (&str, String, PlanV1<'_>, Option<SourceV1<'_>>) {
    let Proposal { digest: _, summary, route, plan, source, deletes_stuck_pods: _ } = proposal;
    let source = source.as_ref().map(|source| {
        let crate::SourceEdit { repository, branch, path, document, changes, diff, overlays } =
            source;
        let changes = ChangeV1::all(changes);
        SourceV1 { repository, branch, path, document: *document, changes, diff, overlays }
    });
    let plan = PlanV1 {
        action: &plan.action,
        target: SubjectV1::of(&plan.target),
        basis: BasisV1 {
            cluster_id: &plan.basis.cluster_id,
            path: &plan.basis.path,
            uid: &plan.basis.uid,
            version: &plan.basis.version,
        },
        changes: ChangeV1::all(&plan.changes),
        risk: plan.risk.to_string(),
        reversibility: plan.reversibility.to_string(),
    };
    (summary, route.to_string(), plan, source)
}

#[derive(Serialize)]
struct EntryV1<'a> {
    at: Timestamp,
    actor: &'a str,
    action: &'a str,
    incident: &'a str,
    subject: SubjectV1<'a>,
    plan: &'a Option<String>,
    reason: &'a str,
}

#[derive(Serialize)]
struct SubjectV1<'a> {
    cluster: Option<&'a str>,
    namespace: Option<&'a str>,
    kind: &'a str,
    name: &'a str,
}

impl<'a> SubjectV1<'a> {
    fn of(subject: &'a argus_core::Subject) -> Self {
        Self {
            cluster: subject.cluster.as_deref(),
            namespace: subject.namespace.as_deref(),
            kind: &subject.kind,
            name: &subject.name,
        }
    }
}

#[derive(Serialize)]
struct PlanV1<'a> {
    action: &'a str,
    target: SubjectV1<'a>,
    basis: BasisV1<'a>,
    changes: Vec<ChangeV1<'a>>,
    risk: String,
    reversibility: String,
}

#[derive(Serialize)]
struct BasisV1<'a> {
    cluster_id: &'a str,
    path: &'a str,
    uid: &'a str,
    version: &'a str,
}

#[derive(Serialize)]
struct ChangeV1<'a> {
    field: &'a str,
    old: &'a Value,
    new: &'a Value,
}

impl<'a> ChangeV1<'a> {
    fn all(changes: &'a [argus_core::Change]) -> Vec<Self> {
        changes
            .iter()
            .map(|argus_core::Change { field, old, new }| Self { field, old, new })
            .collect()
    }
}

#[derive(Serialize)]
struct SourceV1<'a> {
    repository: &'a str,
    branch: &'a str,
    path: &'a str,
    document: usize,
    changes: Vec<ChangeV1<'a>>,
    diff: &'a str,
    overlays: &'a [String],
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `Plan` is another crate's, so the compiler cannot tell that it has gained a field.
    #[test]
    fn the_digest_covers_every_field_of_a_plan() {
        let proposal: Proposal =
            serde_json::from_str(include_str!("../tests/golden/proposal-1.json")).unwrap();
        assert_eq!(json!(proposal_v1(&proposal).2), json!(proposal.plan));
    }
}
