//! A thread's runs as one conversation.

use argus_fleet::Turn;
use argus_service::requests::GetThread;
use askama::Template;
use axum::extract::Query;
use axum::response::Html;
use serde::Deserialize;

use super::conversation::{Conversation, Stretch};
use super::values::Values;
use super::{Frame, Pager, page_number, wording};
use crate::Shared;
use crate::api::Caller;
use crate::failure::{Failure, Reply};

const TURNS_ON_A_PAGE: usize = 20;
const MESSAGES_OF_A_TURN: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Choice {
    id: String,
    page: String,
}

#[derive(Template)]
#[template(path = "thread.html")]
struct Page<'a> {
    frame: Frame,
    id: &'a str,
    count: usize,
    turns: Vec<(&'a Turn, Stretch<'a>)>,
    pager: Pager,
}

pub(crate) async fn page(
    app: Shared,
    caller: Caller,
    Query(Choice { id, page }): Query<Choice>,
) -> Reply<Html<String>> {
    if id.is_empty() {
        return Err(Failure::bad("name a thread as `id`, or start from a run's page"));
    }
    let all = app.ask(&caller, GetThread { id: id.clone() }).await?;
    let last = all.len().div_ceil(TURNS_ON_A_PAGE).max(1) as u32;
    let page = page_number(&page).unwrap_or(1).min(last);
    let shown = all.iter().skip((page as usize - 1) * TURNS_ON_A_PAGE).take(TURNS_ON_A_PAGE);
    let turns = shown.map(|turn| {
        let values = Values { run: &turn.run.id, is_export: false };
        let chosen = 0..turn.messages.len().min(MESSAGES_OF_A_TURN);
        let conversation = Conversation::new(&turn.messages, [].into_iter());
        (turn, conversation.stretch(chosen, None, values).without_anchors())
    });
    let page = Page {
        frame: Frame::new("runs", &caller),
        id: &id,
        count: all.len(),
        turns: turns.collect(),
        pager: Pager::new("/thread", &[("id", id.clone())], page, page < last),
    };
    Ok(Html(page.render()?))
}
