use argus_vitals::Snapshot;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use pythonize::{depythonize, pythonize};

use super::{Object, RawSignals, SignalError, record_method};

/// One step's signals and the verdict on them. It cannot be changed.
#[pyclass(frozen, eq, module = "agent_vitals")]
#[derive(PartialEq)]
pub(crate) struct VitalsSnapshot(pub(super) Snapshot);

/// The fields that an agent reads on every step are here, and the others come from `to_dict`.
#[pymethods]
impl VitalsSnapshot {
    #[new]
    #[pyo3(signature = (**fields))]
    fn new(py: Python<'_>, fields: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let plain = py.import("agent_vitals._records")?.call_method1("plain", (fields,))?;
        let snapshot: Snapshot = depythonize(&plain)
            .map_err(|error| SignalError::new_err(format!("not a snapshot: {error}")))?;
        snapshot.signals.check().map_err(|error| SignalError::new_err(error.to_string()))?;
        Ok(Self(snapshot))
    }

    #[classmethod]
    fn model_validate(class: &Bound<'_, PyType>, data: &Bound<'_, PyDict>) -> PyResult<Self> {
        Self::new(class.py(), Some(data))
    }

    #[classmethod]
    fn model_validate_json(class: &Bound<'_, PyType>, text: &Object<'_>) -> PyResult<Self> {
        Self::model_validate(
            class,
            class.py().import("json")?.call_method1("loads", (text,))?.cast()?,
        )
    }

    #[getter]
    fn any_failure(&self) -> bool {
        self.0.any_failure()
    }

    #[getter]
    fn health_state(&self) -> String {
        self.0.health_state.to_string()
    }

    #[getter]
    fn loop_index(&self) -> u64 {
        self.0.loop_index
    }

    #[getter]
    fn loop_detected(&self) -> bool {
        self.0.loop_detected
    }

    #[getter]
    fn stuck_detected(&self) -> bool {
        self.0.stuck_detected
    }

    #[getter]
    fn signals(&self) -> RawSignals {
        RawSignals(self.0.signals.clone())
    }

    /// The snapshot as data that `json.dumps` accepts.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, &self.0)?)
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Object<'py>)> {
        Ok((PyTuple::empty(py), self.to_dict(py)?))
    }

    fn __getattr__<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        record_method(this, name)
    }

    fn __repr__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        record_method(this, "_describe")?.call0()
    }
}
