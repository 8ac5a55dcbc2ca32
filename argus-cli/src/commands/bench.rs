use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use argus_core::{Detector, FindingLog, Step, Value};
use argus_service::requests::ListRuns;
use argus_store::Page;
use serde::Serialize;

use crate::context::Context;
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, span};
use crate::{Exit, remark, workload};

const MEASURED_FOR: Duration = Duration::from_millis(40);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Use your latest stored runs in place of the built-in workload
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "100")]
    stored: Option<u32>,
}

#[derive(Serialize)]
struct Throughput {
    detector: String,
    steps_per_second: f64,
    megabytes_per_second: f64,
}

type Runs = Vec<Vec<Step>>;

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let watch = context.watch()?;
    let stored = args.stored.map(|limit| stored_runs(limit, context)).transpose()?;
    let made =
        |steps, bytes| stored.clone().unwrap_or_else(|| vec![workload::conversation(steps, bytes)]);
    let (small, wordy) = (made(2000, 60), made(100, 16_000));
    let steps = small.iter().flatten().count() as f64;
    let megabytes =
        wordy.iter().flatten().map(|step| text_bytes(&step.update)).sum::<usize>() as f64 / 1e6;
    ensure!(steps > 0.0, "the stored runs have no steps; leave out --stored");

    let all: Vec<&dyn Detector> = watch.roster().detectors().iter().map(AsRef::as_ref).collect();
    let name = |detector: &dyn Detector| {
        detector.rules().iter().map(|rule| &*rule.kind).collect::<Vec<_>>().join(", ")
    };
    let sets = all.iter().map(|detector| (name(*detector), std::slice::from_ref(detector)));
    let results = sets.chain([("all".to_owned(), &all[..])]).map(|(detector, set)| Throughput {
        detector,
        steps_per_second: steps / seconds(set, &small),
        megabytes_per_second: megabytes / seconds(set, &wordy),
    });
    let results: Vec<Throughput> = results.collect();
    // A plugin that was turned off does nothing, and would look very fast.
    ensure!(watch.roster().failures().is_empty(), "{}", watch.roster().failures().join("; "));
    if context.json {
        results.iter().try_for_each(|result| out.json(result))?;
        return Ok(Exit::Clean);
    }
    let header = vec![span(DIM, "    STEPS/S"), span(DIM, "     MB/S"), span(DIM, "DETECTOR")];
    let rows = results.iter().map(|result| {
        let Throughput { detector, steps_per_second: steps, megabytes_per_second: megabytes } =
            result;
        vec![
            span(PLAIN, format!("{steps:>11.0}")),
            span(PLAIN, format!("{megabytes:>9.0}")),
            span(BOLD, detector),
        ]
    });
    out.table("", [header].into_iter().chain(rows).collect())?;
    if cfg!(debug_assertions) {
        remark("this is a debug build, so the figures are far too low");
    }
    Ok(Exit::Clean)
}

fn stored_runs(limit: u32, context: &Context) -> Result<Runs> {
    let store = context.store_with_runs()?;
    let runs = store.list(ListRuns { page: Page::first(limit), ..ListRuns::default() })?;
    runs.iter().map(|run| Ok(store.load(&run.id)?.steps)).collect()
}

fn text_bytes(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.children().map(text_bytes).sum(), str::len)
}

/// The median time of one pass.
fn seconds(detectors: &[&dyn Detector], runs: &Runs) -> f64 {
    let (began, mut passes) = (Instant::now(), Vec::new());
    while passes.len() < 3 || began.elapsed() < MEASURED_FOR {
        let start = Instant::now();
        runs.iter().for_each(|steps| {
            workload::play(detectors.iter().copied(), steps, &mut FindingLog::default())
        });
        passes.push(start.elapsed());
    }
    passes.sort();
    passes[passes.len() / 2].as_secs_f64()
}
