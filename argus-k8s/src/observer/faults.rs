//! Writes groups of findings up as faults.

use std::collections::BTreeSet;

use argus_core::{Finding, Forensics, Link, RootCause, Subject, excerpt};
use argus_incident::{Fault, Symptom};

use super::Observer;
use crate::cache::Item;
use crate::diagnosis::{Case, Group, LogKey, Scene, group};
use crate::heuristics::Fields;
use crate::heuristics::pod::{WORKLOADS, containers};
use crate::remedy::{Adviser, exported_applications, foreign_application};

const MOST_SYMPTOMS: usize = 20;

impl Observer {
    /// Renews the latest report, and returns the logs that the diagnoses draw on.
    pub(super) fn diagnose(&mut self) -> Vec<LogKey> {
        let Self { world, redactor, options, elsewhere, sources, logs, .. } = &*self;
        let scene = Scene {
            world,
            redactor,
            logs,
            now: self.feed.now(),
            sustain: self.sustain,
            wanted_logs: Default::default(),
            addresses: Default::default(),
        };
        let adviser =
            Adviser { world, redactor, elsewhere, sources, repositories: &options.repositories };
        let (groups, unwell) = group(self.probes.findings(), &scene);
        let (left_out, groups): (Vec<_>, Vec<_>) = groups
            .into_iter()
            .partition(|group| self.is_ignored(group) || self.is_being_removed(group));
        let mut faults = Vec::new();
        let mut menus = std::collections::BTreeMap::new();
        let mut wanted = BTreeSet::new();
        let cases_left_out = left_out.iter().flat_map(|group| &group.cases);
        let mut explained: BTreeSet<_> = cases_left_out.map(|case| &case.holder.subject).collect();
        let mut standing = Vec::new();
        let mut incomplete = Vec::new();
        for group in &groups {
            let Some(holder) = group.cases.first().map(|case| case.holder) else { continue };
            let mut fault = self.write_up(group);
            fault.recommendation = adviser.recommend(&group.diagnosis, holder, &group.root);
            let recent = self.recent_of(group);
            let holder = group.diagnosis.target(holder, world);
            fault.circumstances = self.circumstances(group, &recent);
            standing.push((group.key.clone(), recent));
            incomplete.extend(group.diagnosis.is_incomplete.then(|| group.key.clone()));
            faults.push(fault);
            menus.insert(
                holder.subject.clone(),
                group.diagnosis.fix.iter().chain(&group.diagnosis.menu).cloned().collect(),
            );
            wanted.extend(foreign_application(holder, world));
            explained.extend(group.cases.iter().map(|case| &case.holder.subject));
        }
        let undecided =
            unwell.iter().filter(|subject| !explained.contains(subject)).cloned().collect();
        let wanted_logs = scene.wanted_logs.take();
        let exported = exported_applications(world);
        self.latest.faults = faults;
        self.latest.unsettled = unwell.into_iter().collect();
        self.menus = menus;
        self.undecided = undecided;
        self.incomplete = incomplete;
        self.remember(standing);
        self.latest.later_changes = self.later_changes();
        self.latest.wanted = wanted.into_iter().collect();
        self.latest.reconcilers = exported;
        wanted_logs.into_iter().collect()
    }

    /// `ignore` has been applied to each object's own findings, but not yet to their owner.
    fn is_ignored(&self, group: &Group<'_>) -> bool {
        let covers = |subject: &Subject, finding: &Finding| {
            let body = self.world.get(subject).map(Item::body).unwrap_or_default();
            self.options
                .ignore
                .iter()
                .any(|ignore| ignore.covers(subject, body.at("metadata.labels"), finding))
        };
        let is_covered = |case: &Case<'_>| {
            let mut alarms = case.findings.iter().filter(|(_, finding)| finding.fires());
            alarms.all(|(_, finding)| {
                covers(&group.root, finding) || covers(&case.holder.subject, finding)
            })
        };
        !self.options.ignore.is_empty() && group.cases.iter().all(is_covered)
    }

    /// A namespace is emptied in no useful order, so only a deletion that sticks is a fault there.
    fn is_being_removed(&self, group: &Group<'_>) -> bool {
        let is_in_ending_namespace = |case: &Case<'_>| {
            let name = case.holder.subject.namespace.as_deref();
            let namespace = name.and_then(|name| self.world.find(None, "Namespace", name));
            namespace.is_some_and(|it| it.body().text("status.phase") == "Terminating")
        };
        let is_stuck = |case: &Case<'_>| {
            case.findings.iter().any(|(_, it)| it.fires() && it.kind == "k8s_stuck_deletion")
        };
        group.cases.iter().all(|case| is_in_ending_namespace(case) && !is_stuck(case))
    }

    fn write_up(&self, group: &Group<'_>) -> Fault {
        let Group { key, root, diagnosis, cases } = group;
        let clean =
            |text: &str| excerpt(&self.redactor.text(&text.replace(['\n', '\r'], " ")), 399);
        let mut symptoms: Vec<Symptom> = Vec::new();
        for case in cases {
            for (item, finding) in case.findings.iter().filter(|(_, finding)| finding.fires()) {
                let known = symptoms
                    .iter()
                    .position(|s| s.subject == case.holder.subject && s.finding.is_alike(finding));
                if known.is_none() && symptoms.len() == MOST_SYMPTOMS {
                    continue;
                } else if known.is_none() {
                    symptoms.push(Symptom::new(
                        case.holder.subject.clone(),
                        self.fit_to_store(item, finding),
                    ));
                }
                let at = known.unwrap_or(symptoms.len() - 1);
                let count = finding.evidence.at("count").as_i64().unwrap_or(1);
                symptoms[at].count(&item.uid, count.unsigned_abs());
            }
        }
        let mut cause = RootCause::default();
        cause.field = diagnosis.field.clone();
        cause.explanation = clean(&diagnosis.explanation);
        let link = |subject: &Subject, field: Option<&String>, message: &str| {
            let mut link = Link::default();
            link.node = Some(subject.to_string());
            link.field = field.cloned();
            link.message = clean(message);
            link
        };
        let causes = diagnosis
            .evidence
            .iter()
            .chain([&diagnosis.explanation])
            .map(|fact| link(root, diagnosis.field.as_ref(), fact));
        let states = symptoms.iter().filter(|s| {
            s.finding.kind != "k8s_warning_event"
                && !diagnosis.explanation.contains(&s.finding.message)
        });
        let chain =
            causes.chain(states.map(|s| link(&s.subject, None, &s.finding.message))).collect();
        let mut fault =
            Fault::new(key, root.clone(), Forensics::new(cause, chain, diagnosis.confidence));
        let holders = cases.iter().map(|case| &case.holder.subject);
        let workloads = holders.filter(|subject| WORKLOADS.contains(&&*subject.kind)).cloned();
        let service = self.world.get(root).filter(|_| root.kind == "Service");
        let behind = service
            .into_iter()
            .flat_map(|it| self.world.behind(it))
            .filter(|it| it.subject.kind != "Pod");
        fault.workloads =
            workloads.chain(behind.map(|it| it.subject.clone())).take(MOST_SYMPTOMS).collect();
        fault.symptoms = symptoms;
        fault
    }

    /// Redacted, and with the kinds that must be in sight to say that it is over.
    fn fit_to_store(&self, item: &Item, finding: &Finding) -> Finding {
        let mut finding = finding.clone();
        // An event about a probe or a hook quotes what the container said.
        let about = item
            .owner
            .as_ref()
            .filter(|owner| owner.kind == "Pod")
            .and_then(|pod| self.world.get(pod));
        let pod = about.map(Item::body).unwrap_or_default();
        let said = containers(&pod).fold(finding.message, |text, c| {
            crate::privacy::output(&self.redactor, &pod, c, &text)
        });
        finding.message = self.redactor.text(&said);
        finding.evidence = self.redactor.value(&finding.evidence);
        let needs = finding.evidence.at("needs").extended(vec![item.subject.kind.as_str().into()]);
        finding.with_evidence("needs", needs)
    }
}
