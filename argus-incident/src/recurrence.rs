//! What an agent's incident knows of its runs. All of it is counted anew from the stored runs,
//! so one that comes twice or late counts once.

use argus_core::{Category, Forensics, Rule, Severity, Subject, Timestamp, excerpt};
use serde::{Deserialize, Serialize};

use crate::cause::IN_THE_CODE;
use crate::hashed::digest_of;
use crate::{Cause, Fault, Symptom};

static REGRESSION: Rule =
    Rule::new("regression", Category::Custom, "A release does worse than the one before", "");

/// A failure that recurs across an agent's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Recurrence {
    /// What its runs share.
    pub cause: Cause,
    /// The entry of the `ignore` option that leaves out its findings.
    pub ignore: String,
    /// The release of its first run.
    pub first_release: Option<String>,
    /// How many threads it reached.
    pub conversations: u64,
    /// How many users it reached.
    pub users: u64,
    /// The ids of its latest runs.
    pub examples: Vec<String>,
    /// How many clean runs in a row end it.
    pub clean_runs_needed: u64,
    /// How often it has come back.
    pub regressions: u32,
    /// Whether it has become much more frequent since it opened, or came back.
    pub has_surged: bool,
    /// Runs that were dropped before the store kept count of them.
    pub earlier_runs: u64,
    /// Its share of the graph's runs over time. Filled in when one incident is asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rate: Vec<Period>,
    /// What its runs have that others lack, in sentences. Filled in likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_common: Vec<String>,
}

impl Recurrence {
    /// One whose runs have not been counted yet.
    pub fn of(cause: Cause) -> Self {
        Self { ignore: cause.ignore_entry(), cause, ..Self::default() }
    }
}

/// The runs that started in one span of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Period {
    /// Its start.
    pub from: Timestamp,
    /// How many there were.
    pub runs: u64,
    /// How many of them failed.
    pub failed: u64,
    /// The mean cost of those that have one.
    #[serde(default)]
    pub mean_cost_usd: Option<f64>,
    /// Their mean tokens.
    #[serde(default)]
    pub mean_tokens: f64,
    /// Their mean time.
    #[serde(default)]
    pub mean_ms: f64,
}

/// The runs of one cause, as they are stored now.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Count {
    /// How many there are.
    pub runs: u64,
    /// When the first and the last started.
    pub seen: Option<(Timestamp, Timestamp)>,
    /// See [`Recurrence::first_release`].
    pub first_release: Option<String>,
    /// See [`Recurrence::conversations`].
    pub conversations: u64,
    /// See [`Recurrence::users`].
    pub users: u64,
    /// See [`Recurrence::examples`].
    pub examples: Vec<String>,
    /// The fault as the latest shows it.
    pub fault: Option<Fault>,
    /// The clean runs through its node or tool since the last.
    pub clean_runs: u64,
    /// See [`Recurrence::clean_runs_needed`].
    pub clean_runs_needed: u64,
    /// Whether it had ended, and begun again, since it was last counted.
    pub had_ended: bool,
    /// If it has become much more frequent: from what share of runs to what, in words.
    pub surge: Option<String>,
}

/// A release that does worse than the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Regression {
    /// The release before.
    pub before: String,
    /// The one that does worse.
    pub after: String,
    /// How many of its runs it took to show that.
    pub runs: u64,
    /// The ids of runs that show it.
    pub examples: Vec<String>,
}

impl Regression {
    /// The fault of `graph`, from a sentence for each thing that is `worse` and each likely cause.
    pub fn fault(&self, graph: &str, worse: &[String], causes: &[String]) -> Fault {
        let Self { before, after, .. } = self;
        let mut forensics = Forensics::default();
        let said = format!("The release {after} does worse than {before}. {}", worse.join(" "));
        forensics.root_cause.explanation = excerpt(&said, 399);
        forensics.confidence = 0.9;
        let key = format!("release-{}", &digest_of(&(graph, after))[..16]);
        let mut fault = Fault::new(key, Subject::graph(graph), forensics);
        let symptom =
            |said| Symptom::new(Subject::graph(graph), REGRESSION.finding(Severity::Warning, said));
        fault.symptoms.extend(worse.iter().map(symptom));
        let advice = &mut fault.recommendation;
        advice.reasons.push(IN_THE_CODE.to_owned());
        advice.guidance.extend(causes.iter().cloned());
        advice.guidance.push(format!("It resolves once a later release does as well as {before}."));
        advice
            .commands
            .extend(shlex::try_join(["argus", "compare", before, after, "--graph", graph]).ok());
        fault
    }
}
