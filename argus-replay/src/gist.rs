//! What a request tells a model, reduced to what must be the same for a reply to fit it.
//!
//! Punctuation does not count, since each framework writes data in its own way. Nor do ids and
//! times, which are new in every run.

use std::sync::{Arc, LazyLock};

use argus_core::{Kind, Message, Part, Role, Value};
use regex::Regex;

#[allow(clippy::expect_used, reason = "a constant, which the tests compile")]
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?<hidden> \[REDACTED\] | \[TRUNCATED[^\]]*\] )
      | (?<key> (?-u: \b (?: \w*_id | id | \w+Id | \w+_at | timestamp | elapsed\w* | duration\w* ) ) )
        ["']? \s* [:=] \s* ["']? (?<named> (?-u: [\w:.+-]* \d (?: [\w:.+-]* \w )? ) )
      | (?<fresh> (?-u:
            \b [[:xdigit:]]{8} (?: - [[:xdigit:]]{4} ){3} - [[:xdigit:]]{12}
          | \d{4}-\d\d-\d\d (?: [T\x20] \d\d:\d\d (?: :\d\d (?: \.\d+ )? )? (?: Z | [+-]\d\d:?\d\d )? )?
          | \b \d\d?:\d\d (?: :\d\d (?: \.\d+ )? )?
          | \b 1\d{9} (?: \d{3} )? (?: \.\d+ )? \b
          | \b \d+ (?: \.\d+ )? \x20? (?: ms | s ) \b
        ) )
      | -? [0-9]+ \. [0-9]+ | - [0-9]+ | [\p{Alphabetic}\p{N}]+
    "#;
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Clone, Debug)]
enum Token {
    Word(String),
    /// An id or a time.
    Fresh(String),
    /// Any number of tokens, which were redacted or cut.
    Hidden,
}

/// One text that the program wrote, or one tool's result.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    /// For a result: the id of its call.
    pub(crate) call: Option<String>,
    tokens: Arc<[Token]>,
}

/// A recorded id or time, and the one that stands in its place now.
pub(crate) type Renamed = Vec<(String, String)>;

/// The parts of `message` that the program supplied. What the model said is played back.
pub(crate) fn segments(message: &Message) -> Vec<Segment> {
    let segment = |part: &Part| match part {
        Part::Text { text } if message.role != Role::Assistant => {
            Some(Segment::of(text)).filter(|segment| !segment.tokens.is_empty())
        }
        Part::ToolResult { id, content, .. } => {
            Some(Segment { call: Some(id.clone()), ..Segment::of(content) })
        }
        _ => None,
    };
    message.parts.iter().filter_map(segment).collect()
}

impl Segment {
    pub(crate) fn of(value: &Value) -> Self {
        let mut text = String::new();
        write_out(value, &mut text);
        let mut tokens = Vec::new();
        for found in TOKENS.captures_iter(&text) {
            tokens.extend(found.name("key").map(|key| word(key.as_str())));
            tokens.push(match found.name("named").or(found.name("fresh")) {
                Some(fresh) => Token::Fresh(fresh.as_str().to_owned()),
                None if found.name("hidden").is_some() => Token::Hidden,
                None => word(&found[0]),
            });
        }
        Self { call: None, tokens: tokens.into() }
    }

    /// Whether `sent` says what this recorded segment says, and under which new ids.
    pub(crate) fn matches(&self, sent: &Self) -> Option<Renamed> {
        glob(&self.tokens, &sent.tokens)
    }

    /// The same, for a framework that writes results into texts of its own.
    pub(crate) fn all_occur_in(recorded: &[&Self], sent: &[Message]) -> Option<Renamed> {
        let mut pattern = vec![Token::Hidden];
        for segment in recorded {
            pattern.extend(segment.tokens.iter().cloned().chain([Token::Hidden]));
        }
        let texts = sent.iter().filter(|message| message.role != Role::System).map(Message::text);
        glob(&pattern, &texts.flat_map(|text| Self::of(&text).tokens.to_vec()).collect::<Vec<_>>())
    }
}

fn word(text: &str) -> Token {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_random = text.is_ascii() && digits < text.len() && (is_hex || text.len() >= 16);
    match text.to_lowercase() {
        _ if digits > 0 && is_random => Token::Fresh(text.to_owned()),
        // Python's word for it.
        none if none == "none" => Token::Word("null".to_owned()),
        lower => Token::Word(lower),
    }
}

/// Data, and a text that holds it as JSON, come out alike.
fn write_out(value: &Value, out: &mut String) {
    match (value.kind(), value.as_str()) {
        (Kind::Map, _) => value.entries().for_each(|(key, child)| {
            out.extend([key, ": "]);
            write_out(child, out);
        }),
        (Kind::List, _) => value.items().for_each(|item| write_out(item, out)),
        (_, Some(text)) => {
            let data = text.starts_with(['{', '[', '"']).then(|| serde_json::from_str(text).ok());
            match data.flatten() {
                Some(data) => write_out(&data, out),
                None => out.extend([text, " , "]),
            }
        }
        _ => out.extend([&value.to_string(), " , "]),
    }
}

fn glob(pattern: &[Token], sent: &[Token]) -> Option<Renamed> {
    let mut at = 0;
    let mut sent_at = 0;
    let mut renamed = Renamed::new();
    // Where to go back to, to let the last hidden part take one more token.
    let mut fallback = None;
    while let Some(token) = sent.get(sent_at) {
        match (pattern.get(at), token) {
            (Some(Token::Hidden), _) => {
                at += 1;
                fallback = Some((at, sent_at, renamed.len()));
                continue;
            }
            (Some(Token::Word(old)), Token::Word(new)) if old == new => {}
            (Some(Token::Fresh(old)), Token::Fresh(new)) => {
                renamed.extend((old != new).then(|| (old.clone(), new.clone())));
            }
            // A random id may happen to have no digit, or no letter.
            (Some(Token::Fresh(old)), Token::Word(new))
            | (Some(Token::Word(old)), Token::Fresh(new))
                if old.len() == new.len() =>
            {
                renamed.push((old.clone(), new.clone()));
            }
            _ => {
                let (after_hidden, taken, known) = fallback?;
                renamed.truncate(known);
                fallback = Some((after_hidden, taken + 1, known));
                at = after_hidden;
                sent_at = taken + 1;
                continue;
            }
        }
        at += 1;
        sent_at += 1;
    }
    pattern[at..].iter().all(|token| matches!(token, Token::Hidden)).then_some(renamed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed(recorded: &str, sent: &str) -> Option<Renamed> {
        Segment::of(&recorded.into()).matches(&Segment::of(&sent.into()))
    }

    #[test]
    fn the_way_of_writing_ids_times_and_hidden_parts_do_not_count() {
        for (recorded, sent) in [
            (
                r#"{"free": true, "by": null, "at": "caf\u00e9"}"#,
                "{'free': True, 'by': None, 'at': 'café'}",
            ),
            ("Today is 2026-03-01T09:15:02Z.", "Today is 2027-11-30T23:59:59.123+01:00."),
            (
                "Job 3f2a9c1e-0b7d-4e55-9a31-5c6d7e8f9a0b took 12 ms",
                "Job 00000000-1111-4222-8333-444444444444 took 7 ms",
            ),
            ("key [REDACTED] of a [TRUNCATED: 9 more bytes]", "key sk-live 12 of a long text"),
        ] {
            assert!(renamed(recorded, sent).is_some(), "{recorded}");
        }
        let tickets = renamed(r#"{"ticket_id": "T-4821"}"#, r#"{"ticket_id":"T-77"}"#);
        assert_eq!(tickets, Some(vec![("T-4821".to_owned(), "T-77".to_owned())]));
    }

    #[test]
    fn another_number_word_or_length_does() {
        for (recorded, sent) in [
            (r#"{"price": 49.00}"#, r#"{"price": 4900}"#),
            ("The balance is -5.", "The balance is 5."),
            ("[]", r#"["a berth"]"#),
            ("[REDACTED] is free", "B-1 is taken"),
        ] {
            assert!(renamed(recorded, sent).is_none(), "{recorded}");
        }
    }
}
