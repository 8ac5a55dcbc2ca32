//! The keys of a graph's state, whichever class it has.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::Object;

pub(super) fn fields_of<'py>(state: &Object<'py>) -> PyResult<Bound<'py, PyDict>> {
    if let Ok(dict) = state.cast::<PyDict>() {
        return Ok(dict.clone());
    }
    let read = imported!(state.py(), "argus._langgraph.outcome", "fields_of");
    Ok(read.call1((state,))?.cast_into()?)
}

/// The keys that have a value.
pub(super) fn keys_given<'py>(state: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
    let is_given = |(key, value): &(Object<'_>, Object<'_>)| {
        key.is_exact_instance_of::<PyString>() && !value.is_none()
    };
    Ok(fields_of(state)?.iter().filter(is_given).map(|(key, _)| key).collect())
}

/// The `keys` that pass `test`, in order. It must run no Python code, or another step could add one.
pub(super) fn sorted<'py>(
    keys: impl IntoIterator<Item = Object<'py>>,
    test: impl Fn(&Object<'py>) -> PyResult<bool>,
) -> PyResult<Vec<String>> {
    let mut passed = Vec::new();
    for key in keys {
        if test(&key)? {
            passed.push(key.to_string());
        }
    }
    passed.sort();
    Ok(passed)
}
