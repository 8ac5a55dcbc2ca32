//! A server's watch over new releases.

use argus_fleet::Change;
use argus_incident::Regression;
use argus_store::{Filter, Page, Sort, Stats, Store, StoreError};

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
        if looks < LOOKS_AT_ONCE {
            let compare = || look(store, &graph, before, newest);
            looks += usize::from(store.once_at_stage(&graph, &stage, compare)?);
        }
    }
    for incident in store.regressions()? {
        if let Some(open) = &incident.regression
            && was_rolled_back(store, &incident.subject.name, open)?
        {
            store.end_regression(&incident.id, &open.before)?;
        }
    }
    Ok(())
}

/// Whether the release before has run for a good while since the worse one last did.
fn was_rolled_back(store: &Store, graph: &str, open: &Regression) -> Result<bool> {
    let run_of = |release: &str, since, offset| {
        let mut filter = Filter::default();
        filter.graph = Some(graph.to_owned());
        filter.release = Some(release.to_owned());
        filter.since = since;
        match store.list(&filter, Sort::Time, Page { limit: Some(1), offset }) {
            Err(StoreError::NotFound { .. }) => Ok(None),
            found => found.map(|mut runs| runs.pop()),
        }
    };
    let last = run_of(&open.after, None, 0)?.map(|run| run.started_at);
    Ok(run_of(&open.before, last, RUNS_TO_MAKE_GOOD as u32 - 1)?.is_some())
}

fn name(release: &Stats) -> &str {
    release.group.as_deref().unwrap_or_default()
}

fn look(store: &Store, graph: &str, before: &Stats, newest: &Stats) -> Result<()> {
    let compare = |before: &str| {
        let before = Some(before.to_owned());
        let after = Some(name(newest).to_owned());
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
        let worse = said(|it| it.worse);
        let causes = said(|it| it.measure.is_likely_cause());
        store.note_regression(&regression.fault(graph, &worse, &causes), &regression)?;
    }
    let own = store.regressions()?.into_iter().filter(|incident| incident.subject.name == graph);
    for (id, open) in own.filter_map(|incident| Some((incident.id, incident.regression?))) {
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
