//! What a database and a server can both do.

use argus_core::{Run, RunSummary};
use argus_incident::{AuditRecord, Decision, Incident};

use crate::db::Result;
use crate::{Agent, Filter, IncidentFilter, Remote, Store, StoreError};

/// Runs, incidents and the audit log, wherever they are kept.
pub trait Records: Send + sealed::Sealed {
    /// See [`Store::list`].
    fn runs(&self, filter: &Filter) -> Result<Vec<RunSummary>>;
    /// See [`Store::load`].
    fn run(&self, id: &str) -> Result<Run>;
    /// See [`Store::incidents`].
    fn incidents(&self, filter: &IncidentFilter) -> Result<Vec<Incident>>;
    /// See [`Store::damaged_incidents`]. A server's are found by `argus doctor` on its store.
    fn damaged_incidents(&self) -> Result<Vec<StoreError>> {
        Ok(Vec::new())
    }
    /// See [`Store::incident`].
    fn incident(&self, id: &str) -> Result<Incident>;
    /// See [`Store::decide`]. A server records its token's owner in place of `by`.
    fn decide(&self, id: &str, decision: Decision, by: &str, reason: &str) -> Result<Incident>;
    /// The whole audit log.
    fn audit(&self) -> Result<Vec<AuditRecord>>;
    /// See [`Store::agents`].
    fn agents(&self) -> Result<Vec<Agent>>;
}

/// Only this crate implements [`Records`], so that it can gain methods.
mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Store {}
    impl Sealed for crate::Remote {}
}

/// Whether `place` is a server's URL.
pub fn is_server(place: &str) -> bool {
    place
        .split_once("://")
        .is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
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

/// Opens a folder, a `postgres://` URL or a server. `None` is a folder with no store yet.
pub fn open_existing(place: &str) -> Result<Option<Box<dyn Records>>> {
    if is_server(place) {
        return Ok(Some(Box::new(Remote::new(place)?)));
    }
    Ok(Store::open_existing(place)?.map(|store| Box::new(store) as _))
}

impl Records for Store {
    fn runs(&self, filter: &Filter) -> Result<Vec<RunSummary>> {
        self.list(filter)
    }

    fn run(&self, id: &str) -> Result<Run> {
        self.load(id)
    }

    fn incidents(&self, filter: &IncidentFilter) -> Result<Vec<Incident>> {
        self.catch_up()?;
        self.incidents(filter)
    }

    fn damaged_incidents(&self) -> Result<Vec<StoreError>> {
        self.damaged_incidents()
    }

    fn incident(&self, id: &str) -> Result<Incident> {
        self.catch_up()?;
        self.incident(id)
    }

    fn decide(&self, id: &str, decision: Decision, by: &str, reason: &str) -> Result<Incident> {
        self.decide(id, decision, by, reason)
    }

    fn audit(&self) -> Result<Vec<AuditRecord>> {
        self.audit(0, u32::MAX)
    }

    fn agents(&self) -> Result<Vec<Agent>> {
        self.agents()
    }
}
