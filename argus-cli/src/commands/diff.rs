use std::io;

use anyhow::Result;
use argus_core::Finding;
use argus_forensics::{DiffRow, StepDiff};

use crate::Exit;
use crate::context::Context;
use crate::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Span, Terminal, duration, span};

const STEPS_SHOWN: usize = 20;
const LONGEST_VALUE: usize = 80;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The earlier run
    a: String,
    /// The later run
    b: String,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let a = context.load_run(&args.a)?;
    let b = context.load_run(&args.b)?;
    let diff = argus_forensics::diff(&a, &b);
    if context.json {
        out.json(&diff)?;
        return Ok(Exit::Clean);
    }
    out.line([match diff.steps.first() {
        Some(first) => span(BOLD, format!("The runs part at {}.", place(first))),
        None => span(BOLD, "Every step gave the same result in both runs."),
    }])?;
    if !diff.input.is_empty() {
        section("Input", diff.input_rows(LONGEST_VALUE), out)?;
    }
    for step in diff.steps.iter().take(STEPS_SHOWN) {
        section(&place(step), step.rows(LONGEST_VALUE), out)?;
    }
    if let more @ 1.. = diff.steps.len().saturating_sub(STEPS_SHOWN) {
        out.line([span(DIM, format!("{more} more steps differ; --json lists them"))])?;
    }
    out.heading("Overall")?;
    let alarm = |label, style, f: &Finding| {
        vec![span(style, label), span(PLAIN, format!("{}: {}", f.kind, f.message))]
    };
    let mut rows: Vec<_> = diff.lost.iter().map(|finding| alarm("lost", GOOD, finding)).collect();
    rows.extend(diff.gained.iter().map(|finding| alarm("gained", BAD, finding)));
    let is_partial = [&a, &b]
        .iter()
        .any(|run| run.summary.replay.as_ref().is_some_and(|replay| replay.from_step > 0));
    rows.push(pair(
        if is_partial { "time (a replay skips steps)" } else { "time" },
        diff.duration_ms.map(duration),
    ));
    rows.push(pair("tokens", diff.usage.map(|usage| usage.total().to_string())));
    out.table("  ", rows)?;
    Ok(Exit::Clean)
}

fn place(step: &StepDiff) -> String {
    format!("step {}, `{}`", step.index(), step.node)
}

fn pair(label: &str, [old, new]: [String; 2]) -> Vec<Span> {
    vec![span(DIM, label), span(PLAIN, format!("{old} → {new}"))]
}

fn section(title: &str, rows: Vec<DiffRow>, out: &mut Terminal) -> io::Result<()> {
    out.heading(title)?;
    out.table("  ", rows.into_iter().map(|row| pair(&row.label, row.sides)).collect())
}
