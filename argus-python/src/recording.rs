//! A run as LangGraph's callbacks report it.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use argus_core::{
    Call, CallKind, Caught, Contract, Ending, Failure, Kind, Rejection, Status, Step, Timestamp,
    Usage, Value,
};
use argus_import::messages::{self, langchain};
use argus_watch::{Judge, Options, OptionsError, Sources};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pythonize::{depythonize, pythonize};
use serde::de::DeserializeOwned;

use crate::capture::Walker;
use crate::contract::Graph;
use crate::identity::JOB;
use crate::run::Run;
use crate::wire::{self, Transcript};

type Object<'py> = Bound<'py, PyAny>;

/// Checked options, and the detectors that they configure.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Watch(pub(crate) argus_watch::Watch, Option<Judge>);

/// A program may make a watcher for each request, and its options seldom change.
fn watch_for(options: Options) -> Result<argus_watch::Watch, OptionsError> {
    static LATEST: Mutex<Option<argus_watch::Watch>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    match latest.as_ref().filter(|watch| watch.serves(&options)) {
        Some(watch) => Ok(watch.clone()),
        None if !options.plugins.is_empty() => argus_watch::Watch::new(options),
        None => Ok(latest.insert(argus_watch::Watch::new(options)?).clone()),
    }
}

#[pymethods]
impl Watch {
    /// The project is the one around `folder`, or else around the working directory.
    #[new]
    fn new(arguments: &Object<'_>, folder: Option<PathBuf>) -> PyResult<Self> {
        LazyLock::force(&JOB);
        let mut sources = Sources::of_process();
        if let Some(folder) = folder {
            let variables = std::mem::replace(&mut sources, Sources::at(folder)).variables;
            sources.variables = variables;
        }
        sources.arguments = depythonize(arguments)?;
        let watch = Options::load(&sources).and_then(watch_for);
        let judged = watch.and_then(|watch| Ok(Self(watch.clone(), Judge::new(watch.options())?)));
        judged.map_err(|error| PyValueError::new_err(error.to_string()))
    }

    #[getter]
    fn has_judge(&self) -> bool {
        self.1.is_some()
    }

    /// `run` with the model's opinion. `original` is the run that it replays.
    fn review(&self, py: Python<'_>, run: &Run, original: Option<&Run>) -> Run {
        let mut run = run.0.clone();
        py.detach(|| self.1.iter().for_each(|judge| judge.review(&mut run)));
        let verdict =
            original.map(|original| argus_forensics::compare(&original.0.summary, &run.summary));
        if let Some((replay, verdict)) = run.summary.replay.as_mut().zip(verdict) {
            replay.verdict = verdict;
        }
        Run(run)
    }

    /// The runs in a log, judged as `argus scan` would.
    fn analyse(&self, log: &str) -> PyResult<Vec<Run>> {
        let mut runs = Vec::new();
        let read = argus_import::Importer::default().read(log.as_bytes(), &mut |mut transcript| {
            transcript.run.summary.job = Some(JOB.clone());
            runs.push(Run(self.0.analyse(transcript)));
        });
        read.map(|_| runs).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn plugin_failures(&self) -> Vec<String> {
        self.0.roster().failures()
    }

    fn options<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize(py, self.0.options())?)
    }

    fn start(
        &self,
        id: String,
        graph: String,
        thread_id: Option<String>,
        metadata: &Object<'_>,
        input: &Object<'_>,
    ) -> Recording {
        let mut walker = Walker::default();
        let mut run = argus_core::Run::default();
        let clock = (Timestamp::from(SystemTime::now()), Instant::now());
        run.summary.id = id;
        run.summary.job = Some(JOB.clone());
        run.summary.graph = graph;
        run.summary.thread_id = thread_id;
        run.summary.started_at = clock.0;
        run.summary.metadata = walker.value(metadata);
        run.input = walker.state(input, &Value::NULL);
        let state = run.input.clone();
        let mut inner = self.0.start(run);
        inner.read_messages_with(langchain::message);
        Recording {
            state,
            inner: Some(inner),
            prompt: Value::NULL,
            tools: Default::default(),
            walker,
            clock,
            ending: None,
            sealed: None,
        }
    }
}

#[derive(FromPyObject)]
struct CallReport<'py> {
    kind: Object<'py>,
    name: String,
    id: Option<String>,
    arguments: Object<'py>,
    result: Object<'py>,
    given: Object<'py>,
    tools: Object<'py>,
    finish_reason: Option<String>,
    /// In, out, and those of the input that were cached.
    tokens: (u64, u64, u64),
    error: Object<'py>,
    agent: Option<String>,
    parent: Option<String>,
    location: Option<String>,
}

/// How a step began.
#[derive(Clone, Default)]
pub(crate) struct StepStart {
    pub(crate) path: String,
    pub(crate) name: String,
    pub(crate) location: Option<String>,
    pub(crate) round: u32,
    pub(crate) ancestors: Vec<u32>,
    pub(crate) withheld: Vec<String>,
    pub(crate) defaulted: Vec<String>,
    pub(crate) replaced: Vec<String>,
    pub(crate) is_task: bool,
    /// Whether nothing can have edited the state in place since the last step ended.
    pub(crate) is_undisturbed: bool,
}

impl StepStart {
    pub(crate) fn of(name: String) -> Self {
        Self { path: name.clone(), name, ..Self::default() }
    }
}

/// How a step ended.
#[derive(FromPyObject)]
pub(crate) struct Outcome<'py> {
    #[pyo3(from_py_with = plain_data)]
    status: Status,
    pub(crate) update: Object<'py>,
    goto: Vec<String>,
    lost_commands: Vec<String>,
    /// `None` if they could not be seen.
    #[pyo3(from_py_with = plain_data)]
    caught: Option<Vec<Caught>>,
    #[pyo3(from_py_with = plain_data)]
    error: Option<Failure>,
    #[pyo3(from_py_with = plain_data)]
    rejections: Vec<Rejection>,
    unread: Vec<String>,
    /// This time is not the node's.
    validating_seconds: f64,
}

fn plain_data<T: DeserializeOwned>(object: &Object<'_>) -> PyResult<T> {
    Ok(depythonize(object)?)
}

impl<'py> Outcome<'py> {
    pub(crate) fn of_update(update: Object<'py>) -> Self {
        Self {
            status: Status::Completed,
            update,
            goto: Vec::new(),
            lost_commands: Vec::new(),
            caught: Some(Vec::new()),
            error: None,
            rejections: Vec::new(),
            unread: Vec::new(),
            validating_seconds: 0.0,
        }
    }

    pub(crate) fn has_completed(&self) -> bool {
        self.status == Status::Completed
    }
}

/// What a step's routers chose, assigned to their input, and were not given.
pub(crate) struct Routing<'py> {
    pub(crate) routes: Vec<String>,
    pub(crate) wrote: Bound<'py, PyDict>,
    pub(crate) withheld: Vec<String>,
}

/// A run under way. The caller lets one thread at a time use it.
#[pyclass(module = "argus._native")]
pub(crate) struct Recording {
    inner: Option<argus_watch::Recording>,
    walker: Walker,
    /// The latest state, with which the next has most in common.
    state: Value,
    /// The latest messages that a model was given, likewise.
    prompt: Value,
    /// The latest tools that a model was offered: as they were written, and as a call keeps them.
    tools: (Value, Value),
    /// Durations come from the monotonic clock.
    clock: (Timestamp, Instant),
    ending: Option<(Ending, Timestamp)>,
    sealed: Option<Py<Run>>,
}

fn sealed() -> PyErr {
    PyRuntimeError::new_err("the run has been sealed")
}

/// The fields of `resumed` that differ from the output at the pause, with the values that they had.
fn edits(last_input: &Value, paused: &Value, resumed: &Value) -> Value {
    // An output schema may hide fields, which were then not added during the pause.
    let is_whole =
        !paused.is_empty() && last_input.entries().all(|(key, _)| paused.get(key).is_some());
    let before = |field| paused.get(field).or(is_whole.then_some(&Value::NULL));
    let changed = resumed.entries().filter_map(|(field, now)| {
        before(field).filter(|before| *before != now).map(|before| (field, before.clone()))
    });
    Value::map(changed)
}

impl Recording {
    fn now(&self) -> Timestamp {
        self.clock.0 + self.clock.1.elapsed()
    }

    fn release_objects(&mut self, py: Python<'_>) -> PyResult<()> {
        self.walker.hand_over(py, self.inner.as_mut().ok_or_else(sealed)?);
        let unrecorded = std::mem::take(&mut self.walker).unrecorded;
        if unrecorded.is_empty() {
            return Ok(());
        }
        self.know_secrets_in(PyList::new(py, unrecorded.into_values())?.as_any())
    }

    /// Returns the step's index, or `None` if the run is to halt before it.
    pub(crate) fn begin_step(
        &mut self,
        start: StepStart,
        input: &Object<'_>,
        graph: Option<&Graph>,
    ) -> PyResult<Option<u32>> {
        let input = self.walker.input(input, &self.state, start.is_undisturbed);
        let mut step = Step::new(start.path, input, Value::NULL);
        if let Some((pause, _)) = self.ending.take() {
            step.observed.edited = edits(&self.state, &pause.output, &step.input);
        }
        self.state = step.input.clone();
        step.contract = graph.and_then(|graph| Contract::new(&graph.0, &start.name));
        step.location = start.location;
        step.observed.withheld = start.withheld;
        step.observed.is_task = start.is_task;
        step.observed.defaulted = start.defaulted;
        step.observed.replaced = start.replaced;
        step.round = start.round;
        step.ancestors = start.ancestors;
        step.started_at = self.now();
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        let index = recording.begin_step(step);
        if recording.should_halt() {
            recording.retract_step();
            return Ok(None);
        }
        Ok(Some(index))
    }

    pub(crate) fn end_step(
        &mut self,
        index: u32,
        input: &Object<'_>,
        outcome: Outcome<'_>,
        routing: Routing<'_>,
    ) -> PyResult<()> {
        let now = self.now()
            - Duration::try_from_secs_f64(outcome.validating_seconds).unwrap_or_default();
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        let Some(step) = recording.step_mut(index) else { return Ok(()) };
        let after = self.walker.input_again(input, &step.input);
        if !after.is(&step.input) {
            let changed =
                after.entries().filter(|(field, value)| step.input.get(field) != Some(value));
            step.mutated = Value::map(changed.map(|(field, value)| (field, value.clone())));
        }
        step.update = self.walker.update(&outcome.update, &after);
        step.routes = routing.routes;
        step.observed.withheld_from_router = routing.withheld;
        if !routing.wrote.is_empty() {
            step.observed.router_wrote = self.walker.value(&routing.wrote);
        }
        step.observed.goto = outcome.goto;
        step.observed.lost_commands = outcome.lost_commands;
        step.observed.may_have_caught = outcome.caught.is_none();
        step.observed.caught = outcome.caught.unwrap_or_default();
        step.error = outcome.error;
        step.rejections = outcome.rejections;
        // The rules judge fields, and a task or an entrypoint may return a bare text.
        let is_bare = step.contract.is_none() && step.update.kind() == Kind::Text;
        let bare = is_bare.then(|| step.update.at_rest());
        if is_bare {
            step.update = Value::map([("result", step.update.clone())]);
        }
        recording.end_step(index, outcome.status, now);
        outcome.unread.iter().for_each(|what| recording.note_unread(what));
        if let Some((step, bare)) = recording.step_mut(index).zip(bare) {
            step.update = bare;
        }
        Ok(())
    }
}

#[pymethods]
impl Recording {
    /// How many steps have begun.
    #[getter]
    fn step_count(&self) -> usize {
        self.inner.as_ref().map_or(0, argus_watch::Recording::step_count)
    }

    /// Adds a call that step `index` made, and that ended just now.
    fn add_call(&mut self, index: u32, report: CallReport<'_>, seconds: f64) -> PyResult<()> {
        let mut call = Call::new(depythonize(&report.kind)?, report.name);
        call.started_at =
            Some(self.now() - Duration::try_from_secs_f64(seconds).unwrap_or_default());
        call.duration_ms = Some((seconds * 1e6).round() / 1000.0);
        call.id = report.id;
        call.arguments = self.walker.value(&report.arguments);
        call.finish_reason = report.finish_reason;
        call.usage = Usage::new(report.tokens.0, report.tokens.1).with_cached(report.tokens.2);
        call.error = depythonize(&report.error)?;
        call.agent = report.agent;
        call.parent = report.parent;
        call.location = report.location;
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        let result = self.walker.value(&report.result);
        if call.kind != CallKind::Model {
            call.result = messages::tool_output(&result);
            recording.add_call(Some(index), call, None);
            return Ok(());
        }
        self.prompt = self.walker.state(&report.given, &self.prompt);
        let given: Vec<_> =
            self.prompt.items().filter_map(|one| recording.read_message(one)).collect();
        recording.set_history(Some(index), &given);
        let offered = self.walker.state(&report.tools, &self.tools.0);
        if !offered.is(&self.tools.0) {
            self.tools = (offered.clone(), messages::tools(&offered));
        }
        call.tools = self.tools.1.clone();
        let reply = recording.read_message(&result).map(Arc::unwrap_or_clone);
        recording.add_call(Some(index), call, reply);
        Ok(())
    }

    /// Adds a call that step `index` made over HTTP, if it is to a model.
    fn add_capture(&mut self, index: u32, capture: &Object<'_>) -> PyResult<()> {
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        wire::add_to_step(recording, index, &capture.extract()?, &capture.extract()?);
        Ok(())
    }

    /// Adds calls that were seen on the wire, and ends as they did. Returns how.
    fn add_transcript(&mut self, py: Python<'_>, transcript: &mut Transcript) -> PyResult<String> {
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        let transcript = transcript.inner.take().ok_or_else(sealed)?;
        let ended_at = transcript.ended_at;
        let ending = py.detach(|| recording.add_transcript(transcript));
        Ok(self.ending.insert((ending, ended_at)).0.status.to_string())
    }

    /// Says when the block of code that this run is began and ended, in seconds since 1970.
    fn set_times(&mut self, started_at: f64, ended_at: f64) -> PyResult<()> {
        self.inner.as_mut().ok_or_else(sealed)?.started_by(wire::time(started_at));
        self.ending.iter_mut().for_each(|(_, at)| *at = wire::time(ended_at));
        Ok(())
    }

    /// Has the secrets in `objects` redacted, though the objects themselves are not recorded.
    fn know_secrets_in(&mut self, objects: &Object<'_>) -> PyResult<()> {
        let texts = objects.py().import("argus._secrets")?.call_method1("texts_in", (objects,))?;
        self.inner.as_mut().ok_or_else(sealed)?.know_secrets_in(Walker::default().value(&texts));
        Ok(())
    }

    fn note_unread(&mut self, what: &str) -> PyResult<()> {
        self.inner.as_mut().ok_or_else(sealed)?.note_unread(what);
        Ok(())
    }

    fn also_redact(&mut self, keys: Vec<String>) -> PyResult<()> {
        self.inner.as_mut().ok_or_else(sealed)?.also_redact(keys);
        Ok(())
    }

    /// Notes how an invocation ended, and lets go of the user's objects. A resume may follow.
    fn end(
        &mut self,
        status: &Object<'_>,
        output: &Object<'_>,
        error: &Object<'_>,
    ) -> PyResult<()> {
        let mut ending = Ending::new(depythonize(status)?);
        ending.output = self.walker.state(output, &self.state);
        ending.error = depythonize(error)?;
        self.ending = Some((ending, self.now()));
        self.release_objects(output.py())
    }

    /// Copies the first steps of `original`, one for each of `graphs`.
    fn replay(
        &mut self,
        original: &Run,
        graphs: Vec<Option<Py<Graph>>>,
        patched: Vec<String>,
    ) -> PyResult<()> {
        let contracts = graphs.iter().zip(&original.0.steps).map(|(graph, step)| {
            Contract::new(&graph.as_ref()?.get().0, step.node.rsplit('/').next()?)
        });
        self.inner.as_mut().ok_or_else(sealed)?.replay(&original.0, contracts.collect(), patched);
        Ok(())
    }

    /// Explains and redacts the run, while other threads go on unless it `keeps_gil`.
    fn seal(
        &mut self,
        py: Python<'_>,
        http: &Object<'_>,
        recipe: &Object<'_>,
        keeps_gil: bool,
    ) -> PyResult<Py<Run>> {
        let recipe = self.walker.state(recipe, &Value::NULL);
        self.release_objects(py)?;
        let mut recording = self.inner.take().ok_or_else(sealed)?;
        // The program may have set more since the watcher was made. It cannot while we hold the GIL.
        recording.know_secrets_in(argus_watch::secrets_in_environment());
        recording.keep_for_replay(depythonize(http)?, recipe);
        let (ending, now) =
            self.ending.take().unwrap_or_else(|| (Ending::new(Status::Cancelled), self.now()));
        self.state = Value::NULL;
        self.prompt = Value::NULL;
        let finish = || recording.finish(ending, now);
        let run = Py::new(py, Run(if keeps_gil { finish() } else { py.detach(finish) }))?;
        Ok(self.sealed.insert(run).clone_ref(py))
    }

    /// The sealed run, or else the run so far, as cancelled or paused. The recording can go on.
    fn snapshot(&mut self, py: Python<'_>) -> PyResult<Py<Run>> {
        if let Some(run) = &self.sealed {
            return Ok(run.clone_ref(py));
        }
        self.know_secrets_in(PyList::new(py, self.walker.unrecorded.values())?.as_any())?;
        let status = self.ending.as_ref().map_or(Status::Cancelled, |(ending, _)| ending.status);
        let now = self.now();
        let recording = self.inner.as_mut().ok_or_else(sealed)?;
        recording.know_secrets_in(argus_watch::secrets_in_environment());
        Py::new(py, Run(recording.snapshot(status, now)))
    }

    /// Roughly how many bytes of memory it holds.
    fn size(&self) -> usize {
        let sealed = self.sealed.as_ref().map_or(0, |run| run.get().0.size());
        self.inner.as_ref().map_or(sealed, argus_watch::Recording::size)
    }
}
