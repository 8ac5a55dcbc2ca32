//! Secrets that are written out in a text after their name: as JSON, YAML, a header, a variable,
//! a URL's parameter, a pair, XML or a flag.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::keys::Keys;
use super::names::{Mark, STEMS, looks_generated, without_scheme};

#[allow(clippy::expect_used, reason = "constants, which the tests compile")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static STEM: LazyLock<Regex> = LazyLock::new(|| pattern(&STEMS.join("|")));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w-]+"));
/// From the end of a name that is itself a value, to the value that goes with it.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i-u)^\\?["']?(?:,|\\n|\s|</\w+>)+<?\\?["']?value\\?["']?\s*[:=>]\s*"#)
});
/// Where the next parameter of a query, or setting of a connection string, begins.
static NEXT_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:&(?:amp;)?|[;,])[A-Za-z_][\w.-]*="));

/// What stands after a name in code and in documentation, in the place of a value.
const NOT_VALUES: &[&str] =
    &["", "none", "null", "nil", "true", "false", "str", "string", "required", "optional"];
/// No name or unquoted value is looked for further than this.
pub(super) const LONGEST_NAME: usize = 100;
pub(super) const LONGEST_VALUE: usize = 8192;

/// Adds the places in `text` of values that follow a secret name.
pub(super) fn find(text: &str, keys: &Keys, places: &mut Vec<Range<usize>>) {
    let candidates = if keys.has_patterns() { &WORD } else { &STEM };
    // This is several times quicker than a search that ignores case, and the offsets are the same.
    let lowered = text.to_ascii_lowercase();
    let mut from = 0;
    while let Some(found) = candidates.find_at(&lowered, from) {
        let word = word_around(text, found.range());
        from = word.end;
        let name = &text[word.clone()];
        let Some(mark) = keys.mark(name) else { continue };
        let written = Written { before: &text[..word.start], name, after: &text[word.end..], mark };
        if let Some(value) = written.value() {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            places.push(start..start + value.len());
            from = start + value.len();
        }
    }
}

fn word_around(text: &str, part: Range<usize>) -> Range<usize> {
    let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let bytes = text.as_bytes();
    let back = bytes[..part.start].iter().rev().take(LONGEST_NAME).take_while(is_inside).count();
    let start = part.start - back;
    // The `n` of an escaped line break is no part of the name.
    let is_escape = back > 0 && text[..start].ends_with('\\');
    start + usize::from(is_escape)
        ..part.end + bytes[part.end..].iter().take_while(is_inside).count()
}

/// A secret name, and the text around it.
struct Written<'t> {
    before: &'t str,
    name: &'t str,
    after: &'t str,
    mark: Mark,
}

impl<'t> Written<'t> {
    fn value(&self) -> Option<&'t str> {
        let after = &self.after[..self.after.floor_char_boundary(LONGEST_VALUE)];
        if self.before.ends_with(['?', '&']) && after.starts_with('=') {
            let value = until(&after[1..], |c| c.is_whitespace() || "&#\"'<>\\".contains(c));
            return (self.name != "key" || looks_generated(value)).then_some(value);
        }
        let unquoted = after.trim_start_matches(['\\', '"', '\'']);
        let is_quoted = unquoted.len() < after.len() && !after.starts_with("\\n");
        let rest = unquoted.trim_start_matches([' ', '\t', ']']);
        let value = if let Some(lead) = NAMED_VALUE.find(after) {
            let rest = &after[lead.end()..];
            quoted(rest).unwrap_or(until(line(rest), |c| c == '<'))
        } else if let Some(rest) = ["=>", ":=", "="].iter().find_map(|s| rest.strip_prefix(s)) {
            self.assigned(rest)?
        } else if let Some(rest) = rest.strip_prefix(':') {
            self.after_colon(rest, is_quoted)?
        } else if let Some(rest) = rest.strip_prefix(',').filter(|_| is_quoted) {
            self.second_of_pair(rest)?
        } else if self.is_opening_tag() {
            let inside = after.split_once('>')?.1.trim_start_matches("<![CDATA[");
            inside.split_once("</")?.0.trim_end_matches("]]>").trim()
        } else {
            self.after_space(after)?
        };
        let is_value = !NOT_VALUES.iter().any(|word| value.eq_ignore_ascii_case(word));
        let is_secret =
            self.mark >= Mark::Scalar || self.mark == Mark::IfGenerated && looks_generated(value);
        (is_value && is_secret).then_some(value)
    }

    /// Whether only indentation, or the marks of a list or a verbose log, come before the name.
    fn starts_a_line(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t', '-', '>', '<', '*']);
        let before = before.strip_suffix("export").unwrap_or(before);
        before.is_empty() || before.ends_with(['\n', '\r']) || before.ends_with("\\n")
    }

    fn is_opening_tag(&self) -> bool {
        let before = self.before.strip_suffix(':');
        let before = before.map(|prefixed| prefixed.trim_end_matches(char::is_alphanumeric));
        before.unwrap_or(self.before).ends_with('<')
    }

    fn assigned(&self, rest: &'t str) -> Option<&'t str> {
        let rest = rest.trim_start_matches([' ', '\t']);
        if let Some(value) = quoted(rest) {
            return Some(value);
        }
        if self.starts_a_line() && !self.name.contains(char::is_lowercase) {
            return Some(until(line(rest), char::is_whitespace));
        }
        let word = word(rest);
        let end = NEXT_PARAMETER.find(word).map_or(word.len(), |next| next.start());
        // A comparison, or a call such as `os.getenv("KEY")`.
        let is_code = word.starts_with('=') || word.ends_with(['(', '[']) || word.ends_with("()");
        (!is_code).then(|| without_punctuation(&word[..end]))
    }

    fn after_colon(&self, rest: &'t str, is_quoted: bool) -> Option<&'t str> {
        let rest = rest.trim_start_matches([' ', '\t']);
        if let Some(value) = quoted(rest) {
            return Some(value);
        }
        if is_quoted {
            let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
            return is_number.then(|| until(rest, |c| !c.is_ascii_digit()));
        }
        let whole = line(rest).trim_end();
        if self.starts_a_line() {
            let is_block = matches!(whole, "|" | "|-" | ">" | ">-");
            return Some(if is_block {
                block(&rest[whole.len()..])
            } else {
                without_scheme(whole)
            });
        }
        // In prose, "your password: choose a long one" assigns nothing.
        let value = without_scheme(whole);
        let first = word(value);
        let is_prose = first.chars().all(char::is_alphabetic) && first.len() < value.len();
        (!is_prose || value.len() < whole.len()).then(|| without_punctuation(first))
    }

    fn second_of_pair(&self, rest: &'t str) -> Option<&'t str> {
        let opening = self.before.trim_end_matches(['\\', '"', '\'', 'b']).trim_end();
        let value = quoted(rest.trim_start())?;
        let is_field = value.chars().all(|c| c.is_lowercase() || c == '_');
        let is_pair = opening.ends_with('(') || opening.ends_with('[') && !is_field;
        (is_pair || self.name.starts_with('-')).then_some(value)
    }

    /// A flag's value, or one in a sentence: "the password is hunter22".
    fn after_space(&self, after: &'t str) -> Option<&'t str> {
        let rest = after.strip_prefix([' ', '\t'])?.trim_start_matches(' ');
        if self.name.starts_with('-') {
            return quoted(rest).or(Some(word(rest))).filter(|value| !value.starts_with('-'));
        }
        // In `secret "tls-2024" not found`, that is its name.
        let is_object = ["secret", "secrets"].iter().any(|s| self.name.eq_ignore_ascii_case(s));
        let rest = rest.strip_prefix("is ").or((!is_object).then_some(rest))?;
        let value = without_punctuation(word(rest));
        quoted(rest).or(looks_generated(value).then_some(value))
    }
}

fn until(text: &str, is_end: impl Fn(char) -> bool) -> &str {
    &text[..text.find(is_end).unwrap_or(text.len())]
}

/// Up to a line break, also one that is escaped.
fn line(text: &str) -> &str {
    let real = until(text, |c| matches!(c, '\n' | '\r'));
    ["\\r", "\\n"].iter().fold(real, |line, escape| line.split(escape).next().unwrap_or(line))
}

fn word(text: &str) -> &str {
    line(until(text, |c| c.is_whitespace() || matches!(c, '"' | '\'' | '`')))
}

fn without_punctuation(word: &str) -> &str {
    word.trim_end_matches([',', ';', ':', '.', ')', '}', '\\'])
}

/// The indented lines of a YAML block.
fn block(text: &str) -> &str {
    let text = text.trim_start_matches(['\r', '\n']);
    let indent = &text[..text.len() - text.trim_start_matches(' ').len()];
    let lines = text.split_inclusive('\n').take_while(|line| line.starts_with(indent));
    text[..lines.map(str::len).sum()].trim()
}

/// The text between quotes, which may themselves be escaped, as in JSON inside JSON.
fn quoted(text: &str) -> Option<&str> {
    let text = text.strip_prefix('b').filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(text);
    let escapes = text.len() - text.trim_start_matches('\\').len();
    let quote = text[escapes..].chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let inside = until(&text[escapes + 1..], |c| c == '\n');
    let escapes_before = |at: usize| at - inside[..at].trim_end_matches('\\').len();
    let mut quotes = inside.match_indices(quote).map(|(at, _)| at);
    let end = quotes.find(|at| escapes_before(*at) % (2 * escapes + 2) == escapes);
    Some(end.map_or(inside, |at| &inside[..at - escapes]))
}
