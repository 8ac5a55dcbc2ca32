//! The list of runs, and two runs side by side.

use argus_core::RunSummary;
use argus_forensics::Diff;
use argus_service::requests::{DiffRuns, GetRun, ListRuns};
use askama::Template;
use axum::extract::Query;
use axum::response::Html;
use serde::Deserialize;

use super::{Frame, PAGE, Pager, given, say, window};
use crate::Shared;
use crate::api::Caller;
use crate::failure::Reply;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Choice {
    search: String,
    failed: String,
    /// The run that another is being picked to compare with.
    with: String,
    page: u32,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct List {
    frame: Frame,
    choice: Choice,
    runs: Vec<RunSummary>,
    pager: Pager,
}

pub(crate) async fn list(
    app: Shared,
    caller: Caller,
    Query(choice): Query<Choice>,
) -> Reply<Html<String>> {
    let mut request = ListRuns { page: window(choice.page), ..ListRuns::default() };
    request.filter.search = given(&choice.search);
    request.filter.failed = !choice.failed.is_empty();
    let mut runs = app.ask(&caller, request).await?;
    let query = [
        ("search", choice.search.clone()),
        ("failed", choice.failed.clone()),
        ("with", choice.with.clone()),
    ];
    let pager = Pager::new("/runs", &query, choice.page.max(1), runs.len() > PAGE as usize);
    runs.truncate(PAGE as usize);
    Ok(Html(List { frame: Frame::new("runs", &caller), choice, runs, pager }.render()?))
}

#[derive(Template)]
#[template(path = "compare.html")]
struct Comparison {
    frame: Frame,
    runs: [RunSummary; 2],
    diff: Diff,
}

pub(crate) async fn compare(
    app: Shared,
    caller: Caller,
    Query(pair): Query<DiffRuns>,
) -> Reply<Html<String>> {
    let run = |id: &String| app.ask(&caller, GetRun { id: id.clone() });
    let (a, b, diff) =
        tokio::try_join!(run(&pair.a), run(&pair.b), app.ask(&caller, pair.clone()))?;
    Ok(Html(
        Comparison { frame: Frame::new("runs", &caller), runs: [a.summary, b.summary], diff }
            .render()?,
    ))
}
