//! Stores a scan's runs, and remembers which files they came from.

use std::collections::HashMap;
use std::path::PathBuf;

use argus_core::{Run, RunSummary, Value};
use argus_service::Remote;
use argus_store::{Store, StoreError};
use argus_watch::Options;

use super::files::File;

/// Short runs are stored several at a time, since a commit costs more than their rows.
const STEPS_AT_ONCE: usize = 300;

enum Place {
    /// A store is made only once there is a run for it.
    Unopened,
    Database(Store),
    Server(Remote),
    Nowhere,
    Failed(StoreError),
}

pub(crate) struct Keeper<'a> {
    options: &'a Options,
    job: String,
    place: Place,
    /// What decides a verdict, apart from the file. A plugin may change at any time.
    settings: Option<u64>,
    /// The absolute path and stamp of each file, from before it was read.
    stamps: HashMap<PathBuf, (PathBuf, String)>,
    /// The runs of the file that is being read.
    ids: Vec<(String, Option<u64>)>,
    waiting: Vec<Run>,
}

impl<'a> Keeper<'a> {
    pub(crate) fn new(options: &'a Options, job: String) -> Self {
        let opened = match &options.store {
            _ if !options.persist_state => Ok(Place::Nowhere),
            url if argus_store::is_server(url) => Remote::new(url).map(Place::Server),
            place => Store::open_existing(place).map(|found| {
                found.map_or(Place::Unopened, |it| {
                    Place::Database(it.with_prices(options.prices.clone()))
                })
            }),
        };
        let settings = serde_json::to_string(&(env!("CARGO_PKG_VERSION"), options)).ok();
        let settings =
            settings.filter(|_| options.plugins.is_empty()).map(|text| Value::from(text).digest());
        let place = opened.unwrap_or_else(Place::Failed);
        Self {
            options,
            job,
            place,
            settings,
            stamps: HashMap::new(),
            ids: Vec::new(),
            waiting: Vec::new(),
        }
    }

    /// The runs that an earlier scan made of `file`, if nothing has changed since.
    pub(super) fn recall(&mut self, file: &File) -> Option<Vec<RunSummary>> {
        let (path, stamp) = file.stamp()?;
        let stamp = format!("{stamp} {:x}", self.settings?);
        self.stamps.insert(file.path.clone(), (path.clone(), stamp.clone()));
        let Place::Database(store) = &self.place else { return None };
        store.recall_scanned(&path, &stamp, &self.job).ok()?
    }

    pub(crate) fn save(&mut self, run: &mut Run) {
        run.summary.job = Some(self.job.clone());
        if let Place::Unopened = self.place {
            self.place =
                Store::open(&self.options.store).map_or_else(Place::Failed, Place::Database);
        }
        if run.summary.release.is_none() {
            run.summary.release =
                self.first_release(&run.summary.id).or(self.options.commit.clone());
        }
        self.waiting.push(run.clone());
        if self.waiting.iter().map(|run| run.steps.len() + 5).sum::<usize>() >= STEPS_AT_ONCE {
            self.flush();
        }
    }

    /// Stores the runs that `save` has held back.
    pub(crate) fn flush(&mut self) {
        let runs = std::mem::take(&mut self.waiting);
        let saved = match &self.place {
            _ if runs.is_empty() => Ok(()),
            Place::Server(server) => runs.iter().try_for_each(|run| server.save(run)),
            Place::Database(store) => store.save_all(&runs).and_then(|ids| {
                self.ids
                    .extend(ids.into_iter().zip(runs.iter().map(|it| it.summary.imported_size)));
                // A server keeps PostgreSQL to its size, where measuring it takes longer.
                let is_folder = !self.options.store.contains("://");
                if is_folder { store.keep_to_size(self.options.max_store_size) } else { Ok(()) }
            }),
            _ => Ok(()),
        };
        if let Err(error) = saved {
            self.place = Place::Failed(error);
        }
    }

    /// A run that is scanned again after a commit is still of the release that it was.
    fn first_release(&self, id: &str) -> Option<String> {
        let Place::Database(store) = &self.place else { return None };
        self.options.commit.as_ref().and_then(|_| store.summary(id).ok()??.release)
    }

    /// Counts the new runs now, so that the next question need not.
    pub(super) fn finish(&mut self) {
        self.flush();
        if let Place::Database(store) = &self.place {
            // If this fails, that question does it.
            let _ = store.catch_up();
        }
    }

    /// `is_settled` says that the runs saved since the last file are all that this one holds.
    pub(super) fn end_file(&mut self, file: &File, is_settled: bool) {
        self.flush();
        let ids = std::mem::take(&mut self.ids);
        let stamp = self.stamps.remove(&file.path);
        if let (Place::Database(store), Some((path, stamp)), true) =
            (&self.place, stamp, is_settled && !ids.is_empty())
        {
            // If this fails, the file is only read again.
            let _ = store.note_scanned(&path, &stamp, &ids);
        }
    }

    pub(crate) fn failure(&self) -> Option<&StoreError> {
        if let Place::Failed(error) = &self.place { Some(error) } else { None }
    }
}
