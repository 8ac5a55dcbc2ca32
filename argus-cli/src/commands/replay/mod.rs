//! `argus replay`: runs today's code against a run's recorded replies, and gives the verdict.

mod handover;
mod process;

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use argus_core::{CallKind, Role, Run, Status, Verdict};
use argus_replay::Case;
use argus_watch::Program;
use serde_json::{Map, Value as Json, json};

use super::scan::Keeper;
use crate::context::Context;
use crate::terminal::{PLAIN, Terminal, span};
use crate::writing::write_whole;
use crate::{Exit, programs, remark};
use handover::{Outcome, Settings};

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
    /// The program that they name, or else the `known` one with what they add to it.
    pub(super) fn or_else(&self, known: impl FnOnce() -> Result<Program>) -> Result<Program> {
        let mut program = Program::default();
        program.graph = self.graph.clone();
        program.command = self.command.clone();
        if program == Program::default() {
            program = known()?;
        }
        program.context = self.context.clone().or(program.context);
        program.configurable = self.configurable.clone().or(program.configurable);
        program.real_tools |= self.real_tools;
        Ok(program)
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
    ensure!(
        case.is_none() || args.from.is_none(),
        "a case keeps only the state at its start, so it takes no --from"
    );
    let original = match &case {
        Some(case) => case.run.clone(),
        None => original_of(&args.id, context)?,
    };
    let program = args.program.or_else(|| named_program(&original, case.as_ref(), context))?;
    ensure!(
        program.graph.is_some() || args.from.is_none() && args.set.is_empty(),
        "--from and --set need a graph; name it with --graph MODULE:ATTR"
    );
    let settings = settings_of(args, &program, case.as_ref());
    let (outcome, status) = process::run(&program, &original, &settings, context, out)?;
    if outcome.has_other_instructions {
        remark("argus: the instructions have changed, and the replies were given to the old ones");
    }
    let is_program = program.graph.is_none();
    let has_stopped = outcome.unrecorded.is_some() || outcome.failure.is_some();
    let tested = settings.tested_tool.as_deref().filter(|_| has_stopped);
    let mut run = judge(&original, outcome, status, is_program)
        .map_err(|error| with_advice(error, &original, tested))?;
    match (case, file) {
        (Some(old), Some(file)) if args.record => {
            let last = run.calls().rfind(|call| call.kind == CallKind::Model);
            if let Some(error) = last.and_then(|call| call.error.as_ref()) {
                bail!("the model failed ({}), so {} is left as it was", error.class, args.id);
            }
            let mut new = Case::of(&run, &old.program);
            new.tool = old.tool.filter(|tool| run.calls().any(|call| call.name == *tool));
            write_whole(&file, &new.write()?)?;
            remark(&format!("argus: {} is recorded again", args.id));
        }
        (None, _) => store(&mut run, context)?,
        _ => {}
    }
    report(&run, !is_file && context.options()?.persist_state, context, out)
}

/// `last` is a replay as soon as there has been one, and then its original is meant.
pub(super) fn original_of(id: &str, context: &Context) -> Result<Run> {
    let run = context.load_run(id)?;
    match run.summary.replay.as_ref().filter(|link| id == "last" || link.ended_early.is_some()) {
        Some(link) => context.load_run(&link.of),
        None => Ok(run),
    }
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
    let name = case.map_or(programs::slug(&original.summary.graph), |case| case.program.clone());
    let Some(program) = context.options()?.programs.get(&name).cloned() else {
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
        may_judge: asks_model || case.is_none() && program.graph.is_some(),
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
fn judge(original: &Run, outcome: Outcome, status: ExitStatus, is_program: bool) -> Result<Run> {
    if let Some(why) = outcome.failure {
        bail!(why);
    }
    let replies = |run: &Run| run.messages.iter().filter(|it| it.role == Role::Assistant).count();
    let tool = argus_replay::blamed_tool(original);
    // A sub-agent that is cut short is still a run of its own, and the blamed call may be in it.
    let likeness = |run: &Run| {
        let has_the_call = run.calls().any(|call| Some(&*call.name) == tool);
        let is_namesake = run.summary.graph == original.summary.graph;
        (is_namesake && run.summary.is_failing(), has_the_call, is_namesake, replies(run))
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

/// A case plays back every tool but the one that it tests, which fails for some tools.
fn with_advice(error: anyhow::Error, original: &Run, tested: Option<&str>) -> anyhow::Error {
    let has_other = |tool| original.calls().any(|it| it.kind == CallKind::Tool && it.name != tool);
    match tested {
        Some(tool) if has_other(tool) => anyhow!(
            "{error}; if a tool other than `{tool}` cannot be played back, set the case's `tool` \
             to null"
        ),
        _ => error,
    }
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
                let last = run.calls().rfind(|call| call.kind == CallKind::Tool);
                let result = last.map(|call| call.result.brief()).unwrap_or_default();
                format!(
                    "The tool's result has changed, but it is still empty or an error: {result}"
                )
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
