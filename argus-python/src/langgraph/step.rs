//! One attempt at a node, from the callback that starts it to the one that ends it.

use std::sync::OnceLock;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySet, PyString, PyTuple};

use super::state::{fields_of, keys_given, sorted};
use super::{Object, some};
use crate::contract::Graph;
use crate::recording::{Outcome, Recording, Routing, StepStart};

pub(super) const START: &str = "__start__";

/// `argus_core::Step` documents what is recorded of it.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Step {
    pub(super) start: StepStart,
    pub(super) index: OnceLock<u32>,
    #[pyo3(get)]
    pub(super) input: Py<PyAny>,
    /// A `layout.Layout` and a `layout.Node`. An entrypoint and a task are in no layout.
    #[pyo3(get)]
    pub(super) layout: Option<Py<PyAny>>,
    #[pyo3(get)]
    pub(super) node: Option<Py<PyAny>>,
    #[pyo3(get)]
    pub(super) outer: Option<Py<Step>>,
    /// Where LangGraph has it in its own plan.
    pub(super) position: Option<Py<PyAny>>,
    /// The keys that its graph has been offered.
    offered: Py<PySet>,
    #[pyo3(get)]
    routes: Py<PyList>,
    /// What its routers assigned to their input.
    #[pyo3(get)]
    router_wrote: Py<PyDict>,
    withheld_from_router: Py<PyList>,
    /// The commands that tools inside it have sent to its graph, with the names of those tools.
    #[pyo3(get)]
    awaited: Py<PyList>,
    /// The pauses that its tools caught.
    #[pyo3(get)]
    pub(super) swallowed: Py<PyList>,
    /// A subgraph's own keys, which came out only because a handoff sent the whole of its state.
    #[pyo3(get)]
    passed_on: Py<PySet>,
}

/// Holds an invocation's lock.
struct Locked<'py>(Object<'py>);

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let _ = self.0.call_method0(intern!(self.0.py(), "release"));
    }
}

/// Does nothing if the invocation's recording has been sealed.
fn with_recording<T>(
    invocation: &Object<'_>,
    work: impl FnOnce(&mut Recording) -> PyResult<T>,
) -> PyResult<Option<T>> {
    let lock = attribute!(invocation, "lock");
    lock.call_method0(intern!(lock.py(), "acquire"))?;
    let _locked = Locked(lock);
    let Some(recording) = some(attribute!(invocation, "recording")) else { return Ok(None) };
    work(&mut *recording.cast::<Recording>()?.try_borrow_mut()?).map(Some)
}

fn texts(list: &Bound<'_, PyList>) -> PyResult<Vec<String>> {
    list.iter().map(|text| text.extract()).collect()
}

/// The targets in a router's choice or a command's `goto`.
pub(super) fn targets<'py>(choice: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
    let is_several = choice.is_instance_of::<PyList>() || choice.is_instance_of::<PyTuple>();
    if is_several { choice.extract() } else { Ok(vec![choice.clone()]) }
}

pub(super) fn is_send(target: &Object<'_>) -> PyResult<bool> {
    Ok(!target.is_instance_of::<PyString>()
        && target.is_instance(imported!(target.py(), "langgraph.types", "Send"))?)
}

impl Step {
    pub(super) fn new(start: StepStart, input: &Object<'_>, offered: Py<PySet>) -> PyResult<Self> {
        let py = input.py();
        let list = || PyList::empty(py).unbind();
        Ok(Self {
            start,
            offered,
            input: input.clone().unbind(),
            index: OnceLock::new(),
            layout: None,
            node: None,
            outer: None,
            position: None,
            routes: list(),
            router_wrote: PyDict::new(py).unbind(),
            withheld_from_router: list(),
            awaited: list(),
            swallowed: list(),
            passed_on: PySet::empty(py)?.unbind(),
        })
    }

    pub(super) fn is_entrypoint(&self) -> bool {
        self.layout.is_none() && self.outer.is_none() && self.start.name != START
    }

    /// The keys that its graph was offered, and that `given` lacks.
    fn withheld_from(&self, given: &Bound<'_, PyDict>) -> PyResult<Vec<String>> {
        let py = given.py();
        let Some(layout) = self.layout.as_ref().filter(|_| !given.is_empty()) else {
            return Ok(Vec::new());
        };
        let ephemeral = attribute!(layout.bind(py), "ephemeral");
        sorted(self.offered.bind(py), |key| Ok(!given.contains(key)? && !ephemeral.contains(key)?))
    }

    /// LangGraph throws away what a router assigned to its input.
    pub(super) fn note_router(
        &self,
        state: &Object<'_>,
        before: &Bound<'_, PyDict>,
    ) -> PyResult<()> {
        let py = state.py();
        for key in self.withheld_from(before)? {
            self.withheld_from_router.bind(py).append(key)?;
        }
        for (key, value) in Vec::from_iter(fields_of(state)?) {
            if !before.get_item(&key)?.is_some_and(|old| old.is(&value)) {
                self.router_wrote.bind(py).set_item(key, value)?;
            }
        }
        Ok(())
    }

    pub(super) fn end(&self, invocation: &Object<'_>, outcome: Outcome<'_>) -> PyResult<()> {
        let py = invocation.py();
        let Some(&index) = self.index.get() else { return Ok(()) };
        if let Some(layout) = self.layout.as_ref().filter(|_| outcome.has_completed()) {
            let fields = attribute!(layout.bind(py), "fields");
            for key in keys_given(&outcome.update)? {
                if fields.contains(&key)? {
                    self.offered.bind(py).add(key)?;
                }
            }
        }
        let routing = Routing {
            routes: texts(self.routes.bind(py))?,
            wrote: self.router_wrote.bind(py).clone(),
            withheld: texts(self.withheld_from_router.bind(py))?,
        };
        let input = self.input.bind(py);
        with_recording(invocation, |it| it.end_step(index, input, outcome, routing)).map(drop)
    }
}

#[pymethods]
impl Step {
    #[getter]
    fn name(&self) -> &str {
        &self.start.name
    }

    #[getter]
    fn path(&self) -> &str {
        &self.start.path
    }

    #[getter]
    fn is_task(&self) -> bool {
        self.start.is_task
    }

    /// `None` unless it is being recorded.
    #[getter]
    fn index(&self) -> Option<u32> {
        self.index.get().copied()
    }

    /// Returns false if the run is to halt instead.
    pub(super) fn begin(&self, invocation: &Object<'_>) -> PyResult<bool> {
        let py = invocation.py();
        let input = self.input.bind(py);
        let mut start = self.start.clone();
        start.withheld = self.withheld_from(&fields_of(input)?)?;
        if !start.withheld.is_empty() {
            let is_default = |key: &Object<'_>| Ok(!self.offered.bind(py).contains(key)?);
            start.defaulted = sorted(keys_given(input)?, is_default)?;
        }
        let graph = self.layout.as_ref().map(|it| it.bind(py).getattr(intern!(py, "native")));
        let graph = graph.transpose()?.and_then(|it| it.cast_into::<Graph>().ok());
        let begin =
            |it: &mut Recording| it.begin_step(start, input, graph.as_ref().map(Bound::get));
        let Some(index) = with_recording(invocation, begin)? else { return Ok(true) };
        Ok(index.is_some_and(|index| self.index.set(index).is_ok()))
    }

    /// Notes where a router or a command has sent the run. `path_map` gives the node of each label.
    pub(super) fn route(&self, choice: &Object<'_>, path_map: Option<&Object<'_>>) -> PyResult<()> {
        let py = choice.py();
        for target in targets(choice)? {
            let node = match path_map {
                _ if is_send(&target)? => attribute!(target, "node"),
                Some(nodes) if nodes.contains(&target)? => nodes.get_item(target)?,
                Some(_) => continue,
                None if target.is_exact_instance_of::<PyString>() => target,
                None => {
                    let node_name = imported!(py, "argus._langgraph.outcome", "node_name");
                    node_name.call1((target, &self.layout))?
                }
            };
            self.routes.bind(py).append(node)?;
        }
        Ok(())
    }
}
