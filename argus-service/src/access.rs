//! Who may ask what.

use argus_store::{Capability, StoreError, Token};

use crate::Result;

/// What a token must have.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// No token at all.
    Nothing,
    /// A capability, and no limit to a cluster, since the request is not about one.
    Everywhere(Capability),
    /// A capability. The answer keeps the token to its cluster.
    InReach(Capability),
}

impl Need {
    /// Refuses a token that falls short.
    pub fn check(self, token: &Token) -> Result<()> {
        let why = match (self, &token.cluster) {
            (Self::Everywhere(needed) | Self::InReach(needed), _) if !token.may(needed) => {
                format!("lacks the capability `{needed}`")
            }
            (Self::Everywhere(_), Some(cluster)) => format!("is limited to the cluster {cluster}"),
            _ => return Ok(()),
        };
        Err(StoreError::Forbidden(format!("the token of {} {why}", token.name)))
    }
}
