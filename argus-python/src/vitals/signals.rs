use argus_vitals::{Signals, Vitals};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};
use pythonize::pythonize;

use super::{Object, SignalError, record_method};

const REQUIRED: [&str; 4] = ["findings_count", "coverage_score", "total_tokens", "error_count"];

fn invalid(field: &str, expected: &str, found: &Object<'_>) -> PyErr {
    let shown = found.repr().map(|text| argus_core::excerpt(&text.to_string_lossy(), 60));
    SignalError::new_err(format!("`{field}` must be {expected}, not {}", shown.unwrap_or_default()))
}

/// Takes any integer type, and a float that is whole.
fn count(field: &str, value: &Object<'_>) -> PyResult<u64> {
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    let count = value
        .extract()
        .ok()
        .or_else(|| value.extract().ok().filter(whole).map(|number: f64| number as u64));
    count.ok_or_else(|| invalid(field, "a whole number, 0 or more", value))
}

fn number(field: &str, value: &Object<'_>) -> PyResult<f64> {
    value.extract().map_err(|_| invalid(field, "a number", value))
}

/// Reads and checks the four required signals, and any others in `more`.
pub(super) fn read(
    [findings, coverage, tokens, errors]: [&Object<'_>; 4],
    more: Option<&Bound<'_, PyDict>>,
) -> PyResult<Signals> {
    let mut signals = Signals::from(Vitals::new(
        count("findings_count", findings)?,
        number("coverage_score", coverage)?,
        count("total_tokens", tokens)?,
        count("error_count", errors)?,
    ));
    for (key, value) in more.into_iter().flatten() {
        let field = key.cast::<PyString>()?.to_str()?;
        let vitals = &mut signals.vitals;
        match field {
            _ if value.is_none() || REQUIRED.contains(&field) => {}
            "sources_count" => vitals.sources_count = count(field, &value)?,
            "verified_sources_count" => vitals.verified_sources_count = count(field, &value)?,
            "unverified_sources_count" => vitals.unverified_sources_count = count(field, &value)?,
            "output_text" => {
                let text = value
                    .cast::<PyString>()
                    .map_err(|_| SignalError::new_err("`output_text` must be text"))?;
                vitals.output_text = Some(text.to_string_lossy().into_owned());
            }
            "objectives_covered" => signals.objectives_covered = count(field, &value)?,
            "query_count" => signals.query_count = count(field, &value)?,
            "unique_domains" => signals.unique_domains = count(field, &value)?,
            "prompt_tokens" => signals.prompt_tokens = count(field, &value)?,
            "completion_tokens" => signals.completion_tokens = count(field, &value)?,
            "api_calls" => signals.api_calls = count(field, &value)?,
            "refinement_count" => signals.refinement_count = count(field, &value)?,
            "confidence_score" => signals.confidence_score = number(field, &value)?,
            "convergence_delta" => signals.convergence_delta = number(field, &value)?,
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "`{field}` is not a signal; `RawSignals` lists them"
                )));
            }
        }
    }
    signals.check().map_err(|error| SignalError::new_err(error.to_string()))?;
    Ok(signals)
}

/// The counters after one step, checked and immutable.
///
/// `findings_count`, `coverage_score`, `total_tokens` and `error_count` are required. The rules
/// also read `output_text`, `sources_count`, `verified_sources_count` and
/// `unverified_sources_count`. These are only logged: `objectives_covered`, `query_count`,
/// `unique_domains`, `prompt_tokens`, `completion_tokens`, `api_calls`, `refinement_count`,
/// `confidence_score` and `convergence_delta`.
#[pyclass(frozen, eq, module = "agent_vitals")]
#[derive(PartialEq)]
pub(crate) struct RawSignals(pub(super) Signals);

#[pymethods]
impl RawSignals {
    #[new]
    #[pyo3(signature = (**signals))]
    fn new(signals: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let [findings, coverage, tokens, errors] = REQUIRED.map(|field| {
            let given = signals.and_then(|signals| signals.get_item(field).ok()?);
            given.ok_or_else(|| SignalError::new_err(format!("`{field}` is required")))
        });
        read([&findings?, &coverage?, &tokens?, &errors?], signals).map(Self)
    }

    #[classmethod]
    fn model_validate(_class: &Bound<'_, PyType>, data: &Bound<'_, PyDict>) -> PyResult<Self> {
        Self::new(Some(data))
    }

    #[getter]
    fn output_text(&self) -> Option<&str> {
        self.0.vitals.output_text.as_deref()
    }

    /// The signals as plain data, without `output_text`.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, &self.0)?)
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, pyo3::types::PyTuple>, Object<'py>)> {
        let fields = self.to_dict(py)?;
        fields.set_item("output_text", self.output_text())?;
        Ok((pyo3::types::PyTuple::empty(py), fields))
    }

    fn __getattr__<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        record_method(this, name)
    }

    fn __repr__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        record_method(this, "_describe")?.call0()
    }
}
