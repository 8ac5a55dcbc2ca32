use std::io::{self, Write};

use anyhow::Result;
use argus_core::{Finding, Forensics, Run, RunSummary, Status, Step, Value};
use argus_service::requests::GetThread;
use serde::Serialize;

use super::{conversation, prompt};
use crate::Exit;
use crate::context::Context;
use crate::terminal::{
    BAD, BOLD, DIM, GOOD, PLAIN, Span, Terminal, count, dollars, duration, span, style_of,
};

/// Of a longer run, only the two ends and the blamed steps are listed.
const STEPS_AT_EACH_END: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, the start of one, or `last`
    #[arg(default_value = "last")]
    id: String,
    /// List every step and message of a long run
    #[arg(long)]
    all: bool,
    /// Print a brief to paste into a coding assistant
    #[arg(long, conflicts_with = "json")]
    prompt: bool,
    /// Print its page as one self-contained file
    #[arg(long, conflicts_with_all = ["json", "prompt"])]
    html: bool,
    /// Print this thread as one conversation, in place of a run
    #[arg(long, conflicts_with_all = ["id", "prompt", "html"])]
    thread: Option<String>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    if let Some(id) = args.thread.clone() {
        let turns = context.store_with_runs()?.ask(GetThread { id })?;
        match context.json {
            true => turns.iter().try_for_each(|turn| out.json(turn))?,
            false => conversation::write_thread(&turns, args.all, out)?,
        }
        return Ok(Exit::Clean);
    }
    let run = context.load_run(&args.id)?;
    if context.json {
        out.json(&as_json(&run)?)?;
    } else if args.html {
        out.write_all(argus_server::export_run(&run).as_bytes())?;
    } else if args.prompt {
        out.write_all(prompt::brief(&run, context)?.as_bytes())?;
    } else {
        verdict(&run.summary, out)?;
        conversation::write(&run, args.all, out)?;
        steps(&run, args.all, out)?;
    }
    Ok(Exit::Clean)
}

/// Leaves out each step's input, which repeats the state and would grow with the square of a run.
fn as_json(run: &Run) -> Result<impl Serialize> {
    let mut slim = run.clone();

    slim.steps.iter_mut().for_each(|step| step.input = Value::NULL);
    let mut json = serde_json::to_value(slim)?;
    json.as_object_mut().map(|fields| fields.shift_remove("recipe"));
    for step in json["steps"].as_array_mut().into_iter().flatten() {
        step.as_object_mut().map(|fields| fields.shift_remove("input"));
    }
    Ok(json)
}

/// The root cause, the path of blame and the detections.
pub(super) fn verdict(run: &RunSummary, out: &mut Terminal) -> io::Result<()> {
    match &run.forensics {
        Some(forensics) if run.is_failing() => root_cause(forensics, out)?,
        _ => out.line([span(
            match () {
                () if run.is_failing() => BAD,
                () if run.unread.is_empty() => GOOD,
                () => PLAIN,
            },
            argus_forensics::verdict(run),
        )])?,
    }
    if run.is_failing() && !run.unread.is_empty() {
        out.heading("Not read")?;
        out.table("  ", run.unread.iter().map(|what| vec![span(PLAIN, what)]).collect())?;
    }
    if let Some(replay) = &run.replay {
        out.line([
            span(DIM, format!("A replay of {} from step {}:", replay.of, replay.from_step)),
            span(BOLD, replay.verdict),
        ])?;
        if let Some(why) = &replay.ended_early {
            out.line([span(DIM, format!("It covers the run up to where {why}."))])?;
        }
    }
    if let Some(review) = &run.review {
        out.heading(&format!("The opinion of the model {}", review.model))?;
        let cost = format!(
            "It judged {}, and spent {}.",
            count(review.judged_steps.into(), "step"),
            count(review.usage.total(), "token")
        );
        let said = review.explanation.iter().chain(&review.note).chain([&cost]);
        out.table("  ", said.map(|text| vec![span(PLAIN, text)]).collect())?;
    }
    if !run.detections.is_empty() {
        out.heading("Detections")?;
        out.table("  ", run.detections.iter().map(|finding| detection(run, finding)).collect())?;
    }
    Ok(())
}

fn root_cause(forensics: &Forensics, out: &mut Terminal) -> io::Result<()> {
    let cause = &forensics.root_cause;
    let place = cause.location.as_deref().map(|place| span(DIM, format!("at {}", relative(place))));
    let name = cause.tool.as_ref().or(cause.node.as_ref()).map_or("the run itself", |name| name);
    let agent = cause
        .agent
        .as_ref()
        .filter(|agent| *agent != name)
        .map(|agent| span(PLAIN, format!("of the agent {agent}")));
    out.line([span(BAD, "Root cause:"), span(BOLD, name)].into_iter().chain(agent).chain(place))?;
    writeln!(out, "  {}", span(PLAIN, &cause.explanation))?;
    out.heading("Path of blame")?;
    let rows =
        forensics.chain.iter().map(|link| vec![step_label(link.step), span(PLAIN, &link.message)]);
    out.table("  ", rows.collect())
}

fn relative(place: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    std::path::Path::new(place)
        .strip_prefix(here)
        .map_or(place.to_owned(), |rest| rest.display().to_string())
}

fn step_label(step: Option<u32>) -> Span {
    span(DIM, step.map_or("run".to_owned(), |index| format!("step {index}")))
}

fn detection(run: &RunSummary, finding: &Finding) -> Vec<Span> {
    let mut chain = run.forensics.iter().flat_map(|forensics| &forensics.chain);
    let is_told_above = chain.any(|link| link.message == finding.message);
    vec![
        step_label(finding.step),
        span(style_of(finding.severity), finding.severity),
        span(BOLD, &finding.kind),
        if is_told_above { span(DIM, "see above") } else { span(PLAIN, &finding.message) },
    ]
}

fn steps(run: &Run, all: bool, out: &mut Terminal) -> io::Result<()> {
    let summary = &run.summary;
    let chain = summary.forensics.iter().flat_map(|forensics| &forensics.chain);
    let blamed: Vec<u32> = chain.filter_map(|link| link.step).collect();
    let is_listed = |step: &&Step| {
        let index = step.index as usize;
        all || index.min(run.steps.len() - 1 - index) < STEPS_AT_EACH_END
            || blamed.contains(&step.index)
    };
    let rows: Vec<_> = run.steps.iter().filter(is_listed).map(|step| row(step, &blamed)).collect();
    let left_out = run.steps.len() - rows.len();
    out.heading("Steps")?;
    out.table("  ", rows)?;
    if left_out > 0 {
        out.line([span(DIM, format!("  {left_out} more in between; --all lists them"))])?;
    }
    let facts = format!(
        "Run {} of {}: {}, {}, {}, {}, started {} UTC",
        summary.id,
        summary.graph,
        summary.status,
        count(summary.step_count.into(), "step"),
        duration(summary.duration_ms),
        count(summary.usage.total(), "token"),
        summary.started_at.to_the_second(),
    );
    writeln!(out, "\n{}", span(DIM, facts))?;
    let note = summary.outcome_note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    let more = [
        summary.release.as_ref().map(|release| format!("Release {release}.")),
        summary.cost_usd.map(|cost| format!("It cost {}.", dollars(Some(cost)))),
        summary.outcome.map(|outcome| format!("Labelled {outcome}{note}")),
    ];
    let more: Vec<Span> = more.into_iter().flatten().map(|text| span(DIM, text)).collect();
    if more.is_empty() { Ok(()) } else { out.line(more) }
}

fn row(step: &Step, blamed: &[u32]) -> Vec<Span> {
    let outcome = match &step.error {
        Some(error) => span(BAD, error.brief()),
        None if step.status != Status::Completed => span(DIM, step.status),
        None if step.update.is_empty() => span(DIM, "no update"),
        None => span(PLAIN, update(&step.update)),
    };
    vec![
        span(DIM, step.index),
        span(if blamed.contains(&step.index) { BAD } else { PLAIN }, &step.node),
        span(DIM, duration(step.duration_ms)),
        outcome,
    ]
}

/// An update in brief, with each message reduced to what it says or asks for.
fn update(value: &Value) -> String {
    fn gist(value: &Value) -> Value {
        let calls = value.get("tool_calls").filter(|calls| !calls.is_empty());
        match (calls, value.get("content").or_else(|| value.get("page_content"))) {
            (Some(calls), _) => Value::list(calls.items().map(|call| {
                Value::map([(
                    call.get_str("name").unwrap_or("tool"),
                    call.get("args").cloned().unwrap_or_default(),
                )])
            })),
            (None, Some(content)) if value.class().is_some() => content.clone(),
            _ if value.item(0).is_some() => Value::list(value.items().take(20).map(gist)),
            _ => value.clone(),
        }
    }
    match value.entry(0) {
        Some(_) => Value::map(value.entries().map(|(field, value)| (field, gist(value)))).brief(),
        None => value.brief(),
    }
}
