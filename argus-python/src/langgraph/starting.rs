//! Works out what a run that starts is: a graph, a step, a task, a router or something else.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySet, PyTuple};

use super::frame::{self, Frame, Role};
use super::state::{fields_of, keys_given, sorted};
use super::step::{START, Step};
use super::{Object, some};
use crate::recording::StepStart;

/// What triggers a step that was given its input by `Send`, and begins the path of a task.
const PUSH: &str = "__pregel_push";

/// The arguments of `on_chain_start`.
pub(super) struct Start<'a, 'py> {
    pub(super) handler: &'a Object<'py>,
    pub(super) inputs: Object<'py>,
    pub(super) run_id: Object<'py>,
    pub(super) parent_run_id: Option<Object<'py>>,
    pub(super) tags: Option<Object<'py>>,
    pub(super) metadata: Bound<'py, PyDict>,
    pub(super) name: Option<Object<'py>>,
}

/// It needs no lock, since no Python code runs between the read and the write.
fn next_round(invocation: &Object<'_>) -> PyResult<u32> {
    let round = attribute!(invocation, "rounds").extract::<u32>()?.saturating_add(1);
    invocation.setattr(intern!(invocation.py(), "rounds"), round)?;
    Ok(round)
}

/// Makes `start` that of a step inside `outer`, which has the index `index`.
fn nest(start: &mut StepStart, outer: &Step, index: u32) {
    start.path = format!("{}/{}", outer.start.path, start.name);
    start.ancestors = [&outer.start.ancestors[..], &[index]].concat();
}

impl<'py> Start<'_, 'py> {
    pub(super) fn take(&self) -> PyResult<()> {
        let py = self.handler.py();
        let parent = self.parent_run_id.as_ref().map(frame::find).transpose()?.flatten();
        let parent = match &parent {
            Some(parent) if !self.is_own_graph_in_an_abandoned(parent.get())? => parent.get(),
            _ => return self.start_outside_a_run(parent.is_none()),
        };
        let root = parent.root.as_ref().map(|root| root.bind(py));
        if let Some(root) = root
            && !attribute!(root, "handler").is(self.handler)
        {
            self.handler.call_method1("_join", (root, &self.run_id))?;
        }
        if !parent.admits(self.handler, &self.run_id)? {
            return Ok(());
        }
        let entered = root.map_or(Ok(()), |root| self.enter(parent, root));
        if entered.is_err() && frame::find(&self.run_id)?.is_none() {
            // What runs inside it must not be taken for a run of its own.
            parent.child(py, Role::Chain)?.enter(&self.run_id)?;
        }
        entered
    }

    fn is_own_graph_in_an_abandoned(&self, parent: &Frame) -> PyResult<bool> {
        let is_anothers = parent.abandoned_by.is_some_and(|by| by != self.handler.as_ptr().addr());
        Ok(is_anothers && attribute!(self.handler, "_run_name").eq(&self.name)?)
    }

    /// Inside a graph that nobody records, only the handler's own graph can begin a run.
    fn start_outside_a_run(&self, has_no_parent: bool) -> PyResult<()> {
        let node = self.metadata.get_item("langgraph_node")?;
        // A task can start after the step that called it has ended.
        if has_no_parent
            && self.was_pushed()?
            && node.into_pyobject(self.handler.py())?.eq(&self.name)?
        {
            let abandon = imported!(self.handler.py(), "argus._langgraph.frames", "abandon");
            abandon.call1((&self.run_id, self.handler.as_ptr().addr()))?;
        } else if self.tagged_supersteps().next().is_none() {
            self.handler.call_method1("_begin", (&self.run_id, &self.inputs, &self.metadata))?;
        }
        Ok(())
    }

    fn enter(&self, parent: &Frame, root: &Object<'py>) -> PyResult<()> {
        let py = root.py();
        let superstep = self.metadata.get_item(intern!(py, "langgraph_step"))?;
        if let Some(superstep) = superstep.and_then(|number| number.extract().ok())
            && self.tagged_supersteps().any(|tagged| tagged == superstep)
        {
            return self.begin_node(parent, root, superstep);
        }
        let mut offered = Vec::new();
        if let Some(outer) = &parent.step {
            // Whatever else runs inside a step inherits that step's path.
            if self.was_pushed()?
                && !self.position()?.into_pyobject(py)?.eq(&outer.get().position)?
                && let Some(&index) = outer.get().index.get()
            {
                return self.begin_task(parent, root, outer.get(), index);
            }
            let node = outer.get().node.as_ref().map(|node| node.bind(py));
            if let (Role::Step, Some(node), Some(name)) = (&parent.role, node, &self.name)
                && attribute!(node, "path_maps").contains(name)?
            {
                let before = fields_of(&self.inputs)?.copy()?.unbind();
                let input = self.inputs.clone().unbind();
                let router = Role::Router { name: name.clone().unbind(), input, before };
                return parent.child(py, router)?.enter(&self.run_id).map(drop);
            } else if let Some(node) = node
                && attribute!(node, "subgraphs").is_truthy()?
            {
                offered = keys_given(&self.inputs)?;
            }
        }
        let frame = parent.child(py, Role::Chain)?;
        offered.into_iter().try_for_each(|key| frame.offered.bind(py).add(key))?;
        frame.enter(&self.run_id).map(drop)
    }

    fn begin_node(&self, graph: &Frame, root: &Object<'py>, superstep: i64) -> PyResult<()> {
        let py = root.py();
        let invocation = attribute!(root, "invocation");
        let name = self.metadata.as_any().get_item(intern!(py, "langgraph_node"))?;
        let mut start = StepStart::of(name.extract()?);
        let latest = || graph.superstep.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().filter(|(number, _)| *number == superstep);
        start.round = known.map_or_else(|| next_round(&invocation), |(_, round)| Ok(round))?;
        *latest() = Some((superstep, start.round));
        let own_layout = attribute!(self.handler, "_layout");
        let mut layouts = vec![own_layout.clone()];
        if let Some(outer) = graph.step.as_ref().map(Py::get)
            && let Some(&index) = outer.index.get()
        {
            nest(&mut start, outer, index);
            layouts = match &outer.node {
                Some(node) => attribute!(node.bind(py), "subgraphs").extract()?,
                None => attribute!(own_layout, "called_graphs").extract()?,
            };
        }
        if start.name != START && graph.is_new_input.swap(false, Ordering::Relaxed) && superstep > 1
        {
            // The steps of a thread are numbered on from its last run.
            start.replaced = sorted(graph.offered.bind(py), |_| Ok(true))?;
        }
        start.is_undisturbed = self.is_undisturbed(root)?;
        let mut step = Step::new(start, &self.inputs, graph.offered.clone_ref(py))?;
        for layout in layouts {
            if let Some(node) = attribute!(layout, "nodes").cast::<PyDict>()?.get_item(&name)? {
                step.layout = Some(layout.unbind());
                step.node = Some(node.unbind());
                break;
            }
        }
        let index = self.begin_step(step, graph, &invocation)?;
        let triggers = self.metadata.get_item(intern!(py, "langgraph_triggers"))?;
        if graph.step.is_none()
            && triggers.map_or(Ok(false), |it| it.contains(intern!(py, PUSH)))?
        {
            invocation.call_method1("note_sent", (index,))?;
        }
        Ok(())
    }

    /// A `@task` is a step inside the entrypoint, node or task that called it.
    fn begin_task(
        &self,
        parent: &Frame,
        root: &Object<'py>,
        outer: &Step,
        index: u32,
    ) -> PyResult<()> {
        let invocation = attribute!(root, "invocation");
        let mut start =
            StepStart::of(self.metadata.as_any().get_item("langgraph_node")?.extract()?);
        nest(&mut start, outer, index);
        start.round = next_round(&invocation)?;
        start.is_task = true;
        let step = Step::new(start, &self.inputs, PySet::empty(root.py())?.unbind())?;
        self.begin_step(step, parent, &invocation).map(drop)
    }

    /// Returns the step's index, if it is recorded.
    fn begin_step(
        &self,
        mut step: Step,
        parent: &Frame,
        invocation: &Object<'py>,
    ) -> PyResult<Option<u32>> {
        let py = invocation.py();
        step.outer = parent.step.as_ref().map(|outer| outer.clone_ref(py));
        step.position = self.position()?.map(Bound::unbind);
        // The entry point is no node of the user's, and is a step only if its router goes wrong.
        let is_entry = step.start.name == START && !step.start.is_task;
        let reach;
        (step.start.location, reach) = match &step.node {
            Some(node) => {
                let node = node.bind(py);
                (attribute!(node, "location").extract()?, some(attribute!(node, "reach")))
            }
            None if is_entry => (None, None),
            None => self.handler.call_method0("_running_code")?.extract()?,
        };
        let step = Py::new(py, step)?;
        let mut frame = parent.child(py, Role::Step)?;
        frame.step = Some(step.clone_ref(py));
        let frame = frame.enter(&self.run_id)?;
        if !is_entry && !step.get().begin(invocation)? {
            let why = format!("Argus halted the run before `{}`", step.get().start.path);
            return Err(PyErr::from_value(imported!(py, "argus._errors", "Halted").call1((why,))?));
        }
        if let Some(reach) = reach {
            let catches = imported!(py, "argus._langgraph.caught", "listen").call1((reach,))?;
            frame.get().set_catches(some(catches).map(Bound::unbind));
        }
        Ok(step.get().index.get().copied())
    }

    /// Whether none of the user's code has run in this graph since its last step ended.
    fn is_undisturbed(&self, root: &Object<'py>) -> PyResult<bool> {
        // The class of any other state may run validators.
        Ok(self.inputs.is_exact_instance_of::<PyDict>()
            && frame::open_runs(root)?.is_empty()
            && attribute!(root, "runs_alone").is_truthy()?)
    }

    /// Where LangGraph has this run in its own plan.
    fn position(&self) -> PyResult<Option<Object<'py>>> {
        self.metadata.get_item(intern!(self.metadata.py(), "langgraph_path"))
    }

    fn was_pushed(&self) -> PyResult<bool> {
        let first = |path: Object<'py>| path.cast_exact::<PyTuple>().ok()?.get_item(0).ok();
        self.position()?.and_then(first).map_or(Ok(false), |it| it.eq(intern!(it.py(), PUSH)))
    }

    /// Only the run of a node has a tag such as `graph:step:3`.
    fn tagged_supersteps(&self) -> impl Iterator<Item = i64> {
        let tags = self.tags.iter().filter_map(|tags| tags.cast::<PyList>().ok()).flatten();
        tags.filter_map(|tag| tag.extract::<&str>().ok()?.strip_prefix("graph:step:")?.parse().ok())
    }
}
