//! Signing an approval, and checking one.

use std::str::FromStr;
use std::time::Duration;

use argus_core::{Plan, Timestamp};
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::hashed::digest_of;
use crate::{Incident, Proposal, Refusal};

const LIFETIME: Duration = Duration::from_secs(3600);

/// A person's signed consent to one exact plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Approval {
    /// The plan's digest, which covers the cluster, the object, its version and every value.
    pub digest: String,
    /// Who gave it.
    pub by: String,
    /// Why.
    pub reason: String,
    /// When.
    pub at: Timestamp,
    /// An hour later.
    pub expires_at: Timestamp,
    /// Makes it usable once.
    pub nonce: String,
    /// Ed25519 over the rest and the incident's id, in hex.
    pub signature: String,
}

impl Approval {
    fn message(&self, incident: &str) -> String {
        let Self { digest, by, reason, at, expires_at, nonce, signature: _ } = self;
        digest_of(&("argus approval 1", incident, digest, by, reason, at, expires_at, nonce))
    }
}

/// A key is not 64 hexadecimal digits.
#[derive(Debug, thiserror::Error)]
#[error("a key must be 64 hexadecimal digits")]
#[non_exhaustive]
pub struct KeyError;

fn key_bytes(text: &str) -> Result<[u8; 32], KeyError> {
    hex::FromHex::from_hex(text.trim_start_matches('\u{feff}').trim()).map_err(|_| KeyError)
}

/// The private key. It has no `Debug`, so it cannot reach a log.
pub struct Signer(SigningKey);

impl FromStr for Signer {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        Ok(Self(SigningKey::from_bytes(&key_bytes(text)?)))
    }
}

impl Signer {
    /// Signs `by`'s approval of the plan with this `digest`. `nonce` must be new and random.
    pub fn approve(
        &self,
        incident: &Incident,
        digest: &str,
        (by, reason): (&str, &str),
        nonce: String,
        now: Timestamp,
    ) -> Approval {
        let mut approval = Approval {
            digest: digest.trim().to_lowercase(),
            by: by.to_owned(),
            reason: reason.to_owned(),
            at: now,
            expires_at: now + LIFETIME,
            nonce,
            signature: String::new(),
        };
        let signature = self.0.sign(approval.message(&incident.id).as_bytes());
        approval.signature = hex::encode(signature.to_bytes());
        approval
    }

    /// The key that checks its signatures.
    pub fn verifier(&self) -> Verifier {
        Verifier(self.0.verifying_key())
    }
}

/// The public key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verifier(VerifyingKey);

impl FromStr for Verifier {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        VerifyingKey::from_bytes(&key_bytes(text)?).map(Self).map_err(|_| KeyError)
    }
}

impl std::fmt::Display for Verifier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&hex::encode(self.0.as_bytes()))
    }
}

impl Verifier {
    /// Proves that `incident`'s plan may be carried out at `now` in the cluster `cluster_id`.
    pub fn verify(
        &self,
        incident: &Incident,
        cluster_id: &str,
        now: Timestamp,
    ) -> Result<Approved, Refusal> {
        let proposal = self.authenticate(incident, cluster_id)?;
        match incident.approval.as_ref().map(|approval| approval.expires_at) {
            Some(expiry) if now < expiry => Ok(Approved(proposal.clone())),
            expiry => Err(Refusal::Expired(expiry.unwrap_or_default())),
        }
    }

    /// The plan, if it was ever approved for this cluster. That is enough to read on its behalf.
    pub fn authenticate<'a>(
        &self,
        incident: &'a Incident,
        cluster_id: &str,
    ) -> Result<&'a Proposal, Refusal> {
        let signed = || {
            let approval = incident.approval.as_ref()?;
            let proposal = incident.recommendation.plan.as_ref()?;
            let signature = Signature::from_slice(&hex::decode(&approval.signature).ok()?).ok()?;
            self.0.verify_strict(approval.message(&incident.id).as_bytes(), &signature).ok()?;
            (proposal.is_intact() && proposal.digest == approval.digest).then_some(proposal)
        };
        let proposal = signed().ok_or(Refusal::Tampered)?;
        match &proposal.plan.basis.cluster_id {
            id if id == cluster_id => Ok(proposal),
            other => Err(Refusal::OtherCluster(other.clone())),
        }
    }
}

/// A plan whose approval has been verified. Only [`Verifier::verify`] makes one.
#[derive(Debug)]
pub struct Approved(Proposal);

impl Approved {
    /// What was approved.
    pub fn proposal(&self) -> &Proposal {
        &self.0
    }
}

impl AsRef<Plan> for Approved {
    fn as_ref(&self) -> &Plan {
        &self.0.plan
    }
}
