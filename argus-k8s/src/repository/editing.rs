//! Replaces single values in YAML text, and leaves every other byte as it is.

use std::ops::Range;

use argus_core::{Change, Value};
use yamlpath::{Component, Document, Route};

use crate::heuristics::path::{self, Level, differences};

/// The place and content of each document. One that is not YAML is null.
pub(super) fn documents(text: &str) -> Vec<(Range<usize>, Value)> {
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut end = start;
    let mut places = Vec::new();
    for line in text[start..].split_inclusive('\n') {
        if line
            .strip_prefix("---")
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
        {
            places.push(start..end);
            start = end + line.len();
        }
        end += line.len();
    }
    places.push(start..end);
    places.into_iter().map(|place| (place.clone(), parse(&text[place]))).collect()
}

fn parse(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_default()
}

/// `text` with `changes` made to one of its documents.
pub(super) fn apply(text: &str, document: usize, changes: &[Change]) -> Result<String, String> {
    changes.iter().try_fold(text.to_owned(), |mut text, change| {
        let (place, content) =
            documents(&text).into_iter().nth(document).ok_or("the file has changed")?;
        let edited = replace(&text[place.clone()], &content, change)
            .map_err(|why| format!("`{}` {why}", path::short(&change.field)))?;
        text.replace_range(place, &edited);
        Ok(text)
    })
}

fn replace(text: &str, content: &Value, change: &Change) -> Result<String, &'static str> {
    let (levels, _) = path::resolve(content, &change.field)
        .filter(|(_, now)| **now == change.old)
        .ok_or("has another value in the file")?;
    let is_scalar =
        |value: &Value| !value.is_null() && value.address().is_none() || value.as_str().is_some();
    if !is_scalar(&change.old) || !is_scalar(&change.new) {
        return Err("needs more than one value replaced");
    }
    let component = |level| match level {
        Level::Key(key) => Component::from(key),
        Level::Index(index) => Component::from(index),
    };
    let route = Route::from(levels.into_iter().map(component).collect::<Vec<_>>());
    let document = Document::new(text).map_err(|_| "is in a file that cannot be parsed")?;
    let (from, to) = document
        .query_exact(&route)
        .ok()
        .flatten()
        .ok_or("is not written out in the file")?
        .location
        .byte_span;
    let before = text.get(..from);
    let old = text.get(from..to);
    let after = text.get(to..);
    let ((before, old), after) =
        before.zip(old).zip(after).ok_or("is not written out in the file")?;
    let json = serde_json::to_string(&change.new).unwrap_or_default();
    let in_the_same_style = match (old.chars().next(), change.new.as_str()) {
        (Some('\''), Some(new)) => format!("'{}'", new.replace('\'', "''")),
        (Some('"'), _) | (_, None) => json.clone(),
        (_, Some(new)) => new.to_owned(),
    };
    // Reading it back catches a plain `1.10` that became a number, and an anchor with other users.
    let is_exact = |edited: &String| match &differences("", content, &parse(edited))[..] {
        [only] => only.new == change.new && *path::get(&parse(edited), &change.field) == change.new,
        _ => false,
    };
    let mut tries =
        [in_the_same_style, json].into_iter().map(|new| format!("{before}{new}{after}"));
    tries.find(is_exact).ok_or("cannot be changed without changing something else")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn set(text: &str, document: usize, field: &str, new: &str) -> Result<String, String> {
        let old = documents(text)
            .get(document)
            .map(|(_, content)| path::get(content, field).clone())
            .unwrap_or_default();
        apply(text, document, &[Change { field: field.to_owned(), old, new: new.into() }])
    }

    #[test]
    fn only_the_value_changes() {
        let text = "\u{feff}# head\r\na: 1\r\n---\r\nc:\r\n- name: web  # the server\r\n  tag: x   # pinned\r\n";
        assert_eq!(set(text, 1, "c[web].tag", "y2"), Ok(text.replace("tag: x", "tag: y2")));
        assert_eq!(set(text, 1, "c[web].tag", "1.10"), Ok(text.replace("tag: x", "tag: \"1.10\"")));
        assert_eq!(set("a: {b: 'x'}\n", 0, "a.b", "it's"), Ok("a: {b: 'it''s'}\n".to_owned()));
    }

    #[test]
    fn a_shared_value_is_left_alone() {
        assert!(set("a: &x {b: old}\nc: *x\n", 0, "a.b", "new").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_stored_exactly_or_refused(noise in "[-a-c:#&*'\"{}\\[\\], \n|é]{0,24}", new in "[ -~é\n]{1,12}") {
            let text = format!("k: old # note\n{noise}");
            if let Ok(edited) = set(&text, 0, "k", &new) {
                prop_assert_eq!(documents(&edited)[0].1.get_str("k").map(str::to_owned), Some(new));
                prop_assert!(edited.ends_with(&text[6..]));
            }
        }
    }
}
