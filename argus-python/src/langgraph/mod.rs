//! The part of the LangGraph handler that runs for every step.
//!
//! It follows the tree of LangChain runs, and records each step that returns a plain dict. What is
//! rarer is left to the methods of its Python subclass, `argus._langgraph.handler.Handler`.

/// An object of a Python module, which is looked up once.
macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static OBJECT: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        OBJECT.import($py, $module, $name)?
    }};
}

/// An attribute of a Python object.
macro_rules! attribute {
    ($object:expr, $name:literal) => {
        $object.getattr(pyo3::intern!($object.py(), $name))?
    };
}

mod ending;
mod frame;
mod guard;
mod starting;
mod state;
mod step;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

pub(crate) use frame::Frame;
use guard::guarded;
pub(crate) use guard::{close_callbacks, forget_callbacks};
use starting::Start;
pub(crate) use step::Step;

type Object<'py> = Bound<'py, PyAny>;

/// The callbacks that LangChain makes at the start and the end of a run.
#[pyclass(frozen, subclass, module = "argus._native")]
pub(crate) struct Callbacks;

#[pymethods]
impl Callbacks {
    #[new]
    #[pyo3(signature = (*_args))]
    fn new(_args: &Bound<'_, PyTuple>) -> Self {
        Self
    }

    #[pyo3(signature = (
        serialized, inputs, *, run_id, parent_run_id=None, tags=None, metadata=None, name=None, **_more
    ))]
    #[allow(clippy::too_many_arguments, unused_variables, reason = "LangChain sets the signature")]
    fn on_chain_start<'py>(
        handler: &Bound<'py, Self>,
        serialized: &Object<'py>,
        inputs: Object<'py>,
        run_id: Object<'py>,
        parent_run_id: Option<Object<'py>>,
        tags: Option<Object<'py>>,
        metadata: Option<Object<'py>>,
        name: Option<Object<'py>>,
        _more: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<()> {
        let handler = handler.as_any();
        guarded(handler, || {
            let metadata = metadata.and_then(|it| it.cast_into().ok());
            let metadata = metadata.unwrap_or_else(|| PyDict::new(handler.py()));
            Start { handler, inputs, run_id, parent_run_id, tags, metadata, name }.take()
        })
    }

    #[pyo3(signature = (output, *, run_id, parent_run_id=None, tags=None, **_more))]
    #[allow(unused_variables, reason = "naming them spares a dict for each call")]
    fn on_run_end(
        handler: &Bound<'_, Self>,
        output: &Object<'_>,
        run_id: &Object<'_>,
        parent_run_id: Option<&Object<'_>>,
        tags: Option<&Object<'_>>,
        _more: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        guarded(handler, || ending::take(handler, run_id, output, None))
    }

    /// Calls `work` as the native callbacks are called.
    fn guard(handler: &Bound<'_, Self>, work: &Object<'_>) -> PyResult<()> {
        guarded(handler, || work.call0().map(drop))
    }

    #[pyo3(signature = (error, *, run_id, **_more))]
    fn on_run_error(
        handler: &Bound<'_, Self>,
        error: &Object<'_>,
        run_id: &Object<'_>,
        _more: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        let nothing = handler.py().None().into_bound(handler.py());
        guarded(handler, || ending::take(handler, run_id, &nothing, Some(error)))
    }
}

/// A Python value that may be `None`.
fn some(object: Object<'_>) -> Option<Object<'_>> {
    (!object.is_none()).then_some(object)
}
