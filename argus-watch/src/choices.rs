//! The `rules` and `ignore` options, applied to any detector.

use std::collections::BTreeMap;
use std::sync::Arc;

use argus_core::{
    Detector, Finding, Probe, Rule, Severity, Signal, Signals, Sink, Subject, Timestamp, Value,
};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Options;

/// What a rule's alarms become: another severity, or nothing.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "Json", into = "String")]
pub struct Level(Option<Severity>);

impl TryFrom<Json> for Level {
    type Error = String;

    fn try_from(written: Json) -> Result<Self, String> {
        match written.to_string().trim_matches('"').trim().to_lowercase().as_str() {
            "off" | "false" | "no" => Ok(Self(None)),
            "info" => Ok(Self(Some(Severity::Info))),
            "warning" => Ok(Self(Some(Severity::Warning))),
            "critical" => Ok(Self(Some(Severity::Critical))),
            name => Err(format!("`{name}` is none of them")),
        }
    }
}

impl From<Level> for String {
    fn from(level: Level) -> Self {
        level.0.map_or("off".to_owned(), |severity| severity.to_string())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Glob(GlobMatcher);

impl Glob {
    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl std::fmt::Display for Glob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.glob().fmt(f)
    }
}

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Ok(Self(GlobBuilder::new(pattern.trim()).case_insensitive(true).build()?.compile_matcher()))
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.glob().to_string()
    }
}

/// Findings to leave out: those that match every glob that is given.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    rule: Option<Glob>,
    graph: Option<Glob>,
    node: Option<Glob>,
    field: Option<Glob>,
    tool: Option<Glob>,
    agent: Option<Glob>,
    exception: Option<Glob>,
    cluster: Option<Glob>,
    namespace: Option<Glob>,
    kind: Option<Glob>,
    name: Option<Glob>,
    /// `key=value`, or `key` for any value.
    label: Option<Glob>,
}

fn allows<S: AsRef<str>>(glob: &Option<Glob>, names: impl IntoIterator<Item = S>) -> bool {
    glob.as_ref().is_none_or(|glob| names.into_iter().any(|name| glob.matches(name.as_ref())))
}

impl Ignore {
    /// Whether it covers `finding` on a subject that has `labels`.
    pub fn covers(&self, subject: &Subject, labels: &Value, finding: &Finding) -> bool {
        let Self { rule, graph, node, field, tool, agent, exception, .. } = self;
        let Self { cluster, namespace, kind, name, label, .. } = self;
        let nodes =
            finding.node.iter().flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)]);
        // An entry with nothing in it would hide everything.
        [rule, graph, node, field, tool, agent, exception, cluster, namespace, kind, name, label]
            .iter()
            .any(|glob| glob.is_some())
            && allows(rule, [&finding.kind])
            && allows(graph, subject.cluster.is_none().then_some(&subject.name))
            && allows(node, nodes)
            && allows(field, finding.field.as_deref().into_iter().chain(finding.top_field()))
            && allows(tool, finding.blamed_tool())
            && allows(exception, finding.evidence.get_str(Finding::EXCEPTION))
            && allows(agent, &finding.agent)
            && allows(cluster, &subject.cluster)
            && allows(namespace, &subject.namespace)
            && allows(kind, [&subject.kind])
            && allows(name, [&subject.name])
            && allows(
                label,
                labels
                    .entries()
                    .flat_map(|(key, value)| [key.to_owned(), format!("{key}={value}")]),
            )
    }

    /// The rule that it names, unless that is a pattern.
    pub(crate) fn rule(&self) -> Option<&str> {
        self.rule
            .as_ref()
            .map(|glob| glob.0.glob().glob())
            .filter(|rule| !rule.contains(['*', '?', '[', '{']))
    }
}

struct Choices {
    levels: BTreeMap<String, Level>,
    ignore: Vec<Ignore>,
}

impl Choices {
    fn new(options: &Options) -> Self {
        let levels = options.rules.iter().map(|(kind, level)| (kind.to_lowercase(), *level));
        Self { levels: levels.collect(), ignore: options.ignore.clone() }
    }
}

/// Applies the options to findings that no detector raised.
#[cfg(feature = "judge")]
pub(crate) fn raise(
    options: &Options,
    subject: &Subject,
    findings: Vec<Finding>,
    sink: &mut dyn Sink,
) {
    let mut filter =
        Filter { choices: &Choices::new(options), subject, labels: &Value::NULL, sink };
    findings.into_iter().for_each(|finding| filter.raise(finding));
}

/// Applies the options to `detectors`, and drops those that have no rule left.
pub(crate) fn apply(
    options: &Options,
    detectors: Vec<Box<dyn Detector>>,
) -> Vec<Box<dyn Detector>> {
    if options.rules.is_empty() && options.ignore.is_empty() {
        return detectors;
    }
    let choices = Arc::new(Choices::new(options));
    let choose = |inner: Box<dyn Detector>| {
        let is_on = |rule: &&Rule| {
            choices.levels.get(&rule.kind.to_lowercase()).is_none_or(|level| level.0.is_some())
        };
        let rules: Vec<Rule> = inner.rules().iter().filter(is_on).cloned().collect();
        (!rules.is_empty())
            .then(|| Box::new(Chosen { inner, rules, choices: Arc::clone(&choices) }) as _)
    };
    detectors.into_iter().filter_map(choose).collect()
}

struct Chosen {
    inner: Box<dyn Detector>,
    rules: Vec<Rule>,
    choices: Arc<Choices>,
}

impl Detector for Chosen {
    fn rules(&self) -> &[Rule] {
        &self.rules
    }

    fn wants(&self) -> Signals {
        self.inner.wants() | Signals::OBJECT
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        let mut inner = self.inner.start(subject);
        let choices = Arc::clone(&self.choices);
        let subject = subject.clone();
        let mut labels = Value::NULL;
        let wanted = self.inner.wants();
        argus_core::probe(move |now, signal, sink| {
            if let Signal::Object(object) = signal {
                labels = object.body.at("metadata.labels").clone();
            }
            if !wanted.has(signal) {
                return;
            }
            inner.observe(
                now,
                signal,
                &mut Filter { choices: &choices, subject: &subject, labels: &labels, sink },
            );
        })
    }
}

struct Filter<'a> {
    choices: &'a Choices,
    subject: &'a Subject,
    labels: &'a Value,
    sink: &'a mut dyn Sink,
}

impl Sink for Filter<'_> {
    fn raise(&mut self, finding: Finding) {
        if self
            .choices
            .ignore
            .iter()
            .any(|ignore| ignore.covers(self.subject, self.labels, &finding))
        {
            return;
        }
        match self.choices.levels.get(&finding.kind.to_lowercase()) {
            Some(Level(None)) => {}
            // A note about something that was handled stays a note.
            Some(Level(Some(severity))) if finding.fires() => {
                self.sink.raise(finding.with_severity(*severity))
            }
            _ => self.sink.raise(finding),
        }
    }

    fn clear(&mut self, finding: &Finding) {
        self.sink.clear(finding);
    }

    fn note_unread(&mut self, what: &str) {
        self.sink.note_unread(what);
    }

    fn wake_at(&mut self, time: Timestamp) {
        self.sink.wake_at(time);
    }
}
