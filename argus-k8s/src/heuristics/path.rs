//! Paths such as `spec.containers[web].image` and `metadata.labels["a.b/c"]`. In brackets is an
//! item's name, or else its position.

use argus_core::{Change, Kind, Value, excerpt};
use serde_json::{Value as Json, json};

use super::{Fields, some_of, spoken};

/// One level of a path, resolved against a document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level<'a> {
    Key(&'a str),
    Index(usize),
}

/// `path`, and then the map's `key`.
pub(crate) fn join(path: &str, key: &str) -> String {
    match key.contains(['.', '[', ']']) {
        true => format!("{path}[\"{key}\"]"),
        false if path.is_empty() => key.to_owned(),
        false => format!("{path}.{key}"),
    }
}

/// The levels of `path` in `document`, and the value there, which is null if a key is missing.
/// `None` if it names a list's item that does not exist.
pub(crate) fn resolve<'p, 'v>(
    document: &'v Value,
    path: &'p str,
) -> Option<(Vec<Level<'p>>, &'v Value)> {
    let mut levels = Vec::new();
    let mut value = document;
    let mut rest = path;
    while !rest.is_empty() {
        let (level, after) = if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted.split_once("\"]").map(|(key, after)| (Level::Key(key), after))?
        } else if let Some(bracketed) = rest.strip_prefix('[') {
            let (name, after) = bracketed.split_once(']')?;
            let named = value.items().position(|item| item.text("name") == name);
            (Level::Index(named.or(name.parse().ok())?), after)
        } else {
            let (key, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            (Level::Key(key), after)
        };
        value = match level {
            Level::Key(key) => value.get(key).unwrap_or(value.at(".")),
            Level::Index(index) => value.item(index)?,
        };
        levels.push(level);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    Some((levels, value))
}

pub(crate) fn get<'v>(document: &'v Value, path: &str) -> &'v Value {
    resolve(document, path).map_or(document.at("."), |(_, value)| value)
}

/// The JSON Patch operation that makes `change` to `document`.
pub(crate) fn operation(document: &Value, change: &Change) -> Option<Json> {
    let mut pointer = String::new();
    let mut value = document;
    let (levels, _) = resolve(document, &change.field)?;
    for (depth, level) in levels.iter().enumerate() {
        let (token, child) = match *level {
            Level::Key(key) => (key.replace('~', "~0").replace('/', "~1"), value.get(key)),
            Level::Index(index) => (index.to_string(), value.item(index)),
        };
        pointer = format!("{pointer}/{token}");
        let Some(child) = child.filter(|child| !child.is_null()) else {
            let wrap = |inner, level: &Level<'_>| {
                if let Level::Key(key) = level { Some(json!({*key: inner})) } else { None }
            };
            let nested = levels[depth + 1..].iter().rev().try_fold(json!(change.new), wrap)?;
            return Some(json!({"op": "add", "path": pointer, "value": nested}));
        };
        value = child;
    }
    Some(match change.new.is_null() {
        true => json!({"op": "remove", "path": pointer}),
        false => json!({"op": "replace", "path": pointer, "value": change.new}),
    })
}

/// The smallest changes that turn `old` into `new`, both of which lie at `path`.
pub(crate) fn differences(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    let names =
        |list: &Value| list.items().map(|item| item.text("name").to_owned()).collect::<Vec<_>>();
    let is_map = |value: &Value| value.kind() == Kind::Map;
    if old == new
        || old.is_null() && is_map(new) && new.is_empty()
        || new.is_null() && is_map(old) && old.is_empty()
    {
        Vec::new()
    } else if is_map(old) && is_map(new) {
        let keys = old.entries().chain(new.entries().filter(|(key, _)| old.get(key).is_none()));
        let of = |map: &Value, key| map.get(key).cloned().unwrap_or_default();
        keys.flat_map(|(key, _)| differences(&join(path, key), &of(old, key), &of(new, key)))
            .collect()
    } else if old.item(0).is_some() && names(old) == names(new) {
        let names = names(old);
        let each = |(index, (old, new))| {
            let name: &String = &names[index];
            let is_unique =
                !name.is_empty() && names.iter().filter(|other| *other == name).count() == 1;
            differences(
                &format!(
                    "{path}[{}]",
                    if is_unique { name.clone() } else { usize::to_string(&index) }
                ),
                old,
                new,
            )
        };
        old.items().zip(new.items()).enumerate().flat_map(each).collect()
    } else {
        vec![Change { field: path.to_owned(), old: old.clone(), new: new.clone() }]
    }
}

/// What `changes` did, as in "changed `image` from a to b".
pub(crate) fn tell(changes: &[Change]) -> Option<String> {
    let one = |Change { field, old, new }: &Change| {
        let only_in = |list: &Value, other: &Value| -> Vec<String> {
            let named = |item: &&Value| item.get_str("name").is_some();
            let is_own = |item: &&Value| other.items().all(|it| it.at("name") != item.at("name"));
            list.items().filter(named).filter(is_own).map(|it| it.text("name").to_owned()).collect()
        };
        let field = short(field);
        let said = |value| excerpt(&spoken(value), 70);
        match (only_in(new, old), only_in(old, new)) {
            (added, gone) if added.is_empty() && gone.is_empty() => match said(old) == said(new) {
                true => format!("changed `{field}`"),
                false => format!("changed `{field}` from {} to {}", said(old), said(new)),
            },
            (added, gone) if gone.is_empty() => format!("added {} to `{field}`", some_of(added)),
            (added, gone) if added.is_empty() => {
                format!("removed {} from `{field}`", some_of(gone))
            }
            (added, gone) => {
                format!("replaced {} with {} in `{field}`", some_of(gone), some_of(added))
            }
        }
    };
    match changes {
        [] => None,
        [only] => Some(one(only)),
        several => Some(format!(
            "changed {}",
            some_of(several.iter().map(|it| format!("`{}`", short(&it.field))))
        )),
    }
}

/// A path as a sentence names it: without the way to the pod's `spec`.
pub(crate) fn short(path: &str) -> &str {
    path.rsplit_once("template.spec.").map_or(path, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_become_operations() -> serde_json::Result<()> {
        let old = serde_json::from_str(
            r#"{"c": [{"name": "a"}, {"name": "b", "x": 1}], "l": {"a.b/c": "v"}}"#,
        )?;
        let new =
            serde_json::from_str(r#"{"c": [{"name": "a"}, {"name": "b", "x": 2}], "l": {}}"#)?;
        let mut changes = differences("", &old, &new);
        changes.push(Change { field: "c[a].r.m".into(), old: Value::NULL, new: "1Gi".into() });
        assert_eq!([&changes[0].field, &changes[1].field], ["c[b].x", r#"l["a.b/c"]"#]);
        let operations: Json =
            changes.iter().filter_map(|change| operation(&old, change)).collect();
        let expected = json!([
            {"op": "replace", "path": "/c/1/x", "value": 2},
            {"op": "remove", "path": "/l/a.b~1c"},
            {"op": "add", "path": "/c/0/r", "value": {"m": "1Gi"}},
        ]);
        assert_eq!(operations, expected);
        Ok(())
    }
}
