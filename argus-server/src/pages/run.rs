//! One run: its root cause, its conversation, and its steps.

use std::collections::HashMap;

use argus_core::{Call, CallKind, Exchange, Outcome, Run, Status, Step, Value};
use argus_service::requests::Label;
use argus_store::Store;
use askama::Template;
use axum::Form;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};
use serde::Deserialize;

use super::conversation::{Conversation, Stretch, result_of};
use super::drawing::Drawing;
use super::run_window::Window;
use super::surroundings::Surroundings;
use super::values::{self, Shown, Values};
use super::{Frame, as_typed, given, in_a_path, page_number, steps, wording};
use crate::api::Caller;
use crate::failure::{Failure, Reply};
use crate::{Shared, blocking};

#[derive(Template)]
#[template(path = "run.html")]
struct Page<'a> {
    frame: Frame,
    run: &'a Run,
    around: Surroundings,
    values: Values<'a>,
    conversation: Stretch<'a>,
    /// For each message, the position of the one with which it is shown.
    homes: Vec<usize>,
    message_window: Window,
    blamed_message: Option<usize>,
    steps: Vec<&'a Step>,
    step_window: Window,
    blamed_steps: Vec<u32>,
    /// Each step's HTTP requests, with their positions among those of the run.
    http_by_step: HashMap<u32, Vec<(usize, &'a Exchange)>>,
    /// Only a graph has one.
    drawing: Option<Drawing>,
}

impl<'a> Page<'a> {
    fn new(frame: Frame, run: &'a Run, around: Surroundings, choice: &Choice) -> Self {
        let is_export = frame.is_export;
        let forensics = run.summary.forensics.as_ref();
        let values = Values { run: &run.summary.id, is_export };

        let all = Conversation::new(&run.messages, run.calls());
        let homes = all.homes();
        let blamed_message = argus_forensics::blamed_message(run).filter(|at| *at < homes.len());
        let focus = blamed_message.map(|at| homes[at]);
        let message_window =
            Window::new(homes.len(), page_number(&choice.messages), focus, is_export);
        let chosen = (0..homes.len())
            .filter(|at| message_window.has(homes[*at]) || is_export && Some(*at) == focus);
        let conversation = all.stretch(chosen, blamed_message.map(|at| at as u32), values);

        let chain = forensics.iter().flat_map(|forensics| &forensics.chain);
        let blamed_steps: Vec<u32> = chain.filter_map(|link| link.step).collect();
        // Unless one is asked for, the page of steps is the one that goes with the messages.
        let first_said = run
            .messages
            .iter()
            .find(|it| it.step.is_some() && message_window.has(it.index as usize));
        let cause = forensics
            .and_then(|found| found.root_cause.step)
            .filter(|_| choice.messages.is_empty());
        let focus = cause.or(first_said.and_then(|message| message.step)).map(|at| at as usize);
        let step_window = Window::new(run.steps.len(), page_number(&choice.page), focus, is_export);
        let is_shown = |step: &&Step| {
            step_window.has(step.index as usize) || is_export && blamed_steps.contains(&step.index)
        };
        let mut http_by_step: HashMap<_, Vec<_>> = HashMap::new();
        for (position, exchange) in run.http.iter().enumerate() {
            http_by_step.entry(exchange.step).or_default().push((position, exchange));
        }
        Self {
            steps: run.steps.iter().filter(is_shown).collect(),
            drawing: (!run.steps.is_empty() && steps::is_a_graph(run))
                .then(|| Drawing::of(run, &blamed_steps)),
            frame,
            run,
            around,
            values,
            conversation,
            homes,
            message_window,
            blamed_message,
            step_window,
            blamed_steps,
            http_by_step,
        }
    }

    fn to_step(&self, &step: &u32) -> String {
        match self.frame.is_export || self.step_window.has(step as usize) {
            true => format!("#step-{step}"),
            false => format!("?page={}#step-{step}", Window::page_of(step as usize)),
        }
    }

    fn to_message(&self, index: usize) -> String {
        let home = self.homes.get(index).copied().unwrap_or(index);
        match self.frame.is_export || self.message_window.has(home) {
            true => format!("#message-{index}"),
            false => format!("?messages={}#message-{index}", Window::page_of(home)),
        }
    }

    fn to_the_blamed_message(&self) -> Option<String> {
        self.blamed_message.map(|index| self.to_message(index))
    }

    /// A step that is only a call is best read in the conversation.
    fn in_the_timeline(&self, step: &Step) -> String {
        let said = step.calls.first().and_then(|call| call.reply.or(call.asked_by));
        match said.filter(|_| self.drawing.is_none()) {
            Some(index) => self.to_message(index as usize),
            None => self.to_step(&step.index),
        }
    }

    /// Links to what a model was given and to its reply, each with its words.
    fn messages_of(&self, call: &Call) -> Vec<(String, String)> {
        let given = call.given.iter().filter(|range| !range.is_empty()).map(|range| {
            let words = match range.len() {
                1 => format!("given #{}", range.start),
                _ => format!("given #{} to #{}", range.start, range.end - 1),
            };
            (self.to_message(range.start as usize), words)
        });
        let reply = call.reply.filter(|_| call.kind == CallKind::Model);
        given
            .chain(reply.map(|at| (self.to_message(at as usize), format!("replied #{at}"))))
            .collect()
    }

    fn result_of(&self, call: &Call) -> Option<Shown> {
        result_of(call, self.values).filter(|shown| !shown.text.is_empty())
    }

    fn text(&self, text: &str, place: String) -> Shown {
        self.values.show(&Value::from(text), place)
    }

    fn http_of(&self, step: &Step) -> &[(usize, &'a Exchange)] {
        self.http_by_step.get(&step.index).map_or(&[], Vec::as_slice)
    }

    /// What is worth knowing of a step while it is folded.
    fn in_brief(&self, step: &Step) -> String {
        let has_failed = |it: &Exchange| it.error.is_some() || it.status >= Some(400);
        let failed_requests = self.http_of(step).iter().filter(|(_, it)| has_failed(it)).count();
        let failed_calls = step.calls.iter().filter(|call| call.error.is_some()).count();
        let is_unfinished = self.drawing.is_some() && step.status != Status::Completed;
        wording::listed([
            is_unfinished.then(|| step.status.to_string()),
            (step.calls.len() > 1).then(|| wording::count(step.calls.len(), "call")),
            (failed_calls > 0).then(|| wording::count(failed_calls, "failed call")),
            (failed_requests > 0).then(|| wording::count(failed_requests, "failed HTTP request")),
        ])
    }

    fn keep_command(&self) -> String {
        shlex::try_join(["argus", "keep", &self.run.summary.id]).unwrap_or_default()
    }
}

/// The page of steps, and that of messages.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Choice {
    page: String,
    messages: String,
}

pub(crate) async fn page(
    State(app): Shared,
    caller: Caller,
    Path(id): Path<String>,
    Query(choice): Query<Choice>,
) -> Reply<Html<String>> {
    let pool = app.pool.clone();
    let render = move |store: &Store| {
        let run = store.load(&id)?;
        let mut around = Surroundings::of(&run.summary, store, &caller)?;
        around.source = app.read_source.get().and_then(|read| read(&run));
        Ok(Page::new(Frame::new("runs", &caller), &run, around, &choice).render())
    };
    Ok(Html(blocking(&pool, render).await??))
}

/// A run's page as one file that loads nothing and runs no script.
pub fn export_run(run: &Run) -> String {
    let frame = Frame { is_export: true, ..Frame::default() };
    Page::new(frame, run, Surroundings::default(), &Choice::default()).render().unwrap_or_default()
}

pub(crate) async fn export(State(app): Shared, Path(id): Path<String>) -> Reply<impl IntoResponse> {
    let name: String =
        id.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(60).collect();
    let file = blocking(&app.pool, move |store| Ok(export_run(&store.load(&id)?))).await?;
    let headers = [
        ("content-type", "application/octet-stream".to_owned()),
        ("content-disposition", format!("attachment; filename=\"run-{name}.html\"")),
    ];
    Ok((headers, file))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    of: String,
}

pub(crate) async fn text(
    State(app): Shared,
    Path(id): Path<String>,
    Query(Place { of }): Query<Place>,
) -> Reply<impl IntoResponse> {
    let read = move |store: &Store| {
        let value = values::find(&store.load(&id)?, &of);
        let mut text = Vec::new();
        Ok(value.and_then(|value| values::write(&value, &mut text).ok()).map(|()| text))
    };
    let missing = Failure(StatusCode::NOT_FOUND, "the run has no such value".to_owned());
    let text = blocking(&app.pool, read).await?.ok_or(missing)?;
    Ok(([("content-type", "text/plain; charset=utf-8")], text))
}

#[derive(Deserialize)]
pub(crate) struct Filled {
    outcome: Outcome,
    note: String,
}

pub(crate) async fn label(
    app: Shared,
    caller: Caller,
    Path(id): Path<String>,
    Form(Filled { outcome, note }): Form<Filled>,
) -> Reply<Redirect> {
    let labelled = app.ask(&caller, Label { id, outcome, note: given(&as_typed(&note)) }).await?;
    Ok(Redirect::to(&format!("/runs/{}#label", in_a_path(&labelled.id))))
}
