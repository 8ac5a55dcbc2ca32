//! The graph as it ran, laid out from left to right.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Run, Step, excerpt};

const MOST_NODES: usize = 60;
const ROW: i32 = 62;
const GAP: i32 = 48;
const HEIGHT: i32 = 36;
const MARGIN: i32 = 30;

pub(super) struct Node {
    pub(super) name: String,
    pub(super) label: String,
    pub(super) first_step: u32,
    /// `cause`, `blamed` or nothing.
    pub(super) class: &'static str,
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) width: i32,
    column: usize,
    visits: usize,
}

pub(super) struct Drawing {
    pub(super) nodes: Vec<Node>,
    /// Each edge's path, and whether the blame ran along it.
    pub(super) edges: Vec<(String, bool)>,
    pub(super) width: i32,
    pub(super) height: i32,
}

impl Drawing {
    pub(super) fn of(run: &Run, blamed: &[u32]) -> Self {
        let (mut nodes, edges) = gather(run);
        let node_of = |step: &u32| {
            run.steps
                .get(*step as usize)
                .and_then(|step| nodes.iter().position(|node| node.name == step.node))
        };
        let path: Vec<usize> = blamed.iter().filter_map(node_of).collect();
        for (at, node) in nodes.iter_mut().enumerate() {
            node.class = if path.first() == Some(&at) {
                "cause"
            } else if path.contains(&at) {
                "blamed"
            } else {
                ""
            };
            node.label = excerpt(&node.name, 28)
                + &if node.visits > 1 { format!(" ×{}", node.visits) } else { String::new() };
            node.width = 8 * node.label.chars().count() as i32 + 28;
        }
        let mut x = 2;
        let mut rows = 1;
        for column in 0..nodes.len() {
            let width =
                nodes.iter().filter(|node| node.column == column).map(|node| node.width).max();
            for (row, node) in (0..).zip(nodes.iter_mut().filter(|node| node.column == column)) {
                node.x = x;
                node.y = MARGIN + row * ROW;
                node.width = width.unwrap_or(0);
                rows = rows.max(row + 1);
            }
            x += width.map_or(0, |width| width + GAP);
        }
        // Blame follows the data, which may skip nodes.
        let blame: BTreeSet<_> = path
            .windows(2)
            .map(|pair| (pair[0], pair[1]))
            .filter(|(from, to)| from != to)
            .collect();
        let drawn = edges
            .union(&blame)
            .map(|edge| (curve(&nodes[edge.0], &nodes[edge.1]), blame.contains(edge)));
        Self {
            edges: drawn.collect(),
            width: x - GAP + 2,
            height: 2 * MARGIN + rows * ROW - (ROW - HEIGHT),
            nodes,
        }
    }
}

/// A step follows those of the round before it, or else the step that it runs inside.
fn gather(run: &Run) -> (Vec<Node>, BTreeSet<(usize, usize)>) {
    let mut nodes = Vec::<Node>::new();
    let mut edges = BTreeSet::new();
    let mut rounds = BTreeMap::<Option<u32>, (u32, BTreeSet<usize>, BTreeSet<usize>)>::new();
    let find = |nodes: &[Node], step: &Step| nodes.iter().position(|node| node.name == step.node);
    for step in &run.steps {
        let outer = || {
            step.parent()
                .and_then(|parent| find(&nodes, run.steps.get(parent as usize)?))
                .into_iter()
                .collect()
        };
        let (round, before, current) =
            rounds.entry(step.parent()).or_insert_with(|| (step.round, outer(), BTreeSet::new()));
        if *round != step.round {
            *round = step.round;
            *before = std::mem::take(current);
        }
        let at = find(&nodes, step).unwrap_or(nodes.len());
        if at == MOST_NODES {
            continue;
        } else if at == nodes.len() {
            let column = before.iter().map(|from| nodes[*from].column + 1).max().unwrap_or(0);
            nodes.push(Node {
                name: step.node.clone(),
                label: String::new(),
                first_step: step.index,
                class: "",
                x: 0,
                y: 0,
                width: 0,
                column,
                visits: 0,
            });
        }
        nodes[at].visits += 1;
        current.insert(at);
        edges.extend(before.iter().map(|from| (*from, at)));
    }
    (nodes, edges)
}

fn curve(from: &Node, to: &Node) -> String {
    let middle = |node: &Node| node.x + node.width / 2;
    if to.column == from.column + 1 {
        let x = from.x + from.width;
        let y = from.y + HEIGHT / 2;
        let end_x = to.x;
        let end_y = to.y + HEIGHT / 2;
        return format!("M{x} {y}C{} {y} {} {end_y} {end_x} {end_y}", x + GAP / 2, end_x - GAP / 2);
    }
    // An edge that skips ahead arches above, and one that goes back hangs below.
    let (side, bend) = if to.column > from.column { (0, -MARGIN) } else { (HEIGHT, MARGIN) };
    let x = middle(from) + 12;
    let y = from.y + side;
    let end_x = middle(to) - 12;
    let end_y = to.y + side;
    format!("M{x} {y}C{x} {} {end_x} {} {end_x} {end_y}", y + bend, end_y + bend)
}
