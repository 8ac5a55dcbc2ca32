use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use argus_service::{Client, Remote};
use argus_store::StoreError;
use pyo3::exceptions::{PyBlockingIOError, PyConnectionError};
use pyo3::prelude::*;

use crate::errors::os_error;
use crate::run::Run;

/// A fork waits for a write that is under way, so the caller does any longer waiting.
const PATIENCE: Duration = Duration::from_millis(100);
const RUNS_AT_ONCE: usize = 32;

/// A store that opens when it is first written to.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Store {
    #[pyo3(get)]
    place: String,
    open: Mutex<Option<argus_store::Store>>,
}

#[pymethods]
impl Store {
    #[new]
    fn new(place: String) -> Self {
        Self { place, open: Mutex::new(None) }
    }

    fn load(&self, py: Python<'_>, id: &str) -> PyResult<Run> {
        let load = || {
            let store = Client::open(&self.place, "", Default::default())?;
            store.ok_or_else(|| StoreError::NotFound { what: "run", id: id.to_owned() })?.load(id)
        };
        py.detach(load).map(Run).map_err(os_error)
    }

    /// Stores runs up to the first failure. Returns their ids, and that failure, which is a
    /// `BlockingIOError` or a `ConnectionError` if it may work later. If the program
    /// itself waits for them, they are not indexed yet.
    fn write(
        &self,
        py: Python<'_>,
        runs: Vec<Py<Run>>,
        size: Option<u64>,
        is_awaited: bool,
    ) -> (Vec<String>, Option<PyErr>) {
        let mut ids = Vec::new();
        let is_server = self.is_server();
        let outcome = py.detach(|| {
            if is_server {
                self.send(&runs, &mut ids)
            } else {
                self.save(&runs, size, is_awaited, &mut ids)
            }
        });
        let failure = outcome.err().map(|error| match error {
            _ if error.is_locked() => PyBlockingIOError::new_err(error.to_string()),
            StoreError::Unusable { .. } if is_server => {
                PyConnectionError::new_err(error.to_string())
            }
            _ => os_error(error),
        });
        (ids, failure)
    }

    #[getter]
    fn is_server(&self) -> bool {
        argus_store::is_server(&self.place)
    }
}

impl Store {
    fn save(
        &self,
        runs: &[Py<Run>],
        size: Option<u64>,
        is_awaited: bool,
        ids: &mut Vec<String>,
    ) -> Result<(), StoreError> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        // After an error the connection is dropped, so the next save starts afresh.
        let store = match open.take().filter(|store| !store.is_stale()) {
            Some(store) => store,
            None => argus_store::Store::open_with_patience(&self.place, PATIENCE)?,
        };
        for batch in runs.chunks(RUNS_AT_ONCE) {
            let batch = batch.iter().map(|run| &run.get().0);
            ids.extend(if is_awaited {
                store.save_unindexed(batch)
            } else {
                store.save_all(batch)
            }?);
        }
        store.keep_to_size(size)?;
        *open = Some(store);
        Ok(())
    }

    fn send(&self, runs: &[Py<Run>], ids: &mut Vec<String>) -> Result<(), StoreError> {
        for Run(run) in runs.iter().map(Py::get) {
            client(&self.place)?.save(run)?;
            ids.push(run.summary.id.clone());
        }
        Ok(())
    }
}

/// A client has a thread, which a forked child lacks and would wait for on dropping it. So
/// clients are kept for good, by process.
fn client(url: &str) -> Result<Arc<Remote>, StoreError> {
    static CLIENTS: Mutex<BTreeMap<(u32, String), Arc<Remote>>> = Mutex::new(BTreeMap::new());
    let clients = || CLIENTS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (std::process::id(), url.to_owned());
    let known = clients().get(&key).cloned();
    let client = known.map_or_else(|| Remote::new(url).map(Arc::new), Ok)?;
    clients().insert(key, Arc::clone(&client));
    Ok(client)
}
