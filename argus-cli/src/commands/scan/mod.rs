mod files;
mod keeper;
mod pieces;
mod pipeline;
mod tally;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use argus_core::RunSummary;
use argus_import::{ImportError, Reading};

use crate::context::Context;
use crate::terminal::{BOLD, DIM, Progress, Terminal, span};
use crate::{Exit, remark};
use files::File;
pub(crate) use keeper::Keeper;
use pipeline::Found;
use tally::Tally;

const MOST_BAD_LINES_NAMED: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Agents' logs and traces, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let watch = context.watch()?;
    let mut keeper = Keeper::new(watch.options(), context.job());
    let mut tally = Tally::default();
    let mut troubles = Vec::new();
    let mut progress = Progress::new();
    let mut to_read = Vec::new();
    for file in args.paths.iter().flat_map(|path| files::under(path)) {
        let Some(runs) = keeper.recall(&file) else {
            to_read.push(file);
            continue;
        };
        tally.unchanged += 1;
        for run in &runs {
            tally.add(run);
            // Of a folder, a person wants to read what is new.
            if context.json || file.is_named {
                print_run(run, Some(&file), context, out)?;
            }
        }
    }
    pipeline::run(&to_read, &watch, |found| {
        match found {
            Found::Run(file, mut run) => {
                keeper.save(&mut run);
                tally.add(&run.summary);
                if run.summary.is_failing() {
                    progress.clear();
                }
                print_run(&run.summary, file, context, out)?;
            }
            Found::EndOf(file, outcome) => {
                let is_settled =
                    outcome.as_ref().is_ok_and(|it| it.bad_lines.is_empty() && !it.has_spans);
                keeper.end_file(file, is_settled);
                let name = file.path.display();
                match troubles_of(file, outcome) {
                    Some(found) => {
                        troubles.extend(found.iter().map(|why| format!("{name}: {why}")))
                    }
                    None => tally.skipped.push(name.to_string()),
                }
            }
        }
        progress.show(&format!("judged {} runs", tally.runs));
        Ok(())
    })?;
    keeper.finish();
    drop(progress);
    out.flush()?;
    troubles.extend(keeper.failure().filter(|_| tally.runs > 0).map(|error| {
        format!("the runs were not stored: {error}; to scan without storing, set ARGUS_PERSIST_STATE=false")
    }));
    troubles.extend(watch.roster().failures());
    troubles.iter().for_each(|trouble| remark(trouble));
    tally.print_remarks();
    ensure!(
        tally.runs > 0 || !troubles.is_empty(),
        "found no transcript, and no span of a model, a tool or a graph's node"
    );
    if !context.json && tally.failing > 0 && tally.runs > 1 {
        tally.print_causes(out)?;
    }
    Ok(if !troubles.is_empty() {
        Exit::Trouble
    } else if tally.failing > 0 {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

fn print_run(
    run: &RunSummary,
    file: Option<&File>,
    context: &Context,
    out: &mut Terminal,
) -> Result<()> {
    if context.json {
        out.json(run)?;
    } else if run.is_failing() {
        let source = file.map_or(run.graph.clone(), |file| file.path.display().to_string());
        out.line([
            span(DIM, "\u{2500}\u{2500} Run"),
            span(BOLD, &run.id),
            span(DIM, format!("of {source}")),
        ])?;
        super::show::verdict(run, out)?;
        out.line([])?;
        out.flush()?;
    }
    Ok(())
}

/// What kept a file from being read whole, or `None` if it is no log and nobody said it was.
fn troubles_of(file: &File, outcome: Result<Reading, ImportError>) -> Option<Vec<String>> {
    let has_lines = file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonl"));
    match outcome {
        Ok(Reading { mut bad_lines, .. }) => {
            let more = bad_lines.len().saturating_sub(MOST_BAD_LINES_NAMED);
            bad_lines.truncate(MOST_BAD_LINES_NAMED);
            bad_lines.extend((more > 0).then(|| format!("{more} more lines were skipped")));
            Some(bad_lines)
        }
        Err(ImportError::UnknownFormat | ImportError::Syntax { .. } | ImportError::Empty)
            if !file.is_named =>
        {
            None
        }
        // Its first line is still being written.
        Err(ImportError::Json(error)) if has_lines && error.is_eof() && !file.is_named => None,
        Err(error) => Some(vec![error.to_string()]),
    }
}
