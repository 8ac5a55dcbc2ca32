//! A diff as labelled rows of text, for a terminal or a page to lay out.

use std::borrow::Cow;

use argus_core::Change;

use crate::diff::{Diff, StepDiff};

/// How many characters of two texts are shown before they part.
const LEAD: usize = 20;

/// One thing that differs between two runs.
#[derive(Debug)]
#[non_exhaustive]
pub struct DiffRow {
    /// What differs, such as `outcome` or `given query`.
    pub label: String,
    /// How it is in the first run, and in the second.
    pub sides: [String; 2],
}

impl Diff {
    /// How the runs' inputs differ, with each value cut to about `limit` characters.
    pub fn input_rows(&self, limit: usize) -> Vec<DiffRow> {
        rows_of("", &self.input, limit)
    }
}

impl StepDiff {
    /// All that differs in the step, with each value cut to about `limit` characters.
    pub fn rows(&self, limit: usize) -> Vec<DiffRow> {
        let mut rows = rows_of("given ", &self.input, limit);
        if let Some(outcome) = &self.outcome {
            rows.push(DiffRow { label: "outcome".to_owned(), sides: outcome.clone() });
        }
        rows.extend(rows_of("call of ", &self.calls, limit));
        rows.extend(rows_of("", &self.update, limit));
        if let Some(routes) = &self.routes {
            let sides = routes.each_ref().map(|nodes| nodes.join(", "));
            rows.push(DiffRow { label: "next".to_owned(), sides });
        }
        rows
    }
}

fn rows_of(prefix: &str, changes: &[Change], limit: usize) -> Vec<DiffRow> {
    let row = |change: &Change| DiffRow {
        label: format!("{prefix}{}", change.field),
        sides: contrast(change, limit),
    };
    changes.iter().map(row).collect()
}

/// A change's old and new value, each in about `limit` characters. Texts are shown from where
/// they part, so that the two never look alike.
fn contrast(change: &Change, limit: usize) -> [String; 2] {
    let texts = change.old.read().zip(change.new.read());
    let shared = |(old, new): &(Cow<'_, str>, Cow<'_, str>)| {
        old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count()
    };
    let shared = texts.as_ref().map_or(0, shared);
    let skipped = if shared < limit / 2 { 0 } else { shared.saturating_sub(LEAD) };
    [&change.old, &change.new].map(|value| {
        let (text, quote) = match value.read() {
            Some(text) => (text, "\""),
            None => (value.to_string().into(), ""),
        };
        let mut rest = text.chars().skip(skipped);
        let shown: String = rest.by_ref().take(limit).collect();
        let [before, after] =
            [skipped > 0, rest.next().is_some()].map(|it| if it { "…" } else { "" });
        format!("{quote}{before}{shown}{after}{quote}")
    })
}
