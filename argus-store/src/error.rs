use std::fmt::Display;

use argus_incident::{HubError, Refusal};

use crate::Store;

/// Why the store could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store could not be read or written. It may work later.
    #[error("cannot use the store at {place}: {cause}; {advice}")]
    Unusable {
        /// The store, without any password.
        place: String,
        /// What the system said.
        cause: String,
        /// What to do about it.
        advice: &'static str,
        /// Whether the only trouble was that another process had locked it.
        is_locked: bool,
    },
    /// A newer release wrote the store. It has not been touched.
    #[error(
        "the store at {place} has format {found}, and this release reads up to {}; upgrade Argus",
        Store::FORMAT
    )]
    TooNew {
        /// The store.
        place: String,
        /// Its format version.
        found: u32,
    },
    /// The store is named by a URL of a kind that cannot be used here.
    #[error(
        "this needs a folder or a postgres:// URL as the store, not a URL that starts with {0}://; from Rust, reach a server with argus-recorder or `argus_service::Client`"
    )]
    UnsupportedUrl(String),
    /// This build has no PostgreSQL client.
    #[error(
        "this build of Argus has no PostgreSQL; use the binary from `cargo install --path argus-cli`, or name the URL of an `argus serve`"
    )]
    NoPostgres,
    /// Nothing has this id.
    #[error("no {what} matches `{id}`; `argus {}` lists them", listing_of(what))]
    NotFound {
        /// What it is the id of, such as `run` or `release`.
        what: &'static str,
        /// The id as it was given.
        id: String,
    },
    /// Several ids start this way.
    #[error("more than one {what} starts with `{id}`; give more of the id")]
    Ambiguous {
        /// `run` or `incident`.
        what: &'static str,
        /// The id as it was given.
        id: String,
    },
    /// A stored record cannot be decoded.
    #[error(
        "the record {id} is damaged: {cause}; restore the store from a backup, or drop old runs with `argus prune`"
    )]
    Damaged {
        /// The record's id.
        id: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The incident does not allow it.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The question makes no sense, for this reason.
    #[error("{0}")]
    Invalid(String),
    /// The token does not reach this far, for this reason.
    #[error("{0}")]
    Forbidden(String),
    /// The request is not allowed, for this reason.
    #[error("{0}")]
    Denied(String),
}

fn listing_of(what: &str) -> String {
    match what {
        "run" => "runs".to_owned(),
        "thread" => "runs --json".to_owned(),
        "release" | "graph" => format!("stats --by {what}"),
        _ => format!("{what}s list"),
    }
}

impl StoreError {
    /// Whether the only trouble was that another process had locked the store.
    pub fn is_locked(&self) -> bool {
        matches!(self, Self::Unusable { is_locked: true, .. })
    }

    pub(crate) fn unusable(place: impl Display, cause: impl Display, advice: &'static str) -> Self {
        Self::Unusable {
            place: place.to_string(),
            cause: cause.to_string(),
            advice,
            is_locked: false,
        }
    }

    pub(crate) fn locked(place: impl Display, cause: impl Display) -> Self {
        let advice = "another process holds it, so try again";
        Self::Unusable {
            place: place.to_string(),
            cause: cause.to_string(),
            advice,
            is_locked: true,
        }
    }

    pub(crate) fn damaged(id: &str, cause: impl Display) -> Self {
        Self::Damaged { id: id.to_owned(), cause: cause.to_string() }
    }
}

impl From<StoreError> for HubError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unusable { .. } => HubError::Unavailable(error.to_string()),
            StoreError::Refused(Refusal::Replayed) => HubError::Replayed,
            _ => HubError::Refused(error.to_string()),
        }
    }
}
