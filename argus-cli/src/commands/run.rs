//! `argus run`: watches a program, and stores its runs.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, ensure};
use argus_core::{Fingerprint, Run, RunSummary, Subject};
use argus_watch::{Options, Watch};

use super::scan::Keeper;
use crate::context::Context;
use crate::launch::{self, Launch, Tally};
use crate::terminal::Terminal;
use crate::{Exit, remark};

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
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let watch = Watch::new(context.options()?)?;
    let job = context.job();
    let mut command = args.command(context)?;
    let mut tally = Tally::new()?;
    context.pass_on_arguments(&mut command)?;
    command.env("ARGUS_JOB", &job);
    tally.attach(&mut command, &watch.options().store, context.json)?;
    let name = launch::name_of(&args.program);
    let project_root = context.sources.project_root();
    let mut storing =
        Storing { options: watch.options(), job, keeper: None, told: HashSet::new(), loss: None };
    let launch = Launch { command, name, watch: &watch, project_root, playback: None };
    let status = launch.run(&mut tally, |tally, runs| {
        runs.into_iter().try_for_each(|run| tally.add(&storing.store(run), out))?;
        tally.read(out)
    })?;
    for trouble in storing.loss.into_iter().chain(watch.roster().failures()) {
        remark(&format!("argus: {trouble}"));
        tally.has_trouble = true;
    }
    let exit = conclude(&tally, status);
    drop(tally);
    std::io::Write::flush(out)?;
    launch::end_alike(status);
    Ok(exit)
}

/// Stores the relayed runs, and gives one notice for each way of failing.
struct Storing<'a> {
    options: &'a Options,
    job: String,
    /// It is not needed unless a call is relayed.
    keeper: Option<Keeper<'a>>,
    told: HashSet<String>,
    /// Why a run was last not stored.
    loss: Option<String>,
}

impl Storing<'_> {
    fn store(&mut self, mut run: Run) -> RunSummary {
        let keeper = self.keeper.get_or_insert_with(|| Keeper::new(self.options, self.job.clone()));
        keeper.save(&mut run);
        keeper.flush();
        let summary = run.summary;
        let is_stored = self.options.persist_state && keeper.failure().is_none();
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
