//! Reads one option's value. Every value may also be text, as a variable's always is.
//! An error says what was expected.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::Investigate;

type Parsed<T> = Result<T, String>;

/// Only `true` and `false` are booleans, so that `NO` can be a country.
pub(super) fn yaml(text: &str) -> Result<Json, serde_saphyr::Error> {
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true })
}

pub(super) fn flag(value: &Json) -> Parsed<bool> {
    let written =
        value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    match written.as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("true or false".into()),
    }
}

pub(super) fn investigate(value: &Json) -> Parsed<Investigate> {
    match flag(value) {
        Ok(true) => Ok(Investigate::OnDetection),
        Ok(false) => Ok(Investigate::Never),
        _ if value.as_str().is_some_and(|s| s.trim().eq_ignore_ascii_case("always")) => {
            Ok(Investigate::Always)
        }
        _ => Err("true, false or \"always\"".into()),
    }
}

pub(super) fn positive(value: &Json) -> Parsed<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().replace('_', "").parse().ok());
    number.filter(|number| number.is_finite() && *number > 0.0).ok_or("a number above 0".into())
}

pub(super) fn count(value: &Json) -> Parsed<u64> {
    let whole = positive(value).ok().filter(|number| number.fract() == 0.0);
    whole.map(|number| number as u64).ok_or("a whole number above 0".into())
}

pub(super) fn size(value: &Json) -> Parsed<u64> {
    let bytes = value
        .as_u64()
        .or_else(|| Some(value.as_str()?.trim().parse::<bytesize::ByteSize>().ok()?.0));
    bytes.filter(|bytes| *bytes > 0).ok_or("a size such as \"500MB\"".into())
}

pub(super) fn text(value: &Json) -> Parsed<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned).ok_or("text".into())
}

/// YAML reads `1.10` as the number 1.1, so only a whole number may go without quotes.
pub(super) fn release(value: &Json) -> Parsed<String> {
    let name = value.as_u64().map(|number| number.to_string()).or(text(value).ok());
    let name = name.map(|name| name.trim().to_owned()).filter(|name| name.len() <= 200);
    name.ok_or("text of up to 200 bytes, with a version in quotes".into())
}

pub(super) fn store(value: &Json) -> Parsed<String> {
    let place = text(value)?;
    if place.starts_with("localhost:") || place.parse::<std::net::SocketAddr>().is_ok() {
        return Err("a folder, or a URL that starts with http://, https:// or postgres://".into());
    }
    Ok(place)
}

pub(super) fn url(value: &Json) -> Parsed<String> {
    let is_url = |text: &String| {
        ["http://", "https://"].iter().any(|scheme| text.to_lowercase().starts_with(scheme))
    };
    text(value)
        .ok()
        .map(|text| text.trim().to_owned())
        .filter(is_url)
        .ok_or("an http or https URL".into())
}

/// A list of texts, or one text with commas between them.
pub(super) fn texts(value: &Json) -> Parsed<Vec<String>> {
    let items: Option<Vec<&str>> = match value {
        Json::String(text) if text.trim_start().starts_with('[') => {
            return texts(
                &serde_saphyr::from_str(text).ok().filter(Json::is_array).unwrap_or_default(),
            );
        }
        Json::String(text) => Some(text.split(',').collect()),
        Json::Array(items) => items.iter().map(Json::as_str).collect(),
        _ => None,
    };
    let items = items.ok_or("a list of texts")?.into_iter().map(str::trim);
    Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

pub(super) fn globs(value: &Json) -> Parsed<Vec<String>> {
    let patterns = texts(value)?;
    match patterns.iter().find_map(|pattern| globset::Glob::new(pattern).err()) {
        Some(error) => Err(format!("a list of globs ({})", error.kind())),
        None => Ok(patterns),
    }
}

/// Nested data. As text it is YAML or JSON.
pub(super) fn structure<T: DeserializeOwned>(expected: &str) -> impl Fn(&Json) -> Parsed<T> {
    move |value| {
        let written = value.as_str().and_then(|text| yaml(text).ok());
        serde_path_to_error::deserialize(written.as_ref().unwrap_or(value))
            .map_err(|error| format!("{expected} ({error})"))
    }
}
