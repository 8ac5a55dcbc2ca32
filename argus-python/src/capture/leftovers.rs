//! Fields that a limit kept from being copied in full.
//!
//! The run lists them as unread. Their texts are still gathered, each under its keys, because a
//! secret among them may recur in what is recorded.

use std::collections::BTreeSet;
use std::sync::Arc;

use argus_core::Value;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Object, Walker, address, key_text};

/// A container's texts are gathered in groups, so that one which grows repeats only its last.
const GROUP: usize = 64;
/// How many of the keys above a text are kept with it.
const LONGEST_PATH: usize = 16;

type Path = Vec<Arc<str>>;

#[derive(Default)]
pub(super) struct Leftovers {
    unread: BTreeSet<String>,
    /// The latest object in each such field.
    fields: FxHashMap<Option<Arc<str>>, Py<PyAny>>,
    /// By digest.
    groups: FxHashMap<u64, Value>,
}

impl Leftovers {
    fn add(&mut self, path: &[Arc<str>], group: Value) {
        let placed = path.iter().rfold(group, |inner, key| Value::map([(Arc::clone(key), inner)]));
        self.groups.entry(placed.digest()).or_insert(placed);
    }
}

impl Walker {
    pub(super) fn note_leftover(&mut self, field: Option<&str>, object: &Object<'_>, why: &str) {
        let place = field.map_or("a call's data".to_owned(), |field| format!("`{field}`"));
        self.leftovers.unread.insert(format!("some of {place} ({why})"));
        let field = field.map(Arc::from);
        let earlier = self.leftovers.fields.insert(field.clone(), object.clone().unbind());
        if !earlier.is_some_and(|earlier| earlier.is(object)) {
            self.gather(field.into_iter().collect(), object);
        }
    }

    /// Tells `recording` what was left out.
    pub(crate) fn hand_over(&mut self, py: Python<'_>, recording: &mut argus_watch::Recording) {
        // They may have been edited in place since they were first seen.
        for (field, object) in std::mem::take(&mut self.leftovers.fields) {
            self.gather(field.into_iter().collect(), object.bind(py));
        }
        let Leftovers { unread, groups, .. } = std::mem::take(&mut self.leftovers);
        unread.iter().for_each(|what| recording.note_unread(what));
        groups.into_values().for_each(|group| recording.know_secrets_in(group));
    }

    /// Visits each object once, whatever its size or depth.
    fn gather(&mut self, path: Path, field: &Object<'_>) {
        // The objects are held, so that no address is reused.
        let mut seen = FxHashSet::default();
        let mut held = Vec::new();
        let mut pending = vec![(path, field.clone())];
        while let Some((path, object)) = pending.pop() {
            if !seen.insert((address(&object), path.last().cloned())) {
                continue;
            }
            let data = self.data_to_gather(&object);
            if let Some(text) = text_of(&data) {
                self.leftovers.add(&path, text);
            } else if let Ok(dict) = data.cast::<PyDict>() {
                let mut entries = Vec::new();
                for (index, (key, child)) in dict.iter().collect::<Vec<_>>().iter().enumerate() {
                    let key = Arc::<str>::from(key_text(key, index));
                    if let Some(value) = text_of(child).or_else(|| whole_number(child)) {
                        entries.push((key, value));
                    } else if !is_bare(child) {
                        let above = path[path.len().saturating_sub(LONGEST_PATH)..].iter().cloned();
                        pending.push((above.chain([key]).collect(), child.clone()));
                    }
                }
                for group in entries.chunks(GROUP) {
                    self.leftovers.add(&path, Value::map(group.iter().cloned()));
                }
            } else {
                let list = data.cast::<PyList>().ok();
                let tuple = data.cast::<PyTuple>().ok();
                let items = list.into_iter().flatten().chain(tuple.into_iter().flatten());
                let mut texts = Vec::new();
                for item in items.filter(|item| !is_bare(item)) {
                    match text_of(&item) {
                        Some(text) => texts.push(text),
                        None => pending.push((path.clone(), item)),
                    }
                }
                // The groups overlap, since a flag marks the item after it.
                for start in (0..texts.len()).step_by(GROUP) {
                    let group = Value::list(texts[start..].iter().take(GROUP + 1).cloned());
                    let class = tuple.map(|_| "builtins:tuple".into());
                    self.leftovers.add(&path, group.with_class(class));
                }
            }
            held.push(object);
        }
    }

    /// The plain data of `object`. One that has none is set aside.
    fn data_to_gather<'py>(&mut self, object: &Object<'py>) -> Object<'py> {
        let is_plain = |data: &Object<'_>| {
            data.is_instance_of::<PyDict>()
                || data.is_instance_of::<PyList>()
                || data.is_instance_of::<PyTuple>()
                || data.is_instance_of::<PyString>()
                || data.is_instance_of::<PyBytes>()
        };
        if is_plain(object) {
            return object.clone();
        }
        let class = self.class_of(object).ok();
        let data = class.as_ref().and_then(|class| class.data_of(object).ok()).filter(is_plain);
        if data.is_none() || class.is_some_and(|class| class.may_hide_fields) {
            self.set_aside(object);
        }
        data.unwrap_or_else(|| object.clone())
    }
}

fn is_bare(object: &Object<'_>) -> bool {
    object.is_exact_instance_of::<PyFloat>() || object.is_instance_of::<PyInt>() || object.is_none()
}

fn whole_number(object: &Object<'_>) -> Option<Value> {
    object.cast_exact::<PyInt>().ok()?.extract::<i64>().ok().map(Value::from)
}

fn text_of(object: &Object<'_>) -> Option<Value> {
    match object.cast::<PyBytes>() {
        Ok(bytes) => str::from_utf8(bytes.as_bytes()).ok().map(Value::from),
        Err(_) => Some(object.cast::<PyString>().ok()?.to_string_lossy().into_owned().into()),
    }
}
