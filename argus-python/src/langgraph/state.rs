//! The keys of a graph's state, whichever class it has.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PySet, PyString};

use super::Object;

pub(super) fn fields_of<'py>(state: &Object<'py>) -> PyResult<Bound<'py, PyDict>> {
    if let Ok(dict) = state.cast::<PyDict>() {
        return Ok(dict.clone());
    }
    let read = imported!(state.py(), "argus._langgraph.outcome", "fields_of");
    Ok(read.call1((state,))?.cast_into()?)
}

/// The keys that have a value.
pub(super) fn keys_given<'py>(state: &Object<'py>) -> PyResult<Bound<'py, PySet>> {
    let is_given = |(key, value): &(Object<'_>, Object<'_>)| {
        key.is_exact_instance_of::<PyString>() && !value.is_none()
    };
    PySet::new(state.py(), fields_of(state)?.iter().filter(is_given).map(|(key, _)| key))
}

/// The `keys` that pass `test`, in order.
pub(super) fn sorted<'py>(
    keys: &Bound<'py, PySet>,
    test: impl Fn(&Object<'py>) -> PyResult<bool>,
) -> PyResult<Vec<String>> {
    let mut passed = Vec::new();
    // A test may run Python code, during which another step may add a key.
    for key in Vec::from_iter(keys) {
        if test(&key)? {
            passed.push(key.to_string());
        }
    }
    passed.sort();
    Ok(passed)
}
