//! Finds the one place in a repository that sets a field. In doubt, it finds none.

use std::collections::BTreeSet;

use argus_core::{Change, Plan, Value};
use argus_incident::SourceEdit;

use super::editing::documents;
use super::{Files, Source};
use crate::heuristics::path::{self, join};
use crate::heuristics::{Fields, is_equivalent, only};

pub(super) fn is_kustomization(path: &str) -> bool {
    matches!(
        path.rsplit('/').next(),
        Some("kustomization.yaml" | "kustomization.yml" | "Kustomization")
    )
}

/// `relative` from `folder`, with no `.` or `..` left.
fn resolve(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn kustomization_in<'a>(files: &'a Files, folder: &str) -> Option<(&'a String, Value)> {
    let (path, text) =
        files.iter().find(|(path, _)| is_kustomization(path) && folder_of(path) == folder)?;
    Some((
        path,
        documents(text)
            .into_iter()
            .map(|(_, content)| content)
            .find(|content| !content.is_null())?,
    ))
}

/// Adds what the kustomization in `folder` reaches, with whatever overrides before what it overrides.
fn follow(files: &Files, folder: &str, found: &mut Vec<String>) {
    let Some((path, content)) =
        kustomization_in(files, folder).filter(|(path, _)| !found.contains(path))
    else {
        return;
    };
    found.push(path.clone());
    let patches = content
        .at("patches")
        .items()
        .rev()
        .map(|patch| patch.at("path"))
        .chain(content.at("patchesStrategicMerge").items().rev());
    let parts =
        ["components", "resources", "bases"].into_iter().flat_map(|list| content.at(list).items());
    for part in patches.chain(parts).filter_map(Value::as_str).map(|part| resolve(folder, part)) {
        match kustomization_in(files, &part) {
            Some(_) => follow(files, &part, found),
            None => found.push(part),
        }
    }
}

/// The files that applying `source` reads, out of `all` that exist.
pub(super) fn reached<'a>(
    files: &Files,
    source: &Source,
    all: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let folder = resolve("", &source.folder);
    let mut found = Vec::new();
    if !source.value_files.is_empty() {
        let own = (!folder.is_empty()).then(|| resolve(&folder, "values.yaml"));
        return source.value_files.iter().rev().map(|file| resolve("", file)).chain(own).collect();
    }
    follow(files, &folder, &mut found);
    if found.is_empty() {
        let inside: Vec<_> = all
            .filter(|path| folder.is_empty() || path.starts_with(&format!("{folder}/")))
            .collect();
        inside
            .iter()
            .filter(|path| is_kustomization(path))
            .for_each(|path| follow(files, folder_of(path), &mut found));
        let rest: Vec<String> =
            inside.into_iter().filter(|path| !found.contains(path)).cloned().collect();
        found.extend(rest);
    }
    found
}

struct Place<'a> {
    path: &'a str,
    document: usize,
    content: Value,
}

pub(super) fn locate(files: &Files, source: &Source, plan: &Plan) -> Result<SourceEdit, String> {
    let paths = reached(files, source, files.keys());
    let places: Vec<Place<'_>> = (paths.iter().filter_map(|path| files.get_key_value(path)))
        .flat_map(|(path, text)| {
            documents(text).into_iter().enumerate().map(|(document, (_, content))| Place {
                path,
                document,
                content,
            })
        })
        .collect();
    let chart = resolve(&source.folder, "Chart.yaml");
    let is_layered = kustomization_in(files, &resolve("", &source.folder)).is_some();
    let find = |change: &Change| match &source.release {
        Some(name) => in_values(
            only(places.iter().filter(|p| {
                p.content.text("kind") == "HelmRelease" && p.content.text("metadata.name") == name
            })),
            "spec.values",
            change,
        ),
        // The file that has the value in force is the first, since the files are in that order.
        None if !source.value_files.is_empty() => {
            let each = places.iter().map(|place| in_values(Some(place), "", change));
            each.reduce(Result::or).unwrap_or(Err("the release's values were not found".to_owned()))
        }
        None if files.contains_key(&chart) => in_values(
            places.iter().find(|p| p.path == resolve(&source.folder, "values.yaml")),
            "",
            change,
        ),
        None => in_images(&places, change)
            .map_or_else(|| in_manifest(&places, plan, change, is_layered), Ok),
    };
    let found = plan.changes.iter().map(find).collect::<Result<Vec<_>, String>>()?;
    let (path, document) =
        only(found.iter().map(|(place, _)| (place.path, place.document)).collect::<BTreeSet<_>>())
            .ok_or("its values are in several files")?;
    let mut edit = SourceEdit::default();
    edit.path = path.to_owned();
    edit.document = document;
    edit.changes = found.into_iter().map(|(_, change)| change).collect();
    let includes_it = |other: &&String| {
        let mut reached = Vec::new();
        follow(files, folder_of(other), &mut reached);
        reached.contains(&edit.path)
    };
    let overlays = files.keys().filter(|path| is_kustomization(path)).filter(includes_it);
    edit.overlays = overlays.map(|path| format!("./{}", folder_of(path))).collect();
    Ok(edit)
}

fn is_same(field: &str, written: &Value, live: &Value) -> bool {
    !written.is_null()
        && (is_equivalent(field, written, live) || written.to_string() == live.to_string())
}

fn in_manifest<'a>(
    places: &'a [Place<'a>],
    plan: &Plan,
    change: &Change,
    is_layered: bool,
) -> Result<(&'a Place<'a>, Change), String> {
    let layers =
        || places.iter().filter(|place| is_kustomization(place.path)).map(|place| &place.content);
    let names = layers().fold(vec![plan.target.name.as_str()], |mut names, layer| {
        let bare = names.iter().filter_map(|name| {
            name.strip_prefix(layer.text("namePrefix"))?.strip_suffix(layer.text("nameSuffix"))
        });
        names.extend(bare.filter(|bare| !names.contains(bare)).collect::<Vec<_>>());
        names
    });
    let is_moved =
        layers().any(|layer| layer.get_str("namespace") == plan.target.namespace.as_deref());
    let setting: Vec<&Place<'_>> = (places.iter())
        .filter(|place| {
            place.content.text("kind") == plan.target.kind
                && names.contains(&place.content.text("metadata.name"))
        })
        .filter(|place| {
            is_moved
                || place
                    .content
                    .at("metadata")
                    .get_str("namespace")
                    .is_none_or(|name| Some(name) == plan.target.namespace.as_deref())
        })
        .filter(|place| !path::get(&place.content, &change.field).is_null())
        .collect();
    let field = path::short(&change.field);
    let place = match &setting[..] {
        [] => return Err(format!("no manifest of {} sets `{field}`", plan.target)),
        [_, _, ..] if !is_layered => return Err(format!("several manifests set `{field}`")),
        [first, ..] => *first,
    };
    match path::get(&place.content, &change.field) {
        written if is_same(&change.field, written, &change.old) => {
            Ok((place, Change { old: written.clone(), ..change.clone() }))
        }
        _ => Err(format!("{} gives `{field}` another value than the cluster has", place.path)),
    }
}

/// The tags, if only the tag of an image changes.
fn tags(change: &Change) -> Option<(&str, &str, &str)> {
    let (name, old) = change.old.as_str()?.rsplit_once(':')?;
    let (same, new) = change.new.as_str()?.rsplit_once(':')?;
    (change.field.ends_with(".image") && name == same).then_some((name, old, new))
}

fn in_images<'a>(places: &'a [Place<'a>], change: &Change) -> Option<(&'a Place<'a>, Change)> {
    let (name, old, new) = tags(change)?;
    places.iter().filter(|place| is_kustomization(place.path)).find_map(|place| {
        let is_it = |entry: &Value| {
            entry.get_str("newName").unwrap_or(entry.text("name")) == name
                && entry.at("newTag").to_string() == old
        };
        let field =
            format!("images[{}].newTag", place.content.at("images").items().position(is_it)?);
        Some((
            place,
            Change { old: path::get(&place.content, &field).clone(), field, new: new.into() },
        ))
    })
}

/// A chart's templates are not run, so a value counts only if it alone has the field's name and value.
fn in_values<'a>(
    place: Option<&'a Place<'a>>,
    root: &str,
    change: &Change,
) -> Result<(&'a Place<'a>, Change), String> {
    fn leaves<'v>(at: String, value: &'v Value, found: &mut Vec<(String, &'v Value)>) {
        value.entries().for_each(|(key, child)| leaves(join(&at, key), child, found));
        found.push((at, value));
    }
    let place = place.ok_or("the release's values were not found")?;
    let mut all = Vec::new();
    leaves(root.to_owned(), path::get(&place.content, root), &mut all);
    let ending = change.field.rsplit("].").next().unwrap_or_default().trim_start_matches("spec.");
    let candidates =
        all.into_iter().filter_map(|(field, written)| match tags(change) {
            Some((_, old, new)) if field.ends_with("image.tag") && written.to_string() == old => {
                Some(Change { field, old: written.clone(), new: new.into() })
            }
            _ => (field.ends_with(ending) && is_same(&field, written, &change.old))
                .then(|| Change { field, old: written.clone(), new: change.new.clone() }),
        });
    Ok((
        place,
        only(candidates)
            .ok_or(format!("no Helm value is certain to set `{}`", path::short(&change.field)))?,
    ))
}
