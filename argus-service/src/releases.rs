//! A server's watch over new releases.

use argus_fleet::Change;
use argus_incident::Regression;
use argus_store::{Filter, Stats, Store};

use crate::Result;
use crate::requests::Compare;

/// Each look is a chance of a false alarm, so a release gets one whenever its runs have doubled.
const FIRST_LOOK: u64 = 30;
const LOOKS_AT_ONCE: usize = 20;
/// Fewer runs that show nothing are no proof that a regression is over.
const RUNS_TO_MAKE_GOOD: u64 = 200;

/// Compares each graph's newest release with the one before. It opens an incident for one that
/// does worse, and ends that of an earlier release once the newest has made it good.
pub fn compare_new_releases(store: &Store) -> Result<()> {
    let mut looks = 0;
    for (graph, mut releases) in store.releases(&Filter::default())? {
        // A release that hardly ran says nothing, whether it is the newest or the one before.
        releases.retain(|release| release.runs >= FIRST_LOOK);
        let [.., before, newest] = &releases[..] else { continue };
        let stage = format!("{} {}", name(newest), (newest.runs / FIRST_LOOK).ilog2());
        if looks < LOOKS_AT_ONCE && store.note_release_stage(&graph, &stage)? {
            looks += 1;
            look(store, &graph, before, newest)?;
        }
    }
    Ok(())
}

fn name(release: &Stats) -> &str {
    release.group.as_deref().unwrap_or_default()
}

fn look(store: &Store, graph: &str, before: &Stats, newest: &Stats) -> Result<()> {
    let compare = |before: &str| {
        let (before, after) = (Some(before.to_owned()), Some(name(newest).to_owned()));
        Compare { before, after, graph: Some(graph.to_owned()) }.of(store)
    };
    let changes = compare(name(before))?.comparison.changes;
    let said = |is_kept: fn(&Change) -> bool| -> Vec<String> {
        changes.iter().filter(|it| is_kept(it)).map(|it| it.explanation.clone()).collect()
    };
    if let Some(worst) = changes.first().filter(|change| change.worse) {
        let regression = Regression {
            before: name(before).to_owned(),
            after: name(newest).to_owned(),
            runs: newest.runs,
            examples: worst.examples.clone(),
        };
        let (worse, causes) = (said(|it| it.worse), said(|it| it.measure.is_likely_cause()));
        store.note_regression(&regression.fault(graph, &worse, &causes), &regression)?;
    }
    for (id, open) in store.regressions(graph)? {
        let has_enough = newest.runs >= RUNS_TO_MAKE_GOOD.max(2 * open.runs);
        if has_enough
            && store.release(&open.before).is_ok()
            && !compare(&open.before)?.comparison.changes.iter().any(|change| change.worse)
        {
            store.end_regression(&id, name(newest))?;
        }
    }
    Ok(())
}
