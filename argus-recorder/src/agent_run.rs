//! One run, from what its SDK sends and receives.

use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use argus_core::{
    Call, CallKind, Ending, Event, Failure, Finding, Message, Run, Status, Timestamp, Value,
};
use argus_import::wire::{Body, Request, Response};
use argus_watch::{Recording, Watch};
use serde::Serialize;

use crate::saving::{Saving, Writer};

/// A run under way. Nothing here fails: what cannot be read is noted in the run's `unread`.
///
/// One that is dropped, as by an early return, is stored as cancelled, or in a panic as failed.
pub struct AgentRun {
    /// `None` once it has ended.
    recording: Option<Recording>,
    writer: Arc<Writer>,
    /// Each call is taken to have lasted since the one before it ended.
    last_event_at: Timestamp,
    last_reply: Option<Message>,
    /// Why the last call of a model failed, if it did.
    last_error: Option<Failure>,
    /// The ids of the last reply's calls that have been recorded.
    answered: Vec<String>,
}

fn now() -> Timestamp {
    SystemTime::now().into()
}

impl AgentRun {
    pub(crate) fn new(mut run: Run, watch: &Watch, writer: Arc<Writer>) -> Self {
        let last_event_at = now();
        run.summary.started_at = last_event_at;
        let mut recording = watch.start(run);
        recording.know_secrets_in(argus_watch::secrets_in_environment());
        Self {
            recording: Some(recording),
            writer,
            last_event_at,
            last_reply: None,
            last_error: None,
            answered: Vec::new(),
        }
    }

    /// Records a call of a model, in the form of OpenAI's, Anthropic's, Gemini's or Bedrock's API.
    /// For a streamed reply, `response` is the list of its chunks. A text is read as a body.
    pub fn model(&mut self, request: &impl Serialize, response: &impl Serialize) {
        let body = body_of(response);
        self.add_model_call(request, Response::read(Some(200), Body::plain(&body), None));
    }

    /// Records a call of a model that failed.
    pub fn model_failed<E: Display + ?Sized>(&mut self, request: &impl Serialize, error: &E) {
        let mut response = Response::default();
        response.error = Some(failure_of(error));
        self.add_model_call(request, response);
    }

    /// Records a call of a tool. A text that holds JSON, as arguments often do, counts as that.
    pub fn tool(
        &mut self,
        name: &str,
        arguments: &(impl Serialize + ?Sized),
        result: &(impl Serialize + ?Sized),
    ) {
        let mut call = self.tool_call(name, arguments);
        call.result = self.data(result);
        self.add(call, None, Status::Completed);
    }

    /// Records a call of a tool that returned an error.
    pub fn tool_failed<E: Display + ?Sized>(
        &mut self,
        name: &str,
        arguments: &(impl Serialize + ?Sized),
        error: &E,
    ) {
        let mut call = self.tool_call(name, arguments);
        call.error = Some(failure_of(error));
        self.add(call, None, Status::Completed);
    }

    /// What has been found so far. It is not yet redacted.
    pub fn findings(&self) -> &[Finding] {
        self.recording.as_ref().map_or(&[], Recording::findings)
    }

    /// Whether the option `halt` is on and a critical finding stands, so that the loop should end.
    pub fn should_halt(&self) -> bool {
        self.recording.as_ref().is_some_and(Recording::should_halt)
    }

    /// Ends the run, and has it stored on the recorder's own thread. It has failed if its last
    /// call of a model did.
    pub fn finish(mut self) -> Saving {
        let error = self.last_error.take();
        let mut ending =
            Ending::new(if error.is_some() { Status::Failed } else { Status::Completed });
        ending.error = error;
        ending.output = self.last_reply.as_ref().map(Message::text).unwrap_or_default();
        self.end(ending)
    }

    /// The same, for a run that an error has ended.
    pub fn fail<E: Display + ?Sized>(mut self, error: &E) -> Saving {
        let mut ending = Ending::new(Status::Failed);
        ending.error = Some(failure_of(error));
        self.end(ending)
    }

    fn end(&mut self, ending: Ending) -> Saving {
        self.writer
            .save(self.recording.take().map(|it| it.finish(ending, now())).unwrap_or_default())
    }

    fn add_model_call(&mut self, request: &impl Serialize, response: Response) {
        let body = body_of(request);
        // The reader goes by the body, once a path has told it that this is for a model.
        let request = Request::read("/v1/chat/completions", Body::plain(&body));
        let Some(recording) = &mut self.recording else { return };
        let Some(request) = request else {
            return recording.note_unread("a request that has no messages");
        };
        request.unread.iter().chain(&response.unread).for_each(|what| recording.note_unread(what));
        if request.previous_response.is_some() || request.conversation.is_some() {
            // The server has the rest of the history.
            let new = request
                .history
                .into_iter()
                .filter(|it| self.last_reply.is_none() || it.role != argus_core::Role::System);
            new.for_each(|message| recording.add_message(None, message));
        } else {
            recording.add(Event::History(request.history.into_iter().map(Arc::new).collect()));
        }
        let mut call = Call::new(CallKind::Model, request.model);
        call.node = Some("assistant".to_owned());
        call.tools = request.tools;
        call.usage = response.usage;
        call.error = response.error;
        let status = if call.error.is_some() { Status::Failed } else { Status::Completed };
        self.last_error.clone_from(&call.error);
        self.last_reply.clone_from(&response.reply);
        self.answered.clear();
        self.add(call, response.reply, status);
    }

    fn tool_call(&mut self, name: &str, arguments: &(impl Serialize + ?Sized)) -> Call {
        let mut call = Call::new(CallKind::Tool, name);
        call.arguments = self.data(arguments);
        let asked = self.last_reply.iter().flat_map(Message::tool_calls);
        let waiting =
            asked.filter(|(id, tool, _)| *tool == name && !self.answered.iter().any(|it| it == id));
        call.id = waiting
            .min_by_key(|(.., given)| **given != call.arguments)
            .map(|(id, ..)| id.to_owned());
        self.answered.extend(call.id.clone().filter(|id| !id.is_empty()));
        call
    }

    fn data(&mut self, data: &(impl Serialize + ?Sized)) -> Value {
        let Ok(value) = Value::from_serde(data) else {
            self.recording
                .iter_mut()
                .for_each(|it| it.note_unread("a tool's data that is no JSON"));
            return Value::placeholder("not JSON");
        };
        let json = value.as_str().filter(|text| text.starts_with(['{', '[']));
        json.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
    }

    fn add(&mut self, mut call: Call, reply: Option<Message>, status: Status) {
        let started_at = std::mem::replace(&mut self.last_event_at, now());
        call.started_at = Some(started_at);
        call.duration_ms = Some(self.last_event_at.since(started_at).as_micros() as f64 / 1000.0);
        if let Some(recording) = &mut self.recording {
            recording.add(Event::Call { call: Box::new(call), reply, status });
        }
    }
}

impl Drop for AgentRun {
    fn drop(&mut self) {
        if self.recording.is_some() {
            let mut ending = Ending::new(Status::Cancelled);
            if std::thread::panicking() {
                ending.status = Status::Failed;
                ending.error = Some(Failure::new("a panic", "the program panicked"));
            }
            drop(self.end(ending));
        }
    }
}

fn failure_of<E: Display + ?Sized>(error: &E) -> Failure {
    let path = std::any::type_name::<E>().split('<').next().unwrap_or_default();
    let name = path.rsplit("::").next().filter(|it| it.ends_with("Error")).unwrap_or("Error");
    Failure::new(name, error.to_string())
}

fn body_of(message: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(message).unwrap_or_default();
    serde_json::from_slice::<String>(&json).map_or(json, String::into_bytes)
}
