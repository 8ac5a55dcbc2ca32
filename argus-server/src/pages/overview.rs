//! The first page: what waits for a person, and how runs have been going.

use argus_incident::{Incident, Stage};
use argus_service::requests::{GetOverview, ListAgents, ListIncidents};
use argus_store::{Agent, Blame, Page};
use askama::Template;
use axum::extract::Query;
use axum::response::Html;

use super::plots::Bars;
use super::{Frame, say};
use crate::Shared;
use crate::api::Caller;
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    days: u32,
    open: usize,
    waiting: usize,
    incidents: Vec<Incident>,
    agents: Vec<Agent>,
    bars: Bars,
    blamed: Vec<Blame>,
}

pub(crate) async fn page(
    app: Shared,
    caller: Caller,
    Query(period): Query<GetOverview>,
) -> Reply<Html<String>> {
    let (frame, days) = (Frame::new("overview", &caller), period.days.unwrap_or(7));
    let request = ListIncidents { page: Page::first(1000), ..ListIncidents::default() };
    let mut incidents = app.ask(&caller, request).await?;
    let (open, waiting) = (
        incidents.len(),
        incidents.iter().filter(|incident| incident.stage == Stage::Approve).count(),
    );
    incidents.sort_by_key(|incident| incident.stage != Stage::Approve);
    incidents.truncate(5);
    let (mut bars, mut blamed) = Default::default();
    if frame.sees_runs {
        let runs = app.ask(&caller, period).await?;
        (bars, blamed) = (Bars::of(&runs.periods), runs.blamed);
    }
    Ok(Html(
        Overview {
            agents: app.ask(&caller, ListAgents {}).await?,
            frame,
            days,
            open,
            waiting,
            incidents,
            bars,
            blamed,
        }
        .render()?,
    ))
}
