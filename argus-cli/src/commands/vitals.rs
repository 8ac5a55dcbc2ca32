use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use argus_vitals::backtest::{self, Dataset, Score};
use argus_vitals::{Monitor, Thresholds};
use serde::Deserialize;

use crate::context::Context;
use crate::terminal::{BOLD, DIM, PLAIN, Span, Terminal, count, span};
use crate::{Exit, remark};

const MOST_BAD_LINES_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Score the vitals rules on logged runs against labels
    Backtest {
        /// A folder of JSONL logs
        dir: PathBuf,
        /// A JSON file of labels by trace id
        labels: PathBuf,
        /// A YAML file of thresholds to try
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
}

pub(super) fn run(command: &Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Command::Backtest { dir, labels, config } = command;
    let monitor = config.as_deref().map(monitor).transpose()?.unwrap_or_default();
    let dataset = Dataset::load(dir)?;
    let labels = backtest::load_labels(labels)?;
    dataset
        .bad_lines
        .iter()
        .take(MOST_BAD_LINES_SHOWN)
        .for_each(|line| remark(&format!("skipped {line}")));
    ensure!(!dataset.traces.is_empty(), "no line in {} is a snapshot", dir.display());
    let report = backtest::run(&dataset.traces, &labels, &monitor);
    let mut scores = report.detectors.iter().chain([&report.any]);
    if context.json {
        scores.try_for_each(|score| out.json(score))?;
    } else {
        let titles = [
            "DETECTOR",
            "PRECISION",
            "RECALL",
            "F1",
            "CAUGHT",
            "MISSED",
            "FALSE",
            "STEPS TO DETECT",
        ];
        let header = titles.iter().map(|title| span(DIM, title)).collect();
        out.table("", [header].into_iter().chain(scores.map(row)).collect())?;
    }
    remark(&format!(
        "{}, healthy unless labelled; {} matched no trace; {} skipped",
        count(dataset.traces.len() as u64, "trace"),
        count(report.unmatched_labels.len() as u64, "label"),
        count(dataset.bad_lines.len() as u64, "line"),
    ));
    Ok(Exit::Clean)
}

fn monitor(path: &Path) -> Result<Monitor> {
    let mut settings = serde_json::to_value(Thresholds::default())?;
    for (key, value) in argus_watch::read_yaml(path)? {
        let Some(setting) = settings.get_mut(key.trim().to_lowercase()) else {
            remark(&format!("`{key}` in {} is no threshold, and has no effect", path.display()));
            continue;
        };
        *setting = value.as_str().and_then(|text| text.trim().parse().ok()).unwrap_or(value);
        Thresholds::deserialize(&settings)
            .with_context(|| format!("`{key}` in {}", path.display()))?;
    }
    Monitor::new(Thresholds::deserialize(&settings)?)
        .with_context(|| format!("in {}", path.display()))
}

fn row(score: &Score) -> Vec<Span> {
    let shares = [score.precision, score.recall, score.f1].map(|share| format!("{share:.3}"));
    let counts = [score.tp, score.r#fn, score.fp].map(|traces| traces.to_string());
    let delay = score.mean_delay.map_or("-".to_owned(), |steps| format!("{steps:.1}"));
    let figures = shares.into_iter().chain(counts).chain([delay]).map(|text| span(PLAIN, text));
    [span(BOLD, &score.name)].into_iter().chain(figures).collect()
}
