use std::io;

use anyhow::Result;
use argus_core::{Change, Finding};
use argus_forensics::StepDiff;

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
        out.heading("Input")?;
        out.table("  ", diff.input.iter().map(|change| changed("", change)).collect())?;
    }
    diff.steps.iter().take(STEPS_SHOWN).try_for_each(|step| show(step, out))?;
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
    format!("step {}, `{}`", step.step[0].or(step.step[1]).unwrap_or(0), step.node)
}

fn pair(label: &str, [old, new]: [String; 2]) -> Vec<Span> {
    vec![span(DIM, label), span(PLAIN, format!("{old} → {new}"))]
}

fn changed(prefix: &str, change: &Change) -> Vec<Span> {
    pair(&format!("{prefix}{}", change.field), argus_forensics::contrast(change, LONGEST_VALUE))
}

fn show(step: &StepDiff, out: &mut Terminal) -> io::Result<()> {
    let mut rows: Vec<_> = step.input.iter().map(|change| changed("given ", change)).collect();
    rows.extend(step.outcome.clone().map(|outcome| pair("outcome", outcome)));
    rows.extend(step.calls.iter().map(|change| changed("call of ", change)));
    rows.extend(step.update.iter().map(|change| changed("", change)));
    rows.extend(
        step.routes.clone().map(|routes| pair("next", routes.map(|nodes| nodes.join(", ")))),
    );
    out.heading(&place(step))?;
    out.table("  ", rows)
}
