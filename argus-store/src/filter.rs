//! Which runs a question is about.

use argus_core::{Outcome, Timestamp};
use serde::{Deserialize, Serialize};

use crate::db::{Conditions, Result, cells};
use crate::runs::indexed;
use crate::{Store, StoreError};

const MOST_WORDS: usize = 100;
const MOST_CONDITIONS: usize = 20;

/// Which runs. Each must meet everything that is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// Only this graph's.
    pub graph: Option<String>,
    /// Only this thread's.
    pub thread_id: Option<String>,
    /// Only those of the job that stored a run last.
    pub last_job: bool,
    /// Only those that started at this time or later.
    pub since: Option<Timestamp>,
    /// Only those that started before this time.
    pub until: Option<Timestamp>,
    /// Only those in which a detection fired.
    pub failed: bool,
    /// Only those with all these words in their messages, tool calls, names, metadata or alarms.
    pub search: Option<String>,
    /// Only those whose metadata has each `KEY=VALUE`.
    #[serde(rename = "where")]
    pub metadata: Vec<String>,
    /// Only this release's. The start of a commit is enough.
    pub release: Option<String>,
    /// Only those in which this rule fired.
    pub rule: Option<String>,
    /// Only those that called this tool.
    pub tool: Option<String>,
    /// Only those with this label.
    pub outcome: Option<Outcome>,
    /// Only those whose root cause is this node or tool.
    pub blamed: Option<String>,
    /// Only those that count for the incident with this id.
    pub incident: Option<String>,
    /// Leave out replays, as every sum does.
    pub no_replays: bool,
}

impl Filter {
    /// Whether the table `runs` can answer it, which needs no facts to have been filled in.
    pub fn is_basic(&self) -> bool {
        let Self { graph, thread_id, since, until, failed, .. } = self.clone();
        *self == Self { graph, thread_id, since, until, failed, ..Self::default() }
    }
}

fn invalid<T>(why: String) -> Result<T> {
    Err(StoreError::Invalid(why))
}

impl Store {
    /// `filter` as conditions on a table called `f`.
    pub(crate) fn conditions<'a>(&self, filter: &'a Filter) -> Result<Conditions<'a>> {
        if filter.outcome == Some(Outcome::Unknown) {
            return invalid("`outcome` must be pass or fail".to_owned());
        } else if filter.metadata.len() > MOST_CONDITIONS {
            return invalid(format!("give `where` at most {MOST_CONDITIONS} times"));
        }
        let (job, id) = if filter.last_job { self.last_job()? } else { (None, None) };
        let uses = |kind| {
            format!(
                "EXISTS (SELECT 1 FROM run_uses WHERE seq = f.seq AND kind = '{kind}' AND name = ?)"
            )
        };
        let mut conditions = Conditions::default()
            .and("f.job = ?", job)
            .and("f.id = ?", id)
            .and("f.graph = ?", filter.graph.as_deref().map(indexed))
            .and("f.thread_id = ?", filter.thread_id.as_deref().map(indexed))
            .and("f.started_at >= ?", filter.since)
            .and("f.started_at < ?", filter.until)
            .and("f.failing = ?", filter.failed.then_some(true))
            .and("f.release = ?", filter.release.as_ref().map(|it| self.release(it)).transpose()?)
            .and(&uses("rule"), filter.rule.as_ref().map(|rule| rule.trim().to_lowercase()))
            .and("f.blamed = ?", filter.blamed.as_deref().map(indexed))
            .and("f.is_replay = ?", filter.no_replays.then_some(false))
            .and(
                "f.id IN (SELECT run_id FROM failures WHERE cause = (SELECT cause FROM incidents WHERE id = ?))",
                filter.incident.as_deref(),
            )
            .and(&uses("tool"), filter.tool.as_deref().map(indexed))
            .and(
                "f.id IN (SELECT run_id FROM labels WHERE outcome = ?)",
                filter.outcome.map(|outcome| outcome.to_string()),
            );
        for pair in &filter.metadata {
            let Some((key, value)) = pair.split_once('=').filter(|(key, _)| !key.is_empty()) else {
                return invalid(format!("`where` takes KEY=VALUE, not `{pair}`"));
            };
            // Python writes `True`, and JSON `true`.
            let flag = ["True", "False"].into_iter().find(|it| it.eq_ignore_ascii_case(value));
            let sql = "f.seq IN (SELECT seq FROM run_attributes WHERE key = ? AND value IN (?, ?))";
            conditions = conditions.with(sql, cells![indexed(key), indexed(value), flag]);
        }
        match &filter.search {
            Some(text) if !text.trim().is_empty() => self.with_words(conditions, text),
            _ => Ok(conditions),
        }
    }

    fn with_words<'a>(&self, conditions: Conditions<'a>, text: &str) -> Result<Conditions<'a>> {
        let words = argus_fleet::words_in(text);
        if words.is_empty() {
            return Ok(conditions.with("1 = 0", &[]));
        } else if words.len() > MOST_WORDS {
            return invalid(format!("a search may have {MOST_WORDS} words; leave some out"));
        }
        self.index_waiting_runs()?;
        // A word has only letters and digits, so it cannot leave its quotes.
        let (sql, words) = self.db.either(
            ("run_words MATCH ?", format!("\"{}\"", words.join("\" \""))),
            ("words @> string_to_array(?, ' ')", words.join(" ")),
        );
        Ok(conditions
            .and(&format!("f.seq IN (SELECT rowid FROM run_words WHERE {sql})"), Some(words)))
    }

    /// The release that is `given`, or the one commit that starts with it.
    pub fn release(&self, given: &str) -> Result<String> {
        let name = indexed(given.trim());
        let sql = "SELECT (SELECT min(release) FROM run_facts WHERE release >= $1 AND release < $2),
                          (SELECT max(release) FROM run_facts WHERE release >= $1 AND release < $2)";
        let row = self.db.first(sql, cells![name, format!("{name}\u{10ffff}")])?;
        let (first, last) = row.as_ref().map_or(("", ""), |row| (row.text(0), row.text(1)));
        let is_commit = first.len() >= 40 && first.bytes().all(|byte| byte.is_ascii_hexdigit());
        let what = "release";
        let id = given.to_owned();
        match () {
            () if !name.is_empty() && (first == name || is_commit && first == last) => {
                Ok(first.into())
            }
            () if is_commit => Err(StoreError::Ambiguous { what, id }),
            () => Err(StoreError::NotFound { what, id }),
        }
    }

    /// The job that stored a run last, or else that run's id, if it was part of no job.
    fn last_job(&self) -> Result<(Option<String>, Option<String>)> {
        let sql = "SELECT job, id FROM run_facts ORDER BY stored_at DESC LIMIT 1";
        Ok(match self.db.first(sql, &[])? {
            Some(row) if row.text(0).is_empty() => (None, Some(row.text(1).to_owned())),
            row => (row.map(|row| row.text(0).to_owned()), None),
        })
    }
}
