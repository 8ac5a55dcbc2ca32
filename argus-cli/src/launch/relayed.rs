//! Sorts the calls that the relay saw into runs, and judges those.

use std::path::Path;
use std::process::{Command, ExitStatus};

use argus_core::{Failure, Run, Value};
use argus_import::wire::{Body, Request, Response};
use argus_watch::Watch;
use argus_wire::{Caller, Crash, Definitions, Ended, Sorter, Stop};

use super::Report;
use super::forwarding::{Received, Sent, encoding_of};
use crate::context::now;
use crate::source;

/// Python is not among them, because its calls do not come this way.
const SOURCES: [&str; 12] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "go", "rs", "rb", "kt"];

pub(super) struct RelayedRuns<'a> {
    watch: &'a Watch,
    project_root: &'a Path,
    command: Value,
    sorter: Sorter,
    /// They are not needed unless a call is relayed.
    definitions: Option<Definitions>,
}

impl<'a> RelayedRuns<'a> {
    pub(super) fn new(
        watch: &'a Watch,
        command: &Command,
        name: String,
        project_root: &'a Path,
    ) -> Self {
        let sorter = Sorter::new(name, now().micros() ^ u64::from(std::process::id()));
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let command =
            Value::list(words.map(|word| Value::from(word.to_string_lossy().into_owned())));
        Self { watch, project_root, command, sorter, definitions: None }
    }

    pub(super) fn add(&mut self, report: Report) {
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
            Report::Unrecorded | Report::Exited(_) => {}
        }
    }

    pub(super) fn take_due(&mut self) -> Vec<Run> {
        let ended = self.sorter.take_due(now());
        ended.into_iter().map(|ended| self.judge(ended)).collect()
    }

    pub(super) fn take_cut_short(&mut self) -> Vec<Run> {
        let mut ended = self.sorter.take_answered(now());
        ended.extend(self.sorter.stop(None, &Stop::Cancelled, now()));
        ended.into_iter().map(|ended| self.judge(ended)).collect()
    }

    /// `crash` is the last that any process told of. It counts if the program failed.
    pub(super) fn take_all(&mut self, status: ExitStatus, crash: Option<Crash>) -> Vec<Run> {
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
        ended.into_iter().map(|ended| self.judge(ended)).collect()
    }

    fn judge(&mut self, Ended { mut transcript, .. }: Ended) -> Run {
        let definitions = self.definitions.get_or_insert_with(|| {
            let mut definitions = Definitions::default();
            definitions.read(source::files_in(self.project_root, &SOURCES));
            definitions
        });
        definitions.locate_tools(&mut transcript);
        transcript.run.recipe = Value::map([("command", self.command.clone())]);
        self.watch.analyse(transcript)
    }
}
