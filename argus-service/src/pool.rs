//! Connections that threads share.

use std::sync::{Mutex, PoisonError};

use argus_fleet::Prices;
use argus_incident::{Hub, HubError, Orders, Progress, Report};
use argus_store::{Store, StoreError};

const MOST_IDLE: usize = 8;

/// Opens connections as they are needed, and replaces those that fail.
pub struct Pool {
    place: String,
    user: String,
    prices: Prices,
    idle: Mutex<Vec<Store>>,
}

impl Pool {
    /// A pool on the store at `place`. As a [`Hub`], it records its agent as `user`.
    pub fn new(place: &str, user: &str, prices: Prices) -> Self {
        Self { place: place.to_owned(), user: user.to_owned(), prices, idle: Mutex::default() }
    }

    /// Does `work` on a connection of its own.
    pub fn with<T>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let open = || Store::open(&self.place).map(|store| store.with_prices(self.prices.clone()));
        let store = spare.filter(|store| !store.is_stale()).map_or_else(open, Ok)?;
        let done = work(&store);
        match &done {
            // What ended one connection has most likely ended the others.
            Err(StoreError::Unusable { .. }) => idle().clear(),
            _ if idle().len() < MOST_IDLE => idle().push(store),
            _ => {}
        }
        done
    }
}

impl Hub for Pool {
    fn report(&self, report: &Report) -> Result<Orders, HubError> {
        Ok(self.with(|store| store.report(report))?)
    }

    fn progress(&self, incident: &str, progress: &Progress) -> Result<(), HubError> {
        Ok(self.with(|store| store.progress(incident, progress.clone(), &self.user).map(drop))?)
    }
}
