use std::time::Duration;

use anyhow::Result;
use argus_core::{RunSummary, Status, excerpt};
use argus_store::Filter;

use crate::context::{Context, now};
use crate::terminal::{BAD, DIM, GOOD, PLAIN, Span, Terminal, WARN, span};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List at most this many
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: u32,
    /// Only this graph's runs
    #[arg(long)]
    graph: Option<String>,
    /// Only this thread's runs
    #[arg(long)]
    thread: Option<String>,
    /// Only runs newer than this, such as 2h or 7d
    #[arg(long, value_parser = humantime::parse_duration, value_name = "AGE")]
    since: Option<Duration>,
    /// Only runs in which a detection fired
    #[arg(long)]
    failed: bool,
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(store) = context.store()? else {
        remark(&context.no_runs_yet()?);
        return Ok(Exit::Clean);
    };
    let mut filter = Filter::default();
    (filter.graph, filter.thread_id) = (args.graph, args.thread);
    filter.since = args.since.map(|age| now() - age);
    (filter.failing_only, filter.limit) = (args.failed, Some(args.limit));
    let runs = store.runs(&filter)?;
    if context.json {
        runs.iter().try_for_each(|run| out.json(run))?;
    } else if runs.is_empty() {
        remark("no runs match");
    } else {
        let titles = ["ID", "STARTED (UTC)", "GRAPH", "STATUS", "STEPS", "ROOT CAUSE"];
        let header = titles.iter().map(|title| span(DIM, title)).collect();
        out.table("", [header].into_iter().chain(runs.iter().map(row)).collect())?;
    }
    Ok(Exit::Clean)
}

fn row(run: &RunSummary) -> Vec<Span> {
    let cause = run.forensics.as_ref().map(|forensics| &forensics.root_cause);
    let verdict = match run.main_alarm() {
        Some(finding) => {
            let node = cause.map_or(&finding.node, |cause| &cause.node);
            span(BAD, format!("{} ({})", node.as_deref().unwrap_or("the run"), finding.kind))
        }
        None if run.status == Status::Unknown && !run.unread.is_empty() => span(BAD, "damaged"),
        None if run.review.as_ref().is_some_and(|review| review.note.is_some()) => {
            span(WARN, "not fully judged")
        }
        None if !run.unread.is_empty() => span(WARN, "not all read"),
        None => span(GOOD, "clean"),
    };
    vec![
        span(PLAIN, &run.id),
        span(DIM, run.started_at.to_the_second()),
        span(PLAIN, excerpt(&run.graph, 40)),
        span(PLAIN, run.status),
        span(PLAIN, run.step_count),
        verdict,
    ]
}
