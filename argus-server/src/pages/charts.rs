//! Bar charts over time. Positions and sizes are in percent of the chart.

use argus_core::Timestamp;
use argus_incident::Period;
use argus_store::Stats;
use askama::Template;

use super::wording;

/// The least distance between the names of two releases.
const ROOM_FOR_A_NAME: f64 = 22.0;

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub(super) struct Chart {
    title: &'static str,
    tone: &'static str,
    /// The figure for all the periods together, and that of the highest bar.
    overall: String,
    highest: String,
    bars: Vec<Bar>,
    width: f64,
    /// Where a release began, its name, and whether there is room to write it.
    releases: Vec<(f64, String, bool)>,
    dates: [String; 2],
}

impl askama::filters::HtmlSafe for Chart {}

struct Bar {
    x: f64,
    height: f64,
    label: String,
}

impl Chart {
    pub(super) fn failure_rate(
        title: &'static str,
        periods: &[Period],
        releases: &[Stats],
    ) -> Self {
        let rate = |period: &Period| period.failed as f64 / period.runs.max(1) as f64;
        Self { tone: "critical", ..Self::new(title, periods, releases, rate, wording::percent) }
    }

    /// Tokens stand in for the cost where no model has a price.
    pub(super) fn cost(periods: &[Period], releases: &[Stats]) -> Self {
        if periods.iter().any(|period| period.mean_cost_usd.is_some()) {
            let cost = |period: &Period| period.mean_cost_usd.unwrap_or_default();
            return Self::new("mean cost", periods, releases, cost, wording::money);
        }
        let said = |tokens: &f64| wording::number(tokens.round() as u64);
        Self::new("mean tokens", periods, releases, |period| period.mean_tokens, said)
    }

    pub(super) fn latency(periods: &[Period], releases: &[Stats]) -> Self {
        Self::new("mean time", periods, releases, |period| period.mean_ms, wording::duration)
    }

    pub(super) fn has_bars(&self) -> bool {
        self.bars.iter().any(|bar| bar.height > 0.0)
    }

    fn new(
        title: &'static str,
        periods: &[Period],
        releases: &[Stats],
        measure: impl Fn(&Period) -> f64,
        said: impl Fn(&f64) -> String,
    ) -> Self {
        let top = periods.iter().map(&measure).fold(0.0, f64::max);
        let step = 100.0 / periods.len() as f64;
        let bar = |(at, period): (usize, &Period)| Bar {
            x: step * at as f64,
            height: height(measure(period), top),
            label: format!(
                "{} UTC: {}, in {}",
                wording::minute(&period.from),
                said(&measure(period)),
                wording::count(period.runs, "run")
            ),
        };
        let runs: u64 = periods.iter().map(|period| period.runs).sum();
        let sum: f64 = periods.iter().map(|period| measure(period) * period.runs as f64).sum();
        let (start, end) = span_of(periods);
        Self {
            title,
            tone: "accent",
            overall: said(&(sum / runs.max(1) as f64)),
            highest: said(&top),
            bars: periods.iter().enumerate().filter(|(_, it)| it.runs > 0).map(bar).collect(),
            width: step * 0.8,
            releases: marks(releases, start, end),
            dates: [start, end].map(|time| wording::minute(&time)),
        }
    }
}

/// When the first period begins, and when the last ends.
pub(super) fn span_of(periods: &[Period]) -> (Timestamp, Timestamp) {
    match periods {
        [first, second, ..] => {
            (first.from, first.from + second.from.since(first.from) * periods.len() as u32)
        }
        _ => periods.first().map(|only| (only.from, only.from)).unwrap_or_default(),
    }
}

/// `releases` come newest first, so the newest keeps its name where there is no room for all.
fn marks(releases: &[Stats], start: Timestamp, end: Timestamp) -> Vec<(f64, String, bool)> {
    let mut last_named = f64::INFINITY;
    let mark = |release: &Stats| {
        let x = 100.0 * release.began_at.since(start).div_duration_f64(end.since(start));
        let has_room = last_named - x >= ROOM_FOR_A_NAME;
        last_named = if has_room { x } else { last_named };
        (x, wording::release(release.group.as_deref().unwrap_or_default()).to_owned(), has_room)
    };
    releases.iter().filter(|release| (start..end).contains(&release.began_at)).map(mark).collect()
}

/// Nothing has no bar, and anything else has one that can be seen.
fn height(value: f64, top: f64) -> f64 {
    if value > 0.0 { (100.0 * value / top).max(3.0).round() } else { 0.0 }
}

/// The heights of a small chart of counts.
pub(super) fn trend(counts: &[u64]) -> Vec<f64> {
    let top = counts.iter().max().copied().unwrap_or_default();
    counts.iter().map(|count| height(*count as f64, top as f64)).collect()
}
