//! The recorded replies of a model, for the HTTP hooks to serve.

use argus_import::wire::Body;
use argus_replay::Answer;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use pythonize::pythonize;

use crate::run::Run;

/// The replies of one run.
#[pyclass(module = "argus._native")]
pub(crate) struct Script(argus_replay::Script);

#[pymethods]
impl Script {
    #[new]
    fn new(original: &Run, first_step: u32, asks_model: bool) -> Self {
        let mut script = argus_replay::Script::of(&original.0);
        script.skip_to(first_step);
        if asks_model {
            script.insist_on_instructions();
        }
        Self(script)
    }

    /// A reply, or the text that says why none fits, or `None` if it is no call to a model.
    fn answer<'py>(
        &mut self,
        py: Python<'py>,
        path: &str,
        body: Option<&[u8]>,
        encoding: &str,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let played = match self.0.answer(path, Body::new(body, encoding)) {
            None => return Ok(None),
            Some(Answer::Unrecorded(why)) => return Ok(Some(why.into_pyobject(py)?.into_any())),
            Some(Answer::Played(played)) => played,
        };
        let fields = PyDict::new(py);
        fields.set_item("status", played.reply.status)?;
        fields.set_item("headers", played.reply.headers)?;
        fields.set_item("body", PyBytes::new(py, &played.reply.body))?;
        fields.set_item("has_other_instructions", played.has_other_instructions)?;
        fields.set_item("results", pythonize(py, &played.results)?)?;
        Ok(Some(fields.into_any()))
    }
}
