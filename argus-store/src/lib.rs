//! Stores runs, incidents and the audit log: in a folder that several processes can share, or in
//! PostgreSQL with the `postgres` feature. `argus-service` checks who may ask it what.
//!
//! Once [`Store::save`] has returned, the run survives the death of the process. Every call
//! blocks, so asynchronous code makes them from blocking threads.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let place = folder.path().to_string_lossy();
//! let store = argus_store::Store::open(&place)?;
//! let mut run = argus_core::Run::default();
//! run.summary.id = "first".into();
//! store.save(&run)?;
//! assert_eq!(store.load("last")?.summary.id, "first");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agents;
mod catching_up;
mod codec;
mod damage;
mod db;
mod error;
mod facts;
mod filter;
mod format_1;
mod housekeeping;
mod incidents;
mod keys;
mod notices;
mod overview;
mod recurrences;
mod regressions;
mod retention;
mod runs;
mod samples;
mod saving;
mod scanned;
mod search_index;
mod stats;
mod tokens;
mod traces;

use std::time::{Duration, SystemTime};

use argus_core::Timestamp;
use argus_fleet::Prices;

pub use agents::Agent;
pub use argus_core;
pub use argus_core::{Run, RunSummary};
pub use codec::{pack, unpack};
pub use error::StoreError;
pub use filter::Filter;
pub use incidents::IncidentFilter;
pub use overview::{Blame, Overview};
pub use retention::{Retention, Size};
pub use runs::{Page, Sort};
pub use stats::Stats;
pub use tokens::{Capability, Token, new_secret};
pub use traces::SpanBatch;
pub use {argus_fleet, argus_incident};

/// An open database.
pub struct Store {
    db: db::Db,
    prices: Prices,
}

impl Store {
    /// The format version that this release writes.
    pub const FORMAT: u32 = db::MIGRATIONS.len() as u32;

    /// Opens the store at `place`, a folder or a `postgres://` URL, creating it if need be.
    /// This crate has no HTTP client: `argus_service::Client` also takes the URL of a server.
    pub fn open(place: &str) -> Result<Self, StoreError> {
        Self::open_with_patience(place, Duration::from_secs(10))
    }

    /// The same, where a call waits only this long for a folder that another process has locked.
    pub fn open_with_patience(place: &str, patience: Duration) -> Result<Self, StoreError> {
        Ok(Self { db: db::Db::open(place, patience)?, prices: Prices::default() })
    }

    /// With the prices for runs of format 1, which were stored without a cost.
    #[must_use]
    pub fn with_prices(self, prices: Prices) -> Self {
        Self { prices, ..self }
    }

    /// Opens the store at `place`, or returns `None` if it is a folder with no store yet.
    pub fn open_existing(place: &str) -> Result<Option<Self>, StoreError> {
        (place.contains("://") || db::folder::has_database(place.as_ref())?)
            .then(|| Self::open(place))
            .transpose()
    }

    /// Whether the database has been deleted, replaced or disconnected since it was opened.
    pub fn is_stale(&self) -> bool {
        self.db.is_stale()
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

/// `place` as a message may show it: a URL loses its credentials and query.
pub fn shown(place: &str) -> String {
    match place.split_once("://") {
        Some((scheme, rest)) => {
            let rest = rest.rsplit_once('@').map_or(rest, |(_, after)| after);
            format!("{scheme}://{}", rest.split(['?', '&']).next().unwrap_or_default())
        }
        None => place.to_owned(),
    }
}

/// Whether `place` is a server's URL.
pub fn is_server(place: &str) -> bool {
    place
        .split_once("://")
        .is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
}
