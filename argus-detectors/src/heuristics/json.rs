//! Texts that are meant as JSON, and are not.

use super::pattern;

pattern!(OPENING, r#"^(\[\s*)?\{\s*("[^"\n]*"|'[^'\n]*'|\w+)\s*:"#);

const LONGEST_PREAMBLE: usize = 60;

fn without_fence(text: &str) -> &str {
    let text = text.trim_start();
    text.strip_prefix("```json").unwrap_or(text).trim_start()
}

/// Whether `text` starts as an object, or a list of them.
pub(crate) fn opens_an_object(text: &str) -> bool {
    OPENING.is_match(without_fence(text))
}

/// Whether `text` starts as only JSON does.
pub(crate) fn is_surely_meant(text: &str) -> bool {
    let start = without_fence(text).trim_start_matches(['[', '{', ' ', '\n']);
    opens_an_object(text) && start.starts_with('"')
}

/// What is wrong with a whole object, or a list of them. A line before it, and words after it,
/// do not count.
pub(crate) fn syntax_error(text: &str) -> Option<String> {
    let fence = super::head(text, LONGEST_PREAMBLE).find("```json");
    let text = &text.trim_start()[fence.unwrap_or(0)..];
    let json = opens_an_object(text).then(|| without_fence(text))?;
    let error =
        serde_json::Deserializer::from_str(json).into_iter::<serde_json::Value>().next()?.err()?;
    (!is_cut_off(text)).then(|| error.to_string())
}

pub(crate) fn is_cut_off(text: &str) -> bool {
    let text = without_fence(text);
    let opens =
        text.strip_prefix(['{', '[']).is_some_and(|rest| rest.trim_start().starts_with(['"', '{']));
    if !opens {
        return false;
    }
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut escaped = false;
    for byte in text.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return false;
        }
    }
    true
}
