//! Failures that arrive as data: an `error` key, an HTTP status, or an error's text.

use argus_core::{Failure, Kind, Step, Value};

use super::fresh::{self, Path};
use super::names::{ABOUT_FAILURES, ERROR, words};
use super::{head, pattern};

pattern!(
    ERROR_TEXT,
    r#"(?x-u) ^ [\[(<]? (
        [A-Za-z_.]* [A-Za-z] (Error|Exception|Timeout) ( [:(] | \s* $ )
      | Traceback \s \(most
      | \{ 'errors?': \s ['{] ['\w]
      | (?i:
          (\w+ \s){0,2} (error|exception|fatal) ( \s* (:|\]|\s-\s) | \s \(? (code:? \s)? \d{3} )
        | error \s (while|when|during|from|in \s \w+:|(call|fetch|connect|read|load|pars|execut|retriev|process|runn|send|gett|query|generat)ing)
        | an? \s (\w+ \s)? (error|exception) \s (has \s)? occurred
        | (failed \s to | unable \s to \s (connect|reach|fetch|load|retrieve|parse|open) | could \s not \s (connect|reach|fetch|load|retrieve|parse|open)) \b
        | (\w+ \s){1,3} (failed|timed \s out) \s* (:|with\b|after\b|\()
        | (request|connection|operation) \s (failed|timed \s out|refused|reset)
        | (http [!-~]* \s+ (error \s)?) [45]\d\d \b
        | [45]\d\d :? \s (-\s)? (bad|unauthori[sz]ed|forbidden|not \s found|too \s many|internal|service|gateway|client \s error|server \s error)
        | (internal \s server \s error|service \s (temporarily \s)? unavailable|bad \s gateway|gateway \s time-?out|access \s denied|permission \s denied) \s* ([.:(]|$)
        | (!doctype|html) [\x00-\x7f]{0,200}? <(title|h1)> \s* [45]\d\d \s
      )
    )"#
);
pattern!(
    RATE_LIMIT_TEXT,
    r"(?ix-u) ^ ([!-~]+ \s){0,5}? (
        rate[\s_-]?limit(ed\b|error|[\s_-]?exceeded|\s(reached|hit)) | too \s many \s requests | resource[\s_-]?exhausted
      | quota \s (exceeded|exhausted|reached) | exceeded \s (your|the) \s (\w+\s){0,2} (quota|rate) | throttl(ed|ingexception)
    )"
);
pattern!(
    TECHNICAL,
    r"(?x-u) [a-z](Error|Exception)\b | Traceback | Errno | \b(40[1389]|429|50[0234])\b
      | (?i: time[\s_-]?out | timed \s out | connection | unavailable | unreachable | refused | unauthori[sz]ed
           | forbidden | denied | expired | rate[\s_-]?limit | quota | internal | upstream | exception )"
);

pattern!(EXCEPTION, r"(?-u)^[A-Za-z_.]*[a-z](Error|Exception)(: |\()");
pattern!(ERROR_KEY, r#"(?i-u)(error|exception)\w*"\s*:\s*["{\[]"#);

pattern!(
    EXPLAINS,
    r"(?i-u)\b(means|indicates|tells you|happens|occurs|is (returned|sent|raised))\b"
);

pattern!(
    OVERFLOW,
    r"(?ix-u) context[\s_]?(length|window|overflow|limit|size) | (prompt|input|request) \s (is \s)? too \s (long|large) | too \s many \s (\w+\s)? tokens
      | maximum \s (\w+\s){0,2} tokens | token \s (count|limit) [\w\s()]{0,30} exceed"
);

/// A text longer than this is writing about a failure, unless it is a traceback or a page.
const LONGEST_ERROR: usize = 400;
/// A longer reply is data, whatever keys it has.
const LONGEST_JSON: usize = 2000;

/// A failure found in data.
pub(crate) struct Reported {
    /// The dotted path of the key or text that reports it.
    pub(crate) path: String,
    pub(crate) field: String,
    /// The key that a node which handles it would look at.
    pub(crate) key: Option<String>,
    pub(crate) value: Value,
    pub(crate) is_rate_limit: bool,
    /// Whether it reads like an exception or an outage, rather than a verdict on the input.
    pub(crate) is_technical: bool,
    pub(crate) is_nested: bool,
}

/// Whether `text` is an error message, as opposed to prose that mentions one.
pub(crate) fn is_error_text(text: &str) -> bool {
    let start = head(text, LONGEST_ERROR);
    if start.starts_with("{\"") {
        let parsed = (text.len() <= LONGEST_JSON).then(|| serde_json::from_str::<Value>(text).ok());
        return parsed.flatten().is_some_and(|reply| failing_entry(&reply).is_some());
    }
    let is_dump = || start.starts_with(['{', '<']) || start.starts_with("Traceback");
    start.len() >= 6
        && (text.len() <= LONGEST_ERROR || is_dump())
        && (ERROR_TEXT.is_match(start) || is_rate_limit_text(text) && text.len() <= 160)
}

/// Whether a text that is too long for [`is_error_text`] is a failure all the same: an exception
/// on one line, or a JSON reply with an outage beside its data.
fn is_long_error(text: &str) -> bool {
    let start = head(text, LONGEST_ERROR);
    if !start.starts_with('{') {
        return text.len() > LONGEST_ERROR && EXCEPTION.is_match(start) && !start.contains('\n');
    }
    let may_fail = text.len() > LONGEST_JSON && ERROR_KEY.is_match(text);
    let reply = may_fail.then(|| serde_json::from_str::<Value>(text).ok()).flatten();
    reply.as_ref().and_then(failing_entry).is_some_and(|(key, error)| {
        is_error_key(key) && error.any(&mut |part| part.as_str().is_some_and(is_technical))
    })
}

/// Whether `text` is an exception's class and message.
pub(crate) fn is_exception(text: &str) -> bool {
    EXCEPTION.is_match(head(text, LONGEST_ERROR))
}

/// Whether a provider refused a request as too long.
pub(crate) fn is_overflow(error: &Failure) -> bool {
    OVERFLOW.is_match(&error.class) || OVERFLOW.is_match(head(&error.message, 2000))
}

/// Whether `text` reads like an exception or an outage.
pub(crate) fn is_technical(text: &str) -> bool {
    TECHNICAL.is_match(head(text, 2000))
}

/// Whether `text` passes on two or more of the technical terms in `error`.
pub(crate) fn relays(text: &str, error: &str) -> bool {
    let text = text.to_lowercase();
    let terms = TECHNICAL.find_iter(head(error, LONGEST_ERROR));
    terms.filter(|term| text.contains(&term.as_str().to_lowercase())).count() >= 2
}

pub(crate) fn is_rate_limit_text(text: &str) -> bool {
    RATE_LIMIT_TEXT.is_match(head(text, LONGEST_ERROR))
}

/// Whether a key and its value report a failure. `around` is the map that holds them.
fn reports_failure(key: &str, value: &Value, around: &Value) -> bool {
    let is = |names: &[&str]| names.iter().any(|name| key.eq_ignore_ascii_case(name));
    let is_http_error = || value.as_i64().is_some_and(|code| (400..600).contains(&code));
    if is(&["status_code", "statuscode", "http_status", "http_code"]) {
        return is_http_error();
    }
    if is(&["code"]) {
        return is_http_error() && ["message", "detail"].iter().any(|k| around.get(k).is_some());
    }
    if is(&["status"]) {
        let bad = ["error", "failed", "failure", "timeout", "rate_limited", "throttled"];
        let named = value.as_str().is_some_and(|s| bad.iter().any(|b| s.eq_ignore_ascii_case(b)));
        return named || is_http_error();
    }
    if is(&["is_error", "iserror"]) {
        return value.as_bool() == Some(true);
    }
    if is(&["ok", "success"]) {
        return value.as_bool() == Some(false);
    }
    if is(&["retry_after", "retry-after", "retryafter", "rate_limited"]) {
        return value.as_bool() == Some(true) || value.as_f64().is_some_and(|wait| wait > 0.0);
    }
    is_error_key(key) && is_error_value(value)
}

/// `error`, `api_error` and `error_message`, but not `error_rate` or `on_error`.
pub(crate) fn is_error_key(key: &str) -> bool {
    let details = ["message", "msg", "text", "detail", "details", "reason", "code", "description"];
    let is_detail = |word: &&str| details.iter().any(|detail| word.eq_ignore_ascii_case(detail));
    !key.starts_with("on_")
        && words(key).filter(|word| !is_detail(word)).last().is_some_and(|word| ERROR.has(word))
}

fn is_error_value(value: &Value) -> bool {
    let all_clear = ["none", "null", "ok", "no", "false", "0", "n/a", "no error", "no errors"];
    match value.kind() {
        Kind::Text => value.as_str().map(str::trim).is_some_and(|text| {
            !text.is_empty() && !all_clear.iter().any(|clear| text.eq_ignore_ascii_case(clear))
        }),
        Kind::List | Kind::Map => value.children().any(is_error_value),
        Kind::Bool => value.as_bool() == Some(true),
        _ => false,
    }
}

/// The entry by which a map reports a failure. An error's own text is preferred to a status.
pub(crate) fn failing_entry(map: &Value) -> Option<(&str, &Value)> {
    failing_among(map.entries(), map)
}

fn failing_among<'a>(
    entries: impl Iterator<Item = (&'a str, &'a Value)>,
    map: &Value,
) -> Option<(&'a str, &'a Value)> {
    let failing = entries.filter(|(key, value)| reports_failure(key, value, map));
    failing.min_by_key(|(key, _)| !is_error_key(key))
}

/// Whether a tool's result is a failure.
pub(crate) fn is_failure(result: &Value) -> bool {
    result.as_str().is_some_and(is_error_text) || failing_entry(result).is_some()
}

/// The failures that are new in a step's update, at most one for each field.
pub(crate) fn reported_by(step: &Step) -> Vec<Reported> {
    let mut found: Vec<Reported> = Vec::new();
    fresh::walk(step, &mut |path, value| {
        if found.iter().any(|earlier| earlier.field == path.field) {
            return false;
        }
        if value.get("page_content").is_some() {
            return false;
        }
        let report = report_at(step, path, value);
        let look_inside = report.is_none();
        found.extend(report);
        look_inside
    });
    found
}

fn report_at(step: &Step, path: &Path<'_>, value: &Value) -> Option<Reported> {
    let is_field = path.is_top() && !path.in_list;
    // A top-level `success: False` is as often a flag that has yet to be set.
    let is_flag = value.as_bool() == Some(false);
    let positions = (value.kind() == Kind::Map).then(|| path.fresh_in(value));
    let entries = positions.into_iter().flatten().filter_map(|index| value.entry(index));
    let is_error = |text: &str| is_error_text(text) || is_long_error(text);
    let (key, bad) = if is_field && !is_flag && reports_failure(path.key, value, &step.update) {
        (Some(path.key), value)
    } else if let Some((key, bad)) = failing_among(entries, value) {
        (Some(key), bad)
    } else if value.as_str().is_some_and(is_error) && !is_model_prose(step, value) {
        (None, value)
    } else {
        return None;
    };
    let is_nested = !std::ptr::eq(bad, value) || !path.is_top();
    let is_technical =
        key.is_none() || value.any(&mut |part| part.as_str().is_some_and(is_technical));
    // `typos: [...]` or `validation_errors: [...]` is a result, and so is a log full of errors.
    let is_verdict = bad.kind() == Kind::List && !is_nested && !is_technical;
    let is_topic = path.any_key(&|key| ABOUT_FAILURES.names(key) && !is_error_key(key));
    let given = if is_nested { value } else { bad };
    if is_verdict || is_topic || given.address().is_some() && fresh::was_given(step, given) {
        return None;
    }
    let is_rate_limit = value.any(&mut |part| {
        part.as_i64() == Some(429)
            || part
                .as_str()
                .is_some_and(|text| is_rate_limit_text(text) || head(text, 60).contains(" 429"))
    }) || key.is_some_and(|key| key.to_ascii_lowercase().starts_with("retry"));
    Some(Reported {
        path: match key {
            Some(key) if !std::ptr::eq(bad, value) => format!("{path}.{key}"),
            _ => path.to_string(),
        },
        field: path.field.to_owned(),
        key: key.map(str::to_owned),
        value: value.clone(),
        is_rate_limit,
        is_technical,
        is_nested,
    })
}

/// A model that was asked about an error may well start its reply with one.
fn is_model_prose(step: &Step, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    let reply = fresh::last_reply(step).and_then(|call| call.result.as_str());
    reply.is_some_and(|reply| reply.contains(text))
        && (!is_rate_limit_text(text) || EXPLAINS.is_match(text))
}

/// A tool's output without a first line that says only that it failed.
pub(crate) fn without_heading(output: &str) -> &str {
    let is_heading =
        |line: &str| line.starts_with("Exit code ") || line.eq_ignore_ascii_case("error:");
    match output.split_once('\n') {
        Some((first, rest)) if is_heading(first) && !rest.trim().is_empty() => rest.trim_start(),
        _ => output,
    }
}
