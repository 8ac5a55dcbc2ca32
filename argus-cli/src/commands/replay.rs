use std::process::Command;

use anyhow::{Context as _, Result};
use serde_json::{Map, Value as Json, json};

use crate::Exit;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, the start of one, or `last`
    id: String,
    /// The graph, or a function that returns it
    #[arg(long, value_name = "MODULE:ATTR")]
    graph: String,
    /// The node to start at, or a step's number [default: the start]
    #[arg(long, value_name = "NODE")]
    from: Option<String>,
    /// Replace a field of the state
    #[arg(long, value_name = "FIELD=JSON", value_parser = patch)]
    set: Vec<(String, Json)>,
    /// The run's `context`, which is never recorded
    #[arg(long, value_name = "JSON", value_parser = object)]
    context: Option<Map<String, Json>>,
    /// The run's `configurable`, which is never recorded
    #[arg(long, value_name = "JSON", value_parser = object)]
    configurable: Option<Map<String, Json>>,
    /// Lift the seal: really write, send and run what cannot be played back
    #[arg(long)]
    live: bool,
}

fn patch(written: &str) -> Result<(String, Json), &'static str> {
    let (field, value) = written.split_once('=').ok_or("write it as FIELD=JSON")?;
    let value = serde_json::from_str(value)
        .map_err(|_| "the value is not JSON; text needs quotes, as in name='\"Ada\"'")?;
    Ok((field.trim().to_owned(), value))
}

fn object(written: &str) -> serde_json::Result<Map<String, Json>> {
    serde_json::from_str(written)
}

pub(super) fn run(args: &Args, context: &Context) -> Result<Exit> {
    let id = context.load_run(&args.id)?.summary.id;
    args.graph.rsplit_once(':').context("name the graph as MODULE:ATTR, such as agent:graph")?;
    let arguments = json!({
        "from_node": args.from,
        "set": args.set.iter().cloned().collect::<Map<_, _>>(),
        "context": args.context,
        "configurable": args.configurable,
        "live": args.live,
    });
    let mut python = context.python("_replay")?;
    python.args([
        if context.json { "json" } else { "text" },
        &id,
        &args.graph,
        &arguments.to_string(),
    ]);
    hand_over(python)
}

/// Where it can, Python takes this process's place, so that signals reach it directly.
fn hand_over(mut python: Command) -> Result<Exit> {
    #[cfg(unix)]
    let status: std::io::Result<std::process::ExitStatus> =
        Err(std::os::unix::process::CommandExt::exec(&mut python));
    #[cfg(not(unix))]
    let status = python.status();
    let advice = || {
        format!("cannot start {} (name Python with ARGUS_PYTHON)", python.get_program().display())
    };
    Ok(match status.with_context(advice)?.code() {
        Some(0) => Exit::Clean,
        Some(1) => Exit::Findings,
        _ => Exit::Trouble,
    })
}
