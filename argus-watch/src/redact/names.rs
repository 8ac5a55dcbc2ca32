//! The one list of names that mark a secret: in data, in text, in HTTP and in the environment.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use argus_core::Value;

/// How surely a name marks a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    /// Only as a URL's parameter or a header. Elsewhere it is an ordinary word.
    InRequest,
    /// Only if the value looks generated, as `token` may also be a piece of a sentence.
    IfGenerated,
    /// Any text or number, but not a map: `secret: {name: tls}` only refers to one.
    Scalar,
    /// Whatever it holds.
    Always,
}

/// A name counts if it ends in one of these, whatever its letter case and separators.
const ENDINGS: &[(Mark, &[&str])] = &[
    (Mark::Always, &["password", "passwords", "passwd", "passphrase", "authorization"]),
    (Mark::Always, &["apikey", "apikeys", "secretkey", "privatekey", "secretaccesskey"]),
    (Mark::Always, &["clientsecret", "accesstoken", "refreshtoken", "authtoken", "sessiontoken"]),
    (Mark::Scalar, &["secret", "accesskey", "accountkey", "authkey", "appkey", "masterkey"]),
    (Mark::Scalar, &["signingkey", "encryptionkey", "licensekey", "subscriptionkey"]),
    (Mark::Scalar, &["functionskey", "apitoken"]),
    (Mark::IfGenerated, &["credential", "credentials", "secrets", "cookie", "cookies"]),
];

/// These count only as a whole last word: `bypass` and `monkey` mark nothing.
const LAST_WORDS: &[(Mark, &[&str])] = &[
    (Mark::IfGenerated, &["pass", "pwd", "auth", "jwt", "bearer", "dsn"]),
    (Mark::InRequest, &["sig", "signature", "sid", "session", "sessionid"]),
];

/// A `token` or `key` after one of these is a position, a piece of text or an identifier.
const NOT_CREDENTIALS: &[&str] = &[
    "page",
    "paging",
    "pagination",
    "next",
    "prev",
    "previous",
    "cursor",
    "continue",
    "continuation",
    "sync",
    "resume",
    "max",
    "min",
    "num",
    "per",
    "first",
    "last",
    "input",
    "output",
    "total",
    "prompt",
    "completion",
    "stop",
    "bos",
    "eos",
    "pad",
    "unk",
    "sep",
    "cls",
    "mask",
    "public",
    "primary",
    "foreign",
    "partition",
    "sort",
    "row",
    "object",
    "cache",
    "idempotency",
    "routing",
    "topology",
    "issue",
    "project",
    "file",
    "s3",
];

/// The stems of all the names above, to find candidates in a text quickly.
pub(super) const STEMS: &[&str] = &[
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
    "cookie",
    "jwt",
    "bearer",
    "dsn",
    "sig",
    "sid",
    "session",
];

/// The words of a `snake_case`, `kebab-case` or `camelCase` name, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = '_';
    for letter in name.chars() {
        if letter.is_ascii_alphanumeric() {
            if !before.is_ascii_alphanumeric() || before.is_lowercase() && letter.is_uppercase() {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.push(letter.to_ascii_lowercase()));
        }
        before = letter;
    }
    words
}

#[allow(clippy::expect_used, reason = "constants, which the tests compile")]
static ANY_STEM: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).prefilter(false).build(STEMS).expect("a few short words")
});

pub(super) fn mark(name: &str) -> Option<Mark> {
    if name.len() > 100 || !ANY_STEM.is_match(name) {
        return None;
    }
    let mut words = words(name);
    // `PASSWORD_2` and `API_KEY_V2` are versions of the same thing.
    words.pop_if(|word| word.trim_start_matches('v').parse::<u32>().is_ok());
    let joined = words.concat();
    let joined = joined.trim_end_matches(|c: char| c.is_ascii_digit());
    let (last, before) = words.split_last()?;
    let by_ending = ENDINGS.iter().find(|(_, all)| all.iter().any(|end| joined.ends_with(end)));
    let by_word =
        || LAST_WORDS.iter().find(|(_, all)| all.contains(&&**last) || all.contains(&joined));
    if let Some((mark, _)) = by_ending.or_else(by_word) {
        return Some(*mark);
    }
    let is_position = |word: &String| NOT_CREDENTIALS.contains(&&**word);
    if before.last().is_some_and(is_position) {
        return None;
    }
    match (&**last, before.is_empty()) {
        ("token", false) => Some(Mark::Scalar),
        ("token", true) | ("key", false) => Some(Mark::IfGenerated),
        ("key", true) => Some(Mark::InRequest),
        // `csrftoken`, but not `pagetoken`.
        _ => (last.strip_suffix("token"))
            .filter(|start| !NOT_CREDENTIALS.iter().any(|word| start.ends_with(word)))
            .map(|_| Mark::IfGenerated),
    }
}

/// Whether a variable or a flag with this name is likely to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    mark(name) >= Some(Mark::IfGenerated)
}

/// Whether `value` looks made by a machine, and is not a word, a path or a sentence.
pub(super) fn looks_generated(value: &str) -> bool {
    let value = without_scheme(value);
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_cookie = value.split_once('=').is_some_and(|(name, _)| !name.contains(' '));
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || value.len() >= 20 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    value.len() >= 8
        && !value.starts_with(['/', '~'])
        && (is_cookie || is_mixed && !value.contains(char::is_whitespace))
}

/// The credential in `Bearer CREDENTIAL`.
pub(super) fn without_scheme(value: &str) -> &str {
    let schemes = ["bearer", "basic", "token", "digest", "apikey", "api-key", "key", "bot"];
    match value.split_once(' ') {
        Some((first, rest)) if schemes.iter().any(|s| first.eq_ignore_ascii_case(s)) => rest.trim(),
        _ => value,
    }
}

/// The values of this process's secret-named variables, as data in which redaction finds them.
pub fn secrets_in_environment() -> Value {
    let secrets = std::env::vars_os().filter_map(|(name, value)| {
        let mark = mark(name.to_str()?).filter(|mark| *mark >= Mark::IfGenerated)?;
        let value = value.into_string().ok()?;
        // A stand-in such as `test` or `postgres` would be redacted all over a run.
        let is_distinctive = mark > Mark::IfGenerated && value.len() >= 12;
        (is_distinctive || looks_generated(&value)).then(|| Value::from(value))
    });
    Value::map([("password", Value::list(secrets))])
}
