//! What is known about a graph before it runs. Rules use it to tell a bad value that the program
//! handles from one that it relies on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::Schema;

/// What a function's source does with the state.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Code {
    /// Fields whose value it works with, and the `file:line`s at which it does.
    pub uses: BTreeMap<String, BTreeSet<String>>,
    /// Fields that it examines in a condition.
    pub tests: BTreeSet<String>,
    /// Fields that it only counts up or down.
    pub counts: BTreeSet<String>,
    /// Keys that it may return.
    pub writes: BTreeSet<String>,
    /// Keys that it sets to an empty literal, which is a deliberate reset.
    pub resets: BTreeSet<String>,
    /// Names that it computes a value for and never returns.
    pub discards: BTreeSet<String>,
    /// Keys that it sets to nothing or zero when it catches an exception.
    pub fallbacks: BTreeSet<String>,
    /// Every key, attribute and short string that it looks up or compares with.
    pub mentions: BTreeSet<String>,
    /// The keys that its return type requires.
    pub promises: BTreeSet<String>,
    /// The calls that it is sure to make.
    pub actions: Vec<Action>,
    /// Whether it may do more than the above: it has no source, or hands the state on.
    pub opaque: bool,
}

/// A call in a function's source, which nothing there makes safe to repeat.
#[derive(Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Action {
    /// What is called, such as `mailer.send`.
    pub name: String,
    /// Whether it is seen to add to a list or a table outside the function.
    pub adds_outside: bool,
    /// Whether the function pauses the run after it.
    pub is_before_pause: bool,
}

impl Code {
    /// A function about which nothing is known.
    pub fn unknown() -> &'static Code {
        static UNKNOWN: LazyLock<Code> = LazyLock::new(|| Code { opaque: true, ..Code::default() });
        &UNKNOWN
    }

    /// Whether it is known to use or test `field`.
    pub fn reads(&self, field: &str) -> bool {
        self.uses.contains_key(field) || self.tests.contains(field)
    }

    /// Whether it cannot be ruled out that it reads `field`.
    pub fn may_read(&self, field: &str) -> bool {
        self.opaque || self.reads(field)
    }

    /// Whether it works with `field` and never checks it.
    pub fn trusts(&self, field: &str) -> bool {
        self.uses.contains_key(field) && !self.tests.contains(field)
    }
}

/// One node of a [`Graph`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// Its name within its own graph.
    pub name: String,
    /// Its `file:line`.
    pub location: Option<String>,
    /// Its function.
    pub code: Arc<Code>,
    /// The functions of its conditional edges, taken together.
    pub router: Option<Arc<Code>>,
    /// The nodes that may run after it, or `None` if any may.
    pub next: Option<Vec<String>>,
    /// The nodes that always run after it, by a plain edge.
    pub edges: Vec<String>,
    /// For each edge that joins several nodes into it: those nodes.
    pub waits_for: Vec<Vec<String>>,
    /// Whether it runs only when a router or a command chooses it.
    pub is_conditional: bool,
    /// Whether it is a compiled graph and nothing more.
    pub is_subgraph: bool,
}

/// A graph's state and nodes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Graph {
    /// Its state.
    pub schema: Arc<Schema>,
    /// Its nodes.
    pub nodes: Vec<Node>,
}

impl Graph {
    /// A graph of `nodes` over `schema`.
    pub fn new(schema: Arc<Schema>, nodes: Vec<Node>) -> Self {
        Self { schema, nodes }
    }

    /// The node called `name`.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }
}

/// A node in its graph.
#[derive(Clone, Debug)]
pub struct Contract {
    graph: Arc<Graph>,
    position: usize,
}

impl Contract {
    /// The contract of the node called `name`, if the graph has one.
    pub fn new(graph: &Arc<Graph>, name: &str) -> Option<Self> {
        let position = graph.nodes.iter().position(|node| node.name == name)?;
        Some(Self { graph: Arc::clone(graph), position })
    }

    /// The contract of another node of the same graph.
    pub fn beside(&self, name: &str) -> Option<Self> {
        Self::new(&self.graph, name)
    }

    /// The graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The node.
    pub fn node(&self) -> &Node {
        &self.graph.nodes[self.position]
    }

    /// Whether `test` holds for this node or any that can run after it.
    pub fn any_from_here(&self, test: impl Fn(&Node) -> bool) -> bool {
        let mut seen = BTreeSet::from([self.node().name.as_str()]);
        let mut pending = vec![self.node()];
        while let Some(node) = pending.pop() {
            let Some(next) = &node.next else { return self.graph.nodes.iter().any(test) };
            if test(node) {
                return true;
            }
            let unseen = next.iter().filter(|name| seen.insert(name));
            pending.extend(unseen.filter_map(|name| self.graph.node(name)));
        }
        false
    }
}
