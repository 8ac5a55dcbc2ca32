//! The first page: what to fix first, what the latest release changed, and how runs have gone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use argus_incident::{Incident, Stage};
use argus_service::requests::{
    Compare, Compared, GetOverview, ListAgents, ListIncidents, ListRuns,
};
use argus_store::{Agent, Blame, Page};
use askama::Template;
use axum::extract::Query;
use axum::response::Html;

use super::charts::{self, Chart};
use super::query::Choices;
use super::{Frame, compare, link, wording};
use crate::Shared;
use crate::api::Caller;
use crate::failure::{Failure, Reply};

const INCIDENTS_SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    days: u32,
    open: usize,
    waiting: usize,
    incidents: Vec<Incident>,
    agents: Vec<Agent>,
    /// None if there are no runs, or the token may not see them.
    runs: Option<Runs>,
}

struct Runs {
    count: u64,
    failed: u64,
    /// The list of just the runs that were counted.
    list: String,
    /// Whether the period ends with the latest run, because none is recent.
    is_past: bool,
    charts: Vec<Chart>,
    blamed: Vec<Blame>,
    trends: BTreeMap<String, Vec<u64>>,
    latest_release: Option<Compared>,
}

impl Overview {
    fn trend(&self, incident: &Incident) -> Option<Vec<f64>> {
        Some(charts::trend(self.runs.as_ref()?.trends.get(&incident.id)?))
    }
}

/// What is muted comes last. An outage comes first, then what only waits for a person, and then
/// the rest by severity and reach.
fn urgency(incident: &Incident) -> impl Ord + use<> {
    let is_an_outage = incident.circumstances.is_an_outage() == Some(true);
    let reach = incident.recurrence.as_ref().map(|it| (it.users, it.conversations));
    Reverse((
        !incident.is_muted(crate::now()),
        is_an_outage,
        incident.stage == Stage::Approve,
        incident.severity,
        incident.regression.is_some(),
        reach,
        incident.occurrences,
    ))
}

async fn runs(app: &Shared, caller: &Caller, days: u32) -> Reply<Option<Runs>> {
    let request = ListRuns { page: Page::first(1), ..ListRuns::default() };
    let Some(latest) = app.ask(caller, request).await?.pop() else { return Ok(None) };
    let is_past = crate::now().since(latest.started_at).as_secs() > u64::from(days) * 86_400;
    let request = GetOverview { days: Some(days), until: is_past.then_some(latest.started_at) };
    let (overview, releases, compared) = tokio::join!(
        app.ask(caller, request),
        compare::newest(app, caller, None),
        app.ask(caller, Compare::default())
    );
    let overview = overview?;
    let releases = releases?;
    let periods = &overview.periods;
    let (since, until) = charts::span_of(periods);
    let period = [
        ("since", since.to_string()),
        ("until", until.to_string()),
        ("no_replays", "on".to_owned()),
    ];
    let others = [Chart::cost(periods, &releases), Chart::latency(periods, &releases)];
    let rate = Chart::failure_rate("failure rate", periods, &releases);
    Ok(Some(Runs {
        count: periods.iter().map(|period| period.runs).sum(),
        failed: periods.iter().map(|period| period.failed).sum(),
        list: link("/runs", &period),
        is_past,
        charts: [rate].into_iter().chain(others.into_iter().filter(Chart::has_bars)).collect(),
        blamed: overview.blamed,
        trends: overview.trends,
        // It is refused until a graph has run in two releases.
        latest_release: compared.ok(),
    }))
}

pub(crate) async fn page(
    app: Shared,
    caller: Caller,
    Query(choices): Query<Choices>,
) -> Reply<Html<String>> {
    let frame = Frame::new("overview", &caller);
    let days = if choices.has("days") { choices.get("days").parse() } else { Ok(7) };
    let days = days.map_err(|_| Failure::bad("`days` must be from 1 to 90"))?;
    let request = ListIncidents { page: Page::first(1000), ..ListIncidents::default() };
    let mut incidents = app.ask(&caller, request).await?;
    let open = incidents.len();
    let waiting = incidents.iter().filter(|incident| incident.stage == Stage::Approve).count();
    incidents.sort_by_cached_key(urgency);
    incidents.truncate(INCIDENTS_SHOWN);
    let runs = if frame.sees_runs { runs(&app, &caller, days).await? } else { None };
    let agents = app.ask(&caller, ListAgents {}).await?;
    Ok(Html(Overview { frame, days, open, waiting, incidents, agents, runs }.render()?))
}
