use std::io::Write;

use anyhow::Result;
use argus_core::excerpt;
use argus_service::requests::GetStats;
use argus_store::{Page, Stats};

use super::filters::{Filters, explain_no_match};
use crate::context::Context;
use crate::terminal::{BAD, BOLD, DIM, PLAIN, Span, Terminal, count, dollars, duration, span};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// release, graph, model, tool, day, or a key of the runs' metadata
    #[arg(long, default_value = "graph", value_name = "WHAT")]
    by: String,
    /// List at most this many groups: the newest releases or days, and otherwise the largest
    #[arg(long, default_value_t = 100, value_name = "N")]
    limit: u32,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(store) = context.store()? else {
        remark(&context.no_runs_yet()?);
        return Ok(Exit::Clean);
    };
    let filter = args.filters.into_filter();
    let page = Page::first(args.limit.saturating_add(1));
    let mut groups =
        store.list(GetStats { by: Some(args.by.clone()), filter: filter.clone(), page })?;
    if groups.is_empty() {
        return explain_no_match(&filter).map(|()| Exit::Clean);
    }
    let has_more = groups.len() > args.limit as usize;
    groups.truncate(args.limit as usize);
    if context.json {
        groups.iter().try_for_each(|group| out.json(group))?;
    } else {
        let titles = [
            &*args.by.to_uppercase(),
            "RUNS",
            "FAILED",
            "TOKENS IN",
            "TOKENS OUT",
            "COST",
            "P50",
            "P95",
        ]
        .map(String::from);
        let of_calls =
            groups.iter().any(|group| group.calls.is_some()).then_some(["CALLS", "FAILED CALLS"]);
        let titles = titles.into_iter().chain(of_calls.into_iter().flatten().map(String::from));
        let header = titles.map(|title| span(DIM, title)).collect();
        out.table("", [header].into_iter().chain(groups.iter().map(row)).collect())?;
    }
    out.flush()?;
    if has_more {
        remark(&format!(
            "these are {} of more; --limit lists the rest",
            count(args.limit.into(), "group")
        ));
    }
    if !context.json && groups.iter().any(|group| group.unpriced_runs > 0) {
        remark(&format!(
            "a cost with + leaves out runs of a model that has no price; add it under `prices`, for new runs and those that you scan again (built in: {})",
            argus_fleet::Prices::source()
        ));
    }
    Ok(Exit::Clean)
}

fn row(group: &Stats) -> Vec<Span> {
    let share = |part, whole| match part {
        0 => span(PLAIN, 0),
        _ => span(BAD, format!("{part} ({})", argus_fleet::Share { part, whole })),
    };
    let name = group.group.as_ref().map_or(span(DIM, "none"), |name| span(BOLD, excerpt(name, 60)));
    let mut cells = vec![
        name,
        span(PLAIN, group.runs),
        share(group.failed, group.runs),
        span(PLAIN, group.input_tokens),
        span(PLAIN, group.output_tokens),
        span(PLAIN, dollars(group.cost_usd) + if group.unpriced_runs > 0 { " +" } else { "" }),
        span(PLAIN, duration(group.p50_ms)),
        span(PLAIN, duration(group.p95_ms)),
    ];
    if let Some((calls, failed)) = group.calls.zip(group.failed_calls) {
        cells.extend([span(PLAIN, calls), share(failed, calls)]);
    }
    cells
}
