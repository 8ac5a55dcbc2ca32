//! One LangChain run that is under way. `argus._langgraph.frames.live` holds them all by id.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySet};

use super::state::keys_given;
use super::{Object, Step, some};

pub(super) enum Role {
    /// The outermost watched graph.
    Root,
    Step,
    /// `before` is what its `input` held at first.
    Router {
        name: Py<PyAny>,
        input: Py<PyAny>,
        before: Py<PyDict>,
    },
    /// A model, a tool or a retriever.
    Call,
    /// Anything else, such as a subgraph.
    Chain,
}

/// A run, and its place among the others.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Frame {
    /// A `frames.Root`, or `None` once the run that this belongs to has ended.
    #[pyo3(get)]
    pub(super) root: Option<Py<PyAny>>,
    /// The innermost step that it is, or is part of.
    #[pyo3(get)]
    pub(super) step: Option<Py<Step>>,
    /// The id of the innermost tool call that it runs inside.
    #[pyo3(get)]
    tool_call: Option<Py<PyAny>>,
    /// The `id` of the handler whose run ended without it.
    pub(super) abandoned_by: Option<usize>,
    pub(super) role: Role,
    pub(super) call: OnceLock<Py<PyAny>>,
    /// Those of the innermost step or tool that it is, or is part of.
    pub(super) catches: OnceLock<Py<PyAny>>,
    /// For a graph: the keys that its caller gave it or its nodes wrote, which a node may expect.
    pub(super) offered: Py<PySet>,
    /// For a graph: the superstep that it is in, and that superstep's round.
    pub(super) superstep: Mutex<Option<(i64, u32)>>,
    /// For a root: whether it was given new input, which no step has had yet.
    pub(super) is_new_input: AtomicBool,
}

pub(super) fn live(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    Ok(imported!(py, "argus._langgraph.frames", "live").clone().cast_into()?)
}

pub(super) fn find<'py>(run_id: &Object<'py>) -> PyResult<Option<Bound<'py, Frame>>> {
    Ok(live(run_id.py())?.get_item(run_id)?.map(Bound::cast_into).transpose()?)
}

/// The ids of a root's runs that have not ended.
pub(super) fn open_runs<'py>(root: &Object<'py>) -> PyResult<Bound<'py, PySet>> {
    Ok(attribute!(root, "open").cast_into()?)
}

impl Frame {
    fn new(py: Python<'_>, root: Option<Py<PyAny>>, role: Role) -> PyResult<Self> {
        Ok(Self {
            root,
            role,
            step: None,
            tool_call: None,
            abandoned_by: None,
            call: OnceLock::new(),
            catches: OnceLock::new(),
            offered: PySet::empty(py)?.unbind(),
            superstep: Mutex::new(None),
            is_new_input: AtomicBool::new(false),
        })
    }

    /// A frame for a run inside this one.
    pub(super) fn child(&self, py: Python<'_>, role: Role) -> PyResult<Self> {
        let copy = |object: &Py<PyAny>| object.clone_ref(py);
        let mut child = Self::new(py, self.root.as_ref().map(copy), role)?;
        child.step = self.step.as_ref().map(|step| step.clone_ref(py));
        let own_call = self.call.get().map(|call| call.bind(py).getattr(intern!(py, "id")));
        let own_call = own_call.transpose()?.and_then(some).map(Bound::unbind);
        child.tool_call = own_call.or_else(|| self.tool_call.as_ref().map(copy));
        if let (Role::Chain, Some(catches)) = (&child.role, self.catches.get()) {
            child.catches = copy(catches).into();
        }
        Ok(child)
    }

    /// Whether the run `run_id`, inside this one, is new and is for `handler` to record.
    pub(super) fn admits(&self, handler: &Object<'_>, run_id: &Object<'_>) -> PyResult<bool> {
        let py = handler.py();
        if live(py)?.contains(run_id)? {
            return Ok(false);
        }
        let Some(root) = &self.root else {
            let abandon = imported!(py, "argus._langgraph.frames", "abandon");
            return abandon.call1((run_id, self.abandoned_by)).map(|_| false);
        };
        Ok(attribute!(root.bind(py), "handler").is(handler))
    }

    /// Makes this the frame of `run_id`.
    pub(super) fn enter<'py>(self, run_id: &Object<'py>) -> PyResult<Bound<'py, Self>> {
        let py = run_id.py();
        if let Some(root) = &self.root {
            open_runs(root.bind(py))?.add(run_id)?;
        }
        let frame = Bound::new(py, self)?;
        live(py)?.set_item(run_id, &frame)?;
        Ok(frame)
    }
}

#[pymethods]
impl Frame {
    #[staticmethod]
    fn of_root(root: Object<'_>, inputs: &Object<'_>, is_new_input: bool) -> PyResult<Self> {
        let mut frame = Self::new(inputs.py(), Some(root.unbind()), Role::Root)?;
        frame.offered = PySet::new(inputs.py(), keys_given(inputs)?)?.unbind();
        frame.is_new_input = is_new_input.into();
        Ok(frame)
    }

    #[staticmethod]
    fn abandoned(py: Python<'_>, by: Option<usize>) -> PyResult<Self> {
        Ok(Self { abandoned_by: by, ..Self::new(py, None, Role::Chain)? })
    }

    /// Adds the frame of a call that is made inside this run, if it is for `handler` to record.
    fn enter_call<'py>(
        &self,
        handler: &Object<'py>,
        run_id: &Object<'py>,
    ) -> PyResult<Option<Bound<'py, Self>>> {
        let enter = || self.child(run_id.py(), Role::Call)?.enter(run_id);
        self.admits(handler, run_id)?.then(enter).transpose()
    }

    #[getter]
    fn is_root(&self) -> bool {
        matches!(self.role, Role::Root)
    }

    #[getter]
    fn call(&self) -> Option<&Py<PyAny>> {
        self.call.get()
    }

    #[getter]
    fn catches(&self) -> Option<&Py<PyAny>> {
        self.catches.get()
    }

    /// Only the first call counts.
    fn set_call(&self, call: Py<PyAny>) {
        let _ = self.call.set(call);
    }

    /// Only the first call counts.
    pub(super) fn set_catches(&self, catches: Option<Py<PyAny>>) {
        let _ = catches.map(|catches| self.catches.set(catches));
    }
}
