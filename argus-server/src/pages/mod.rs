//! The pages. Templates escape every value, so text from runs and clusters stays text.

mod charts;
pub(crate) mod compare;
mod conversation;
mod drawing;
pub(crate) mod incident;
pub(crate) mod incidents;
mod markdown;
mod outage;
pub(crate) mod overview;
mod query;
pub(crate) mod run;
mod run_window;
pub(crate) mod runs;
pub(crate) mod session;
mod steps;
mod surroundings;
pub(crate) mod thread;
mod values;
mod wording;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};

pub use run::export_run;

const STYLES: &str = include_str!("../../assets/argus.css");
const PAGE: u32 = 50;

/// What surrounds every page.
#[derive(Default)]
struct Frame {
    section: &'static str,
    user: Option<String>,
    sees_runs: bool,
    /// One file, with nothing that leads to a server.
    is_export: bool,
}

impl Frame {
    fn new(section: &'static str, token: &argus_store::Token) -> Self {
        Self {
            section,
            user: Some(token.name.clone()),
            sees_runs: token.cluster.is_none(),
            is_export: false,
        }
    }
}

pub(crate) async fn stylesheet() -> impl IntoResponse {
    ([("content-type", "text/css; charset=utf-8")], STYLES)
}

pub(crate) async fn script() -> impl IntoResponse {
    ([("content-type", "text/javascript; charset=utf-8")], include_str!("../../assets/argus.js"))
}

#[derive(Template)]
#[template(path = "trouble.html")]
struct Trouble<'a> {
    frame: Frame,
    title: &'a str,
    why: &'a str,
}

pub(crate) fn trouble(status: StatusCode, why: &str) -> Html<String> {
    Html(
        Trouble {
            frame: Frame::default(),
            title: status.canonical_reason().unwrap_or_default(),
            why,
        }
        .render()
        .unwrap_or_default(),
    )
}

/// `path` with the parameters that have a value.
pub(crate) fn link(path: &str, query: &[(&str, String)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    format!(
        "{path}?{}",
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    )
}

/// Links to the pages before and after this one, which counts from 1.
struct Pager {
    previous: Option<String>,
    next: Option<String>,
}

impl Pager {
    fn new(path: &str, query: &[(&str, String)], page: u32, has_more: bool) -> Self {
        let to = |page: u32| link(path, &[query, &[("page", page.to_string())]].concat());
        Self {
            previous: (page > 1).then(|| to(page - 1)),
            next: has_more.then(|| to(page.saturating_add(1))),
        }
    }
}

/// The limit and offset of a page. One more is asked for, to learn whether another follows.
fn window(page: u32) -> argus_store::Page {
    argus_store::Page { limit: Some(PAGE + 1), offset: page.saturating_sub(1).saturating_mul(PAGE) }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Anything else than a number from 1 on counts as not given.
fn page_number(text: &str) -> Option<u32> {
    text.trim().parse().ok().filter(|page| *page > 0)
}

/// A browser counts a line break as one character, and sends it as two.
fn as_typed(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn in_a_path(id: &str) -> String {
    askama::filters::urlencode_strict(id).map(|id| id.0.to_string()).unwrap_or_default()
}
