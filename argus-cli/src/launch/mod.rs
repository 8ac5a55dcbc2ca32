//! Starts a program, and watches it and every program that it starts.
//!
//! Python watches itself, from the `sitecustomize.py` that is put on its path. Other languages
//! are pointed at a relay, whose calls this process sorts and judges.

mod forwarding;
mod node;
mod playback;
mod relay;
mod relayed;
mod supervise;
mod tally;
mod upstreams;

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context as _, Result};
use argus_core::Run;
use argus_watch::Watch;

pub(crate) use playback::Playback;
use relay::Relay;
use relayed::RelayedRuns;
pub(crate) use supervise::end_alike;
pub(crate) use tally::Tally;

const TICK: Duration = Duration::from_millis(200);

/// What the threads of this process report to the main one.
enum Report {
    Sent(forwarding::Sent),
    Received(forwarding::Received),
    /// A replay has no reply to a request.
    Unrecorded,
    Exited(std::io::Result<ExitStatus>),
}

/// A program that is about to be watched.
pub(crate) struct Launch<'a> {
    pub(crate) command: Command,
    /// What its runs are called.
    pub(crate) name: String,
    pub(crate) watch: &'a Watch,
    pub(crate) project_root: &'a Path,
    /// It answers in the model's place.
    pub(crate) playback: Option<Arc<Playback>>,
}

impl Launch<'_> {
    /// Runs it to its end. `take` is called several times a second, with the relayed runs that
    /// have ended.
    pub(crate) fn run(
        mut self,
        tally: &mut Tally,
        mut take: impl FnMut(&mut Tally, Vec<Run>) -> Result<()>,
    ) -> Result<ExitStatus> {
        let (reporter, reports) = mpsc::channel();
        let is_offline = self.playback.as_ref().is_some_and(|it| !it.asks_model);
        let relay =
            self.watch.options().enabled.then(|| {
                Relay::start(upstreams::find(is_offline), &reporter, self.playback.as_ref())
            });
        let relay = relay.transpose().context("cannot start the relay")?;
        if let Some(relay) = &relay {
            relay.direct(&mut self.command, is_offline);
            node::hook(&mut self.command);
        }
        let mut runs = RelayedRuns::new(self.watch, &self.command, self.name, self.project_root);
        let program = self.command.get_program().display().to_string();
        let advice =
            if program.contains("python") { " (name Python with ARGUS_PYTHON)" } else { "" };
        let child = supervise::start(self.command, reporter)
            .with_context(|| format!("cannot start {program}{advice}"))?;
        let status = loop {
            match reports.recv_timeout(TICK) {
                Ok(Report::Exited(status)) => break status?,
                Ok(Report::Unrecorded) => {
                    // The runs end here, and not with what the program makes of being stopped.
                    take(tally, runs.take_cut_short())?;
                    supervise::kill(child);
                }
                Ok(report) => runs.add(report),
                Err(RecvTimeoutError::Timeout) => {}
                Err(lost) => return Err(lost.into()),
            }
            take(tally, runs.take_due())?;
        };
        // Responses that are still under way are reported as they stand.
        drop(relay);
        reports.try_iter().for_each(|report| runs.add(report));
        take(tally, Vec::new())?;
        let crash = tally.node_crash.take();
        take(tally, runs.take_all(status, crash))?;
        Ok(status)
    }
}

/// Runs a program that needs no watching, and passes signals on to it.
pub(crate) fn unwatched(command: Command) -> Result<ExitStatus> {
    let (reporter, reports) = mpsc::channel();
    supervise::start(command, reporter)?;
    loop {
        if let Report::Exited(status) = reports.recv()? {
            return Ok(status?);
        }
    }
}

/// The first file that a command line names, or else the command.
pub(crate) fn name_of(line: &[impl AsRef<Path>]) -> String {
    let mut words = line.iter().map(AsRef::as_ref);
    let script = words.clone().skip(1).find(|it| it.extension().is_some() && it.is_file());
    let stem = script.or(words.next()).and_then(Path::file_stem);
    stem.unwrap_or_default().to_string_lossy().into_owned()
}
