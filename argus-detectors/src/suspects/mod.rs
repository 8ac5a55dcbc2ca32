//! Follows a suspicious value through the rest of a run, to see whether it did harm.
//!
//! A rule only nominates. The value is let off if a router or node checks it, if a later step
//! replaces it, or if the run's output owns up to the failure. Otherwise the finding fires.

mod pause;

use argus_core::{Code, Ending, Finding, Kind, Probe, Severity, Signal, Sink, Status, Step};
use argus_core::{Timestamp, Value};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::heuristics::names::{BUDGET, FINE_WHEN_EMPTY, HANDLER};
use crate::heuristics::prose;
use pause::{Frontier, Outlook};

/// Each is checked on every step, so this bounds the time that a step takes.
const MOST_FOLLOWED: usize = 1024;
const LONGEST_VERDICT: usize = 40;

/// What has to happen to an unchecked value for the finding to fire.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    /// A later step works with it.
    Used,
    /// Any later step runs.
    CarriedOn,
    /// Nothing: it is bad even as the run's last word.
    Written,
}

/// How to tell that the field still holds the bad value.
pub(crate) enum Witness {
    /// It is still empty or missing.
    Empty,
    /// It still equals this.
    Whole(Value),
    /// It still has this in it.
    Part(Value),
    /// It still lacks this key.
    Lacks(String),
}

impl Witness {
    fn is_in(&self, field: &Value) -> bool {
        match self {
            Witness::Empty => field.is_empty(),
            Witness::Whole(value) => field == value,
            Witness::Lacks(key) => !field.any(&mut |part| part.get(key).is_some()),
            Witness::Part(bad) => field.any(&mut |part| match (part.as_str(), bad.as_str()) {
                (Some(text), Some(bad)) if !bad.is_empty() => text.contains(bad),
                _ => part == bad,
            }),
        }
    }

    fn part(&self) -> Option<&Value> {
        match self {
            Witness::Part(value) => Some(value),
            _ => None,
        }
    }
}

/// A rule's nomination.
pub(crate) struct Suspect {
    /// The finding as it would fire.
    pub(crate) finding: Finding,
    pub(crate) field: String,
    pub(crate) witness: Witness,
    pub(crate) harm: Harm,
    /// Fire now, whatever becomes of it.
    pub(crate) on_sight: bool,
    /// Leave an `info` finding if it is let off.
    pub(crate) noteworthy: bool,
    /// Whether a condition on the field counts as dealing with it.
    pub(crate) testable: bool,
    /// Whether it passes for a real result, so that a condition on it relies on it.
    pub(crate) looks_real: bool,
    /// Other fields that tell of the same failure. To read one is to deal with it.
    pub(crate) flags: Vec<String>,
    /// A node that reads the field and mentions one of these deals with it.
    pub(crate) handled_by: Vec<String>,
    /// Whether a step that ran with the value really depends on it.
    pub(crate) matters_to: fn(&Suspect, &Step) -> bool,
}

impl Suspect {
    pub(crate) fn new(finding: Finding, field: &str, witness: Witness, harm: Harm) -> Self {
        Self {
            finding,
            field: field.to_owned(),
            witness,
            harm,
            on_sight: false,
            noteworthy: true,
            testable: true,
            looks_real: false,
            flags: Vec::new(),
            handled_by: Vec::new(),
            matters_to: |_, _| true,
        }
    }

    fn is_handled_by(&self, code: &Code) -> bool {
        self.testable && !self.looks_real && code.tests.contains(&self.field)
            || self.flags.iter().any(|flag| code.reads(flag))
            || code.reads(&self.field) && self.handled_by.iter().any(|w| code.mentions.contains(w))
    }

    /// Whether the way on from `step` was chosen with this value in view.
    fn is_routed_on(&self, step: &Step, saw_it: bool) -> bool {
        let is_read = |field: &String| step.router().is_some_and(|router| router.may_read(field));
        let sees_through = |router: &Code| router.opaque || self.is_handled_by(router);
        self.flags.iter().any(is_read)
            || self.looks_real && step.router().is_some_and(sees_through)
            || self.testable
                && !self.looks_real
                && (is_read(&self.field) || saw_it && routes_on_own_verdict(step))
    }

    /// Whether the router after `step` takes it for a real result.
    fn steers(&self, step: &Step) -> bool {
        self.looks_real
            && step.router().is_some_and(|router| router.reads(&self.field))
            && !self.is_routed_on(step, false)
    }
}

/// Whether a step reached a verdict and the run's route depends on it.
fn routes_on_own_verdict(step: &Step) -> bool {
    let Some(router) = step.router() else {
        let only_way = step
            .contract
            .as_ref()
            .and_then(|c| c.node().next.as_ref())
            .is_some_and(|next| next.len() == 1);
        return !step.routes.is_empty() && !only_way;
    };
    step.state_update().any(|(field, value)| {
        router.may_read(field)
            && match value.kind() {
                Kind::List => FINE_WHEN_EMPTY.names(field),
                Kind::Int => !BUDGET.names(field),
                Kind::Text => value.len() <= LONGEST_VERDICT || FINE_WHEN_EMPTY.names(field),
                _ => true,
            }
    })
}

struct Followed {
    suspect: Suspect,
    node: String,
    round: u32,
    /// The step that it was written inside, until that step ends.
    scope: Option<u32>,
    /// That step's node, if it has paused. It goes on as a new step.
    paused_in: Option<String>,
    /// The latest value of the field that was seen to hold it.
    seen_in: Option<Value>,
    is_checked: bool,
    has_steered: bool,
    /// What a task's caller does with its result cannot be seen, until the caller returns it.
    is_in_task: bool,
    has_successor: bool,
    /// The later step that ran with it, and whether that step works with the field.
    consumer: Option<(u32, String, bool)>,
    has_fired: bool,
}

impl Followed {
    fn reaches(&self, step: &Step) -> bool {
        step.round > self.round && self.scope.is_none_or(|scope| step.ancestors.contains(&scope))
    }

    fn was_used(&self) -> bool {
        matches!(self.consumer, Some((_, _, true)))
    }

    fn did_harm(&self) -> bool {
        match self.suspect.harm {
            _ if self.is_in_task => false,
            _ if self.was_used() || self.has_steered => true,
            Harm::Written if !self.has_successor => true,
            Harm::Written | Harm::CarriedOn => self.consumer.is_some() && !self.is_checked,
            Harm::Used => false,
        }
    }

    /// Firing before the consumer runs lets `halt` stop the run before it does anything.
    fn fire_ahead_of(&mut self, step: &Step, sink: &mut dyn Sink) {
        let mut finding = self.suspect.finding.clone();
        finding.message = format!("{} `{}` was about to run with it.", finding.message, step.node);
        sink.raise(finding);
        self.has_fired = true;
    }

    fn fire(&mut self, sink: &mut dyn Sink) {
        let mut finding = self.suspect.finding.clone();
        if let Some((index, node, used)) = &self.consumer {
            let what = if *used { "relied on it" } else { "ran as if nothing was wrong" };
            finding.message = format!("{} Then `{node}` {what}.", finding.message);
            finding = finding.with_evidence(Finding::CONSUMER_STEP, *index);
        }
        sink.raise(finding);
        self.has_fired = true;
    }

    fn note_unjudged(&self, why: &str, sink: &mut dyn Sink) {
        // The others are routine, and suspect only once they have done harm.
        if self.suspect.noteworthy && !self.has_fired {
            let node = &self.node;
            let field = &self.suspect.field;
            sink.note_unread(&format!("what became of a suspect `{field}` from `{node}` ({why})"));
        }
    }

    /// Always false, for `retain`.
    fn let_off(&self, sink: &mut dyn Sink) -> bool {
        if self.has_fired {
            sink.raise(self.suspect.finding.clone().with_severity(Severity::Info));
        }
        false
    }

    /// Returns whether to keep following.
    fn step_started(&mut self, step: &Step, sink: &mut dyn Sink) -> bool {
        let suspect = &self.suspect;
        let code = step.code();
        let now = step.input.get(&suspect.field).filter(|_| step.parent() == self.scope);
        if let Some(now) = now.filter(|now| !self.seen_in.as_ref().is_some_and(|old| old.is(now))) {
            if !suspect.witness.is_in(now) {
                return self.let_off(sink);
            }
            self.seen_in = Some(now.at_rest());
        }
        self.has_successor = true;
        if self.was_used() {
            return true;
        }
        let is_routed = self.is_checked || self.has_steered;
        if suspect.is_handled_by(code) || is_routed && HANDLER.names(&step.node) {
            return self.let_off(sink);
        }
        // After a router has seen an empty value, the branch that it chose expects one.
        let is_expected = self.is_checked && suspect.witness.part().is_none();
        let is_misled = suspect.looks_real && code.tests.contains(&suspect.field);
        let uses = (code.uses.contains_key(&suspect.field) || is_misled) && !is_expected;
        if uses || self.consumer.is_none() {
            self.consumer = Some((step.index, step.node.clone(), uses));
        }
        if self.did_harm()
            && self.suspect.harm > Harm::Used
            && !self.has_fired
            && !self.may_be_mended(step)
        {
            self.fire_ahead_of(step, sink);
        }
        true
    }

    fn may_be_mended(&self, step: &Step) -> bool {
        let suspect = &self.suspect;
        let Some(contract) = step.contract.as_ref().filter(|_| step.ancestors.is_empty()) else {
            return true;
        };
        contract.any_from_here(|node| {
            node.code.opaque
                || node.router.is_some()
                || node.code.writes.contains(&suspect.field)
                || suspect.is_handled_by(&node.code)
        })
    }

    /// Returns whether to keep following.
    fn step_ended(&mut self, step: &Step, sink: &mut dyn Sink) -> bool {
        let suspect = &self.suspect;
        if let Some(written) = step.update.get(&suspect.field) {
            // A reducer keeps the bad value, so only a second try supersedes it.
            let is_merged = step.declared(&suspect.field).is_some_and(|field| field.has_reducer);
            let replaces = !is_merged
                || suspect.witness.part().is_none()
                || step.node == self.node
                || self.is_checked && !step.calls.is_empty();
            if replaces && !suspect.witness.is_in(written) {
                return self.let_off(sink);
            }
        }
        let is_consumer = self.consumer.as_ref().is_some_and(|(index, ..)| *index == step.index);
        if is_consumer && !(suspect.matters_to)(suspect, step) {
            self.consumer = None;
            self.let_off(sink);
            return true;
        }
        let quoted = suspect.witness.part().and_then(Value::as_str);
        let is_absence = suspect.witness.part().is_none();
        let owns_up =
            |text: &str| prose::admits_failure(text) || is_absence && prose::admits_absence(text);
        if suspect.testable && prose::step_says(step, quoted, owns_up) {
            return self.let_off(sink);
        }
        self.has_steered |= suspect.steers(step);
        if (is_consumer || !self.was_used())
            && suspect.is_routed_on(step, is_consumer && self.was_used())
        {
            self.is_checked = true;
            self.consumer = None;
        }
        if self.did_harm() && !self.may_be_mended(step) {
            self.fire(sink);
        }
        true
    }

    /// A step that pauses starts again from its top, so it has yet to do anything with the value.
    fn step_paused(&mut self, step: &Step) {
        self.consumer.take_if(|(index, ..)| *index == step.index);
        if self.scope == Some(step.index) {
            self.paused_in = Some(step.node.clone());
        }
    }

    /// The subgraph that it was written in has ended. Returns whether the value got out.
    fn scope_ended(&mut self, container: &Step, sink: &mut dyn Sink) -> bool {
        let suspect = &mut self.suspect;
        let holds = |value: &Value| suspect.witness.is_in(value);
        let same_field = container.update.get(&suspect.field).is_some_and(holds);
        let is_telling = suspect.witness.part().is_some()
            || self.is_in_task && matches!(suspect.witness, Witness::Whole(_));
        let renamed = container.changes().find(|(_, value)| is_telling && holds(value));
        match renamed {
            _ if same_field => {}
            Some((field, _)) => suspect.field = field.to_owned(),
            None => {
                if self.did_harm() {
                    self.fire(sink);
                }
                return false;
            }
        }
        self.scope = container.parent();
        self.is_in_task = container.observed.is_task;
        self.is_checked |= self.suspect.is_routed_on(container, true);
        true
    }
}

/// Adds what looks wrong in a step's update to the list.
pub(crate) type Nominate = fn(&Step, Settings, &mut Vec<Suspect>);

/// The probe of a rule that nominates suspects.
pub(crate) fn follow(settings: Settings, nominate: Nominate) -> Box<dyn Probe> {
    Box::new(Follower { settings, nominate, followed: Vec::new(), frontier: Frontier::default() })
}

struct Follower {
    settings: Settings,
    nominate: Nominate,
    followed: Vec<Followed>,
    frontier: Frontier,
}

impl Follower {
    fn step_started(&mut self, step: &Step, sink: &mut dyn Sink) {
        self.followed.retain_mut(|old| {
            if old.paused_in.take_if(|node| *node == step.node).is_some() {
                old.scope = Some(step.index);
            }
            step.is_subgraph() || !old.reaches(step) || old.step_started(step, sink)
        });
    }

    fn step_ended(&mut self, step: &Step, sink: &mut dyn Sink) {
        let is_own_work = step.status == Status::Completed && !step.is_subgraph();
        let mut suspects = Vec::new();
        if is_own_work {
            (self.nominate)(step, self.settings, &mut suspects);
        }
        // A bad value that is handed on stays the fault of the step that first wrote it.
        suspects.retain(|new| {
            !self.followed.iter().any(|old| {
                (old.reaches(step) || old.scope == Some(step.index))
                    && old.node != step.node
                    && match new.witness.part() {
                        Some(part) => {
                            old.suspect.witness.is_in(part) && old.suspect.witness.part().is_some()
                        }
                        None => {
                            let written = step.update.get(&new.field).filter(|_| old.is_in_task);
                            old.suspect.field == new.field
                                || written.is_some_and(|it| old.suspect.witness.is_in(it))
                        }
                    }
            })
        });
        self.followed.retain_mut(|old| {
            if step.status == Status::Interrupted {
                old.step_paused(step);
                true
            } else if old.scope == Some(step.index) {
                old.scope_ended(step, sink)
            } else {
                !(is_own_work && old.reaches(step)) || old.step_ended(step, sink)
            }
        });
        for suspect in suspects {
            self.start_following(suspect, step, sink);
        }
        if !self.followed.is_empty() {
            self.frontier.note(step);
        }
    }

    fn start_following(&mut self, suspect: Suspect, step: &Step, sink: &mut dyn Sink) {
        if suspect.on_sight {
            return sink.raise(suspect.finding);
        }
        if suspect.noteworthy {
            sink.raise(suspect.finding.clone().with_severity(Severity::Info));
        }
        if self.followed.len() == MOST_FOLLOWED {
            self.make_room(sink);
        }
        self.followed.push(Followed {
            is_checked: suspect.is_routed_on(step, true),
            has_steered: suspect.steers(step),
            is_in_task: step.observed.is_task,
            suspect,
            node: step.node.clone(),
            round: step.round,
            scope: step.parent(),
            paused_in: None,
            seen_in: None,
            has_successor: false,
            consumer: None,
            has_fired: false,
        });
    }

    /// Gives up the oldest of those that one node has put in one field most often. The rest of
    /// them are likely to share its fate, which a lone one has nobody to tell.
    fn make_room(&mut self, sink: &mut dyn Sink) {
        let mut groups = FxHashMap::<_, (usize, usize)>::default();
        for (position, one) in self.followed.iter().enumerate() {
            groups.entry((&one.node, &one.suspect.field)).or_insert((0, position)).0 += 1;
        }
        let (_, position) = groups.into_values().max().unwrap_or_default();
        let mut oldest = self.followed.remove(position);
        if oldest.was_used() {
            oldest.fire(sink);
        }
        oldest.note_unjudged("too many to follow", sink);
    }

    fn end(&mut self, ending: &Ending, sink: &mut dyn Sink) {
        for one in &mut self.followed {
            match ending.status {
                Status::Completed | Status::Failed if one.did_harm() => one.fire(sink),
                Status::Interrupted if !one.has_fired => {
                    match self.frontier.outlook(one, &ending.output) {
                        Outlook::Harm(what) => {
                            let mut finding = one.suspect.finding.clone();
                            finding.message = format!("{} {what}", finding.message);
                            sink.raise(finding);
                        }
                        Outlook::Open => one.note_unjudged("the run paused", sink),
                        Outlook::Fine => {}
                    }
                }
                // A run that stopped early might yet have dealt with it.
                _ if one.did_harm() => one.note_unjudged("the run was stopped", sink),
                _ => {}
            }
        }
    }
}

impl Probe for Follower {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::StepStarted(step) => self.step_started(step, sink),
            Signal::Step(step) => self.step_ended(step, sink),
            Signal::End(ending) => self.end(ending, sink),
            _ => {}
        }
    }
}
