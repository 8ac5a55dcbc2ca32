//! From findings to causes, with no model: one file for each family of faults.

mod access;
mod admission;
mod batch;
mod budgets;
mod configuration;
mod crash;
mod dependencies;
mod grouping;
mod logs;
mod probes;
mod references;
mod revisions;
mod scene;
mod scheduling;
mod service;
mod starting;
mod storage;
mod workload;

use argus_core::{Finding, Subject, Timestamp, Value};

pub(crate) use configuration::config_maps_of;
pub(crate) use grouping::{Group, group};
pub(crate) use revisions::Revisions;
pub(crate) use scene::{LogKey, Scene};
pub(crate) use workload::is_held_back;

use crate::Action;
use crate::cache::{Item, World};
use crate::detectors::{began_at, is_judged_by_state};
use crate::heuristics::Fields;
use crate::heuristics::pod::WORKLOADS;

/// An object, with the findings on it, on its parts and on their events.
pub(crate) struct Case<'a> {
    pub(crate) holder: &'a Item,
    pub(crate) findings: Vec<(&'a Item, &'a Finding)>,
}

impl<'a> Case<'a> {
    fn alarms(&self) -> impl Iterator<Item = (&'a Item, &'a Finding)> {
        self.findings.iter().copied().filter(|(_, finding)| finding.fires())
    }

    /// When its first alarm began.
    pub(crate) fn began_at(&self) -> Option<Timestamp> {
        self.alarms()
            .filter(|(item, _)| item.subject.kind != "Event")
            .filter_map(|(_, it)| began_at(it))
            .min()
    }

    fn alarm(&self, rule: &str) -> Option<&'a Finding> {
        self.alarms().map(|(_, finding)| finding).find(|finding| finding.kind == rule)
    }
}

enum Verdict {
    /// What looks wrong is meant, or over.
    Healthy,
    /// It is not well, and it is too early to call that a fault.
    Settling,
    Faulty(Box<Diagnosis>),
}

impl From<Diagnosis> for Verdict {
    fn from(diagnosis: Diagnosis) -> Self {
        Self::Faulty(Box::new(diagnosis))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Diagnosis {
    /// What needs changing, if that is not the case's own object.
    root: Option<Subject>,
    /// If one of these is unwell, this is its consequence.
    pub(crate) follows: Vec<Subject>,
    /// The root, if another case names it too: an object that neither of them can find.
    shared_root: Option<Subject>,
    /// Whether the cause has been put right since the failure, so that the next try may work.
    is_outdated: bool,
    /// Whether the case names an object that does not exist.
    names_missing_object: bool,
    /// Whether it lacks a log that may yet come.
    pub(crate) is_incomplete: bool,
    /// Whether `fix` changes the root, and not the object that suffers.
    fixes_root: bool,
    pub(crate) field: Option<String>,
    pub(crate) explanation: String,
    pub(crate) confidence: f64,
    /// Further facts, from the cause towards the symptom.
    pub(crate) evidence: Vec<String>,
    pub(crate) advice: String,
    /// A command that helps, as kubectl's arguments.
    pub(crate) command: Vec<String>,
    /// The action that the evidence singles out.
    pub(crate) fix: Option<Action>,
    /// Actions that may help.
    pub(crate) menu: Vec<Action>,
}

impl Diagnosis {
    fn new(confidence: f64, explanation: impl Into<String>) -> Self {
        Self { confidence, explanation: explanation.into(), ..Self::default() }
    }

    fn on(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    fn command(self, words: &[&str]) -> Self {
        Self { command: words.iter().map(ToString::to_string).collect(), ..self }
    }

    fn fix(self, fix: Option<Action>) -> Self {
        Self { fix, ..self }
    }

    /// Adds a sentence to the explanation, or to the evidence once the explanation is long.
    fn add(&mut self, fact: String) {
        if self.explanation.len() + fact.len() < 395 {
            self.explanation = format!("{} {fact}", self.explanation);
        } else {
            self.evidence.push(fact);
        }
    }

    fn rooted_in(self, root: &Subject) -> Self {
        Self { root: Some(root.clone()), ..self }
    }

    /// The object that its actions change.
    pub(crate) fn target<'a>(&self, sufferer: &'a Item, world: &'a World) -> &'a Item {
        let root = self.root.as_ref().filter(|_| self.fixes_root);
        root.and_then(|root| world.get(root)).unwrap_or(sufferer)
    }

    fn fix_root(self, fix: Option<Action>) -> Self {
        Self { fix, fixes_root: true, ..self }
    }
}

fn diagnose(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let kind = &*case.holder.subject.kind;
    let is_part = kind == "Pod" || WORKLOADS.contains(&kind);
    if let Some(stuck) = case.alarm("k8s_stuck_deletion") {
        let mut found = as_reported(stuck)
            .advise("Find the controller that should remove the finalizer, and repair it.");
        let on_nodes = case.alarms().map(|(item, _)| item.body());
        found.follows.extend(
            on_nodes
                .map(|pod| scene.world.cluster.subject(None, "Node", pod.text("spec.nodeName"))),
        );
        return found.into();
    }
    match kind {
        _ if scene.world.is_orphan(case.holder) => Verdict::Healthy,
        _ if is_part => workload::diagnose(case, scene),
        "Service" => service::diagnose(case, scene),
        "PersistentVolumeClaim" => storage::diagnose(case, scene),
        "PodDisruptionBudget" if case.findings.iter().all(|(_, it)| it.kind != "k8s_condition") => {
            budgets::diagnose(case, scene)
        }
        _ => any_other(case, scene),
    }
}

/// For an object whose own status says what is wrong.
fn as_reported(finding: &Finding) -> Diagnosis {
    let found = Diagnosis::new(0.7, &finding.message);
    Diagnosis {
        field: finding.field.clone().filter(|_| finding.kind != "k8s_warning_event"),
        ..found
    }
}

fn any_other(case: &Case<'_>, scene: &Scene<'_>) -> Verdict {
    let Item { subject, .. } = case.holder;
    let body = case.holder.body();
    // A pod whose owner is a custom resource is still a pod.
    if case.alarms().any(|(item, _)| item.subject.kind == "Pod" || item.subject.kind == "Job") {
        return workload::diagnose(case, scene);
    }
    let events_count = !is_judged_by_state(&subject.kind)
        && !body.condition("Ready").is_true("status")
        && subject.kind != "EndpointSlice";
    let alarms = case.alarms().filter(|(item, _)| events_count || item.subject.kind != "Event");
    let Some((_, main)) = alarms.min_by_key(|(item, finding)| {
        (item.subject.kind == "Event", std::cmp::Reverse(finding.severity))
    }) else {
        return unless_only_events(case);
    };
    let mut found = as_reported(main).advise(match &*subject.kind {
        "Node" => "Look at the kubelet and the machine. Drain the node if it will not recover.",
        "Ingress" => "Correct the name, or create what it names.",
        _ => "Its controller reports this. Correct what the message names, or read the controller's log.",
    });
    if main.kind == "k8s_warning_event" {
        found.confidence = 0.5;
    }
    let references =
        body.at("spec").entries().filter(|(key, _)| key.ends_with("Ref") || key.ends_with("Refs"));
    for (key, reference) in
        references.flat_map(|(key, value)| value.items().chain([value]).map(move |one| (key, one)))
    {
        let Some(name) = reference.get_str("name") else { continue };
        let kind =
            reference.get_str("kind").unwrap_or(key.trim_end_matches('s').trim_end_matches("Ref"));
        if let Some((kind, is_namespaced)) = scene.world.kind_called(kind) {
            let namespace = reference
                .get_str("namespace")
                .or(subject.namespace.as_deref())
                .filter(|_| is_namespaced);
            found.follows.push(scene.world.cluster.subject(namespace, kind, name));
        }
        if main.message.contains(&format!("\"{name}\""))
            || key == "scaleTargetRef" && main.message.contains(name)
        {
            found = found.on(format!("spec.{key}.name"));
            found.explanation = format!("`spec.{key}.name` is {name}. {}", main.message);
        }
    }
    found.follows.extend(scene.managed_by(case.holder, &body));
    references::correct(&mut found, case.holder, scene.world);
    found.into()
}

fn unless_only_events(case: &Case<'_>) -> Verdict {
    match case.findings.iter().all(|(item, _)| item.subject.kind == "Event") {
        true => Verdict::Healthy,
        false => Verdict::Settling,
    }
}

/// The text between the first pair of quotes after `lead`.
fn quoted_after<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    text.split_once(lead)?.1.split(['"', '\'']).nth(1)
}

fn change(field: String, old: &Value, new: impl Into<Value>) -> argus_core::Change {
    argus_core::Change { field, old: old.clone(), new: new.into() }
}
