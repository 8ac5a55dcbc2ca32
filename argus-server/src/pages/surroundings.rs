//! What a run's page shows that is not in the run: its thread, its incidents and its source.

use argus_core::RunSummary;
use argus_incident::Incident;
use argus_service::requests::{ListIncidents, ListRuns};
use argus_store::{Capability, Store, StoreError, Token};

/// What only a server knows of a run.
#[derive(Default)]
pub(super) struct Surroundings {
    pub(super) turn_before: Option<RunSummary>,
    pub(super) turn_after: Option<RunSummary>,
    pub(super) incidents: Vec<Incident>,
    /// A file, and its lines around the root cause.
    pub(super) source: Option<(String, String)>,
    pub(super) may_label: bool,
}

impl Surroundings {
    pub(super) fn of(run: &RunSummary, store: &Store, token: &Token) -> Result<Self, StoreError> {
        let mut found = Self { may_label: token.may(Capability::Ingest), ..Self::default() };
        if run.is_failing() {
            let mut request = ListIncidents::default();
            request.filter.all = true;
            request.filter.run = Some(run.id.clone());
            found.incidents = argus_service::ask(store, token, request)?;
        }
        if run.thread_id.is_some() {
            let mut request =
                ListRuns { page: argus_store::Page::first(1000), ..Default::default() };
            request.filter.thread_id.clone_from(&run.thread_id);
            let mut turns = argus_service::ask(store, token, request)?;
            turns.retain(|turn| turn.replay.is_none());
            if let Some(at) = turns.iter().position(|turn| turn.id == run.id) {
                found.turn_before = turns.get(at + 1).cloned();
                found.turn_after = turns[..at].last().cloned();
            }
        }
        Ok(found)
    }
}
