//! Sorts the calls that the relay saw into runs, and judges and stores those.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use argus_core::{Failure, Fingerprint, RunSummary, Subject, Value};
use argus_import::wire::{Body, Request, Response};
use argus_watch::Watch;
use argus_wire::{Caller, Crash, Definitions, Ended, Sorter, Stop};
use walkdir::{DirEntry, WalkDir};

use super::Report;
use super::relay::{Received, Sent, encoding_of};
use crate::commands::scan::Keeper;
use crate::context::now;
use crate::remark;

/// Python is not among them, because its calls do not come this way.
const SOURCES: [&str; 12] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "go", "rs", "rb", "kt"];
const NOT_THE_PROJECTS: [&str; 7] =
    ["node_modules", "vendor", "target", "dist", "build", "venv", "site-packages"];
const MOST_ENTRIES: usize = 20_000;

pub(super) struct RelayedRuns<'a> {
    watch: &'a Watch,
    job: String,
    project_root: &'a Path,
    sorter: Sorter,
    /// Neither is needed unless a call is relayed.
    keeper: Option<Keeper<'a>>,
    definitions: Option<Definitions>,
    told: HashSet<String>,
    /// Why a run was last not stored.
    loss: Option<String>,
}

impl<'a> RelayedRuns<'a> {
    pub(super) fn new(
        watch: &'a Watch,
        job: String,
        program: String,
        project_root: &'a Path,
    ) -> Self {
        let sorter = Sorter::new(program, now().micros() ^ u64::from(std::process::id()));
        Self {
            watch,
            job,
            project_root,
            sorter,
            keeper: None,
            definitions: None,
            told: HashSet::new(),
            loss: None,
        }
    }

    pub(super) fn take(&mut self, report: Report) {
        match report {
            Report::Sent(Sent { id, at, url, headers, body }) => {
                let Some(request) =
                    Request::read(url.path(), Body::new(Some(&body), encoding_of(&headers)))
                else {
                    return;
                };
                let headers = headers
                    .iter()
                    .filter_map(|(name, it)| Some((name.as_str(), it.to_str().ok()?.into())));
                let unrecorded = Value::map(headers.chain([("url", url.as_str().into())]));
                self.sorter.begin(id, request, Caller { unrecorded, ..Caller::default() }, at);
            }
            Report::Received(Received { id, at, status, encoding, body, broken_by }) => {
                self.sorter.end(
                    id,
                    Response::read(status, Body::new(Some(&body), &encoding), broken_by),
                    at,
                );
            }
            Report::Exited(_) => {}
        }
    }

    pub(super) fn store_due(&mut self) -> Vec<RunSummary> {
        let ended = self.sorter.take_due(now());
        ended.into_iter().map(|ended| self.store(ended)).collect()
    }

    /// `crash` is the last that any process told of. It counts if the program failed.
    pub(super) fn store_all(
        &mut self,
        status: ExitStatus,
        crash: Option<Crash>,
    ) -> Vec<RunSummary> {
        let mut ended = Vec::new();
        let stop = match (status.code(), crash) {
            (Some(0), _) => Stop::Finished,
            (None | Some(130 | 143), _) => Stop::Cancelled,
            (_, Some(crash)) => Stop::Crashed(crash),
            // A status alone is no fault of an agent that had answered, or whose model had failed.
            (Some(code), None) => {
                ended = self.sorter.take_answered(now());
                let failure = Failure::new("an error", format!("it exited with status {code}"));
                Stop::Crashed(Crash { failure, ..Crash::default() })
            }
        };
        ended.extend(self.sorter.stop(None, &stop, now()));
        ended.into_iter().map(|ended| self.store(ended)).collect()
    }

    fn store(&mut self, Ended { mut transcript, .. }: Ended) -> RunSummary {
        let definitions = self.definitions.get_or_insert_with(|| {
            let mut definitions = Definitions::default();
            definitions.read(source_files(self.project_root));
            definitions
        });
        definitions.locate_tools(&mut transcript);
        let mut run = self.watch.analyse(transcript);
        let keeper =
            self.keeper.get_or_insert_with(|| Keeper::new(self.watch.options(), self.job.clone()));
        keeper.save(&mut run);
        keeper.flush();
        let (summary, is_stored) =
            (run.summary, self.watch.options().persist_state && keeper.failure().is_none());
        if let Some(why) = keeper.failure() {
            self.loss = Some(format!("runs were not stored: {why}"));
            // The next run tries the store afresh.
            self.keeper = None;
        }
        let fingerprint =
            summary.alarms().next().map(|it| Fingerprint::of(&Subject::graph(&*summary.graph), it));
        if fingerprint.is_some_and(|it| self.told.insert(it.to_string())) {
            argus_forensics::notice(&summary, is_stored).lines().for_each(remark);
        }
        summary
    }

    /// Says if runs were lost or a plugin panicked, and returns whether so.
    pub(super) fn report_trouble(&self) -> bool {
        let all: Vec<String> =
            self.loss.iter().cloned().chain(self.watch.roster().failures()).collect();
        all.iter().for_each(|trouble| remark(&format!("argus: {trouble}")));
        !all.is_empty()
    }
}

fn source_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !NOT_THE_PROJECTS.contains(&&*name)
    };
    let entries = WalkDir::new(root).into_iter().filter_entry(is_own).flatten().take(MOST_ENTRIES);
    entries
        .map(DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|it| SOURCES.iter().any(|known| it == *known)))
}
