use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Finding;

/// What is being watched: a graph, a mission or a cluster object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Subject {
    /// The cluster, for a cluster object.
    pub cluster: Option<String>,
    /// The namespace, for a namespaced object.
    pub namespace: Option<String>,
    /// `Graph`, `Mission`, or a Kubernetes kind.
    pub kind: String,
    /// Its name.
    pub name: String,
}

impl Subject {
    /// A subject outside any cluster.
    pub fn new(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self { cluster: None, namespace: None, kind: kind.into(), name: name.into() }
    }

    /// An object in a cluster.
    pub fn object(cluster: &str, namespace: Option<&str>, kind: &str, name: &str) -> Self {
        Self {
            cluster: Some(cluster.to_owned()),
            namespace: namespace.map(str::to_owned),
            ..Self::new(kind, name)
        }
    }

    /// An agent graph.
    pub fn graph(name: impl Into<String>) -> Self {
        Self::new("Graph", name)
    }
}

/// `Deployment shop/web`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

/// The identity of a fault: the same whenever one rule fires on one part of one subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// The fingerprint of `finding` on `subject`. Steps, times and wording do not count.
    pub fn of(subject: &Subject, finding: &Finding) -> Self {
        let parts = [
            subject.cluster.as_deref(),
            subject.namespace.as_deref(),
            Some(&subject.kind),
            Some(&subject.name),
            Some(&finding.kind),
            finding.node.as_deref(),
            finding.field.as_deref(),
        ];
        // These count only where they are set, so that stored fingerprints without them still match.
        let more = [finding.tool.as_deref(), finding.agent.as_deref()];
        let parts = parts.into_iter().chain(more.into_iter().filter(|_| more != [None, None]));
        Self(parts.fold(0, |seed, part| xxh3_64_with_seed(part.unwrap_or("").as_bytes(), seed)))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
