//! Rolls findings up to their objects, and joins consequences to their causes.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Finding, Subject};

use super::{Case, Diagnosis, Scene, Verdict, as_reported, diagnose};
use crate::cache::{Item, World};
use crate::detectors::is_pending;

/// One root cause, and every case that it explains. The first is the one that was diagnosed.
pub(crate) struct Group<'a> {
    pub(crate) key: String,
    pub(crate) root: Subject,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) cases: Vec<Case<'a>>,
}

/// The groups, and every object that is not well, whether or not it is in one.
pub(crate) fn group<'a>(
    findings: impl Iterator<Item = (&'a Subject, &'a Finding)>,
    scene: &Scene<'a>,
) -> (Vec<Group<'a>>, BTreeSet<Subject>) {
    let (cases, mut groups) = gather(findings, scene.world);
    let mut unwell = BTreeSet::new();
    let mut diagnosed = BTreeMap::new();
    for (subject, case) in cases {
        match diagnose(&case, scene) {
            Verdict::Healthy => continue,
            Verdict::Settling => {}
            Verdict::Faulty(diagnosis) => drop(diagnosed.insert(subject, (*diagnosis, case))),
        }
        unwell.insert(subject.clone());
    }
    share_roots(&mut diagnosed);
    let roots: Vec<_> =
        diagnosed.keys().map(|subject| root_of(subject, &diagnosed, &unwell)).collect();
    let mut by_root = BTreeMap::<Subject, Vec<_>>::new();
    for ((_, (diagnosis, case)), root) in diagnosed.into_iter().zip(roots) {
        if let Some((root, distance)) = root {
            by_root.entry(root).or_default().push((distance, diagnosis, case));
        }
    }
    for (root, mut members) in by_root {
        // The one that suffers knows more than a claim or a quota does, but less than its cause.
        members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.confidence.total_cmp(&a.1.confidence)));
        let diagnosis =
            members.first().map(|(_, diagnosis, _)| diagnosis.clone()).unwrap_or_default();
        let cases = members.into_iter().map(|(_, _, case)| case).collect();
        groups.push(Group { key: root.to_string(), root, diagnosis, cases });
    }
    (groups, unwell)
}

/// One caller of a Service that is missing may have the wrong name. Several miss the Service.
fn share_roots(diagnosed: &mut BTreeMap<&Subject, (Diagnosis, Case<'_>)>) {
    let wanted: Vec<Subject> =
        diagnosed.values().filter_map(|(it, _)| it.shared_root.clone()).collect();
    for (diagnosis, _) in diagnosed.values_mut().filter(|(it, _)| it.root.is_none()) {
        let is_shared = |root: &&Subject| wanted.iter().filter(|other| other == root).count() > 1;
        if let Some(root) = diagnosis.shared_root.as_ref().filter(is_shared).cloned() {
            diagnosis.root = Some(root);
            diagnosis.field = None;
            diagnosis.fix = None;
            diagnosis.menu.clear();
        }
    }
}

/// The built-in findings by object. Each of a plugin's rules is a group of its own.
fn gather<'a>(
    findings: impl Iterator<Item = (&'a Subject, &'a Finding)>,
    world: &'a World,
) -> (BTreeMap<&'a Subject, Case<'a>>, Vec<Group<'a>>) {
    let mut cases = BTreeMap::new();
    let mut custom = BTreeMap::new();
    let mut last = None;
    for (subject, finding) in findings.filter(|(_, finding)| finding.fires() || is_pending(finding))
    {
        let Some(item) = world.get(subject) else { continue };
        // A workload's pods come one after another, and there may be thousands.
        let is_sibling = |(earlier, holder): &(&Item, &Item)| {
            earlier.subject.kind == item.subject.kind
                && earlier.owner == item.owner
                && earlier.subject != holder.subject
        };
        let known = last.filter(is_sibling).map(|(_, holder)| holder);
        let Some(holder) = known.or_else(|| holder_of(item, world)) else { continue };
        last = Some((item, holder));
        let new = || Case { holder, findings: Vec::new() };
        let case = match finding.kind.starts_with("k8s_") && !finding.kind.contains('/') {
            true => cases.entry(&holder.subject).or_insert_with(new),
            false if finding.fires() => {
                custom.entry((&holder.subject, &finding.kind)).or_insert_with(new)
            }
            false => continue,
        };
        case.findings.push((item, finding));
    }
    let group = |((subject, rule), case): ((&Subject, _), Case<'a>)| Group {
        key: format!("{subject} {rule}"),
        root: subject.clone(),
        diagnosis: case
            .findings
            .first()
            .map(|(_, f)| as_reported(f))
            .unwrap_or_default()
            .advise(format!("`argus explain {rule}` says what to do.")),
        cases: vec![case],
    };
    (cases, custom.into_iter().map(group).collect())
}

fn holder_of<'a>(item: &'a Item, world: &'a World) -> Option<&'a Item> {
    match &*item.subject.kind {
        "Event" => world.get(item.owner.as_ref()?).map(|about| world.holder(about)),
        _ => Some(world.holder(item)),
    }
}

/// Follows consequences back. `None` while the cause is unwell and has not become a fault itself.
fn root_of(
    start: &Subject,
    diagnosed: &BTreeMap<&Subject, (Diagnosis, Case<'_>)>,
    unwell: &BTreeSet<Subject>,
) -> Option<(Subject, usize)> {
    let mut path = vec![start];
    loop {
        let here = *path.last()?;
        let (diagnosis, _) = diagnosed.get(here)?;
        // A cause that has been checked stands, whatever else is wrong on the way.
        let is_checked = diagnosis.fixes_root;
        let causes = || diagnosis.follows.iter().filter(|cause| *cause != here && !is_checked);
        match causes().find(|cause| diagnosed.contains_key(cause)) {
            // Objects that blame each other are one incident, whichever the walk starts from.
            Some(cause) if path.contains(&cause) => {
                let cycle = path.iter().skip_while(|subject| **subject != cause);
                // A Service only passes its workload's fault on.
                let first = cycle.min_by_key(|subject| (subject.kind == "Service", **subject));
                return first.map(|first| ((*first).clone(), usize::from(*first != start)));
            }
            Some(cause) => path.push(cause),
            None if diagnosis.is_outdated && !is_checked
                || causes().any(|cause| unwell.contains(cause)) =>
            {
                return None;
            }
            None => return Some((diagnosis.root.clone().unwrap_or(here.clone()), path.len() - 1)),
        }
    }
}
