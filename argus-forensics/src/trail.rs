//! The path of blame, built from the symptom backwards.

use argus_core::{Finding, Forensics, Link, Role, RootCause, Run, Step, Value};

use crate::blame::Blame;
use crate::{conversation, flow};

/// How far a chain is followed. Each link goes to an earlier step, so this only bounds time.
const LONGEST: usize = 32;

pub(crate) struct Trail<'a> {
    run: &'a Run,
    symptom: Blame<'a>,
    /// Each earlier than the one before it.
    causes: Vec<Blame<'a>>,
    confidence: f64,
}

impl<'a> Trail<'a> {
    pub(crate) fn from_finding(run: &'a Run, finding: &'a Finding) -> Self {
        Self { run, symptom: Blame::of(run, finding), causes: Vec::new(), confidence: 0.9 }
    }

    pub(crate) fn caused_by(&mut self, cause: Blame<'a>, confidence: f64) {
        self.causes.push(cause);
        self.confidence = self.confidence.min(confidence);
    }

    fn root(&self) -> &Blame<'a> {
        self.causes.last().unwrap_or(&self.symptom)
    }

    /// Goes on back for as long as the blamed step was itself given something bad.
    pub(crate) fn follow_upstream(&mut self) {
        while self.causes.len() < LONGEST {
            let in_conversation =
                self.root().finding.and_then(|found| conversation::cause_of(self.run, found));
            if let Some(cause) = in_conversation {
                self.caused_by(cause, 0.8);
            } else if let Some(finding) = self.alarm_behind_root() {
                self.caused_by(Blame::of(self.run, finding), 0.8);
            } else if let Some(cause) = self.source_of_root() {
                self.caused_by(cause, 0.7);
            } else {
                break;
            }
        }
    }

    fn alarm_behind_root(&self) -> Option<&'a Finding> {
        // Whether a crash came from its input has been decided from the exception already.
        let step = self.root().step.filter(|step| step.error.is_none())?;
        self.run.summary.alarms().find(|finding| {
            finding.top_field().is_some_and(|field| step.code().may_read(field))
                && flow::reached(self.run, finding, step)
        })
    }

    /// The step that wrote the bad value first, if the blamed one only passed it on.
    fn source_of_root(&self) -> Option<Blame<'a>> {
        let (step, bad) = self.root().step.zip(self.root().value())?;
        if let Some(field) = &self.root().field {
            let is_inside = |inner: &&Step| {
                inner.ancestors.contains(&step.index) && inner.update.get(field) == Some(bad)
            };
            let is_passed_out = !step.declared(field).is_some_and(|declared| declared.has_reducer);
            if let Some(inner) = self.run.steps.iter().rfind(is_inside).filter(|_| is_passed_out) {
                return Some(Blame::wrote(inner, field));
            }
        }
        let is_route = self.root().field.is_none();
        if is_route && step.changes().any(|(_, value)| value == bad) {
            return None;
        }
        let is_hollow = bad.is_empty() || bad.as_i64() == Some(0);
        // A filter looks at each item, so it seems to check a list that it only passes on.
        let was_noted = |field: &str| {
            self.run.summary.detections.iter().any(|finding| {
                finding.top_field() == Some(field) && finding.step < Some(step.index)
            })
        };
        let only_filters = |field: &str| {
            is_hollow && step.calls.is_empty() && step.code().reads(field) && was_noted(field)
        };
        let mut reads = flow::reads(step)
            .filter(|(field, _)| is_route || step.code().trusts(field) || only_filters(field));
        reads.find_map(|(field, given)| {
            let is_source = |value: &Value| if is_hollow { value.is_empty() } else { value == bad };
            let source =
                flow::writer(self.run, step, field, is_source).filter(|_| is_source(given))?;
            (!source.code().resets.contains(field)).then(|| Blame::wrote(source, field))
        })
    }

    pub(crate) fn into_forensics(self) -> Forensics {
        let root = self.root();
        let mut cause = RootCause::default();
        cause.node = root.node();
        cause.step = root.step.map(|step| step.index);
        cause.field.clone_from(&root.field);
        let call = root.call(self.run);
        let tool = call.filter(|call| call.kind != argus_core::CallKind::Model);
        cause.call = call.map(|call| call.index).or_else(|| root.finding?.call);
        cause.tool = tool.map(|tool| tool.name.clone()).or_else(|| root.finding?.tool.clone());
        cause.agent = (root.finding.and_then(|finding| finding.agent.clone()))
            .or_else(|| call.or_else(|| root.step?.calls.last())?.agent.clone());
        cause.source_id =
            call.and_then(|call| call.source_id.clone()).or_else(|| root.step?.source_id.clone());
        let exact = root.finding.and_then(|finding| finding.evidence.get_str(Finding::LOCATION));
        cause.location = (exact.map(str::to_owned))
            .or_else(|| tool?.location.clone())
            .or_else(|| root.step?.location.clone());
        cause.explanation.clone_from(&root.message);
        if !self.causes.is_empty() {
            cause.explanation =
                format!("{} As a result, {}", root.message, lowered(&self.symptom.message));
        }
        let mut chain: Vec<Link> =
            self.causes.iter().rev().chain([&self.symptom]).map(Blame::link).collect();
        chain.extend(self.aftermath().iter().map(Blame::link));
        Forensics::new(cause, chain, self.confidence)
    }

    /// Where a silent fault went afterwards.
    fn aftermath(&self) -> Vec<Blame<'a>> {
        let mut links = Vec::new();
        let mut last = self.symptom.finding;
        while let Some(finding) = last.take().filter(|_| links.len() < LONGEST)
            && let Some(consumer) = flow::step_under(self.run, finding, Finding::CONSUMER_STEP)
            && finding.step < Some(consumer.index)
        {
            last = self.run.summary.alarms().find(|next| next.step == Some(consumer.index));
            links.push(match last {
                Some(next) => Blame::of(self.run, next),
                None => Blame {
                    step: Some(consumer),
                    field: finding.field.clone(),
                    message: what_it_did(consumer),
                    finding: None,
                },
            });
        }
        links
    }
}

fn what_it_did(step: &Step) -> String {
    let answer =
        step.said.iter().rfind(|said| said.role == Role::Assistant && !said.asks_for_tools());
    match (answer, step.calls.last().filter(|call| call.id.is_some())) {
        (Some(answer), _) => {
            format!("`{}` went on to answer {}.", step.node, answer.text().brief())
        }
        (_, Some(tool)) => format!("`{}` was called with {}.", tool.name, tool.arguments.brief()),
        _ => format!("`{}` went on to return {}.", step.node, step.update.brief()),
    }
}

fn lowered(sentence: &str) -> String {
    let mut characters = sentence.chars();
    characters
        .next()
        .map(|first| first.to_lowercase().chain(characters).collect())
        .unwrap_or_default()
}
