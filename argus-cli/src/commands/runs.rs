use anyhow::Result;
use argus_core::{RunSummary, Status, excerpt};
use argus_service::requests::ListRuns;
use argus_store::{Page, Sort};

use super::filters::{Filters, explain_no_match};
use crate::context::Context;
use crate::terminal::{BAD, DIM, GOOD, PLAIN, Span, Terminal, WARN, dollars, duration, span};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List at most this many
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: u32,
    /// List first those with the most of this
    #[arg(long, value_parser = sort, value_name = "cost|duration|tokens")]
    sort: Option<Sort>,
    #[command(flatten)]
    filters: Filters,
}

fn sort(written: &str) -> Result<Sort, &'static str> {
    serde_json::from_value(written.to_lowercase().into())
        .map_err(|_| "use cost, duration or tokens")
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(store) = context.store()? else {
        remark(&context.no_runs_yet()?);
        return Ok(Exit::Clean);
    };
    let filter = args.filters.into_filter();
    let sort = args.sort.unwrap_or_default();
    let runs =
        store.list(ListRuns { filter: filter.clone(), sort, page: Page::first(args.limit) })?;
    if runs.is_empty() {
        explain_no_match(&filter)?;
    } else if context.json {
        runs.iter().try_for_each(|run| out.json(run))?;
    } else {
        let titles = [
            "ID",
            "STARTED (UTC)",
            "GRAPH",
            "RELEASE",
            "STATUS",
            "STEPS",
            "TIME",
            "TOKENS",
            "COST",
            "ROOT CAUSE",
        ];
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
    let label = run.outcome.map(|outcome| format!(", labelled {outcome}"));
    let marks = run.replay.iter().map(|_| ", replay".to_owned()).chain(label);
    vec![
        span(PLAIN, &run.id),
        span(DIM, run.started_at.to_the_second()),
        span(PLAIN, excerpt(&run.graph, 40)),
        span(PLAIN, excerpt(run.release.as_deref().unwrap_or("-"), 12)),
        span(PLAIN, run.status.to_string() + &marks.collect::<String>()),
        span(PLAIN, run.step_count),
        span(PLAIN, duration(run.duration_ms)),
        span(PLAIN, run.usage.total()),
        span(PLAIN, dollars(run.cost_usd)),
        verdict,
    ]
}
