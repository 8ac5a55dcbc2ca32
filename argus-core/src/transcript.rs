//! A run as a reader found it, before anything has paired its calls or judged it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Call, Ending, Message, Run, Status, Step, Timestamp, Value};

/// What happened in one run, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transcript {
    /// Its id, name, start and input, and any tokens that belong to no single call.
    pub run: Run,
    /// What happened.
    pub events: Vec<Event>,
    /// How it ended.
    pub ending: Ending,
    /// When.
    pub ended_at: Timestamp,
    /// The `file:line` of each tool whose calls do not give it.
    pub locations: BTreeMap<String, String>,
    /// Data that is no part of the run, such as headers. A secret in it is redacted in the run.
    pub unrecorded: Vec<Value>,
}

impl Transcript {
    /// A completed run in which nothing has happened yet.
    pub fn new(id: impl Into<String>, name: impl Into<String>, started_at: Timestamp) -> Self {
        let mut run = Run::default();
        run.summary.id = id.into();
        run.summary.graph = name.into();
        run.summary.started_at = started_at;
        let ending = Ending::new(Status::Completed);
        Self {
            run,
            events: Vec::new(),
            ending,
            ended_at: started_at,
            locations: BTreeMap::new(),
            unrecorded: Vec::new(),
        }
    }
}

/// One thing that happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A message joined the history, such as a person's turn or the results of tools.
    Message(Message),
    /// The history now stands like this, as a model's request shows it.
    History(Vec<Arc<Message>>),
    /// A call ended. A model was given the history as it stands.
    Call {
        /// The call. Its `node` names its step.
        call: Box<Call>,
        /// A model's reply, if that was recorded.
        reply: Option<Message>,
        /// How its step ended. It is `Failed` if the call's error was not handled.
        status: Status,
    },
    /// A graph's node ran, and called nothing.
    Step(Box<Step>),
    /// A step of a mission, whose update is the snapshot that `agent_vitals` made of it.
    MissionStep(Box<Step>),
}

impl Event {
    /// A call whose step completed.
    pub fn call(call: Call, reply: Option<Message>) -> Self {
        Self::Call { call: Box::new(call), reply, status: Status::Completed }
    }
}
