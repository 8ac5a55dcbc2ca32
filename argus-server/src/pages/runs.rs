//! The list of runs, with every filter in its address.

use argus_core::{RunSummary, Timestamp};
use argus_service::requests::ListRuns;
use askama::Template;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};

use super::query::Choices;
use super::{Frame, PAGE, Pager, window, wording};
use crate::api::Caller;
use crate::failure::{Failure, Reply};
use crate::{Shared, blocking};

/// The filters behind "More filters": a parameter, its label, and an example.
const MORE_FILTERS: [(&str, &str, &str); 9] = [
    ("graph", "Graph", ""),
    ("thread_id", "Thread", ""),
    ("release", "Release", ""),
    ("rule", "Rule", "tool_failure"),
    ("tool", "Calls the tool", ""),
    ("blamed", "Root cause at", "A node or a tool"),
    ("incident", "Incident", ""),
    ("since", "Since", "7d, or 2026-03-01"),
    ("until", "Until", "2026-03-08 12:00"),
];

#[derive(Template)]
#[template(path = "runs.html")]
struct List {
    frame: Frame,
    choices: Choices,
    /// The run that another is being picked to compare with.
    with: Option<RunSummary>,
    runs: Vec<RunSummary>,
    problem: Option<String>,
    pager: Pager,
}

impl List {
    fn has_more_filters(&self) -> bool {
        let names = MORE_FILTERS.iter().map(|(name, ..)| *name);
        names.chain(["where", "outcome", "no_replays"]).any(|name| self.choices.has(name))
    }
}

/// An age such as `7d`, or a date with or without a time, in UTC.
fn time(name: &str, text: &str) -> Reply<Timestamp> {
    let age = humantime::parse_duration(text).ok().map(|age| crate::now() - age);
    let without_a_zone = || Timestamp::parse(&format!("{text}Z"));
    Timestamp::parse_time_or_date(text).or_else(without_a_zone).or(age).ok_or_else(|| {
        Failure::bad(format!("`{name}` must be an age such as 7d, or a date such as 2026-03-01"))
    })
}

fn request(choices: &Choices, with: Option<&RunSummary>) -> Reply<ListRuns> {
    let mut pairs = Vec::from_iter(with.map(|run| ("graph".to_owned(), run.graph.clone())));
    for (name, text) in choices.pairs() {
        let value = match name {
            "with" => continue,
            "since" | "until" => time(name, &text)?.to_string(),
            "failed" | "no_replays" => choices.has(name).to_string(),
            "outcome" | "sort" => text.to_lowercase(),
            // The list spells a rule with spaces.
            "rule" => text.replace(' ', "_"),
            _ => text,
        };
        pairs.push((name.to_owned(), value));
    }
    Ok(ListRuns { page: window(choices.page), ..argus_service::from_query(pairs)? })
}

pub(crate) async fn list(app: Shared, caller: Caller, Query(choices): Query<Choices>) -> Reply {
    let id = choices.get("with").to_owned();
    let with = blocking(&app.pool, move |store| store.summary(&id)).await?;
    let found = async { app.ask(&caller, request(&choices, with.as_ref())?).await }.await;
    let (status, mut runs, problem) = match found {
        // The index has whole words, and the list shows only the start of an id.
        Ok(runs) if runs.is_empty() && matches!(choices.pairs()[..], [("search", _)]) => {
            let id = choices.get("search").trim_end_matches('.').to_owned();
            let run = blocking(&app.pool, move |store| store.load(&id)).await;
            (StatusCode::OK, Vec::from_iter(run.map(|run| run.summary)), None)
        }
        Ok(runs) if runs.is_empty() && choices.page > 1 => {
            return Ok(Redirect::to(&super::link("/runs", &choices.pairs())).into_response());
        }
        Ok(runs) => (StatusCode::OK, runs, None),
        Err(Failure(status, why)) => (status, Vec::new(), Some(why)),
    };
    let pager = Pager::new("/runs", &choices.pairs(), choices.page, runs.len() > PAGE as usize);
    runs.truncate(PAGE as usize);
    runs.retain(|run| with.as_ref().is_none_or(|with| with.id != run.id));
    let list = List { frame: Frame::new("runs", &caller), choices, with, runs, problem, pager };
    Ok((status, Html(list.render()?)).into_response())
}
