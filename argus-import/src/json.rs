//! Reading JSON as programs really write it.

use argus_core::{Timestamp, Value};

/// A value is stored a few levels down in JSON, which can be read back only to a depth of 128.
const DEEPEST: usize = 48;

/// Parses JSON, and mends what programs leave in it: half a surrogate pair where JavaScript cut a
/// text, Python's `NaN` and `Infinity`, and bytes that are not UTF-8.
pub(crate) fn parse(bytes: &[u8]) -> Result<Value, serde_json::Error> {
    serde_json::from_slice(bytes).or_else(|error| {
        if error.is_eof() {
            return Err(error);
        }
        serde_json::from_str(&mended(&String::from_utf8_lossy(bytes)))
    })
}

fn mended(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    let mut is_in_text = false;
    while let Some(first) = rest.chars().next() {
        let not_a_number =
            || ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let (length, replacement) = match first {
            '\\' => match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                (Some(0xd800..0xe000), _) => (6, Some("\u{fffd}")),
                _ => (rest.ceil_char_boundary(2), None),
            },
            _ => match not_a_number().filter(|_| !is_in_text) {
                Some(word) => (word.len(), Some("null")),
                None => (first.len_utf8(), None),
            },
        };
        is_in_text ^= first == '"';
        mended.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended
}

/// A time in RFC 3339, where no zone means UTC, or in seconds since 1970.
pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    match value.as_str() {
        Some(text) => Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text}Z"))),
        None => Some(Timestamp::from_micros((value.as_f64()? * 1e6) as u64)),
    }
}

/// `value`, or the map or list that it holds as JSON text.
pub(crate) fn structured(value: &Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    let parsed = text.and_then(|text| parse(text.as_bytes()).ok());
    parsed.filter(|parsed| fits(parsed, DEEPEST)).unwrap_or_else(|| shallow(value))
}

fn fits(value: &Value, depth: usize) -> bool {
    value.children().all(|child| depth > 0 && fits(child, depth - 1))
}

pub(crate) fn shallow(value: &Value) -> Value {
    if fits(value, DEEPEST) { value.clone() } else { Value::placeholder("nested too deeply") }
}

/// The value of the first of `keys` that has one.
pub(crate) fn first<'a>(map: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| map.get(key).filter(|value| !value.is_null()))
}

/// The text of the first of `keys` that has one, or else nothing.
pub(crate) fn text<'a>(map: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter().find_map(|key| map.get_str(key).filter(|text| !text.is_empty())).unwrap_or_default()
}

/// The same, owned, where nothing is `None`.
pub(crate) fn optional_text(map: &Value, keys: &[&str]) -> Option<String> {
    Some(text(map, keys)).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A field in any style: protobuf's JSON and Python's dumps write `traceId` as `trace_id`.
pub(crate) fn field<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    let is_it = |key: &str| {
        let letters = key.bytes().filter(|byte| *byte != b'_').map(|b| b.to_ascii_lowercase());
        letters.eq(name.bytes().map(|b| b.to_ascii_lowercase()))
    };
    map.get(name).or_else(|| map.entries().find(|(key, _)| is_it(key)).map(|(_, value)| value))
}

/// A count, which may be written as text or with a fraction.
pub(crate) fn whole(value: &Value) -> Option<u64> {
    let exact = value
        .as_i64()
        .and_then(|number| number.try_into().ok())
        .or_else(|| value.as_str()?.trim().parse().ok());
    exact.or_else(|| Some(value.as_f64()? as u64))
}

/// The count under the first of `keys` that has one, or else 0.
pub(crate) fn count(map: &Value, keys: &[&str]) -> u64 {
    first(map, keys).and_then(whole).unwrap_or(0)
}
