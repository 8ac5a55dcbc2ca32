//! What a watcher of subjects says is wrong now.

use std::collections::BTreeMap;

use argus_core::{Finding, Fingerprint, Forensics, Severity, Subject};
use serde::{Deserialize, Serialize};

use crate::{Circumstances, Recommendation};

const REMEMBERED_SOURCES: usize = 200;

/// One rule firing on one subject, however often.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Symptom {
    /// What it fires on. A pod's findings are its owner's.
    pub subject: Subject,
    /// The latest finding.
    pub finding: Finding,
    /// How often it has fired.
    pub occurrences: u64,
    /// The running count of each recent source (a pod or an event), so that hearing of
    /// one again adds nothing.
    sources: BTreeMap<String, u64>,
}

impl Symptom {
    /// A symptom that has not been counted yet.
    pub fn new(subject: Subject, finding: Finding) -> Self {
        Self { subject, finding, occurrences: 0, sources: BTreeMap::new() }
    }

    /// Notes that `source` has fired `total` times so far. It takes up to 200 sources.
    pub fn count(&mut self, source: &str, total: u64) {
        if self.sources.len() < REMEMBERED_SOURCES || self.sources.contains_key(source) {
            let known = self.sources.entry(source.to_owned()).or_default();
            self.occurrences = self.occurrences.saturating_add(total.saturating_sub(*known));
            *known = total.max(*known);
        }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.subject, &self.finding)
    }

    pub(crate) fn merge(&mut self, newer: &Symptom) {
        self.finding = newer.finding.clone();
        let unknown = newer.sources.keys().filter(|key| !self.sources.contains_key(*key)).count();
        let mut excess = (self.sources.len() + unknown).saturating_sub(REMEMBERED_SOURCES);
        self.sources.retain(|source, _| {
            let is_dropped = excess > 0 && !newer.sources.contains_key(source);
            excess -= usize::from(is_dropped);
            !is_dropped
        });
        newer.sources.iter().for_each(|(source, total)| self.count(source, *total));
    }
}

/// One root cause, with its symptoms and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fault {
    /// Faults with one key are one incident.
    pub key: String,
    /// What needs changing.
    pub subject: Subject,
    /// The workloads that suffer from it.
    pub workloads: Vec<Subject>,
    /// What was seen, on the subject and as consequences elsewhere.
    pub symptoms: Vec<Symptom>,
    /// Why it happens.
    pub forensics: Forensics,
    /// Where a fix belongs, and what it could be.
    pub recommendation: Recommendation,
    /// Since when, how bad, and after which changes.
    #[serde(flatten)]
    pub circumstances: Circumstances,
}

impl Fault {
    /// A diagnosis with no symptoms and no advice yet.
    pub fn new(key: impl Into<String>, subject: Subject, forensics: Forensics) -> Self {
        Self {
            key: key.into(),
            subject,
            workloads: Vec::new(),
            symptoms: Vec::new(),
            forensics,
            recommendation: Recommendation::default(),
            circumstances: Circumstances::default(),
        }
    }

    /// That of its worst symptom, but a warning at most while every pod that is wanted serves.
    pub fn severity(&self) -> Severity {
        let severities = self.symptoms.iter().map(|symptom| symptom.finding.severity);
        let worst = severities.max().unwrap_or(Severity::Warning);
        if self.circumstances.serves_in_full() { worst.min(Severity::Warning) } else { worst }
    }
}
