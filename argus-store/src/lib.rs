//! Stores runs, incidents and the audit log: in a folder that several processes can share, in
//! PostgreSQL with the `postgres` feature, or through a server.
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
mod codec;
mod damage;
mod db;
mod error;
mod housekeeping;
mod incidents;
mod keys;
mod notices;
mod overview;
mod pool;
mod records;
mod remote;
mod retention;
mod runs;
mod saving;
mod scanned;
mod tokens;
mod traces;

use std::time::{Duration, SystemTime};

use argus_core::Timestamp;

pub use agents::Agent;
pub use codec::{pack, unpack};
pub use error::StoreError;
pub use incidents::IncidentFilter;
pub use overview::{Blame, Overview, Period};
pub use pool::Pool;
pub use records::{Records, is_server, open_existing, shown};
#[doc(hidden)]
pub use remote::DecisionRequest;
pub use remote::Remote;
pub use retention::{Retention, Stats};
pub use runs::Filter;
#[doc(hidden)]
pub use tokens::new_secret;
pub use tokens::{Capability, Token};
#[doc(hidden)]
pub use traces::SpanBatch;

/// An open database.
pub struct Store {
    db: db::Db,
}

impl Store {
    /// The format version that this release writes.
    pub const FORMAT: u32 = db::MIGRATIONS.len() as u32;

    /// Opens the store at `place`, a folder or a `postgres://` URL, creating it if need be.
    pub fn open(place: &str) -> Result<Self, StoreError> {
        Self::open_with_patience(place, Duration::from_secs(10))
    }

    /// The same, where a call waits only this long for a folder that another process has locked.
    pub fn open_with_patience(place: &str, patience: Duration) -> Result<Self, StoreError> {
        Ok(Self { db: db::Db::open(place, patience)? })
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
