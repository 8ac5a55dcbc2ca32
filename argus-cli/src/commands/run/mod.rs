//! `argus run`: starts a program, and watches it and every program that it starts.
//!
//! Python watches itself, from the `sitecustomize.py` that is put on its path. Other languages
//! are pointed at a relay, whose calls this process sorts, judges and stores.

mod node;
mod relay;
mod relayed;
mod supervise;
mod tally;
mod upstreams;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use argus_watch::Watch;

use crate::context::Context;
use crate::terminal::Terminal;
use crate::{Exit, remark};
use relay::Relay;
use relayed::RelayedRuns;
use tally::Tally;

const TICK: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(override_usage = "argus run [OPTIONS] SCRIPT [ARGS]...
       argus run [OPTIONS] -m MODULE [ARGS]...
       argus run [OPTIONS] -- COMMAND [ARGS]...")]
pub(crate) struct Args {
    /// Run a Python module, as `python -m` does
    #[arg(short)]
    module: bool,
    /// A Python script, a module or, after `--`, any command; then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
    #[arg(skip)]
    is_command: bool,
}

impl Args {
    /// The parser drops the `--` that marks a command, so it is looked for in the whole `line`.
    pub(crate) fn note_separator(&mut self, line: &[OsString]) {
        self.is_command =
            line.iter().rev().nth(self.program.len()).is_some_and(|word| word == "--");
    }

    fn command(&self, context: &Context) -> Result<Command> {
        let (first, rest) = self.program.split_first().context("name a program to run")?;
        let path = Path::new(first);
        let has_extension =
            |known: &[&str]| path.extension().is_some_and(|it| known.iter().any(|end| it == *end));
        let mut command = Command::new(context.interpreter());
        if self.module {
            command.arg("-m").arg(first);
        } else if self.is_command && !has_extension(&["py"]) {
            command = Command::new(first);
        } else {
            let advice = "put `--` before any other command, as in `argus run -- node agent.js`";
            ensure!(path.is_file(), "there is no script at {}; {advice}", path.display());
            ensure!(
                !has_extension(&["js", "mjs", "cjs", "ts", "sh"]),
                "{} is not Python; {advice}",
                path.display()
            );
            command.arg(first);
        }
        command.args(rest);
        Ok(command)
    }

    /// The first file that the command line names, or else the command.
    fn name(&self) -> String {
        let mut words = self.program.iter().map(Path::new);
        let script = words.clone().skip(1).find(|it| it.extension().is_some() && it.is_file());
        let stem = script.or(words.next()).and_then(Path::file_stem);
        stem.unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// What the threads of this process report to the main one.
enum Report {
    Sent(relay::Sent),
    Received(relay::Received),
    Exited(std::io::Result<ExitStatus>),
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let (watch, job) = (Watch::new(context.options()?)?, context.job());
    let (mut command, mut tally) = (args.command(context)?, Tally::new()?);
    context.pass_on_arguments(&mut command)?;
    command.env("ARGUS_JOB", &job);
    tally.attach(&mut command, &watch.options().store, context.json)?;
    let (reporter, reports) = mpsc::channel();
    let relay = watch.options().enabled.then(|| Relay::start(upstreams::find(), &reporter));
    let relay = relay.transpose().context("cannot start the relay")?;
    if let Some(relay) = &relay {
        relay.direct(&mut command);
        node::hook(&mut command);
    }
    let name = command.get_program().display().to_string();
    supervise::start(command, reporter).with_context(|| match args.is_command {
        true => format!("cannot start {name}"),
        false => format!("cannot start {name} (name Python with ARGUS_PYTHON)"),
    })?;

    let mut runs = RelayedRuns::new(&watch, job, args.name(), context.sources.project_root());
    let status = loop {
        match reports.recv_timeout(TICK) {
            Ok(Report::Exited(status)) => break status?,
            Ok(report) => runs.take(report),
            Err(RecvTimeoutError::Timeout) => {}
            Err(lost) => return Err(lost.into()),
        }
        runs.store_due().iter().try_for_each(|run| tally.add(run, out))?;
        tally.read(out)?;
    };
    // Responses that are still under way are reported as they stand.
    drop(relay);
    reports.try_iter().for_each(|report| runs.take(report));
    tally.read(out)?;
    runs.store_all(status, tally.node_crash.take())
        .iter()
        .try_for_each(|run| tally.add(run, out))?;
    tally.has_trouble |= runs.report_trouble();
    let exit = conclude(&tally, status);
    drop(tally);
    std::io::Write::flush(out)?;
    supervise::end_alike(status);
    Ok(exit)
}

fn conclude(tally: &Tally, status: ExitStatus) -> Exit {
    if tally.has_failing_run {
        return Exit::Findings;
    }
    let ending = match status.code() {
        Some(0) => String::new(),
        Some(code) => format!("; the program exited with status {code}"),
        None => format!("; the program was ended by {status}"),
    };
    match tally.runs {
        0 => remark(&format!("argus: nothing was recorded{ending}")),
        1 => remark(&format!("argus: watched 1 run, and no detection fired{ending}")),
        runs => remark(&format!("argus: watched {runs} runs, and no detection fired{ending}")),
    }
    if tally.runs == 0 && status.success() {
        remark(
            "  In Python, Argus sees LangGraph, and calls through httpx, requests, urllib3 or aiohttp.",
        );
        remark("  In Node, it sees `fetch` calls to OpenAI, Anthropic and Gemini.");
        remark("  For any other server or language, export its base URL, as in OPENAI_BASE_URL.");
    }
    if tally.has_unread_run {
        remark("  Some of it could not be read; `argus check` says what.");
    }
    if status.success() && !tally.has_trouble { Exit::Clean } else { Exit::Trouble }
}
