//! Values as a person reads them.

use std::fmt;

use super::{Kind, Value};

const BRIEF_CHARS: usize = 100;

/// The first line of `text`, cut to at most `limit` characters, with `…` where more followed.
///
/// The cut falls between words where it can, so that half a credential is never quoted.
pub fn excerpt(text: &str, limit: usize) -> String {
    let text = text.trim();
    let mut characters = text.char_indices().enumerate();
    let Some((_, (end, next))) =
        characters.find(|(count, (_, c))| *count == limit || matches!(c, '\n' | '\r'))
    else {
        return text.to_owned();
    };
    let head = &text[..end];
    let whole_words = match head.rsplit_once(' ') {
        Some((before, _)) if !next.is_whitespace() => before,
        _ => head,
    };
    format!("{whole_words}…")
}

/// `text` with control characters, line breaks and direction overrides written as escapes, so
/// that it is safe in a terminal or a log.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

impl Value {
    /// One short line for a message.
    pub fn brief(&self) -> String {
        match self.read() {
            Some(text) => format!("\"{}\"", excerpt(&text, BRIEF_CHARS)),
            None => {
                let mut line = String::new();
                self.write_brief(&mut line);
                line
            }
        }
    }

    fn write_brief(&self, line: &mut String) {
        let (open, close) = match self.kind() {
            Kind::List => ('[', ']'),
            Kind::Map => ('{', '}'),
            Kind::Text => return line.push_str(&self.brief()),
            _ => return line.push_str(&self.to_string()),
        };
        line.push(open);
        for (index, child) in self.children().enumerate() {
            if index > 0 {
                line.push_str(", ");
            }
            if line.len() > BRIEF_CHARS {
                line.push('…');
                break;
            }
            if let Some((key, _)) = self.entry(index) {
                line.push_str(&excerpt(key, BRIEF_CHARS));
                line.push_str(": ");
            }
            child.write_brief(line);
        }
        line.push(close);
    }
}

/// Text as it is, other scalars as Python writes them, and containers in brief.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = self.read() {
            f.write_str(&text)
        } else if let Some(what) = self.as_placeholder() {
            write!(f, "[UNRECORDED: {what}]")
        } else if let Some(flag) = self.as_bool() {
            f.write_str(if flag { "True" } else { "False" })
        } else if let Some(whole) = self.as_i64() {
            write!(f, "{whole}")
        } else if let Some(number) = self.as_f64() {
            write!(f, "{number:?}")
        } else if self.is_null() {
            f.write_str("None")
        } else {
            f.write_str(&self.brief())
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.brief())
    }
}
