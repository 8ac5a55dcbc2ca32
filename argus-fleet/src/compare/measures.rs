//! The questions that a comparison asks about how an agent fares.

use std::collections::BTreeMap;

use argus_core::{Outcome, excerpt};

use super::{Change, Measure, Pair, Test, examples};
use crate::significance::{chance_of, rank_shift};
use crate::{Facts, Share, Use, UseKind};

/// No test says anything of fewer runs on a side.
const FEWEST: usize = 5;
/// A smaller change of a share does not matter, however sure it is.
const LEAST_GAP: f64 = 0.005;
const LEAST_ODDS_RATIO: f64 = 1.25;
/// Below this, time says more about the machine than about the agent.
const LEAST_MS: f64 = 20.0;

/// A value for each run that has one, before and after.
type Sides<'a, T> = [Vec<(&'a Facts, T)>; 2];

fn sides<'a, T>(pair: &'a Pair, value: impl Fn(&'a Facts) -> Option<T>) -> Sides<'a, T> {
    [&pair.before, &pair.after]
        .map(|runs| runs.iter().filter_map(|run| Some((run, value(run)?))).collect())
}

/// For each tool, the runs that called it.
pub(super) fn by_tool(pair: &Pair) -> BTreeMap<&str, Sides<'_, &Use>> {
    let mut tools = BTreeMap::<&str, Sides<'_, &Use>>::new();
    for (side, runs) in [&pair.before, &pair.after].into_iter().enumerate() {
        for run in runs {
            for used in run.used(UseKind::Tool) {
                tools.entry(&used.name).or_default()[side].push((run, used));
            }
        }
    }
    tools
}

fn mapped<'a, T>(uses: &Sides<'a, &Use>, value: impl Fn(&Use) -> Option<T>) -> Sides<'a, T> {
    uses.each_ref()
        .map(|side| side.iter().filter_map(|(run, used)| Some((*run, value(used)?))).collect())
}

pub(super) fn test(pair: &Pair, notes: &mut Vec<String>) -> Vec<Test> {
    let ask = |measure| Question { graph: &pair.graph, measure, tool: None };
    let passed = sides(pair, |run| run.outcome.map(|outcome| outcome == Outcome::Pass));
    // A run that fails often stops early, and it is no regression that a fixed one goes on.
    let [failed, fails] = [&pair.before, &pair.after]
        .map(|runs| runs.iter().map(|run| run.is_failing).collect::<Share>().rate());
    let sizes = |size: fn(&Facts) -> Option<f64>| {
        let is_whole = |run: &Facts| !(run.has_crashed || run.is_failing && fails < failed);
        sides(pair, |run| size(run).filter(|_| is_whole(run)))
    };
    let [is_priced, stays_priced] = sides(pair, |run| run.cost_usd).map(|side| !side.is_empty());
    if is_priced != stays_priced {
        let graph = excerpt(&pair.graph, 80);
        notes.push(format!(
            "The cost of `{graph}` was not compared, since one side's model has no price."
        ));
    }
    let tokens = sizes(|run| (run.tokens > 0).then_some(run.tokens as f64));
    let times = sizes(|run| (run.duration_ms > 0.0).then_some(run.duration_ms));
    let mut tests = vec![
        failure_rate(pair, notes),
        ask(Measure::Outcome).share(&passed, "The share of labelled runs that pass"),
        ask(Measure::Tokens).size(&tokens, "Tokens for a run"),
        ask(Measure::Cost).size(&sizes(|run| run.cost_usd), "The cost of a run"),
        ask(Measure::Duration).size(&times, "A run's time"),
        ask(Measure::Steps).size(&sizes(|run| Some(run.steps as f64)), "Steps for a run"),
    ];
    // A model may make up any number of names.
    let is_common = |uses: &Sides<'_, &Use>| uses[0].len() + uses[1].len() >= FEWEST;
    for (tool, uses) in by_tool(pair).into_iter().filter(|(_, uses)| is_common(uses)) {
        let ask = |measure| Question { graph: &pair.graph, measure, tool: Some(tool) };
        let name = excerpt(tool, 80);
        let of_its_runs =
            |verb| format!("Of the runs that call `{name}`, the share in which it {verb}");
        let called = sides(pair, |run| Some(run.used(UseKind::Tool).any(|used| used.name == tool)));
        let failed = mapped(&uses, |used| Some(used.failures > 0));
        let empty = mapped(&uses, |used| (used.failures < used.calls).then_some(used.empties > 0));
        let times = mapped(&uses, |used| used.call_ms);
        tests.extend([
            ask(Measure::ToolUse).share(&called, &format!("The share of runs that call `{name}`")),
            ask(Measure::ToolFailureRate).share(&failed, &of_its_runs("fails")),
            ask(Measure::ToolEmptyRate).share(&empty, &of_its_runs("finds nothing")),
            ask(Measure::ToolDuration).size(&times, &format!("The time of a call to `{name}`")),
        ]);
    }
    tests.into_iter().flatten().collect()
}

/// Only runs that the same rules judged are compared, or new rules would read as new failures.
fn failure_rate(pair: &Pair, notes: &mut Vec<String>) -> Option<Test> {
    let question = Question { graph: &pair.graph, measure: Measure::FailureRate, tool: None };
    let mut judged = BTreeMap::<&str, [usize; 2]>::new();
    for (side, runs) in [&pair.before, &pair.after].into_iter().enumerate() {
        runs.iter().for_each(|run| judged.entry(&run.rules_version).or_default()[side] += 1);
    }
    let smaller = |[before, after]: [usize; 2]| before.min(after);
    let (version, shared) = judged.into_iter().max_by_key(|(_, runs)| smaller(*runs))?;
    if smaller(shared) >= smaller([pair.before.len(), pair.after.len()]).min(super::ENOUGH_RUNS) {
        let failing = sides(pair, |run| (run.rules_version == version).then_some(run.is_failing));
        return question.share(&failing, "The share of runs that fail");
    }
    notes.push(format!(
        "Different rules or options judged the two sides of `{}`, so only crashes count as failures.",
        excerpt(&pair.graph, 80)
    ));
    question.share(&sides(pair, |run| Some(run.has_crashed)), "The share of runs that crash")
}

struct Question<'a> {
    graph: &'a str,
    measure: Measure,
    tool: Option<&'a str>,
}

impl Question<'_> {
    fn change(&self, what: &str, values: [f64; 2], shown: [String; 2]) -> Change {
        let [before, after] = values;
        let [from, to] = shown;
        let verb = if after > before { "rose" } else { "fell" };
        let explanation = format!("{what} {verb} from {from} to {to}.");
        let is_more_better = matches!(self.measure, Measure::ToolUse | Measure::Outcome);
        Change {
            before: before.into(),
            after: after.into(),
            worse: (after > before) != is_more_better,
            ..Change::new(self.graph, self.measure, self.tool, explanation)
        }
    }

    fn share(&self, sides: &Sides<'_, bool>, what: &str) -> Option<Test> {
        (sides[0].len().min(sides[1].len()) >= FEWEST).then_some(())?;
        let shares = sides.each_ref().map(|side| side.iter().map(|it| it.1).collect::<Share>());
        let [before, after] = shares;
        let gap = after.rate() - before.rate();
        let matters = gap.abs() >= LEAST_GAP
            && (after.odds() / before.odds()).ln().abs() >= LEAST_ODDS_RATIO.ln();
        let change = matters.then(|| {
            let shown = shares.map(|it| format!("{it} ({} of {})", it.part, it.whole));
            let showing = sides[1].iter().filter(|(_, value)| *value == (gap > 0.0));
            // A run that goes wrong is worse than one that is slow or dear.
            let rank = if self.tool.is_some() { 1.0 } else { 2.0 };
            Change {
                examples: examples(showing.map(|(run, _)| *run)),
                weight: rank + gap.abs(),
                ..self.change(what, shares.map(Share::rate), shown)
            }
        });
        Some(Test { chance: before.chance_beside(after), change })
    }

    fn size(&self, sides: &Sides<'_, f64>, what: &str) -> Option<Test> {
        (sides[0].len().min(sides[1].len()) >= FEWEST).then_some(())?;
        let sorted = sides.each_ref().map(|side| {
            let mut values: Vec<f64> = side.iter().map(|(_, value)| *value).collect();
            values.sort_by(f64::total_cmp);
            values
        });
        let is_time = matches!(self.measure, Measure::Duration | Measure::ToolDuration);
        let typical = sorted.each_ref().map(|values| match is_time {
            true => values[values.len() / 2],
            false => values.iter().sum::<f64>() / values.len() as f64,
        });
        let [before, after] = typical;
        let gap = after - before;
        let shift = rank_shift(&sorted[0], &sorted[1]);
        // Ranks miss a few runs that have become far dearer, though they move the mean.
        let high =
            sorted.iter().map(|values| values[values.len() * 98 / 100]).fold(f64::MAX, f64::min);
        let tails = sorted.each_ref().map(|all| all.iter().map(|it| *it > high).collect::<Share>());
        let by_rank = (shift * gap > 0.0).then(|| chance_of(shift));
        let by_tail = ((tails[1].rate() - tails[0].rate()) * gap > 0.0)
            .then(|| tails[0].chance_beside(tails[1]));
        let chance = 2.0 * by_rank.into_iter().chain(by_tail).fold(0.5, f64::min);
        let relative = gap.abs() / before.max(after);
        let matters = match self.measure {
            _ if is_time => relative >= 0.12 && gap.abs() >= LEAST_MS,
            Measure::Steps => relative >= 0.09,
            _ => relative >= 0.045,
        };
        let change = matters.then(|| {
            let mut runs: Vec<_> = sides[1].iter().collect();
            runs.sort_by(|a, b| (gap * b.1).total_cmp(&(gap * a.1)));
            let how = if is_time { "at the median" } else { "on average" };
            Change {
                examples: examples(runs.into_iter().map(|(run, _)| *run)),
                weight: relative,
                ..self.change(&format!("{what}, {how},"), typical, typical.map(|it| self.shown(it)))
            }
        });
        Some(Test { chance, change })
    }

    fn shown(&self, value: f64) -> String {
        match self.measure {
            Measure::Cost if value < 0.001 => format!("${value:.6}"),
            Measure::Cost => format!("${value:.4}"),
            Measure::Tokens => format!("{value:.0}"),
            Measure::Steps => format!("{value:.1}"),
            _ if value < 1000.0 => format!("{value:.0} ms"),
            _ => format!("{:.2} s", value / 1000.0),
        }
    }
}
