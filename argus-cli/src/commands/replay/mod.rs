//! `argus replay`: runs today's code against a run's recorded replies, and gives the verdict.

mod handover;
mod process;

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context as _, Result, bail, ensure};
use argus_core::{Role, Run, Status, Verdict};
use argus_replay::Case;
use argus_watch::Program;
use serde_json::{Map, Value as Json, json};

use super::scan::Keeper;
use crate::context::Context;
use crate::terminal::{PLAIN, Terminal, span};
use crate::{Exit, programs, remark};
use handover::{Outcome, Settings};
pub(super) use process::is_sealable;

const LARGEST_CASE: u64 = 256 << 20;

#[derive(clap::Args)]
#[command(override_usage = "argus replay [OPTIONS] ID -- COMMAND...
       argus replay [OPTIONS] ID --graph MODULE:ATTR
       argus replay [OPTIONS] FILE")]
pub(crate) struct Args {
    /// A run's id, the start of one or `last`; or a file that `argus keep` wrote
    id: String,
    #[command(flatten)]
    program: ProgramArgs,
    /// The node to start at, or a step's number [default: the start]
    #[arg(long, value_name = "NODE", conflicts_with = "command")]
    from: Option<String>,
    /// Replace a field of the state
    #[arg(long, value_name = "FIELD=JSON", value_parser = patch, conflicts_with = "command")]
    set: Vec<(String, Json)>,
    /// Lift the seal, and ask the model whatever was not recorded
    #[arg(long)]
    live: bool,
    /// Run a case for real from its start, and write it again
    #[arg(long, conflicts_with_all = ["from", "set"])]
    record: bool,
}

/// How to run the program.
#[derive(clap::Args)]
pub(super) struct ProgramArgs {
    /// The graph, or a function that returns it
    #[arg(long, value_name = "MODULE:ATTR", conflicts_with = "command")]
    graph: Option<String>,
    /// The run's `context`, which is never recorded
    #[arg(long, value_name = "JSON", value_parser = object, conflicts_with = "command")]
    context: Option<Map<String, Json>>,
    /// The run's `configurable`, which is never recorded
    #[arg(long, value_name = "JSON", value_parser = object, conflicts_with = "command")]
    configurable: Option<Map<String, Json>>,
    /// Agree that the tools really write, send and run; the model is still played back
    #[arg(long)]
    real_tools: bool,
    /// The program's command line
    #[arg(last = true)]
    command: Vec<String>,
}

impl ProgramArgs {
    pub(super) fn names_one(&self) -> bool {
        self.graph.is_some() || !self.command.is_empty()
    }

    /// These arguments over `program`.
    pub(super) fn over(&self, mut program: Program) -> Program {
        if self.names_one() {
            program = Program::default();
            (program.graph, program.command) = (self.graph.clone(), self.command.clone());
        }
        program.context = self.context.clone().or(program.context);
        program.configurable = self.configurable.clone().or(program.configurable);
        program.real_tools |= self.real_tools;
        program
    }
}

fn patch(written: &str) -> Result<(String, Json), &'static str> {
    let (field, value) = written.split_once('=').ok_or("write it as FIELD=JSON")?;
    let value = serde_json::from_str(value)
        .map_err(|_| "the value is not JSON; text needs quotes, as in name='\"Ada\"'")?;
    Ok((field.trim().to_owned(), value))
}

fn object(written: &str) -> serde_json::Result<Map<String, Json>> {
    serde_json::from_str(written)
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let is_file = Path::new(&args.id).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let file = is_file.then(|| std::path::absolute(&args.id)).transpose()?;
    let case = file.as_deref().map(read_case).transpose()?;
    ensure!(case.is_some() || !args.record, "--record needs a case; write one with `argus keep`");
    let original = match &case {
        Some(case) => case.run.clone(),
        None => context.load_run(&args.id)?,
    };
    let program = args.program.over(match args.program.names_one() {
        true => Program::default(),
        false => named_program(&original, case.as_ref(), context)?,
    });
    ensure!(
        program.graph.is_some() || args.from.is_none() && args.set.is_empty(),
        "--from and --set need a graph; name it with --graph MODULE:ATTR"
    );
    let settings = settings_of(args, &program, case.as_ref());
    let (outcome, status) = process::run(&program, &original, &settings, context, out)?;
    if outcome.has_other_instructions {
        remark("argus: the instructions have changed, and the replies were given to the old ones");
    }
    let mut run = conclude(&original, outcome, status, program.graph.is_none())?;
    match (case, file) {
        (Some(old), Some(file)) if args.record => {
            let mut new = Case::of(&run, &old.program);
            new.tool = new.tool.or(old.tool);
            super::keep::write_whole(&file, &new.write()?)?;
            remark(&format!("argus: {} is recorded again", args.id));
        }
        (None, _) => store(&mut run, context)?,
        _ => {}
    }
    report(&run, !is_file && context.options()?.persist_state, context, out)
}

fn read_case(file: &Path) -> Result<Case> {
    let read = || {
        ensure!(file.metadata()?.len() <= LARGEST_CASE, "it is larger than 256 MB");
        Ok(Case::read(&std::fs::read_to_string(file)?)?)
    };
    read().with_context(|| format!("cannot read the case {}", file.display()))
}

/// A run or a case can come from anyone, so only the project's own settings say what is run.
fn named_program(original: &Run, case: Option<&Case>, context: &Context) -> Result<Program> {
    let name = case.map_or(&*original.summary.graph, |case| &case.program);
    let Some(program) = context.options()?.programs.get(name).cloned() else {
        ensure!(
            case.is_none(),
            "the case's `program` is `{name}`, which the `programs` option of argus.yaml does not \
             have; add it there, with its `command` or its `graph`"
        );
        let found = programs::guess(original, context.sources.project_root());
        let example = found.map(|it| format!(", as in `{}`", programs::arguments_for(&it)));
        bail!(
            "say what to run with `-- COMMAND` or `--graph MODULE:ATTR`{}",
            example.unwrap_or_default()
        );
    };
    std::env::set_current_dir(context.sources.project_root())?;
    Ok(program)
}

fn settings_of(args: &Args, program: &Program, case: Option<&Case>) -> Settings {
    let asks_model = args.live || args.record;
    Settings {
        has_real_tools: asks_model || program.real_tools,
        asks_model,
        plays_back: !args.record,
        is_case: case.is_some(),
        tested_tool: case.and_then(|case| case.tool.clone()).filter(|_| !asks_model),
        graph: json!({
            "target": program.graph,
            "from_node": args.from,
            "set": args.set.iter().cloned().collect::<Map<_, _>>(),
            "context": program.context,
            "configurable": program.configurable,
        }),
    }
}

/// The run that repeats `original`, with its verdict.
fn conclude(original: &Run, outcome: Outcome, status: ExitStatus, is_program: bool) -> Result<Run> {
    if let Some(why) = outcome.failure {
        bail!(why);
    }
    let replies = |run: &Run| run.messages.iter().filter(|it| it.role == Role::Assistant).count();
    let likeness = |run: &Run| {
        (run.summary.graph == original.summary.graph, replies(run), run.summary.is_failing())
    };
    let run = outcome.runs.into_iter().max_by_key(likeness);
    // What a program does once its agent has finished says nothing about the fault.
    let is_whole = run.as_ref().is_some_and(|run| {
        is_program
            && run.summary.status == Status::Completed
            && original.summary.status != Status::Failed
            && replies(run) >= replies(original)
    });
    if let Some(why) = outcome.held_back.filter(|_| !is_whole) {
        bail!("{why}, and so does --real-tools, with the model still played back");
    }
    let Some(mut run) = run else {
        bail!("the program made no run, so there is no verdict; it ended with {status}");
    };
    let ended_early = outcome.unrecorded.filter(|_| !is_whole);
    ensure!(
        ended_early.is_some()
            || run.summary.is_failing()
            || run.summary.status != Status::Cancelled,
        "the program was stopped before its run had ended, so there is no verdict; it ended with {status}"
    );
    argus_replay::require_checks(original, &outcome.checks)?;
    argus_replay::conclude(original, &mut run, ended_early.as_deref())?;
    Ok(run)
}

fn store(run: &mut Run, context: &Context) -> Result<()> {
    let options = context.options()?;
    let mut keeper = Keeper::new(&options, context.job());
    keeper.save(run);
    keeper.flush();
    keeper.failure().inspect(|why| remark(&format!("argus: the replay was not stored: {why}")));
    Ok(())
}

fn report(run: &Run, is_stored: bool, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let summary = &run.summary;
    let replay = summary.replay.as_ref().context("the replay has no verdict")?;
    if context.json {
        out.json(summary)?;
    } else {
        let found = match replay.verdict {
            Verdict::StillFailing if !summary.is_failing() => {
                "The tool's result has changed, but it is still empty or an error.".to_owned()
            }
            _ if replay.ended_early.is_some() && !summary.is_failing() => {
                format!("No detection fired in {} steps.", summary.step_count)
            }
            _ => argus_forensics::verdict(summary),
        };
        out.line([span(PLAIN, format!("{}: {found}", replay.verdict))])?;
        if let Some(why) = &replay.ended_early {
            let line = format!("This covers the run up to where {why}; --live goes on from there.");
            out.line([span(PLAIN, line)])?;
        }
        if is_stored {
            out.line([span(PLAIN, format!("Next: argus diff {} {}", replay.of, summary.id))])?;
        }
    }
    let is_failing = summary.is_failing() || replay.verdict == Verdict::StillFailing;
    Ok(if is_failing { Exit::Findings } else { Exit::Clean })
}
