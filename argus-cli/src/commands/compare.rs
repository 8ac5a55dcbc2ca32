use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use argus_core::excerpt;
use argus_fleet::Change;
use argus_service::requests::{Compare, Compared, Sides};

use crate::context::{Context, now};
use crate::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Terminal, count, span};
use crate::{Exit, remark};

const MOST_GRAPHS_NAMED: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A release, or a period such as 2026-03-01..2026-03-08 [default: the last two releases]
    #[arg(requires = "after")]
    before: Option<String>,
    /// The later one
    after: Option<String>,
    /// Compare the latest period of this length, such as 1d, with the one before it
    #[arg(long, value_parser = humantime::parse_duration, value_name = "TIME", conflicts_with = "before")]
    period: Option<Duration>,
    /// Only this graph
    #[arg(long)]
    graph: Option<String>,
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let mut request = Compare { before: args.before, after: args.after, graph: args.graph };
    if let Some(length) = args.period {
        let end = now();
        let middle = now() - length;
        request.before = Some(format!("{}..{middle}", middle - length));
        request.after = Some(format!("{middle}..{end}"));
    }
    let found = context.store_with_runs()?.ask(request)?;
    let changes = &found.comparison.changes;
    match context.json {
        true => changes.iter().try_for_each(|change| out.json(change))?,
        false => write(&found, out)?,
    }
    out.flush()?;
    found.comparison.notes.iter().for_each(|note| remark(note));
    Ok(if changes.iter().any(|change| change.worse) { Exit::Findings } else { Exit::Clean })
}

fn write(found: &Compared, out: &mut Terminal) -> io::Result<()> {
    for Sides { graph, before, after, stats, .. } in found.sides.iter().take(MOST_GRAPHS_NAMED) {
        let [earlier, later] = stats.each_ref().map(|side| count(side.runs, "run"));
        let sides = format!("from {before} ({earlier}) to {after} ({later})");
        out.line([span(BOLD, excerpt(graph, 60)), span(PLAIN, sides)])?;
    }
    if let Some(more @ 1..) = found.sides.len().checked_sub(MOST_GRAPHS_NAMED) {
        out.line([span(DIM, format!("and {}", count(more as u64, "more graph")))])?;
    }
    let title = |change: &Change| match () {
        () if change.worse => "Worse",
        () if !change.measure.is_likely_cause() => "Better, or only different",
        () if found.comparison.changes[0].worse => "Likely causes",
        () => "Changed",
    };
    for changes in found.comparison.changes.chunk_by(|a, b| title(a) == title(b)) {
        out.heading(title(&changes[0]))?;
        changes.iter().try_for_each(|change| one(change, found.sides.len() > 1, out))?;
    }
    if !found.comparison.changes.iter().any(|change| change.worse)
        && found.comparison.notes.is_empty()
    {
        writeln!(out, "\n{}", span(GOOD, "Nothing is worse."))?;
    }
    Ok(())
}

fn one(change: &Change, names_graph: bool, out: &mut Terminal) -> io::Result<()> {
    let graph =
        if names_graph { format!("{}: ", excerpt(&change.graph, 60)) } else { String::new() };
    writeln!(out, "  {}", span(PLAIN, graph + &change.explanation))?;
    for line in change.diff.iter().flat_map(|diff| diff.lines()) {
        let style = match line.chars().next() {
            Some('-') => BAD,
            Some('+') => GOOD,
            _ => DIM,
        };
        writeln!(out, "    {}", span(style, line))?;
    }
    if !change.examples.is_empty() {
        writeln!(out, "    {}", span(DIM, format!("See {}", change.examples.join(", "))))?;
    }
    Ok(())
}
