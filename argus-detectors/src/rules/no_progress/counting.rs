//! A loop that changes nothing but a counter, and ends because that runs out.

use argus_core::{CallKind, Code, Finding, Kind, Node, Severity, Status, Step, Value};

use super::RULE;
use crate::heuristics::names::{BUDGET, HANDLER, POSITION};
use crate::heuristics::work::is_waiting;
use crate::heuristics::{deed, failure, fresh, prose};

const FEWEST_LAPS: u32 = 2;

#[derive(Default)]
pub(super) struct IdleLaps {
    streak: Option<Streak>,
    /// A loop that has been left, and the node that counted. The run may yet own up to it.
    left: Option<Finding>,
}

struct Streak {
    finding: Finding,
    counter: String,
    round: u32,
    laps: u32,
    /// Whether it was to achieve something.
    has_goal: bool,
    nodes: Vec<String>,
}

impl IdleLaps {
    pub(super) fn step(&mut self, step: &Step) {
        if self.streak.is_none()
            && self.left.is_none()
            && (counter_of(step).is_none() || !is_idle(step))
        {
            return;
        }
        let is_excused = step.status == Status::Interrupted
            || HANDLER.names(&step.node) && counter_of(step).is_none()
            || is_waiting(step)
            || step.update.any(&mut failure::is_failure)
            || prose::step_says(step, None, |text| {
                prose::admits_failure(text) || prose::admits_absence(text)
            });
        if is_excused {
            return *self = Self::default();
        }
        if is_idle(step) {
            self.count(step);
        } else if let Some(streak) = self.streak.take() {
            // Work by one of the loop's own nodes means that it got somewhere after all.
            let is_outside = !streak.nodes.contains(&step.node);
            self.left = self.left.take().or(streak.into_finding().filter(|_| is_outside));
        }
    }

    fn count(&mut self, step: &Step) {
        if let Some(counter) = counter_of(step).filter(|_| self.streak.is_none()) {
            self.streak = Some(Streak {
                finding: RULE.finding(Severity::Warning, "").at(step),
                counter: counter.to_owned(),
                round: 0,
                laps: 0,
                has_goal: false,
                nodes: Vec::new(),
            });
        }
        let Some(streak) = &mut self.streak else { return };
        if streak.finding.node.as_ref() == Some(&step.node) && streak.round != step.round {
            streak.round = step.round;
            streak.laps += 1;
        }
        streak.has_goal |= has_goal(step, &streak.counter);
        if !streak.nodes.contains(&step.node) {
            streak.nodes.push(step.node.clone());
        }
    }

    pub(super) fn finding(self) -> Option<Finding> {
        self.left.or_else(|| self.streak?.into_finding())
    }
}

impl Streak {
    fn into_finding(mut self) -> Option<Finding> {
        self.finding.message = format!(
            "`{}` went round {} times, and nothing changed but `{}`.",
            self.finding.node.as_ref()?,
            self.laps,
            self.counter
        );
        (self.laps >= FEWEST_LAPS && self.has_goal).then_some(self.finding)
    }
}

/// Whether it drops a model's reply, gives a result, or has a router that waits for a change.
fn has_goal(step: &Step, counter: &str) -> bool {
    let nodes = || step.contract.iter().flat_map(|contract| &contract.graph().nodes);
    let is_goal = |field: &String| {
        // A number that no node writes is the limit.
        let is_number = step.input.get(field).is_some_and(|it| it.kind() == Kind::Int);
        let is_written = |node: &Node| node.code.writes.contains(field);
        field != counter
            && step.declared(field).is_some()
            && (!is_number || nodes().any(is_written))
    };
    let waits_for_change =
        |router: &Code| router.tests.iter().chain(router.uses.keys()).any(is_goal);
    let is_whole_state = step.input.entries().all(|(field, _)| step.update.get(field).is_some());
    fresh::last_reply(step).is_some() && step.update.len() == 1
        || step.router().is_some_and(waits_for_change)
        || !is_whole_state && step.update.children().any(|result| result.item(0).is_some())
}

fn is_counter(step: &Step, field: &str, value: &Value) -> bool {
    let Some(now) = value.as_i64() else { return false };
    let before = step.input.get(field).and_then(Value::as_i64).unwrap_or(0);
    let is_merged = step.declared(field).is_some_and(|declared| declared.has_reducer);
    // A number that some node works with is a position, and the loop is a plain `for`.
    let is_position = || {
        let mut nodes = step.contract.iter().flat_map(|contract| &contract.graph().nodes);
        POSITION.names(field)
            || nodes.any(|it| it.code.uses.contains_key(field) && !it.code.counts.contains(field))
    };
    (if is_merged { now == 1 } else { now.abs_diff(before) == 1 })
        && step.contract.is_some()
        && (BUDGET.names(field) || !is_position())
}

fn counter_of(step: &Step) -> Option<&str> {
    step.changes().find(|(field, value)| is_counter(step, field, value)).map(|(field, _)| field)
}

fn is_idle(step: &Step) -> bool {
    step.changes().all(|(field, value)| is_counter(step, field, value))
        && step.calls.iter().all(|call| call.kind == CallKind::Model && call.error.is_none())
        && step.observed.caught.is_empty()
        && !step.has_children
        && !step.code().actions.iter().any(deed::adds_up)
}
