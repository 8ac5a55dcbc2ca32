//! The hash-chained record of decisions.

use argus_core::{Subject, Timestamp};
use serde::{Deserialize, Serialize};

use crate::hashed::audit_hash;

/// Who did what, when and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuditEntry {
    /// When.
    pub at: Timestamp,
    /// A user, a token's owner, or `argus`.
    pub actor: String,
    /// What they did, such as `approve` or `apply`.
    pub action: String,
    /// The incident's id.
    pub incident: String,
    /// The incident's subject.
    pub subject: Subject,
    /// The digest of its plan at the time.
    pub plan: Option<String>,
    /// Why.
    pub reason: String,
}

/// An entry in its place in the chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuditRecord {
    /// Its position, from 1.
    pub seq: u64,
    /// What it records.
    pub entry: AuditEntry,
    /// The hash of the record before it, or nothing for the first.
    pub previous: String,
    /// SHA-256 of the compact JSON array `[seq, entry, previous]`.
    pub hash: String,
}

impl AuditRecord {
    /// `entry`, chained to the `last` record.
    pub fn after(last: Option<&AuditRecord>, entry: AuditEntry) -> Self {
        let (seq, previous) = last.map_or((1, String::new()), |r| (r.seq + 1, r.hash.clone()));
        Self { hash: audit_hash(seq, &entry, &previous), seq, entry, previous }
    }
}

/// The audit log has been altered.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the audit log is broken at record {0}, which was changed or removed; compare it with an export"
)]
pub struct BrokenChain(pub u64);

/// Checks every record against the one before it.
pub fn verify_chain(records: &[AuditRecord]) -> Result<(), BrokenChain> {
    let mut last = None;
    for record in records {
        let expected = AuditRecord::after(last, record.entry.clone());
        if *record != expected {
            return Err(BrokenChain(expected.seq));
        }
        last = Some(record);
    }
    Ok(())
}
