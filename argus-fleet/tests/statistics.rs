//! Seeded simulations of what a comparison and a recovery claim. `--nocapture` prints the figures.
#![allow(clippy::print_stdout)]

use argus_core::Outcome;
use argus_fleet::{Facts, Measure, Pair, Share, Use, clean_runs_to_recover, compare, is_surge};
use fastrand::Rng;

#[derive(Clone, Copy)]
struct Agent {
    failure_rate: f64,
    tool_use: f64,
    tokens: f64,
    tool_ms: f64,
}

const USUAL: Agent = Agent { failure_rate: 0.05, tool_use: 0.9, tokens: 1000.0, tool_ms: 200.0 };

/// Log-normal, with a deviation of 0.5.
fn skewed(rng: &mut Rng) -> f64 {
    (((0..12).map(|_| rng.f64()).sum::<f64>() - 6.0) / 2.0).exp()
}

fn run(agent: Agent, rng: &mut Rng) -> Facts {
    let mut uses = Vec::new();
    for (name, share) in [("a", agent.tool_use), ("b", 0.5), ("c", 0.3), ("d", 0.1), ("e", 0.02)] {
        if rng.f64() < share {
            let call_ms = Some(skewed(rng) * if name == "a" { agent.tool_ms } else { 100.0 });
            let [failures, empties] = [0.03, 0.1].map(|rate| u64::from(rng.f64() < rate));
            uses.push(Use {
                name: name.into(),
                calls: 1,
                failures,
                empties,
                call_ms,
                ..Use::default()
            });
        }
    }
    let tokens = agent.tokens * skewed(rng);
    Facts {
        is_failing: rng.f64() < agent.failure_rate,
        outcome: rng.bool().then(|| if rng.f64() < 0.8 { Outcome::Pass } else { Outcome::Fail }),
        tokens: tokens as u64,
        cost_usd: Some(tokens / 1e6),
        duration_ms: 2000.0 * skewed(rng),
        steps: 2 * uses.len() as u64 + 1,
        uses,
        ..Facts::default()
    }
}

fn pair(after: Agent, runs: usize, seed: u64) -> Pair {
    let mut rng = Rng::with_seed(seed);
    let [before, after] =
        [USUAL, after].map(|agent| (0..runs).map(|_| run(agent, &mut rng)).collect());
    Pair { graph: "shop".into(), before, after }
}

fn worse(pair: Pair) -> Vec<Measure> {
    compare(&[pair]).changes.iter().filter(|it| it.worse).map(|it| it.measure).collect()
}

#[test]
fn like_releases_are_seldom_called_worse() {
    for (runs, trials) in [(20, 400), (200, 400), (2000, 40)] {
        let alarms = (0..trials).filter(|seed| !worse(pair(USUAL, runs, *seed)).is_empty()).count();
        println!("{runs} runs: {alarms} of {trials} comparisons report something worse");
        assert!(alarms as u64 * 20 <= trials);
    }
}

/// The docs state these.
#[test]
fn these_changes_show_four_times_in_five() {
    let cases = [
        (200, Measure::FailureRate, Agent { failure_rate: 0.20, ..USUAL }),
        (200, Measure::ToolUse, Agent { tool_use: 0.72, ..USUAL }),
        (200, Measure::Tokens, Agent { tokens: 1300.0, ..USUAL }),
        (200, Measure::ToolDuration, Agent { tool_ms: 260.0, ..USUAL }),
        (2000, Measure::FailureRate, Agent { failure_rate: 0.09, ..USUAL }),
        (2000, Measure::ToolUse, Agent { tool_use: 0.85, ..USUAL }),
        (2000, Measure::Tokens, Agent { tokens: 1090.0, ..USUAL }),
        (2000, Measure::ToolDuration, Agent { tool_ms: 234.0, ..USUAL }),
    ];
    let shown = cases.map(|(runs, measure, agent)| {
        let trials = (0..25).map(|seed| worse(pair(agent, runs, seed)).contains(&measure));
        let shown: Share = trials.collect();
        println!("{runs} runs, {measure:?}: shown in {shown}");
        shown.rate()
    });
    assert!(shown.iter().all(|rate| *rate >= 0.8), "{shown:?}");
}

#[test]
fn a_few_runs_that_are_far_dearer_show() {
    let mut dearer = pair(USUAL, 2000, 1);
    dearer.after.iter_mut().step_by(25).for_each(|run| run.tokens *= 30);
    assert_eq!(worse(dearer), [Measure::Tokens]);
}

#[test]
fn new_rules_are_no_regression_but_new_crashes_are() {
    let mut upgraded = pair(Agent { failure_rate: 0.5, ..USUAL }, 200, 1);
    upgraded.after.iter_mut().for_each(|run| run.rules_version = "next".into());
    let found = compare(std::slice::from_ref(&upgraded));
    assert!(found.changes.is_empty() && found.notes[0].contains("only crashes"));
    upgraded.after.iter_mut().for_each(|run| run.has_crashed = run.is_failing);
    assert_eq!(worse(upgraded), [Measure::FailureRate]);
}

#[test]
fn a_fault_that_goes_on_is_seldom_called_over() {
    for rate in [0.005, 0.03, 0.3] {
        let is_called_over = |seed: u64| {
            let mut rng = Rng::with_seed(seed);
            let failed: Vec<u64> = (0..3000).filter(|_| rng.f64() < rate).collect();
            let lately = &failed[failed.len().saturating_sub(50)..];
            let first = lately[0];
            let last = lately[lately.len() - 1];
            let share = Share { part: lately.len() as u64, whole: last - first + 1 };
            2999 - last >= clean_runs_to_recover(share, failed.len() as u64)
        };
        assert!((0..300).filter(|seed| is_called_over(*seed)).count() <= 3, "at {rate}");
    }
}

#[test]
fn a_rarer_fault_needs_a_longer_silence() {
    let needed = |part, whole| clean_runs_to_recover(Share { part, whole }, part);
    assert_eq!([needed(3, 3), needed(50, 50)], [5, 5]);
    assert!((150..250).contains(&needed(50, 1000)) && (1500..2500).contains(&needed(50, 10_000)));
}

#[test]
fn a_surge_is_both_large_and_sure() {
    let surges = |earlier, lately| {
        is_surge(Share { part: 30, whole: earlier }, Share { part: 20, whole: lately })
    };
    assert_eq!([surges(1500, 40), surges(1500, 600), surges(60, 20)], [true, false, false]);
}
