//! Reading manifests, whatever is really in them.

pub(crate) mod address;
pub(crate) mod clue;
pub(crate) mod path;
pub(crate) mod pod;

use argus_core::{Timestamp, Value};

/// Fields by dotted path. One that is missing or of another type reads as empty.
pub(crate) trait Fields {
    fn text(&self, path: &str) -> &str;
    fn int(&self, path: &str) -> i64;
    fn is_true(&self, path: &str) -> bool;
    fn time(&self, path: &str) -> Option<Timestamp>;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    /// The entry of `status.conditions` with this type, or null.
    fn condition(&self, kind: &str) -> &Value;
}

impl Fields for Value {
    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn int(&self, path: &str) -> i64 {
        self.at(path).as_i64().unwrap_or_default()
    }

    fn is_true(&self, path: &str) -> bool {
        self.at(path).as_bool().unwrap_or_else(|| self.text(path).eq_ignore_ascii_case("true"))
    }

    fn time(&self, path: &str) -> Option<Timestamp> {
        Timestamp::parse(self.text(path))
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.at("metadata.labels").get_str(key)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.at("metadata.annotations").get_str(key)
    }

    fn condition(&self, kind: &str) -> &Value {
        self.at("status.conditions")
            .items()
            .find(|found| found.text("type") == kind)
            .unwrap_or(self.at(""))
    }
}

/// Whether two values of `field` mean the same. The API server writes `1024Mi` as `1Gi`.
pub(crate) fn is_equivalent(field: &str, a: &Value, b: &Value) -> bool {
    a == b || field.contains("resources.") && quantity(a).is_some() && quantity(a) == quantity(b)
}

/// A quantity such as `500m` or `2Gi`, in its base unit.
pub(crate) fn quantity(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return value.as_f64() };
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |unit: &str| Some("KMGTPE".find(&unit.to_uppercase())? as i32 + 1);
    let factor = match &text[number.len()..] {
        "" => 1.0,
        "m" => 1e-3,
        unit => match unit.strip_suffix('i') {
            Some(binary) => 1024_f64.powi(power(binary)?),
            None => 1000_f64.powi(power(unit)?),
        },
    };
    Some(number.parse::<f64>().ok()? * factor)
}

/// Whether `labels` has every entry of `selector`.
pub(crate) fn selects(selector: &Value, labels: &Value) -> bool {
    selector.entries().all(|(key, value)| labels.get(key) == Some(value))
}

/// Whether `labels` meet a selector with `matchLabels` and `matchExpressions`.
pub(crate) fn matches_selector(selector: &Value, labels: &Value) -> bool {
    let holds = |demand: &Value| {
        let label = labels.get(demand.text("key"));
        let is_listed = demand.at("values").items().any(|value| Some(value) == label);
        match demand.text("operator") {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            _ => label.is_none(),
        }
    };
    selects(selector.at("matchLabels"), labels)
        && selector.at("matchExpressions").items().all(holds)
}

/// `a=b,c=d`.
pub(crate) fn pairs(map: &Value) -> String {
    map.entries().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

#[allow(clippy::expect_used, reason = "constants, which the tests compile")]
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

/// The first few of `names`, for a sentence.
pub(crate) fn some_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=4 => names.join(", "),
        all => format!("{} and {} more", names[..3].join(", "), all - 3),
    }
}

/// Whether `written` is a slip of the finger for `meant`. `web-1` and `web-2` are two things.
pub(crate) fn is_typo(written: &str, meant: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
    let stem = |name: &'_ str| name.char_indices().last().map(|(at, _)| name[..at].to_owned());
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let is_sibling = stem(written) == stem(meant) || letters(written) == letters(meant);
    written != meant
        && (plain(written) == plain(meant)
            || meant.len() > 2 && !is_sibling && strsim::osa_distance(written, meant) == 1)
}

/// The one of `names` that `written` is a slip for, or that differs from it only by a suffix.
pub(crate) fn near_miss<'a>(
    written: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let extends =
        |long: &str, short: &str| long.strip_prefix(short).is_some_and(|it| it.starts_with('-'));
    only(
        names.into_iter().filter(|name| {
            is_typo(written, name) || extends(written, name) || extends(name, written)
        }),
    )
}

/// The only item, if there is exactly one.
pub(crate) fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// An event's count, and the times of its first and last occurrence.
pub(crate) fn event_series(event: &Value) -> (u64, Option<Timestamp>, Option<Timestamp>) {
    let first = event.time("firstTimestamp").or(event.time("eventTime"));
    let last = event.time("series.lastObservedTime").or(event.time("lastTimestamp")).or(first);
    (event.int("count").max(event.int("series.count")).max(1).unsigned_abs(), first, last)
}

/// A manifest's value, for a sentence.
pub(crate) fn spoken(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None if value.is_null() => "nothing".to_owned(),
        None => serde_json::to_string(value).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities() {
        let read = |text: &str| quantity(&text.into());
        assert_eq!(
            ["500m", "2", "1k", "24Mi", "1e3", "many"].map(read),
            [Some(0.5), Some(2.0), Some(1e3), Some(25_165_824.0), Some(1e3), None]
        );
    }

    #[test]
    fn a_sibling_is_no_typo() {
        assert!(
            is_typo("paymnets", "payments")
                && is_typo("Linux", "linux")
                && is_typo("db_url", "DB-URL")
        );
        assert!(
            !is_typo("zone-a", "zone-b")
                && !is_typo("v1-api", "v2-api")
                && !is_typo("arm64", "amd64")
        );
    }
}
