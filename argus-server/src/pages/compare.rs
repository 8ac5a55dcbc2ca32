//! Two runs side by side, and two releases.

use argus_core::RunSummary;
use argus_forensics::{Diff, DiffRow};
use argus_service::requests::{Compare, Compared, GetStats};
use argus_store::{Page, Stats, Store};
use askama::Template;
use axum::extract::Query;
use axum::response::Html;

use super::query::Choices;
use super::{Frame, given, wording};
use crate::api::Caller;
use crate::failure::{Failure, Reply};
use crate::{Shared, blocking};

const STEPS_SHOWN: usize = 50;
const LONGEST_VALUE: usize = 600;

#[derive(Template)]
#[template(path = "compare.html")]
struct Runs {
    frame: Frame,
    runs: [RunSummary; 2],
    diff: Diff,
}

impl Runs {
    /// The input and each step that differs, under a heading.
    fn sections(&self) -> Vec<(String, Vec<DiffRow>)> {
        let mut sections = Vec::new();
        if !self.diff.input.is_empty() {
            sections.push(("Input".to_owned(), self.diff.input_rows(LONGEST_VALUE)));
        }
        for step in self.diff.steps.iter().take(STEPS_SHOWN) {
            let heading = format!("Step {}, {}", step.index(), step.node);
            sections.push((heading, step.rows(LONGEST_VALUE)));
        }
        sections
    }
}

pub(crate) async fn runs(
    app: Shared,
    caller: Caller,
    Query(choices): Query<Choices>,
) -> Reply<Html<String>> {
    let Some((a, b)) = given(choices.get("a")).zip(given(choices.get("b"))) else {
        return Err(Failure::bad("name two runs as `a` and `b`, or start from a run's page"));
    };
    let load = |id: String| blocking(&app.pool, move |store: &Store| store.load(&id));
    let (a, b) = tokio::try_join!(load(a), load(b))?;
    let frame = Frame::new("runs", &caller);
    let render = move |_: &Store| {
        let diff = argus_forensics::diff(&a, &b);
        Ok(Runs { frame, runs: [a.summary, b.summary], diff }.render())
    };
    Ok(Html(blocking(&app.pool, render).await??))
}

#[derive(Template)]
#[template(path = "releases.html")]
struct Releases {
    frame: Frame,
    choices: Choices,
    releases: Vec<Stats>,
    compared: Result<Compared, String>,
}

/// The newest releases, newest first.
pub(super) async fn newest(
    app: &Shared,
    caller: &Caller,
    graph: Option<String>,
) -> Reply<Vec<Stats>> {
    let mut request =
        GetStats { by: Some("release".to_owned()), page: Page::first(50), ..GetStats::default() };
    request.filter.graph = graph;
    let mut releases = app.ask(caller, request).await?;
    releases.retain(|release| release.group.is_some());
    Ok(releases)
}

pub(crate) async fn releases(
    app: Shared,
    caller: Caller,
    Query(choices): Query<Choices>,
) -> Reply<Html<String>> {
    let [before, after, graph] = ["before", "after", "graph"].map(|name| given(choices.get(name)));
    let request = Compare { before, after, graph: graph.clone() };
    let (releases, compared) =
        tokio::join!(newest(&app, &caller, graph), app.ask(&caller, request));
    let compared = compared.map_err(|Failure(_, why)| why);
    let frame = Frame::new("releases", &caller);
    Ok(Html(Releases { frame, choices, releases: releases?, compared }.render()?))
}
