//! What changed between two sets of runs.

mod causes;
mod measures;

use argus_core::{Value, excerpt};
use serde::{Deserialize, Serialize};

use crate::Facts;
pub use causes::prompt_change;

/// The chance that a comparison of two like releases reports anything at all.
const FALSE_ALARMS: f64 = 0.01;
/// With fewer runs on a side, only a drastic change can show.
const ENOUGH_RUNS: usize = 30;
const EXAMPLES: usize = 3;
const MOST_NOTES: usize = 10;

/// One graph's runs on the two sides, newest first.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The graph.
    pub graph: String,
    /// The earlier runs.
    pub before: Vec<Facts>,
    /// The later ones.
    pub after: Vec<Facts>,
}

/// What a change is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// The share of runs in which a detection fired.
    FailureRate,
    /// The share of labelled runs that passed.
    Outcome,
    /// The mean tokens of a run.
    Tokens,
    /// The mean cost of a run, in dollars.
    Cost,
    /// The median time of a run, in milliseconds.
    Duration,
    /// The mean steps of a run.
    Steps,
    /// The models in use.
    Model,
    /// The system prompt.
    Prompt,
    /// The share of runs that call a tool.
    ToolUse,
    /// The share of those in which it failed.
    ToolFailureRate,
    /// The share of those in which it found nothing.
    ToolEmptyRate,
    /// The median time of its calls, in milliseconds.
    ToolDuration,
    /// The keys and types of its results.
    ToolResult,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

impl Measure {
    /// Whether it is a thing that was changed, and not how the agent fared.
    pub fn is_likely_cause(self) -> bool {
        matches!(self, Self::Model | Self::Prompt | Self::ToolResult)
    }
}

/// One thing that differs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// The graph.
    pub graph: String,
    /// What was measured.
    pub measure: Measure,
    /// The tool, for a measure of one.
    pub subject: Option<String>,
    /// What it was.
    pub before: Value,
    /// What it is.
    pub after: Value,
    /// Whether that is a regression.
    pub worse: bool,
    /// The change in a sentence.
    pub explanation: String,
    /// The ids of runs that show it.
    pub examples: Vec<String>,
    /// For a prompt, the lines that went and came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Orders changes by how much they matter.
    #[serde(skip)]
    weight: f64,
}

impl Change {
    fn new(graph: &str, measure: Measure, subject: Option<&str>, explanation: String) -> Self {
        Self {
            graph: graph.to_owned(),
            measure,
            subject: subject.map(str::to_owned),
            before: Value::NULL,
            after: Value::NULL,
            worse: false,
            explanation,
            examples: Vec::new(),
            diff: None,
            weight: 0.0,
        }
    }
}

/// All that differs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Comparison {
    /// The worst first, then likely causes, then what is better.
    pub changes: Vec<Change>,
    /// What could not be told, and why.
    pub notes: Vec<String>,
}

impl Comparison {
    /// Adds a change in its place.
    pub fn add(&mut self, change: Change) {
        let rank = |it: &Change| (it.worse, it.measure.is_likely_cause(), it.weight);
        let at = self.changes.partition_point(|other| rank(other) >= rank(&change));
        self.changes.insert(at, change);
    }
}

/// A question that was put to the runs.
struct Test {
    /// How often chance alone gives such a difference.
    chance: f64,
    /// The difference, if it is large enough to matter.
    change: Option<Change>,
}

fn examples<'a>(runs: impl IntoIterator<Item = &'a Facts>) -> Vec<String> {
    runs.into_iter().filter(|run| run.is_stored).take(EXAMPLES).map(|run| run.id.clone()).collect()
}

/// Finds what is both too large to be chance and large enough to matter.
pub fn compare(pairs: &[Pair]) -> Comparison {
    let mut found = Comparison::default();
    let mut tests = Vec::new();
    for pair in pairs {
        let before = pair.before.len();
        let after = pair.after.len();
        if before.min(after) < ENOUGH_RUNS {
            found.notes.push(format!(
                "`{}` has too few runs to tell: {before} before and {after} after. It takes \
                 {ENOUGH_RUNS} on each side to show any but a drastic change.",
                excerpt(&pair.graph, 80)
            ));
        }
        if before.min(after) > 0 {
            tests.extend(measures::test(pair, &mut found.notes));
            causes::find(pair).into_iter().for_each(|change| found.add(change));
        }
    }
    // Holm's correction, since one question in a hundred would stand out by chance.
    tests.sort_by(|a, b| a.chance.total_cmp(&b.chance));
    let remaining = (1..=tests.len()).rev();
    let standing = tests.into_iter().zip(remaining);
    let standing = standing.take_while(|(test, left)| test.chance * (*left as f64) < FALSE_ALARMS);
    standing.filter_map(|(test, _)| test.change).for_each(|change| found.add(change));
    if let Some(more @ 2..) = found.notes.len().checked_sub(MOST_NOTES) {
        found.notes.truncate(MOST_NOTES);
        found.notes.push(format!("There are {more} more notes like these."));
    }
    found
}
