use anyhow::Result;
use argus_core::Outcome;
use argus_service::requests::Label;

use crate::Exit;
use crate::context::Context;
use crate::terminal::{PLAIN, Terminal, span};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, the start of one, or `last`
    id: String,
    /// How it turned out
    #[arg(value_parser = outcome, value_name = "pass|fail")]
    outcome: Outcome,
    /// What else you know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub(super) fn outcome(written: &str) -> Result<Outcome, &'static str> {
    let is_it = |known: &Outcome| known.to_string().eq_ignore_ascii_case(written.trim());
    [Outcome::Pass, Outcome::Fail].into_iter().find(is_it).ok_or("use pass or fail")
}

pub(super) fn run(
    Args { id, outcome, note }: Args,
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    let label = context.store_with_runs()?.ask(Label { id, outcome, note })?;
    match context.json {
        true => out.json(&label)?,
        false => out.line([span(PLAIN, format!("Labelled {} as {outcome}.", label.id))])?,
    }
    Ok(Exit::Clean)
}
