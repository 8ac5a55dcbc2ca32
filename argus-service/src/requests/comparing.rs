//! Choosing the runs of two releases, or two periods, to compare.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Run, Timestamp};
use argus_fleet::{Change, Comparison, Facts, Pair};
use argus_store::Capability::View;
use argus_store::{Filter, Page, Sort, Stats, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get;
use crate::Need::Everywhere;
use crate::{Request, Result, Route};

/// The runs of a side that are read, shared among its graphs. More would show no change that
/// is large enough to matter.
const RUNS_ON_A_SIDE: u32 = 5000;
const FEWEST_FOR_A_GRAPH: u32 = 2000;
const MOST_GRAPHS: usize = 100;
const PROMPTS_ON_A_SIDE: usize = 4;

/// Finds what changed between two releases or two periods. By default they are each graph's
/// last two releases.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Compare {
    /// A release, or a period as `FROM..TO`, with dates or times.
    pub before: Option<String>,
    /// Another.
    pub after: Option<String>,
    /// Only this graph.
    pub graph: Option<String>,
}

/// What one graph was compared on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sides {
    /// The graph.
    pub graph: String,
    /// The earlier release or period.
    pub before: String,
    /// The later one.
    pub after: String,
    /// The sums of each.
    pub stats: [Stats; 2],
}

/// What was compared, and what differs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Compared {
    /// Each graph that ran on both sides.
    pub sides: Vec<Sides>,
    /// What differs.
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl Request for Compare {
    type Reply = Compared;
    const ROUTE: Route =
        get("/api/v1/compare", Everywhere(View), "What changed between two releases or periods");

    fn answer(self, store: &Store, _: &Token) -> Result<Compared> {
        self.of(store)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// The runs of `graph` in a release or a period.
fn runs_of(side: &str, graph: Option<&String>) -> Filter {
    let time = Timestamp::parse_time_or_date;
    let mut filter = Filter::default();
    filter.graph = graph.cloned();
    match side.trim().split_once("..").and_then(|(from, to)| time(from).zip(time(to))) {
        Some((from, to)) => {
            filter.since = Some(from);
            filter.until = Some(to);
        }
        None => filter.release = Some(side.to_owned()),
    }
    filter
}

/// The graphs to compare, and the names of others that ran lately.
type Chosen = (Vec<Sides>, Vec<String>);

impl Compare {
    pub(crate) fn of(&self, store: &Store) -> Result<Compared> {
        let (mut sides, passed_over) = match (&self.before, &self.after) {
            (Some(before), Some(after)) => self.named(store, before, after)?,
            (None, None) => self.latest(store)?,
            _ => {
                return Err(StoreError::Invalid(
                    "name both `before` and `after`, or neither".into(),
                ));
            }
        };
        sides.sort_by_key(|it| std::cmp::Reverse(it.stats[0].runs.min(it.stats[1].runs)));
        let left_out = sides.len().saturating_sub(MOST_GRAPHS);
        sides.truncate(MOST_GRAPHS);
        let limit = (RUNS_ON_A_SIDE / sides.len().max(1) as u32).max(FEWEST_FOR_A_GRAPH);
        let pair = |Sides { graph, before, after, .. }: &Sides| {
            let sample = |side| store.sample(&runs_of(side, Some(graph)), limit);
            Ok(Pair { graph: graph.clone(), before: sample(before)?, after: sample(after)? })
        };
        let pairs: Vec<Pair> = sides.iter().map(pair).collect::<Result<_>>()?;
        let mut comparison = argus_fleet::compare(&pairs);
        pairs
            .iter()
            .filter_map(|pair| prompt_change(store, pair))
            .for_each(|it| comparison.add(it));
        if pairs.is_empty() {
            comparison
                .notes
                .push("There are too few runs to tell: no graph ran on both sides.".into());
        } else if left_out > 0 {
            comparison.notes.push(format!(
                "Only the {MOST_GRAPHS} graphs with the most runs were compared, and not {left_out} others."
            ));
        }
        if !passed_over.is_empty() {
            let names = argus_core::excerpt(&passed_over.join("`, `"), 300);
            comparison.notes.push(format!(
                "These graphs did not run on both sides, and were not compared: `{names}`."
            ));
        }
        Ok(Compared { sides, comparison })
    }

    fn named(&self, store: &Store, before: &str, after: &str) -> Result<Chosen> {
        if before.trim() == after.trim() {
            return Err(StoreError::Invalid(format!(
                "both sides are `{before}`; name two different ones"
            )));
        }
        let counts = |side| -> Result<BTreeMap<String, Stats>> {
            let graphs = store.stats(&runs_of(side, self.graph.as_ref()), "graph")?.into_iter();
            Ok(graphs.map(|graph| (graph.group.clone().unwrap_or_default(), graph)).collect())
        };
        let earlier = counts(before)?;
        let later = counts(after)?;
        if let Some(graph) = self.graph.clone().filter(|_| earlier.is_empty() && later.is_empty()) {
            return Err(StoreError::NotFound { what: "graph", id: graph });
        }
        let alone = later.keys().filter(|graph| !earlier.contains_key(*graph)).cloned().collect();
        let both = earlier.into_iter().filter_map(|(graph, stats)| {
            let stats = [stats, later.get(&graph)?.clone()];
            Some(Sides { graph, before: before.to_owned(), after: after.to_owned(), stats })
        });
        Ok((both.collect(), alone))
    }

    /// The last two releases of each graph that is still at work.
    fn latest(&self, store: &Store) -> Result<Chosen> {
        let mut filter = Filter::default();
        filter.graph.clone_from(&self.graph);
        let graphs = store.releases(&filter)?;
        let name = |release: &Stats| release.group.clone().unwrap_or_default();
        let pairs =
            graphs.iter().filter_map(|(graph, releases)| Some((graph, releases.last_chunk()?)));
        let newest = pairs.clone().max_by_key(|(_, [_, after])| after.began_at);
        let Some((_, [previous, _])) = newest else {
            let whose =
                self.graph.as_ref().map_or("no graph has".into(), |it| format!("`{it}` has not"));
            return Err(StoreError::Invalid(format!(
                "{whose} run in two releases; set the `release` option, or name two periods"
            )));
        };
        // A graph that has been retired must not fail the gate for ever.
        filter.since = Some(previous.began_at);
        let is_at_work = |graph: &String| {
            let mut filter = filter.clone();
            filter.graph = Some(graph.clone());
            !store.list(&filter, Sort::Time, Page::first(1)).is_ok_and(|runs| runs.is_empty())
        };
        let is_new =
            |releases: &[Stats]| matches!(releases, [only] if only.began_at > previous.began_at);
        let alone = graphs.iter().filter(|(_, releases)| is_new(releases));
        let sides = pairs
            .filter(|(graph, [_, after])| after.began_at >= previous.began_at || is_at_work(graph));
        let sides = sides.map(|(graph, [before, after])| Sides {
            graph: graph.clone(),
            before: name(before),
            after: name(after),
            stats: [before.clone(), after.clone()],
        });
        Ok((sides.collect(), alone.map(|(graph, _)| graph.clone()).collect()))
    }
}

/// Reads a few runs of each side, if a tenth of one side have a prompt that the other never has.
fn prompt_change(store: &Store, Pair { graph, before, after }: &Pair) -> Option<Change> {
    fn peculiar<'a>(runs: &'a [Facts], others: &[Facts]) -> Vec<&'a Facts> {
        let theirs: BTreeSet<_> = others.iter().map(|run| &run.prompt).collect();
        runs.iter().filter(|run| !theirs.contains(&run.prompt)).collect()
    }
    let old = peculiar(before, after);
    let new = peculiar(after, before);
    (old.len() * 10 >= before.len() || new.len() * 10 >= after.len()).then_some(())?;
    let read = |peculiar: Vec<&Facts>, all: &[Facts]| -> Vec<Run> {
        let mut runs = if peculiar.is_empty() { all.iter().collect() } else { peculiar };
        runs.retain(|run| run.is_stored);
        let spread = runs.iter().step_by(runs.len().div_ceil(PROMPTS_ON_A_SIDE).max(1));
        // A run that was recorded without its conversation does not say that it had no prompt.
        spread
            .filter_map(|run| store.load(&run.id).ok())
            .filter(|run| !run.messages.is_empty())
            .collect()
    };
    argus_fleet::prompt_change(graph, &read(old, before), &read(new, after))
}
