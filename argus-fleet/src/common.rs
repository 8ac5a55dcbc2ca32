//! What the runs of one incident have in common.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::excerpt;

use crate::{Facts, Share, UseKind};

const MOST: usize = 5;
/// Argus's own notes on an imported run.
const BOOKKEEPING: [&str; 2] = ["spans", "partial"];

/// A run, and the plain values of its metadata.
type Described = (Facts, BTreeMap<String, String>);

fn traits_of((run, attributes): &Described) -> BTreeSet<String> {
    let attributes = attributes.iter().filter(|(key, value)| {
        !BOOKKEEPING.contains(&key.as_str()) && Some(*value) != run.release.as_ref()
    });
    let arguments = run.used(UseKind::Tool).flat_map(|tool| {
        let name = &tool.name;
        tool.arguments.iter().map(move |(key, value)| format!("call `{name}` with `{key}={value}`"))
    });
    let models = run.used(UseKind::Model).map(|model| format!("use the model `{}`", model.name));
    (attributes.map(|(key, value)| format!("have `{key}={}`", excerpt(value, 80))))
        .chain(run.release.iter().map(|release| format!("are of the release `{release}`")))
        .chain(models)
        .chain(arguments)
        .collect()
}

/// A sentence for each thing that most of the `failed` runs share, and that is much rarer among
/// the `others`: a model, a release, a value of the metadata or a tool's argument.
pub fn in_common(failed: &[Described], others: &[Described]) -> Vec<String> {
    let count = |runs: &[Described]| {
        let mut counts = BTreeMap::<String, u64>::new();
        runs.iter().flat_map(traits_of).for_each(|name| *counts.entry(name).or_default() += 1);
        counts
    };
    let own = count(failed);
    let elsewhere = count(others);
    let share = |part, runs: &[Described]| Share { part, whole: runs.len() as u64 };
    let allowed = 0.01 / own.len() as f64;
    let mut found: Vec<_> = (own.iter())
        .map(|(name, part)| {
            (name, share(*part, failed), share(elsewhere.get(name).copied().unwrap_or(0), others))
        })
        .filter(|(_, own, other)| own.rate() >= 0.5 && own.rate() - other.rate() >= 0.3)
        .filter(|(_, own, other)| own.chance_beside(*other) < allowed)
        .collect();
    let gap = |(_, own, other): &(_, Share, Share)| own.rate() - other.rate();
    found.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    let sentence =
        |(name, own, other)| format!("{own} of its runs {name}, against {other} of others.");
    found.into_iter().take(MOST).map(sentence).collect()
}
