//! A run under way: its steps and its conversation, shown to the detectors as they happen.

mod command;
mod content;
mod conversation;
mod own_steps;
mod pairing;
mod pool;
mod replay;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use argus_core::{
    Call, CallKind, Ending, Exchange, Finding, FindingLog, Part, Run, Severity, Signal,
};
use argus_core::{Status, Step, Subject, Timestamp, Value};
use argus_detectors::Progress;

use crate::redact::Redactor;
use crate::{Investigate, Options, OptionsError, Roster};
use pairing::Pairing;
use pool::Pool;
use replay::Original;
pub use state::ReadMessage;
use state::StateReader;

const MOST_UNREAD: usize = 20;

/// Options and detectors, set up once and shared by any number of runs.
#[derive(Clone)]
pub struct Watch(Arc<Setup>);

struct Setup {
    options: Options,
    roster: Roster,
    redactor: Redactor,
    rules_version: String,
}

impl Watch {
    /// Watches with the built-in detectors and the plugins that `options` name.
    pub fn new(options: Options) -> Result<Self, OptionsError> {
        let roster = Roster::new(&options, Roster::agent_detectors(&options))?;
        Ok(Self::with_roster(options, roster))
    }

    /// Watches with detectors of the caller's choosing.
    pub fn with_roster(options: Options, roster: Roster) -> Self {
        let redactor = Redactor::new(&options.redact_keys, options.max_field_size);
        let rules_version = roster.version(&options);
        Self(Arc::new(Setup { options, roster, redactor, rules_version }))
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// Whether a new one with `options` would be the same, so that this can be used in its place.
    pub fn serves(&self, options: &Options) -> bool {
        let written = |it: &Options| serde_json::to_vec(&(it, it.model(), &it.commit)).ok();
        // A plugin's file may have been built anew.
        options.plugins.is_empty()
            && written(options) == written(self.options())
            && self.0.redactor.knows_environment()
    }

    /// The detectors in force.
    pub fn roster(&self) -> &Roster {
        &self.0.roster
    }

    /// Starts recording `run`, which needs only its graph's name. An id is made if it has none, and
    /// it starts with its first step unless it has a time. Nothing is detected if `enabled` is off.
    pub fn start(&self, run: Run) -> Recording {
        self.start_with(run, self.0.options.enabled)
    }

    fn start_with(&self, mut run: Run, detects: bool) -> Recording {
        if run.summary.id.is_empty() {
            run.summary.id = new_id();
        }
        let detectors = self.0.roster.detectors().iter().filter(|_| detects);
        let probes = argus_core::Probes::start(detectors, &Subject::graph(&*run.summary.graph));
        Recording {
            watch: self.clone(),
            now: run.summary.started_at,
            run,
            detectors: Probes { probes, findings: FindingLog::default() },
            pool: Pool::default(),
            pairing: Pairing::default(),
            state: StateReader::default(),
            call_count: 0,
            tools: Value::NULL,
            locations: BTreeMap::new(),
            progress: Progress::default(),
            unrecorded: Vec::new(),
            more_keys: Vec::new(),
            original: None,
        }
    }
}

/// A run under way.
pub struct Recording {
    watch: Watch,
    run: Run,
    /// The latest time that it has been told.
    now: Timestamp,
    original: Option<Original>,
    detectors: Probes,
    pool: Pool,
    pairing: Pairing,
    state: StateReader,
    call_count: u32,
    /// The tools that the last model call was offered.
    tools: Value,
    /// Where each tool is defined, for calls that only messages show.
    locations: BTreeMap<String, String>,
    progress: Progress,
    unrecorded: Vec<Value>,
    more_keys: Vec<String>,
}

impl Recording {
    /// Notes that a step is about to run, and returns its index. A step that never ends is
    /// recorded as cancelled.
    ///
    /// Steps that run side by side share a `round`. One that has none follows those before it.
    pub fn begin_step(&mut self, mut step: Step) -> u32 {
        if step.round == 0 {
            step.round = self.next_round();
        }
        self.push_step(step)
    }

    fn push_step(&mut self, mut step: Step) -> u32 {
        step.index = u32::try_from(self.run.steps.len()).unwrap_or(u32::MAX);
        step.status = Status::Cancelled;
        if let Some(parent) = step.parent().and_then(|index| self.step_mut(index)) {
            parent.has_children = true;
        }
        self.now = self.now.max(step.started_at);
        self.read_opening(&step.input);
        self.detectors.observe(step.started_at, Signal::StepStarted(&step));
        let index = step.index;
        self.run.steps.push(step);
        index
    }

    /// How many steps have begun.
    pub fn step_count(&self) -> usize {
        self.run.steps.len()
    }

    /// A step that has begun, to fill in its update, calls and error.
    pub fn step_mut(&mut self, index: u32) -> Option<&mut Step> {
        self.run.steps.get_mut(index as usize)
    }

    /// Ends a step and shows it to the detectors.
    pub fn end_step(&mut self, index: u32, status: Status, now: Timestamp) {
        let Some(step) = self.run.steps.get_mut(index as usize) else { return };
        step.status = status;
        if step.started_at == Timestamp::default() {
            step.started_at =
                now - Duration::try_from_secs_f64(step.duration_ms / 1000.0).unwrap_or_default();
        }
        step.duration_ms = milliseconds(now.since(step.started_at));
        // Those that the caller put there, and did not add one by one.
        let calls: Vec<Call> = step.calls.extract_if(.., |call| call.step.is_none()).collect();
        self.now = self.now.max(now);
        calls.into_iter().for_each(|call| self.add_call_to(index, call, None));
        self.read_update(index);
        let step = &self.run.steps[index as usize];
        self.detectors.observe(now, Signal::Step(step));
        if let Some(vitals) = self.progress.observe(step) {
            self.detectors.observe(now, Signal::Vitals(vitals));
        }
        let Step { input, update, mutated, observed, .. } = &mut self.run.steps[index as usize];
        let states = [input, update, mutated, &mut observed.router_wrote, &mut observed.edited];
        states.into_iter().for_each(|state| *state = state.at_rest());
    }

    /// Records a whole step of an agent that does one thing at a time. It ended `now`, unless it
    /// has both a start and a duration.
    pub fn record(&mut self, mut step: Step, mut now: Timestamp) {
        step.round = self.next_round();
        let took = Duration::try_from_secs_f64(step.duration_ms / 1000.0).unwrap_or_default();
        if step.started_at == Timestamp::default() {
            step.started_at = now - took;
        } else if !took.is_zero() {
            now = step.started_at + took;
        }
        let status = if step.error.is_some() { Status::Failed } else { step.status };
        let index = self.begin_step(step);
        self.end_step(index, status, now);
    }

    /// Notes data that is not recorded, such as a configuration. Whatever it holds under a secret
    /// key is redacted wherever the run shows it.
    pub fn know_secrets_in(&mut self, unrecorded: Value) {
        self.unrecorded.push(unrecorded);
    }

    /// Notes something that was present and could not be judged, such as "a field over 32 MB".
    pub fn note_unread(&mut self, what: &str) {
        let unread = &mut self.run.summary.unread;
        if unread.len() < MOST_UNREAD && !unread.iter().any(|known| known == what) {
            unread.push(what.to_owned());
        }
    }

    /// Adds what a replay of this run will need.
    pub fn keep_for_replay(&mut self, http: Vec<Exchange>, recipe: Value) {
        self.run.http.extend(http);
        self.run.recipe = recipe;
    }

    /// Adds to `redact_keys` for this run.
    pub fn also_redact(&mut self, keys: Vec<String>) {
        self.more_keys.extend(keys);
    }

    /// The findings so far. They are not yet redacted.
    pub fn findings(&self) -> &[Finding] {
        self.detectors.findings.findings()
    }

    /// Whether `halt` is on and a critical finding stands.
    pub fn should_halt(&self) -> bool {
        self.watch.options().halt
            && self.findings().iter().any(|f| f.severity == Severity::Critical)
    }

    /// Forgets the step that began last, because the run is being halted before it.
    pub fn retract_step(&mut self) {
        self.run.steps.pop();
    }

    /// Ends the run, explains it, and returns it redacted and cut to size.
    pub fn finish(mut self, mut ending: Ending, now: Timestamp) -> Run {
        ending.unanswered = self.pairing.take_unanswered();
        for call in &mut ending.unanswered {
            call.index = self.call_count;
            self.call_count += 1;
        }
        self.detectors.observe(now, Signal::End(&ending));
        self.detectors.findings.take_unread().iter().for_each(|what| self.note_unread(what));
        let messages = std::mem::take(&mut self.pool.messages);
        for part in messages.iter().flat_map(|message| &message.parts) {
            if let Part::Unread { what } = part {
                self.note_unread(what);
            }
        }
        if !self.watch.roster().failures().is_empty() {
            self.note_unread("what a plugin would have judged, had it not panicked");
        }
        let is_halted = ending.status == Status::Completed && self.should_halt();
        let mut run = std::mem::take(&mut self.run);
        run.messages = messages;
        count_calls(&mut run, &ending);
        run.output = ending.output.at_rest();
        run.error = ending.error;
        run.summary.status = if is_halted { Status::Halted } else { ending.status };
        set_extent(&mut run, now);
        run.summary.detections = std::mem::take(&mut self.detectors.findings).into_findings();
        self.original.iter().for_each(|original| original.settle_copied_steps(&mut run));
        self.explain_and_redact(&mut run);
        self.original.iter().for_each(|original| original.link(&mut run));
        run
    }

    /// The run so far, as if it had stopped with `status`. The recording can go on.
    pub fn snapshot(&self, status: Status, now: Timestamp) -> Run {
        let mut run = self.run.clone();
        run.messages.clone_from(&self.pool.messages);
        count_calls(&mut run, &Ending::new(status));
        run.summary.status = status;
        set_extent(&mut run, now);
        run.summary.detections = self.findings().to_vec();
        self.explain_and_redact(&mut run);
        run
    }

    /// See [`Run::size`].
    pub fn size(&self) -> usize {
        self.run.size() + self.pool.messages.iter().map(|said| said.text().len()).sum::<usize>()
    }

    fn explain_and_redact(&self, run: &mut Run) {
        let options = self.watch.options();
        let redactor = &self.watch.0.redactor;
        run.summary.forensics = explain(run, options);
        command::fit_to_store(run, options.record_content);
        let mut unrecorded = self.unrecorded.clone();
        if !options.record_content {
            unrecorded.push(content::withhold(run, &self.state.fields));
        }
        let wider = (!self.more_keys.is_empty())
            .then(|| redactor.with_patterns(&[&*options.redact_keys, &self.more_keys].concat()));
        wider.as_ref().unwrap_or(redactor).redact(run, &unrecorded);
        self.set_release_and_cost(run);
    }

    /// These come from what is already redacted.
    fn set_release_and_cost(&self, run: &mut Run) {
        let options = self.watch.options();
        let summary = &mut run.summary;
        // A trace or a log may come from any project.
        let commit = || options.commit.clone().filter(|_| summary.imported_size.is_none());
        let named = options.release.clone().or_else(|| argus_fleet::release_in(&summary.metadata));
        summary.release = named.or_else(commit);
        summary.rules_version.clone_from(&self.watch.0.rules_version);
        options.prices.apply(run);
    }
}

pub(crate) fn explain(run: &Run, options: &Options) -> Option<argus_core::Forensics> {
    match options.investigate {
        Investigate::Never => None,
        Investigate::OnDetection => argus_forensics::investigate(run),
        Investigate::Always => {
            argus_forensics::investigate(run).or_else(|| Some(argus_forensics::all_clear(run)))
        }
    }
}

fn set_extent(run: &mut Run, now: Timestamp) {
    let summary = &mut run.summary;
    if summary.started_at == Timestamp::default() {
        summary.started_at = run.steps.first().map_or(now, |first| first.started_at);
    }
    summary.duration_ms = milliseconds(now.since(summary.started_at));
    summary.step_count = u32::try_from(run.steps.len()).unwrap_or(u32::MAX);
}

/// The standard library seeds each of these at random.
fn new_id() -> String {
    let random =
        || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
    format!("{:016x}{:016x}", random(), random())
}

fn count_calls(run: &mut Run, ending: &Ending) {
    let mut usage = run.summary.usage;
    for call in run.calls() {
        usage += call.usage;
        usage.model_calls += u64::from(call.kind == CallKind::Model);
        usage.tool_calls += u64::from(call.kind == CallKind::Tool);
        usage.failed_tool_calls += u64::from(call.kind == CallKind::Tool && call.error.is_some());
    }
    usage.tool_calls += ending.unanswered.len() as u64;
    run.summary.usage = usage;
}

struct Probes {
    probes: argus_core::Probes,
    findings: FindingLog,
}

impl Probes {
    fn observe(&mut self, now: Timestamp, signal: Signal<'_>) {
        self.probes.observe(now, signal, &mut self.findings);
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
