//! Holds a finding back until its condition has lasted.

use std::time::Duration;

use argus_core::{
    Detector, Finding, Object, Probe, Rule, Severity, Signal, Sink, Subject, Timestamp, excerpt,
    probe,
};

use crate::heuristics::Fields;

const PENDING: &str = "pending";
pub(super) const SINCE: &str = "since";

/// Whether a finding says that its object is unwell, but not yet for long enough.
pub(crate) fn is_pending(finding: &Finding) -> bool {
    finding.evidence.get(PENDING).is_some()
}

/// When the condition of a finding began.
pub(crate) fn began_at(finding: &Finding) -> Option<Timestamp> {
    Timestamp::parse(finding.evidence.get_str(SINCE)?)
}

/// What is wrong with an object now. The duration is `sustain`.
pub(super) type Check = fn(&Object, Duration) -> Vec<Trouble>;

pub(super) struct Trouble {
    finding: Finding,
    /// When it began, if the object says. Otherwise it counts from first sight.
    since: Option<Timestamp>,
    /// Whether `since` is only the earliest that it can have begun.
    is_guess: bool,
    /// When it ends by itself, if nothing more happens.
    until: Option<Timestamp>,
    /// How many times `sustain` it must last. `None` never fires, and only keeps an incident open.
    patience: Option<u32>,
}

impl Trouble {
    pub(super) fn new(rule: &Rule, severity: Severity, message: impl AsRef<str>) -> Self {
        let finding = rule.finding(severity, excerpt(&message.as_ref().replace('\n', " "), 500));
        Self { finding, since: None, is_guess: false, until: None, patience: Some(1) }
    }

    pub(super) fn on(self, field: impl Into<String>) -> Self {
        Self { finding: self.finding.on_field(field), ..self }
    }

    pub(super) fn with(self, key: &str, value: impl Into<argus_core::Value>) -> Self {
        Self { finding: self.finding.with_evidence(key, value), ..self }
    }

    pub(super) fn since(self, since: Option<Timestamp>) -> Self {
        Self { since, ..self }
    }

    pub(super) fn until(self, until: Option<Timestamp>) -> Self {
        Self { until, ..self }
    }

    pub(super) fn patience(self, patience: Option<u32>) -> Self {
        Self { patience, ..self }
    }

    fn report(&self, now: Timestamp, sustain: Duration, sink: &mut dyn Sink) {
        if self.until.is_some_and(|until| until <= now) {
            return sink.clear(&self.finding);
        }
        let due = self
            .since
            .zip(self.patience)
            .map(|(since, times)| since + sustain.saturating_mul(times));
        [due, self.until]
            .into_iter()
            .flatten()
            .filter(|time| *time > now)
            .for_each(|time| sink.wake_at(time));
        sink.raise(match due.is_some_and(|due| due <= now) {
            true => {
                match self.since.filter(|_| !self.is_guess && began_at(&self.finding).is_none()) {
                    Some(since) => self.finding.clone().with_evidence(SINCE, since.to_string()),
                    None => self.finding.clone(),
                }
            }
            false => self
                .finding
                .clone()
                .with_severity(Severity::Info)
                .with_evidence(PENDING, due.is_some()),
        });
    }
}

pub(super) struct Sustained {
    pub(super) rules: &'static [Rule],
    pub(super) applies_to: fn(&str) -> bool,
    pub(super) check: Check,
    pub(super) sustain: Duration,
    pub(super) is_only_look: bool,
}

impl Detector for Sustained {
    fn rules(&self) -> &[Rule] {
        self.rules
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        if subject.cluster.is_none() || !(self.applies_to)(&subject.kind) {
            return probe(|_, _, _| {});
        }
        let check = self.check;
        let sustain = self.sustain;
        let mut standing = Vec::<Trouble>::new();
        let is_only_look = self.is_only_look;
        probe(move |now, signal, sink| {
            let mut first_sight = now;
            let mut found = match signal {
                Signal::Object(object) => {
                    if is_only_look {
                        first_sight =
                            object.body.time("metadata.creationTimestamp").unwrap_or_default();
                    }
                    check(object, sustain)
                }
                Signal::SightLost | Signal::End(_) => Vec::new(),
                Signal::Tick => {
                    return standing.iter().for_each(|trouble| trouble.report(now, sustain, sink));
                }
                _ => return,
            };
            standing.iter().for_each(|earlier| sink.clear(&earlier.finding));
            for trouble in &mut found {
                let earlier = standing
                    .iter()
                    .find(|e| e.finding.is_same(&trouble.finding) && e.patience.is_some());
                trouble.is_guess = is_only_look && trouble.since.is_none();
                trouble.since = trouble
                    .since
                    .or(earlier.and_then(|earlier| earlier.since))
                    .or(Some(first_sight));
                trouble.report(now, sustain, sink);
            }
            found.shrink_to_fit();
            standing = found;
        })
    }
}
