//! `argus bench`: how fast each detector is, and whether one has become slower.

mod timing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use argus_core::{Detector, Run, Value, detect, excerpt};
use argus_plugin::workload;
use serde::{Deserialize, Serialize};

use super::check::trial;
use crate::context::Context;
use crate::terminal::{BAD, BOLD, DIM, PLAIN, Terminal, span};
use crate::{Exit, remark};

/// A detector is slower once it has lost this share, or twice its spread up to the second.
const TOLERANCE: (f64, f64) = (0.15, 0.2);
/// Less than this for a step is lost in where the compiler happens to put the code.
const LEAST_SECONDS: f64 = 3e-9;
const TRIES: usize = 6;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the detectors with this in the name of a rule
    filter: Option<String>,
    /// Use your latest stored runs in place of the built-in workload
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "100")]
    stored: Option<u32>,
    /// Write the figures to this file, as a baseline
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Exit 1 if a detector is slower than in this file, beyond the noise
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Throughput {
    detector: String,
    steps_per_second: f64,
    spread: f64,
    /// `None` for a detector that takes no longer over more text.
    megabytes_per_second: Option<f64>,
    /// The time of a fixed piece of work, at the same moment.
    yardstick_seconds: f64,
    /// How much more time it takes than in the baseline, as a share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_slower: bool,
}

#[derive(Serialize, Deserialize)]
struct Baseline {
    workload: String,
    detectors: Vec<Throughput>,
}

type Set<'a> = (String, Vec<&'a dyn Detector>);

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let watch = context.watch()?;
    let sets = sets(watch.roster().detectors(), args.filter.as_deref())?;
    let runs = match args.stored {
        Some(limit) => stored_runs(limit, context)?,
        None => vec![workload::run(1000, 60)],
    };
    let ids = Value::list(runs.iter().map(|run| run.summary.id.as_str().into()));
    let workload =
        args.stored.map_or("built-in 1".to_owned(), |_| format!("stored {:x}", ids.digest()));
    let baseline =
        args.baseline.as_deref().map(|file| read_baseline(file, &workload)).transpose()?;
    let mut results = measure(&sets, &runs);
    add_text_rates(&mut results, &sets);
    if let Some(baseline) = &baseline {
        ensure!(
            results.iter().any(|it| baseline.contains_key(&it.detector)),
            "the baseline has none of these detectors; write it again with --save"
        );
        for (result, set) in results.iter_mut().zip(&sets) {
            baseline
                .get(&result.detector)
                .into_iter()
                .for_each(|old| compare(result, old, set, &runs));
        }
    }
    // A plugin that was turned off does nothing, and would look very fast.
    ensure!(watch.roster().failures().is_empty(), "{}", watch.roster().failures().join("; "));
    let is_slower = results.iter().any(|it| it.is_slower);
    // A run that fails must not become the baseline that its retry passes.
    if let Some(file) = args.save.as_ref().filter(|_| !is_slower) {
        let text =
            serde_json::to_string_pretty(&Baseline { workload, detectors: results.clone() })?;
        std::fs::write(file, text + "\n")
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    match context.json {
        true => results.iter().try_for_each(|result| out.json(result))?,
        false => print(&results, baseline.is_some(), out)?,
    }
    if cfg!(debug_assertions) {
        remark("this is a debug build, so the figures are far too low");
    }
    Ok(if is_slower { Exit::Findings } else { Exit::Clean })
}

fn sets<'a>(detectors: &'a [Box<dyn Detector>], filter: Option<&str>) -> Result<Vec<Set<'a>>> {
    let name = |detector: &dyn Detector| {
        detector.rules().iter().map(|rule| &*rule.kind).collect::<Vec<_>>().join(", ")
    };
    let each = detectors.iter().map(|it| (name(&**it), vec![&**it]));
    let all = ("all".to_owned(), detectors.iter().map(|it| &**it).collect());
    let wanted = filter.unwrap_or_default().to_lowercase();
    let is_wanted = |(name, _): &Set<'_>| {
        if wanted == "all" { name == "all" } else { name.to_lowercase().contains(&wanted) }
    };
    let sets: Vec<_> = each.chain([all]).filter(is_wanted).collect();
    ensure!(!sets.is_empty(), "no rule has `{wanted}` in its name; `argus detectors` lists them");
    Ok(sets)
}

fn stored_runs(limit: u32, context: &Context) -> Result<Vec<Run>> {
    let store = context.store_with_runs()?;
    let ids = trial::chosen(Default::default(), limit, context)?;
    let runs = ids.iter().map(|id| store.load(id)).collect::<Result<Vec<_>, _>>()?;
    ensure!(
        runs.iter().any(|run| !run.steps.is_empty()),
        "the stored runs have no steps; leave out --stored"
    );
    Ok(runs)
}

fn read_baseline(file: &Path, workload: &str) -> Result<BTreeMap<String, Throughput>> {
    let read = || -> Result<Baseline> {
        Ok(serde_json::from_str(std::fs::read_to_string(file)?.trim_start_matches('\u{feff}'))?)
    };
    let baseline = read().with_context(|| {
        format!("cannot read the baseline {} (--save writes one)", file.display())
    })?;
    ensure!(
        baseline.workload == workload,
        "the baseline was measured on other runs; write it again with --save"
    );
    Ok(baseline.detectors.into_iter().map(|it| (it.detector.clone(), it)).collect())
}

fn measure(sets: &[Set<'_>], runs: &[Run]) -> Vec<Throughput> {
    let steps = runs.iter().map(|run| run.steps.len()).sum::<usize>() as f64;
    let pass =
        |set: &[&dyn Detector]| runs.iter().for_each(|run| drop(detect(set.iter().copied(), run)));
    let passes: Vec<_> = sets.iter().map(|(_, set)| move || pass(set)).collect();
    let mut pieces: Vec<&dyn Fn()> = vec![&timing::yardstick];
    pieces.extend(passes.iter().map(|it| it as &dyn Fn()));
    let timings = timing::of_each(&pieces);
    let result = |((detector, _), timing): (&Set<'_>, &timing::Timing)| Throughput {
        detector: detector.clone(),
        steps_per_second: steps / timing.seconds(),
        spread: timing.spread(),
        megabytes_per_second: None,
        yardstick_seconds: timings[0].seconds(),
        change: None,
        is_slower: false,
    };
    sets.iter().zip(&timings[1..]).map(result).collect()
}

/// From the time that long texts add.
fn add_text_rates(results: &mut [Throughput], sets: &[Set<'_>]) {
    const BYTES: usize = 16_000;
    let [short, long] = [60, BYTES].map(|bytes| measure(sets, &[workload::run(40, bytes)]));
    for ((result, short), long) in results.iter_mut().zip(short).zip(long) {
        let added = 1.0 / long.steps_per_second - 1.0 / short.steps_per_second;
        // No memory is read as fast as this, so such a detector looks only at a text's ends.
        let rate = Some(BYTES as f64 / 1e6 / added).filter(|rate| (0.0..50_000.0).contains(rate));
        result.megabytes_per_second =
            rate.filter(|_| long.steps_per_second < short.steps_per_second / 1.5);
    }
}

/// A detector that looks slower is timed again, since a busy moment passes and a slow rule does not.
fn compare(result: &mut Throughput, old: &Throughput, set: &Set<'_>, runs: &[Run]) {
    let tolerance = (2.0 * old.spread.max(result.spread)).clamp(TOLERANCE.0, TOLERANCE.1);
    let change = |new: &Throughput| {
        // The yardstick has noise of its own, so it counts only on a machine that plainly differs.
        let machine = Some(new.yardstick_seconds / old.yardstick_seconds)
            .filter(|it| !(0.92..1.08).contains(it));
        old.steps_per_second / new.steps_per_second / machine.unwrap_or(1.0) - 1.0
    };
    let is_slower =
        |change: f64| change > tolerance && change / old.steps_per_second > LEAST_SECONDS;
    let mut changes = vec![change(result)];
    while changes.len() < TRIES
        && changes.iter().filter(|it| !is_slower(**it)).count() * 2 < changes.len()
    {
        changes.extend(measure(std::slice::from_ref(set), runs).iter().map(change));
    }
    changes.sort_by(f64::total_cmp);
    let usual = changes[(changes.len() - 1) / 2];
    result.change = Some(usual);
    result.is_slower = is_slower(usual);
}

fn print(results: &[Throughput], has_baseline: bool, out: &mut Terminal) -> Result<()> {
    let titles = ["    STEPS/S", "SPREAD", "   MB/S"]
        .into_iter()
        .chain(has_baseline.then_some("TIME"))
        .chain(["DETECTOR"]);
    let row = |result: &Throughput| {
        let megabytes = result.megabytes_per_second.map_or("-".to_owned(), |it| format!("{it:.0}"));
        let change = match result.change {
            Some(change) if result.is_slower => {
                span(BAD, format!("{:+.0}% slower", change * 100.0))
            }
            Some(change) => span(PLAIN, format!("{:+.0}%", change * 100.0)),
            None => span(DIM, "new"),
        };
        let figures = [
            format!("{:>11.0}", result.steps_per_second),
            format!("{:>5.1}%", result.spread * 100.0),
            format!("{megabytes:>7}"),
        ];
        let cells =
            figures.into_iter().map(|it| span(PLAIN, it)).chain(has_baseline.then_some(change));
        cells.chain([span(BOLD, excerpt(&result.detector, 60))]).collect()
    };
    let header = titles.map(|title| span(DIM, title)).collect();
    Ok(out.table("", [header].into_iter().chain(results.iter().map(row)).collect())?)
}
