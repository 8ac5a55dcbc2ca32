//! Reading JSON as programs really write it.

use argus_core::Value;

/// A value is stored a few levels down in JSON, which can be read back only to a depth of 128.
const DEEPEST: usize = 48;

/// `value`, or the map or list that it holds as JSON text.
pub(crate) fn structured(value: &Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    let parsed = text.and_then(|text| serde_json::from_str(text).ok());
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
