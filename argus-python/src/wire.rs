//! The calls that a process makes to models, on their way to becoming runs.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use argus_core::{Call, CallKind, Message, Timestamp};
use argus_import::wire::{Body, Request, Response};
use argus_wire::{Caller, Crash, Definitions, Ended, Sorter, Stop};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pythonize::depythonize;

use crate::capture::Walker;

type Object<'py> = Bound<'py, PyAny>;

/// The request of an `argus._wire.capture.Capture`.
#[derive(FromPyObject)]
pub(crate) struct Sent {
    number: u64,
    path: String,
    request: Option<PyBackedBytes>,
    request_encoding: String,
    started_at: f64,
}

impl Sent {
    fn read(&self) -> Option<Request> {
        Request::read(&self.path, Body::new(self.request.as_deref(), &self.request_encoding))
    }
}

/// Its response.
#[derive(FromPyObject)]
pub(crate) struct Received {
    number: u64,
    status: Option<u16>,
    response: Option<PyBackedBytes>,
    response_encoding: String,
    error: Option<String>,
    ended_at: f64,
}

impl Received {
    fn read(&self) -> Response {
        let body = Body::new(self.response.as_deref(), &self.response_encoding);
        Response::read(self.status, body, self.error.as_deref())
    }
}

pub(crate) fn time(seconds: f64) -> Timestamp {
    Timestamp::default() + Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

/// Adds a call that a graph's step made with a model's own client.
pub(crate) fn add_to_step(
    recording: &mut argus_watch::Recording,
    step: u32,
    sent: &Sent,
    received: &Received,
) {
    let Some(request) = sent.read() else { return };
    if let Some(what) = request.unread {
        return recording.note_unread(&what);
    }
    let response = received.read();
    response.unread.iter().for_each(|what| recording.note_unread(what));
    let mut call = Call::new(CallKind::Model, request.model);
    call.tools = request.tools;
    call.usage = response.usage;
    call.error = response.error;
    call.started_at = Some(time(sent.started_at));
    call.duration_ms =
        Some(time(received.ended_at).since(time(sent.started_at)).as_micros() as f64 / 1000.0);
    let history: Vec<std::sync::Arc<Message>> =
        request.history.into_iter().map(Into::into).collect();
    recording.set_history(Some(step), &history);
    recording.add_call(Some(step), call, response.reply);
}

/// An `argus._wire.stack.Crash`.
#[derive(FromPyObject)]
struct CrashReport<'py> {
    failure: Object<'py>,
    functions: Vec<String>,
    is_from_callee: bool,
    texts: Object<'py>,
}

impl CrashReport<'_> {
    fn read(self) -> PyResult<Crash> {
        Ok(Crash {
            failure: depythonize(&self.failure)?,
            functions: self.functions,
            is_from_callee: self.is_from_callee,
            unrecorded: Walker::default().value(&self.texts),
        })
    }
}

/// A run that has ended, and has not been judged.
#[pyclass(module = "argus._native")]
pub(crate) struct Transcript {
    #[pyo3(get)]
    id: String,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    thread_id: Option<String>,
    #[pyo3(get)]
    block: Option<u64>,
    pub(crate) inner: Option<argus_core::Transcript>,
}

/// The open runs of this process. The GIL is let go while they are worked on.
#[pyclass(frozen, module = "argus._native")]
pub(crate) struct Wire(Mutex<(Sorter, Definitions)>);

impl Wire {
    fn state(&self) -> MutexGuard<'_, (Sorter, Definitions)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(
        &self,
        py: Python<'_>,
        end: impl FnOnce(&mut Sorter) -> Vec<Ended> + Send,
    ) -> Vec<Transcript> {
        let ended = py.detach(|| end(&mut self.state().0));
        let wrap = |Ended { transcript, block, .. }: Ended| {
            let summary = transcript.run.summary.clone();
            Transcript {
                id: summary.id,
                name: summary.graph,
                thread_id: summary.thread_id,
                block,
                inner: Some(transcript),
            }
        };
        ended.into_iter().map(wrap).collect()
    }
}

#[pymethods]
impl Wire {
    #[new]
    fn new(program: String) -> Self {
        let sorter = Sorter::new(program, now().micros() ^ u64::from(std::process::id()) << 40);
        Self(Mutex::new((sorter, Definitions::default())))
    }

    fn is_empty(&self, py: Python<'_>) -> bool {
        py.detach(|| self.state().0.is_empty())
    }

    /// Takes requests and responses, in the order in which they were seen. One call does them
    /// all, since a busy process is slow to give the GIL back.
    fn add(&self, py: Python<'_>, captures: Vec<(Object<'_>, bool)>) -> PyResult<()> {
        enum Seen {
            Sent(Sent, Caller),
            Received(Received),
        }
        let read = |(capture, has_ended): (Object<'_>, bool)| {
            if has_ended {
                return Ok(Seen::Received(capture.extract()?));
            }
            let caller = Caller {
                after: capture.getattr("after")?.extract()?,
                block: capture.getattr("block")?.extract()?,
                agent: capture.getattr("agent")?.extract()?,
                unrecorded: Walker::default().value(&capture.getattr("unrecorded")?),
            };
            Ok(Seen::Sent(capture.extract()?, caller))
        };
        let all = captures.into_iter().map(read).collect::<PyResult<Vec<_>>>()?;
        py.detach(|| {
            for seen in &all {
                match seen {
                    Seen::Sent(sent, caller) => {
                        let Some(request) = sent.read() else { continue };
                        self.state().0.begin(
                            sent.number,
                            request,
                            caller.clone(),
                            time(sent.started_at),
                        );
                    }
                    Seen::Received(it) => {
                        self.state().0.end(it.number, it.read(), time(it.ended_at))
                    }
                }
            }
        });
        Ok(())
    }

    fn take_due(&self, py: Python<'_>) -> Vec<Transcript> {
        self.take(py, |sorter| sorter.take_due(now()))
    }

    fn take_answered(&self, py: Python<'_>) -> Vec<Transcript> {
        self.take(py, |sorter| sorter.take_answered(now()))
    }

    /// Ends the run of `block`, or with none every run outside a block.
    fn stop(
        &self,
        py: Python<'_>,
        block: Option<u64>,
        is_cancelled: bool,
        crash: Option<CrashReport<'_>>,
    ) -> PyResult<Vec<Transcript>> {
        let otherwise = if is_cancelled { Stop::Cancelled } else { Stop::Finished };
        let stop = crash.map(CrashReport::read).transpose()?.map_or(otherwise, Stop::Crashed);
        Ok(self.take(py, |sorter| sorter.stop(block, &stop, now())))
    }

    fn crash_after(
        &self,
        py: Python<'_>,
        after: u64,
        crash: CrashReport<'_>,
    ) -> PyResult<Vec<Transcript>> {
        let crash = crash.read()?;
        Ok(self.take(py, |sorter| sorter.crash_after(after, &crash, now())))
    }

    /// A copy, whose runs can be ended while these go on.
    fn copy(&self, py: Python<'_>) -> Self {
        py.detach(|| Self(Mutex::new(self.state().clone())))
    }

    /// Tells `transcript` where in `files` its tools are defined.
    fn locate_tools(&self, py: Python<'_>, transcript: &mut Transcript, files: Vec<PathBuf>) {
        py.detach(|| {
            let definitions = &mut self.state().1;
            definitions.read(files);
            transcript.inner.iter_mut().for_each(|inner| definitions.locate_tools(inner));
        });
    }
}
