use std::collections::BTreeMap;

use argus_core::{Category, Finding, Probe, Rule, Severity, Signal, Sink, Status, Step, Timestamp};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::heuristics::deed;
use crate::heuristics::names::{BOOKKEEPING, SENDS};

pub(super) static RULE: Rule = Rule::new(
    "repeated_join",
    Category::Loop,
    "A node where branches meet runs once for each branch",
    "With separate edges, a node runs as soon as any branch reaches it. Fires when branches of \
     uneven length make it run twice, and it or a node after it calls a model or a tool, sends \
     something or adds to a reducer both times. A loop is fine, and so is a node whose second \
     run only replaces what the first wrote.\n\n\
     Join the branches in one edge, `add_edge([\"a\", \"b\"], \"join\")`, or add the node with \
     `defer=True`.",
);

/// This bounds the time that a step takes in a very wide graph.
const MOST_RIVALS: usize = 64;

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    let mut by_parent = FxHashMap::<Option<u32>, Branches>::default();
    argus_core::probe(move |_: Timestamp, signal, sink| {
        let Signal::Step(step) = signal else { return };
        if step.has_children {
            by_parent.remove(&Some(step.index));
        }
        if step.status == Status::Completed && step.contract.is_some() {
            by_parent.entry(step.parent()).or_default().step(step, sink);
        }
    })
}

/// How control came to a node.
#[derive(Clone, Default)]
struct Arrival {
    from: String,
    is_by_edge: bool,
    /// The nodes that ran on other branches since this one split off, with their steps.
    rivals: BTreeMap<String, Visit>,
    /// The alarm for a join that has run twice on the way here, and the step of its first run.
    repeat: Option<(Finding, u32)>,
}

#[derive(Clone)]
struct Visit {
    step: u32,
    from: String,
    is_by_edge: bool,
}

/// A node that has run in the current round.
struct Ran {
    arrival: Arrival,
    step: u32,
    /// Its successors, and whether a plain edge leads to each.
    next: Vec<(String, bool)>,
}

#[derive(Default)]
struct Branches {
    round: u32,
    ran: BTreeMap<String, Ran>,
    waiting: FxHashMap<String, Arrival>,
    /// By node: its latest step that had a lasting effect.
    effects: FxHashMap<String, u32>,
}

impl Branches {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        let Some(node) = step.contract.as_ref().map(|contract| contract.node()) else { return };
        if std::mem::replace(&mut self.round, step.round) != step.round {
            self.end_round();
        }
        // The workers of a `Send` all came the same way.
        let is_first = !self.ran.contains_key(&node.name);
        let ran = self.ran.entry(node.name.clone()).or_insert_with(|| {
            let mut arrival = self.waiting.remove(&node.name).unwrap_or_default();
            if let Some(first) = arrival.rivals.remove(&node.name) {
                arrival.repeat = arrival.repeat.take().or_else(|| describe(step, &first, &arrival));
            }
            Ran { arrival, step: step.index, next: Vec::new() }
        });
        // An edge beside a command has a rule of its own.
        let edges = node.edges.iter().filter(|_| step.observed.goto.is_empty());
        ran.next.extend(edges.map(|name| (name.clone(), true)));
        ran.next.extend(step.routes.iter().map(|name| (name.clone(), false)));
        ran.next.dedup();
        if is_first && has_lasting_effect(step) {
            let last = self.effects.insert(node.name.clone(), step.index);
            if let Some((finding, _)) = ran.arrival.repeat.take_if(|(_, at)| last >= Some(*at)) {
                sink.raise(finding);
            }
        }
    }

    fn end_round(&mut self) {
        let all = std::mem::take(&mut self.ran);
        for (name, ran) in &all {
            let mut rivals = ran.arrival.rivals.clone();
            let room = MOST_RIVALS.saturating_sub(rivals.len());
            for (other, its) in all.iter().filter(|(other, _)| *other != name).take(room) {
                let from = its.arrival.from.clone();
                let is_by_edge = its.arrival.is_by_edge;
                rivals.insert(other.clone(), Visit { step: its.step, from, is_by_edge });
            }
            for (next, is_by_edge) in &ran.next {
                match self.waiting.get_mut(next) {
                    // Branches that arrive together have met.
                    Some(other) => other.rivals.retain(|rival, _| rivals.contains_key(rival)),
                    None => {
                        let from = name.clone();
                        let repeat = ran.arrival.repeat.clone();
                        let arrival = Arrival {
                            from,
                            is_by_edge: *is_by_edge,
                            rivals: rivals.clone(),
                            repeat,
                        };
                        self.waiting.insert(next.clone(), arrival);
                    }
                }
            }
        }
    }
}

fn describe(step: &Step, first: &Visit, again: &Arrival) -> Option<(Finding, u32)> {
    // Two routers may each want a shared node, such as the one that runs tools.
    let is_join = first.from != again.from && (first.is_by_edge || again.is_by_edge);
    if !is_join || BOOKKEEPING.names(&step.node) {
        return None;
    }
    let first_from = if first.from.is_empty() { "__start__" } else { &first.from };
    let message = format!(
        "`{}` ran after `{first_from}`, without waiting for `{}`, and then ran again.",
        step.node, again.from
    );
    let mut finding = RULE.finding(Severity::Critical, message).at(step);
    finding.step = Some(first.step);
    Some((finding, first.step))
}

fn has_lasting_effect(step: &Step) -> bool {
    let is_added = |field: &str| step.declared(field).is_some_and(|it| it.has_reducer);
    !BOOKKEEPING.names(&step.node)
        && (step.update.entries().any(|(field, value)| is_added(field) && value.item(0).is_some())
            || step.calls.iter().any(|call| call.reply.is_some() || deed::has_added(call))
            || step.code().actions.iter().any(deed::adds_up)
            || SENDS.names(&step.node) && !step.update.is_empty())
}
