//! Judges a suspicious value at a pause, by the nodes that lie ahead.
//!
//! The resume may be a run of its own in another process, to which the value is only input. This
//! is also the moment at which a person is asked to approve what was built on it.

use std::cmp::Reverse;

use argus_core::{Contract, Status, Step, Value};
use rustc_hash::FxHashSet;

use super::{Followed, Harm};
use crate::heuristics::names::HANDLER;

/// What will come of a value when the run goes on.
pub(super) enum Outlook {
    /// It will do harm, as this sentence says.
    Harm(String),
    /// That depends on what a node does when it runs.
    Open,
    Fine,
}

/// The steps of the latest round, in the graph and in each subgraph that has paused.
#[derive(Default)]
pub(super) struct Frontier(Vec<Step>);

impl Frontier {
    pub(super) fn note(&mut self, step: &Step) {
        let is_paused = step.status == Status::Interrupted;
        self.0.retain(|old| {
            let is_overtaken = old.parent() == step.parent() && old.round < step.round;
            !is_overtaken && (is_paused || !old.ancestors.contains(&step.index))
        });
        let mut mark = Step::new(step.node.clone(), Value::NULL, Value::NULL);
        mark.index = step.index;
        mark.round = step.round;
        mark.status = step.status;
        mark.has_children = step.has_children;
        mark.contract = step.contract.clone();
        mark.ancestors = step.ancestors.clone();
        mark.routes = step.routes.clone();
        self.0.push(mark);
    }

    pub(super) fn outlook(&self, followed: &Followed, state: &Value) -> Outlook {
        let is_here = |index: u32| self.0.iter().any(|step| step.index == index);
        let mut steps: Vec<_> = self.0.iter().filter(|s| s.parent().is_none_or(is_here)).collect();
        // A subgraph runs to its end before the graph around it goes on.
        steps.sort_by_key(|step| Reverse(step.ancestors.len()));
        let mut search = Search { followed, state, is_open: false, may_be_mended: false };
        for level in steps.chunk_by(|a, b| a.ancestors.len() == b.ancestors.len()) {
            let pending = level.iter().flat_map(|step| search.nodes_after(step)).collect();
            if let Some(user) = search.first_user(pending) {
                return Outlook::Harm(format!("The run paused before `{user}` relies on it."));
            } else if search.may_be_mended {
                return if search.is_open { Outlook::Open } else { Outlook::Fine };
            }
        }
        let needs_no_user = followed.suspect.harm > Harm::Used && !followed.is_checked;
        if followed.was_used() || needs_no_user {
            return Outlook::Harm("The run paused, and no node ahead deals with it.".to_owned());
        }
        if search.is_open { Outlook::Open } else { Outlook::Fine }
    }
}

struct Search<'a> {
    followed: &'a Followed,
    state: &'a Value,
    /// Whether the source leaves some path undecided.
    is_open: bool,
    /// Whether some path checks or replaces the value, or could.
    may_be_mended: bool,
}

impl Search<'_> {
    fn nodes_after(&mut self, step: &Step) -> Vec<Contract> {
        let Some(contract) = &step.contract else {
            self.give_up();
            return Vec::new();
        };
        if step.status == Status::Interrupted && !step.has_children {
            vec![contract.clone()]
        } else if step.routes.is_empty() {
            self.successors(contract)
        } else {
            step.routes
                .iter()
                .chain(&contract.node().edges)
                .filter_map(|name| contract.beside(name))
                .collect()
        }
    }

    fn successors(&mut self, contract: &Contract) -> Vec<Contract> {
        let node = contract.node();
        if let Some(next) = &node.next {
            return next.iter().filter_map(|name| contract.beside(name)).collect();
        }
        // With no declared ends, the nodes that its source names are the best guess.
        let names = node.router.iter().chain([&node.code]).flat_map(|code| &code.mentions);
        let named: Vec<_> = names.chain(&node.edges).filter_map(|n| contract.beside(n)).collect();
        if named.is_empty() && (node.edges.is_empty() || node.router.is_some()) {
            self.give_up();
        }
        named
    }

    fn give_up(&mut self) {
        self.is_open = true;
        self.may_be_mended = true;
    }

    /// A node that will work with the value, on a path along which nothing deals with it.
    fn first_user(&mut self, mut pending: Vec<Contract>) -> Option<String> {
        let followed = self.followed;
        let suspect = &self.followed.suspect;
        let mut seen = FxHashSet::default();
        while let Some(contract) = pending.pop() {
            let node = contract.node();
            let field = &suspect.field;
            if !seen.insert(node.name.clone()) {
                continue;
            }
            let is_handler = suspect.is_handled_by(&node.code)
                || followed.is_checked && HANDLER.names(&node.name);
            if is_handler && !followed.was_used() {
                self.may_be_mended = true;
                continue;
            }
            let is_merged = contract.graph().schema.field(field).is_some_and(|f| f.has_reducer);
            let may_replace = node.code.writes.contains(field)
                && (!is_merged || followed.node.rsplit('/').next() == Some(&node.name));
            let is_unknown = node.code.opaque && node.code.mentions.is_empty();
            if may_replace || is_unknown {
                self.give_up();
                continue;
            }
            let router = node.router.as_deref().filter(|_| suspect.testable);
            if self.relies_on_it(&contract) {
                // A node whose verdict picks the route may be looking the value over.
                let is_judge = router.map_or(node.code.mentions.contains("Command"), |router| {
                    node.code.writes.iter().any(|verdict| router.may_read(verdict))
                });
                if !is_judge {
                    return Some(node.name.clone());
                }
                self.give_up();
            }
            match router.filter(|router| router.may_read(field) && !followed.was_used()) {
                Some(router) if router.reads(field) => self.may_be_mended = true,
                Some(_) => self.give_up(),
                None => pending.extend(self.successors(&contract)),
            }
        }
        None
    }

    fn relies_on_it(&self, contract: &Contract) -> bool {
        let suspect = &self.followed.suspect;
        // After a router has seen an empty value, the branch that it chose expects one.
        let is_expected = self.followed.is_checked && suspect.witness.part().is_none();
        let mut step = Step::new(&contract.node().name, self.state.clone(), Value::NULL);
        step.contract = Some(contract.clone());
        step.code().uses.contains_key(&suspect.field)
            && !is_expected
            && (suspect.matters_to)(suspect, &step)
    }
}
