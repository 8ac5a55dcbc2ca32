use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Category, Finding, Severity, Signal, Signals, Subject, Timestamp, Value};

/// What a detector says about one kind of finding. `argus explain` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rule {
    /// The name that findings carry, in `snake_case`.
    pub kind: Cow<'static, str>,
    /// The kind of failure.
    pub category: Category,
    /// One line.
    pub summary: Cow<'static, str>,
    /// When it fires, when it stays quiet, and how to fix the fault.
    pub explanation: Cow<'static, str>,
}

impl Rule {
    /// Describes a rule.
    pub const fn new(
        kind: &'static str,
        category: Category,
        summary: &'static str,
        explanation: &'static str,
    ) -> Self {
        Self {
            kind: Cow::Borrowed(kind),
            category,
            summary: Cow::Borrowed(summary),
            explanation: Cow::Borrowed(explanation),
        }
    }

    /// Starts a finding of this rule.
    pub fn finding(&self, severity: Severity, message: impl Into<String>) -> Finding {
        Finding {
            kind: self.kind.to_string(),
            category: self.category,
            severity,
            node: None,
            step: None,
            field: None,
            tool: None,
            agent: None,
            call: None,
            message: message.into(),
            evidence: Value::map::<&str>([]),
        }
    }
}

/// A configured rule or family of rules, shared by every subject.
pub trait Detector: Send + Sync {
    /// The kinds of finding that it can raise.
    fn rules(&self) -> &[Rule];

    /// Starts watching one subject. This is cheap and cannot fail.
    fn start(&self, subject: &Subject) -> Box<dyn Probe>;

    /// The signals that its probes read. They are not shown the others, which saves time.
    fn wants(&self) -> Signals {
        Signals::ALL
    }
}

impl<D: Detector + ?Sized> Detector for Box<D> {
    fn rules(&self) -> &[Rule] {
        (**self).rules()
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        (**self).start(subject)
    }

    fn wants(&self) -> Signals {
        (**self).wants()
    }
}

/// A plugin that is linked into a program. `argus_plugin::export!` makes one, called `PLUGIN`.
#[derive(Clone, Copy, Debug)]
pub struct Linked {
    /// The name of its package.
    pub name: &'static str,
    /// The version of its package.
    pub version: &'static str,
    /// Makes its detectors from its options in JSON, or says what is wrong with those.
    #[allow(clippy::type_complexity, reason = "it is written once")]
    pub create: fn(&str) -> Result<Vec<Box<dyn Detector>>, String>,
}

/// The probes of several detectors, on one subject.
#[derive(Default)]
pub struct Probes(Vec<(Signals, Box<dyn Probe>)>);

impl Probes {
    /// Starts each of `detectors`.
    pub fn start<'a, D: Detector + ?Sized + 'a>(
        detectors: impl IntoIterator<Item = &'a D>,
        subject: &Subject,
    ) -> Self {
        Self(detectors.into_iter().map(|it| (it.wants(), it.start(subject))).collect())
    }

    /// Shows `signal` to those that want it.
    #[inline]
    pub fn observe(&mut self, now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        for (_, probe) in self.0.iter_mut().filter(|(wanted, _)| wanted.has(signal)) {
            probe.observe(now, signal, sink);
        }
    }
}

/// A detector's state for one subject.
pub trait Probe: Send + Sync {
    /// Takes the next signal. A probe ignores the kinds of signal that it does not know.
    fn observe(&mut self, now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink);
}

/// A closure can be a probe, with what it captures as its state.
pub fn probe(
    observe: impl FnMut(Timestamp, Signal<'_>, &mut dyn Sink) + Send + Sync + 'static,
) -> Box<dyn Probe> {
    struct Closure<F>(F);

    impl<F: FnMut(Timestamp, Signal<'_>, &mut dyn Sink) + Send + Sync> Probe for Closure<F> {
        fn observe(&mut self, now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
            (self.0)(now, signal, sink);
        }
    }

    Box::new(Closure(observe))
}

/// Where a probe reports.
pub trait Sink {
    /// Reports a finding. It replaces an earlier one that [is the same](Finding::is_same).
    fn raise(&mut self, finding: Finding);

    /// Says that the subject has recovered from a finding.
    fn clear(&mut self, finding: &Finding);

    /// Asks for a [`Signal::Tick`] at `time`. Subjects that end, such as runs, send none.
    fn wake_at(&mut self, _time: Timestamp) {}

    /// Says that something could not be judged, so that the run is not called clean.
    fn note_unread(&mut self, _what: &str) {}
}

/// A sink that keeps findings in order. A cleared finding stays, as `info`.
///
/// It keeps up to 100 notes and 100 alarms of each kind, so a fault that repeats on every step
/// of a long run cannot fill memory.
#[derive(Debug, Default)]
pub struct FindingLog {
    findings: Vec<Finding>,
    unread: Vec<String>,
}

impl FindingLog {
    const LIMIT: usize = 100;

    /// What has been raised so far.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What could not be judged, each thing once.
    pub fn take_unread(&mut self) -> Vec<String> {
        std::mem::take(&mut self.unread)
    }

    /// Everything raised, in order of step.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|finding| finding.step.unwrap_or(u32::MAX));
        self.findings
    }
}

impl Sink for FindingLog {
    fn raise(&mut self, finding: Finding) {
        if let Some(earlier) = self.findings.iter_mut().find(|f| f.is_same(&finding)) {
            *earlier = finding;
            return;
        }
        let alike = |f: &&Finding| f.fires() == finding.fires() && f.kind == finding.kind;
        if self.findings.iter().filter(alike).count() < Self::LIMIT {
            self.findings.push(finding);
        } else if finding.fires() {
            self.note_unread(&format!("`{}` alarms after the first {}", finding.kind, Self::LIMIT));
        }
    }

    fn note_unread(&mut self, what: &str) {
        if self.unread.len() < Self::LIMIT && !self.unread.iter().any(|known| known == what) {
            self.unread.push(what.to_owned());
        }
    }

    fn clear(&mut self, finding: &Finding) {
        if let Some(position) = self.findings.iter().position(|f| f.is_same(finding)) {
            let cleared = self.findings.remove(position);
            self.raise(cleared.with_severity(Severity::Info));
        }
    }
}
