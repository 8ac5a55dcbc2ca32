//! Named tokens. Only their hashes are stored.

use argus_core::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::db::{Result, cells, json};
use crate::{Store, StoreError, now};

/// What a token may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Capability {
    /// Read runs, incidents and the audit log.
    View,
    /// Send runs, spans and a cluster's findings.
    Ingest,
    /// Decide on incidents.
    Approve,
    /// Receive approved plans, and report on carrying them out.
    Execute,
    /// A value from a later release, which allows nothing here.
    #[serde(other)]
    Unknown,
}

impl Capability {
    /// Every one.
    pub const ALL: &[Self] = &[Self::View, Self::Ingest, Self::Approve, Self::Execute];
}

impl std::fmt::Display for Capability {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A token, without its secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Token {
    /// Its owner, as the audit log names them.
    pub name: String,
    /// What it may do.
    pub capabilities: Vec<Capability>,
    /// The only cluster in which it may.
    pub cluster: Option<String>,
    /// When it was made.
    pub created_at: Timestamp,
}

impl Token {
    /// A token for `name`, made now.
    pub fn new(name: &str, capabilities: &[Capability], cluster: Option<String>) -> Self {
        Self {
            name: name.trim().to_owned(),
            capabilities: capabilities.to_vec(),
            cluster,
            created_at: now(),
        }
    }

    /// Whether it has `capability`.
    pub fn may(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Whether it reaches what is in `cluster`. A token for one cluster reaches nothing outside it.
    pub fn reaches(&self, cluster: Option<&str>) -> bool {
        self.cluster.is_none() || self.cluster.as_deref() == cluster
    }

    /// What is stored in place of a secret. Secrets are random, so a fast hash is enough.
    pub fn hash(secret: &str) -> String {
        hex::encode(Sha256::digest(secret.trim()))
    }
}

/// A new secret for a token.
pub fn new_secret() -> Result<String> {
    Ok(format!("argus_{}", &crate::keys::random()?[..40]))
}

impl Store {
    /// Stores a token, and returns its secret, which cannot be had again.
    pub fn create_token(&self, token: &Token) -> Result<String> {
        let Token { name, .. } = token;
        let denied = |why: String| Err(StoreError::Denied(why));
        if name.is_empty()
            || name.len() > 100
            || name.contains(char::is_control)
            || name.eq_ignore_ascii_case("argus")
        {
            return denied(
                "a token's name is its owner's: up to 100 printable characters, and not `argus`"
                    .to_owned(),
            );
        }
        let secret = new_secret()?;
        let sql =
            "INSERT INTO tokens (name, hash, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        match self.db.execute(sql, cells![name, Token::hash(&secret), json(name, token)?])? {
            0 => denied(format!("there is a token called `{name}` already; revoke it first")),
            _ => Ok(secret),
        }
    }

    /// Every token, by name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.db.records("SELECT name, body FROM tokens ORDER BY name", &[])
    }

    /// Ends a token at once.
    pub fn revoke_token(&self, name: &str) -> Result<()> {
        match self.db.execute("DELETE FROM tokens WHERE name = $1", cells![name.trim()])? {
            0 => Err(StoreError::NotFound { what: "token", id: name.to_owned() }),
            _ => Ok(()),
        }
    }

    /// The token with this secret.
    pub fn find_token(&self, secret: &str) -> Result<Option<Token>> {
        Ok(self
            .db
            .records("SELECT name, body FROM tokens WHERE hash = $1", cells![Token::hash(secret)])?
            .pop())
    }
}
