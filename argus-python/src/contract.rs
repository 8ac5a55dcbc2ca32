//! What Python has worked out about a graph, in the form that the detectors read.

use std::sync::Arc;

use pyo3::prelude::*;
use pythonize::depythonize;

/// What one function does with the state.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Code(Arc<argus_core::Code>);

#[pymethods]
impl Code {
    #[new]
    fn new(facts: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(depythonize(facts)?)))
    }
}

#[derive(FromPyObject)]
struct Node {
    name: String,
    location: Option<String>,
    code: Py<Code>,
    router: Option<Py<Code>>,
    next: Option<Vec<String>>,
    edges: Vec<String>,
    waits_for: Vec<Vec<String>>,
    is_conditional: bool,
    is_subgraph: bool,
}

impl From<Node> for argus_core::Node {
    fn from(from: Node) -> Self {
        let mut node = Self::default();
        node.name = from.name;
        node.location = from.location;
        node.next = from.next;
        node.edges = from.edges;
        node.waits_for = from.waits_for;
        node.is_conditional = from.is_conditional;
        node.is_subgraph = from.is_subgraph;
        node.code = Arc::clone(&from.code.get().0);
        node.router = from.router.map(|router| Arc::clone(&router.get().0));
        node
    }
}

/// A graph's state and nodes.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Graph(pub(crate) Arc<argus_core::Graph>);

#[pymethods]
impl Graph {
    #[new]
    fn new(fields: &Bound<'_, PyAny>, nodes: Vec<Node>) -> PyResult<Self> {
        let nodes = nodes.into_iter().map(Into::into).collect();
        Ok(Self(Arc::new(argus_core::Graph::new(Arc::new(depythonize(fields)?), nodes))))
    }
}
