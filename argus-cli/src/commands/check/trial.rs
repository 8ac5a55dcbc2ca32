//! What a new rule would have caught in the stored runs.

use anyhow::Result;
use argus_core::{Finding, Outcome, Run};
use argus_service::requests::ListRuns;
use argus_store::{Filter, Page};
use argus_watch::{Expectation, Options, Sources};
use serde::Serialize;

use crate::context::Context;
use crate::terminal::{BAD, DIM, Terminal, count, span};
use crate::{Exit, remark};

#[derive(Serialize)]
struct Caught<'a> {
    id: &'a str,
    graph: &'a str,
    outcome: Option<Outcome>,
    detections: &'a [Finding],
}

/// Each is read as an entry of the option, and so gets the option's messages.
pub(super) fn rules(written: &[String], context: &Context) -> Result<Vec<Expectation>> {
    let mut sources = Sources::at(context.sources.project_root().to_owned());
    sources.arguments.insert("expect".to_owned(), format!("[{}]", written.join(",")).into());
    Ok(Options::load(&sources)?.expect)
}

/// The ids of the newest runs that `filter` chooses.
pub(crate) fn chosen(filter: Filter, limit: u32, context: &Context) -> Result<Vec<String>> {
    let request = ListRuns { filter, page: Page::first(limit), ..ListRuns::default() };
    Ok(context.store_with_runs()?.list(request)?.into_iter().map(|run| run.id).collect())
}

pub(crate) fn run(
    find: &dyn Fn(&Run) -> Vec<Finding>,
    ids: &[String],
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    anyhow::ensure!(!ids.is_empty(), "no stored run matches, so the rule was not tried");
    let store = context.store_with_runs()?;
    let mut caught = 0;
    let mut unflagged = 0;
    let mut passed = 0;
    for id in ids {
        let run = store.load(id)?;
        let summary = &run.summary;
        let detections = &find(&run);
        let Some(first) = detections.iter().find(|it| it.fires()) else { continue };
        caught += 1;
        unflagged += u32::from(!summary.is_failing());
        passed += u32::from(summary.outcome == Some(Outcome::Pass));
        if context.json {
            let id = &*summary.id;
            let graph = &*summary.graph;
            let outcome = summary.outcome;
            out.json(&Caught { id, graph, outcome, detections })?;
        } else {
            out.line([span(DIM, &summary.id), span(BAD, &first.message)])?;
        }
    }
    std::io::Write::flush(out)?;
    remark(&format!(
        "{} tried, {caught} caught; of those, {unflagged} had no alarm before, and {passed} had the label pass",
        count(ids.len() as u64, "run")
    ));
    Ok(if caught > 0 { Exit::Findings } else { Exit::Clean })
}
