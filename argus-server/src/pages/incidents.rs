//! The list of incidents.

use argus_incident::{Incident, Stage};
use argus_service::requests::{ListAgents, ListIncidents};
use argus_store::Agent;
use askama::Template;
use axum::extract::Query;
use axum::response::{Html, IntoResponse, Redirect};

use super::query::Choices;
use super::{Frame, PAGE, Pager, link, window, wording};
use crate::Shared;
use crate::api::Caller;
use crate::failure::Reply;

/// Only the overview has a period to draw one over.
const NO_TREND: Option<Vec<f64>> = None;

#[derive(Template)]
#[template(path = "incidents.html")]
struct List {
    frame: Frame,
    choices: Choices,
    incidents: Vec<Incident>,
    agents: Vec<Agent>,
    pager: Pager,
}

pub(crate) async fn list(app: Shared, caller: Caller, Query(choices): Query<Choices>) -> Reply {
    let pairs = choices.pairs().into_iter().map(|(name, text)| match name {
        "stage" if text.eq_ignore_ascii_case("all") => ("all".to_owned(), "true".to_owned()),
        "stage" | "severity" | "muted" => (name.to_owned(), text.to_lowercase()),
        _ => (name.to_owned(), text),
    });
    let request = ListIncidents { page: window(choices.page), ..argus_service::from_query(pairs)? };
    let mut incidents = app.ask(&caller, request).await?;
    if incidents.is_empty() && choices.page > 1 {
        return Ok(Redirect::to(&link("/incidents", &choices.pairs())).into_response());
    }
    let has_more = incidents.len() > PAGE as usize;
    let pager = Pager::new("/incidents", &choices.pairs(), choices.page, has_more);
    incidents.truncate(PAGE as usize);
    let agents = app.ask(&caller, ListAgents {}).await?;
    let list = List { frame: Frame::new("incidents", &caller), choices, incidents, agents, pager };
    Ok(Html(list.render()?).into_response())
}
