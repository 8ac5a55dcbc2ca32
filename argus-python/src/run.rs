//! A finished run, handed to Python as plain data.

use argus_core::{Fingerprint, Kind, Subject, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pythonize::pythonize;
use rustc_hash::FxHashMap;

use crate::errors::os_error;

type Object<'py> = Bound<'py, PyAny>;

/// A finished, redacted run.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Run(pub(crate) argus_core::Run);

#[pymethods]
impl Run {
    #[new]
    fn new(packed: &[u8]) -> PyResult<Self> {
        argus_store::unpack(packed).map(Self).map_err(os_error)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.pack()?,))
    }

    fn pack(&self) -> PyResult<Vec<u8>> {
        argus_store::pack(&self.0).map_err(os_error)
    }

    /// Why a replay with only these `options` would check less than this run did.
    fn lacks_check(&self, options: Vec<String>) -> Option<String> {
        argus_replay::require_checks(&self.0, &options).err().map(|why| why.to_string())
    }

    /// This run, as a replay of `original` with its verdict.
    fn concluded(&self, original: &Self, ended_early: Option<&str>) -> PyResult<Self> {
        let mut run = self.0.clone();
        argus_replay::conclude(&original.0, &mut run, ended_early)
            .map_err(|why| pyo3::exceptions::PyValueError::new_err(why.to_string()))?;
        Ok(Self(run))
    }

    #[getter]
    fn is_failing(&self) -> bool {
        self.0.summary.is_failing()
    }

    #[getter]
    fn has_unread(&self) -> bool {
        !self.0.summary.unread.is_empty()
    }

    /// The same for every run that fails in the same way.
    fn fingerprint(&self) -> Option<String> {
        let summary = &self.0.summary;
        Some(
            Fingerprint::of(&Subject::graph(&*summary.graph), summary.alarms().next()?).to_string(),
        )
    }

    fn verdict(&self) -> String {
        argus_forensics::verdict(&self.0.summary)
    }

    /// `stored_as` is its id in the store, if it is there.
    fn notice(&self, stored_as: Option<String>) -> String {
        let mut summary = self.0.summary.clone();
        let is_stored = stored_as.is_some();
        summary.id = stored_as.unwrap_or_default();
        argus_forensics::notice(&summary, is_stored)
    }

    #[getter]
    fn id(&self) -> &str {
        &self.0.summary.id
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, &self.0.summary)?)
    }

    fn steps<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.steps_as(&mut Converter::new(py, false))
    }

    fn messages<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, &self.0.messages)?)
    }

    fn http<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, &self.0.http)?)
    }

    /// The input, the recipe and the steps, with each value that was not plain data as a tuple
    /// of its class and its data. A placeholder's class is `None`.
    fn typed<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Object<'py>, Object<'py>, Vec<Object<'py>>)> {
        let mut converter = Converter::new(py, true);
        Ok((
            converter.convert(&self.0.input)?,
            converter.convert(&self.0.recipe)?,
            self.steps_as(&mut converter)?,
        ))
    }
}

impl Run {
    fn steps_as<'py>(&self, converter: &mut Converter<'py>) -> PyResult<Vec<Object<'py>>> {
        let py = converter.py;
        let convert = |step: &argus_core::Step| {
            let mut rest = step.clone();
            rest.input = Value::NULL;
            rest.update = Value::NULL;
            let fields = pythonize(py, &rest)?;
            fields.set_item("input", converter.convert(&step.input)?)?;
            fields.set_item("update", converter.convert(&step.update)?)?;
            Ok(fields)
        };
        self.0.steps.iter().map(convert).collect()
    }
}

/// Converts each shared part once, since every step's input repeats most of the last.
struct Converter<'py> {
    py: Python<'py>,
    keeps_classes: bool,
    made: FxHashMap<usize, Object<'py>>,
}

impl<'py> Converter<'py> {
    fn new(py: Python<'py>, keeps_classes: bool) -> Self {
        Self { py, keeps_classes, made: FxHashMap::default() }
    }

    fn convert(&mut self, value: &Value) -> PyResult<Object<'py>> {
        if let Some(object) = value.address().and_then(|address| self.made.get(&address)) {
            return Ok(object.clone());
        }
        let mut object = match value.kind() {
            Kind::List => {
                let items: PyResult<Vec<_>> =
                    value.items().map(|item| self.convert(item)).collect();
                PyList::new(self.py, items?)?.into_any()
            }
            Kind::Map => {
                let dict = PyDict::new(self.py);
                value
                    .entries()
                    .try_for_each(|(key, child)| dict.set_item(key, self.convert(child)?))?;
                dict.into_any()
            }
            _ => pythonize(self.py, value)?,
        };
        if self.keeps_classes && (value.class().is_some() || value.kind() == Kind::Placeholder) {
            object = (value.class(), object).into_pyobject(self.py)?.into_any();
        }
        self.made.extend(value.address().map(|address| (address, object.clone())));
        Ok(object)
    }
}
