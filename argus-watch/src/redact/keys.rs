//! Which parts of some data hold secrets, by the built-in names and by `redact_keys`.

use argus_core::{Kind, Value};
use globset::{GlobBuilder, GlobSet};

use super::names::{self, Mark, looks_generated};

/// The `redact_keys` globs.
pub(super) struct Keys {
    globs: GlobSet,
    /// Whether some glob looks at more than the last key of a path.
    spans_levels: bool,
    /// The globs for a single key.
    last_parts: GlobSet,
    /// The same without separators, so that `pass_code` finds `PassCode` and `--pass-code`.
    run_together: GlobSet,
}

fn compile(patterns: impl Iterator<Item = impl AsRef<str>>) -> GlobSet {
    // The options have checked each glob.
    let globs = patterns
        .filter_map(|pattern| GlobBuilder::new(&pattern.as_ref().to_lowercase()).build().ok());
    GlobSet::new(globs).unwrap_or_default()
}

fn run_together(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_lowercase()
}

impl Keys {
    pub(super) fn new(patterns: &[String]) -> Self {
        // `*.secret` means a `secret` at any depth, the top included.
        let patterns = patterns
            .iter()
            .map(|pattern| pattern.trim_start_matches("**.").trim_start_matches("*."));
        let single = patterns.clone().filter(|pattern| !pattern.contains('.'));
        let literal = single.clone().filter(|pattern| !pattern.contains(['*', '?', '[']));
        Self {
            globs: compile(patterns.clone()),
            spans_levels: patterns.clone().any(|pattern| pattern.contains('.')),
            last_parts: compile(single),
            run_together: compile(literal.map(run_together)),
        }
    }

    pub(super) fn has_patterns(&self) -> bool {
        !self.globs.is_empty()
    }

    /// Whether what is redacted inside a value depends on where the value is.
    pub(super) fn spans_levels(&self) -> bool {
        self.spans_levels
    }

    pub(super) fn is_named_by_user(&self, key: &str) -> bool {
        self.has_patterns()
            && (self.last_parts.is_match(key.to_lowercase().replace('-', "_"))
                || self.last_parts.is_match(key.to_lowercase())
                || self.run_together.is_match(run_together(key)))
    }

    pub(super) fn mark(&self, key: &str) -> Option<Mark> {
        if self.is_named_by_user(key) { Some(Mark::Always) } else { names::mark(key) }
    }

    fn marks(&self, key: &str, value: &Value) -> bool {
        let is_generated = |value: &Value| value.as_str().is_some_and(looks_generated);
        match (self.mark(key), value.kind()) {
            (_, Kind::Null) => false,
            (_, Kind::Bool) => self.is_named_by_user(key),
            (Some(Mark::Always), _) => true,
            (Some(Mark::Scalar), kind) => kind != Kind::Map,
            (Some(Mark::IfGenerated), _) => {
                is_generated(value) || value.children().any(is_generated)
            }
            _ => false,
        }
    }

    /// Whether the entry of `map` at the end of `path` is a secret.
    pub(super) fn covers(&self, path: &[&str], map: &Value, value: &Value) -> bool {
        let Some(key) = path.last() else { return false };
        // As in `{"name": "Authorization", "value": "..."}`.
        let name = || map.entries().find(|(key, _)| is_any(key, &["name", "key"]))?.1.as_str();
        self.marks(key, value)
            || is_any(key, &["value"]) && name().is_some_and(|name| self.marks(name, value))
            || self.spans_levels
                && !value.is_null()
                && (0..path.len())
                    .any(|from| self.globs.is_match(path[from..].join(".").to_lowercase()))
    }

    /// Whether an item follows its name, as in `("Authorization", "...")` or `["--token", "..."]`.
    pub(super) fn covers_item(&self, list: &Value, index: usize) -> bool {
        let before = index.checked_sub(1).and_then(|index| list.item(index));
        let before = before.filter(|name| name.series().is_none()).and_then(Value::as_str);
        let Some((name, value)) = before.zip(list.item(index)) else { return false };
        if name.starts_with('-') {
            let is_flag = value.as_str().is_some_and(|text| text.starts_with("--"));
            return !name.contains(['=', ' '])
                && !is_flag
                && self.mark(name) >= Some(Mark::IfGenerated);
        }
        // `["password", "email"]` is a list of fields.
        let is_word =
            || value.read().is_some_and(|text| text.chars().all(|c| c.is_lowercase() || c == '_'));
        let is_pair = list.len() == 2 && (list.class() == Some("builtins:tuple") || !is_word());
        is_pair && !name.contains(' ') && self.marks(name, value)
    }

    /// A number that differs between paths only if what they redact could differ.
    pub(super) fn place(&self, path: &[&str]) -> u64 {
        use std::hash::BuildHasher;
        if self.spans_levels() { rustc_hash::FxBuildHasher.hash_one(path) } else { 0 }
    }
}

fn is_any(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| key.eq_ignore_ascii_case(name))
}
