//! What names, texts and results mean. Every list of words lives in this folder.

pub(crate) mod answer;
pub(crate) mod deed;
pub(crate) mod edits;
pub(crate) mod failure;
pub(crate) mod fresh;
pub(crate) mod json;
pub(crate) mod names;
pub(crate) mod outcome;
pub(crate) mod phrases;
pub(crate) mod prose;
pub(crate) mod refusal;
pub(crate) mod testing;
pub(crate) mod tool;
pub(crate) mod work;

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($name:ident, $source:expr) => {
        #[allow(clippy::expect_used, reason = "a constant, which the tests compile")]
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));

        #[cfg(test)]
        #[allow(non_snake_case)]
        mod $name {
            #[test]
            fn compiles_and_needs_some_text() {
                assert!(!super::$name.is_match(""));
            }
        }
    };
}
pub(crate) use pattern;

/// The start of `text`, at most `bytes` long, without leading space.
pub(crate) fn head(text: &str, bytes: usize) -> &str {
    let text = text.trim_start();
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of `text`, at most `bytes` long, without trailing space.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    let text = text.trim_end();
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Every text and number in `value`.
pub(crate) fn leaves(value: &argus_core::Value) -> Vec<String> {
    let mut leaves = Vec::new();
    value.any(&mut |part| {
        if part.as_str().is_some() || part.as_f64().is_some() {
            leaves.push(part.to_string());
        }
        false
    });
    leaves
}

pattern!(
    TIMING,
    r"(?ix-u) \b \d+ (\.\d+)? \s? (ms|[un]s|s|secs?|seconds?|milliseconds?) \b | \b \d+m \s? \d+ (\.\d+)? s \b
      | \d{4}-\d\d-\d\d [T\s] \d\d:\d\d:\d\d [.,]\d+ | \b (chunk|request|trace)[\s_-]?id :? \s? [\w-]+"
);

/// `text` without the durations and request ids that differ between equal results.
pub(crate) fn without_timings(text: &str) -> std::borrow::Cow<'_, str> {
    TIMING.replace_all(text, "")
}
