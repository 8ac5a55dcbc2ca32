//! The service's requests, from Python.

use argus_service::requests::{Compare, GetStats, GetThread, Label, ListRuns};
use argus_service::{Client, from_arguments};
use argus_store::StoreError;
use pyo3::exceptions::{PyLookupError, PyValueError};
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use serde_json::{Map, Value as Json, json};

use crate::errors::os_error;
use crate::recording::Watch;

fn answer(
    client: &Client,
    question: &str,
    arguments: Map<String, Json>,
) -> Result<Json, StoreError> {
    Ok(match question {
        "runs" => json!(client.list(from_arguments::<ListRuns>(arguments)?)?),
        "stats" => json!(client.list(from_arguments::<GetStats>(arguments)?)?),
        "compare" => json!(client.ask(from_arguments::<Compare>(arguments)?)?),
        "thread" => json!(client.ask(from_arguments::<GetThread>(arguments)?)?),
        _ => json!(client.ask(from_arguments::<Label>(arguments)?)?),
    })
}

/// Puts a question to the store that `watch` names.
#[pyfunction]
pub(crate) fn ask<'py>(
    question: &str,
    arguments: &Bound<'py, PyAny>,
    watch: &Watch,
) -> PyResult<Bound<'py, PyAny>> {
    let py = arguments.py();
    let options = watch.0.options();
    let arguments = depythonize(arguments)?;
    let answer = py.detach(|| match Client::open(&options.store, "", options.prices.clone())? {
        Some(client) => answer(&client, question, arguments).map(Some),
        None => Ok(matches!(question, "runs" | "stats").then(|| json!([]))),
    });
    let answer = answer.map_err(|error| match error {
        StoreError::Invalid(why) => PyValueError::new_err(why),
        StoreError::NotFound { .. } | StoreError::Ambiguous { .. } => {
            PyLookupError::new_err(error.to_string())
        }
        _ => os_error(error),
    })?;
    let none_yet = || PyLookupError::new_err(format!("no runs are stored in {}", options.store));
    Ok(pythonize(py, &answer.ok_or_else(none_yet)?)?)
}
