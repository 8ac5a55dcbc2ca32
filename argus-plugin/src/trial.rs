#![allow(clippy::panic, reason = "a test kit fails by panicking")]

use std::time::Duration;

use argus_core::{
    Call, CallKind, Detector, Ending, Finding, FindingLog, Message, Object, Part, Probes, Role,
    Signal, Sink, Status, Step, Subject, Timestamp, Value,
};

/// Feeds signals to a detector, for a test. Data is given as JSON, and time passes only on request.
pub struct Trial {
    probe: Probes,
    subject: Subject,
    now: Timestamp,
    steps: u32,
    messages: u32,
    calls: u32,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    log: FindingLog,
    wakes: Vec<Timestamp>,
}

impl Sink for Seen {
    fn raise(&mut self, finding: Finding) {
        self.log.raise(finding);
    }

    fn clear(&mut self, finding: &Finding) {
        self.log.clear(finding);
    }

    fn wake_at(&mut self, time: Timestamp) {
        self.wakes.push(time);
    }
}

#[track_caller]
fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("not JSON: {error}"))
}

impl Trial {
    /// Starts the detector on an agent's run.
    pub fn new(detector: &dyn Detector) -> Self {
        Self::on(detector, Subject::graph("trial"))
    }

    /// Starts the detector on any subject.
    pub fn on(detector: &dyn Detector, subject: Subject) -> Self {
        Self {
            probe: Probes::start([detector], &subject),
            subject,
            now: Timestamp::default(),
            steps: 0,
            messages: 0,
            calls: 0,
            seen: Seen::default(),
        }
    }

    /// Shows it any signal.
    pub fn signal(&mut self, signal: Signal<'_>) -> &mut Self {
        self.probe.observe(self.now, signal, &mut self.seen);
        self
    }

    /// Shows it the start and the end of a step.
    #[track_caller]
    pub fn step(&mut self, node: &str, input: &str, update: &str) -> &mut Self {
        let mut step = self.begin(node, parsed(input));
        step.update = parsed(update);
        self.signal(Signal::Step(&step))
    }

    /// Shows it what the user says.
    pub fn user(&mut self, text: &str) -> &mut Self {
        self.message(Role::User, Part::text(text), None);
        self
    }

    /// Shows it a reply in which the model asks for a tool, and then that tool's call.
    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: &str, result: &str) -> &mut Self {
        let id = format!("call_{}", self.calls);
        let mut call = Call::new(CallKind::Tool, name);
        call.arguments = parsed(arguments);
        call.result = parsed(result);
        call.asked_by = Some(self.messages);
        self.model_says(Part::tool_call(&id, name, call.arguments.clone()));
        let part = Part::tool_result(&id, name, call.result.clone(), false);
        call.id = Some(id);
        self.call(name, call, Role::Tool, part)
    }

    /// Shows it a reply of the model in words.
    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.model_says(Part::text(text))
    }

    fn model_says(&mut self, part: Part) -> &mut Self {
        let mut call = Call::new(CallKind::Model, "model");
        let message = Message::new(Role::Assistant, vec![part.clone()]);
        call.given.push(0..self.messages);
        call.result = message.text();
        call.requested_tools = message.tool_calls().map(|(_, name, _)| name.to_owned()).collect();
        self.call("assistant", call, Role::Assistant, part)
    }

    /// A step that makes one call, which adds one message.
    fn call(&mut self, node: &str, mut call: Call, role: Role, part: Part) -> &mut Self {
        let mut step = self.begin(node, Value::NULL);
        let said = self.message(role, part, Some(&step));
        call.reply = Some(said.index);
        call.index = self.calls;
        call.step = Some(step.index);
        call.node = Some(node.to_owned());
        self.calls += 1;
        self.signal(Signal::Call(&call));
        let shown =
            Value::map([("role", role.to_string().into()), ("content", call.result.clone())]);
        step.update = Value::map([("messages", Value::list([shown]))]);
        step.calls.push(call);
        self.signal(Signal::Step(&step))
    }

    fn begin(&mut self, node: &str, input: Value) -> Step {
        let mut step = Step::new(node, input, Value::NULL);
        step.index = self.steps;
        step.round = self.steps;
        step.started_at = self.now;
        self.steps += 1;
        self.signal(Signal::StepStarted(&step));
        step
    }

    fn message(&mut self, role: Role, part: Part, step: Option<&Step>) -> Message {
        let mut message = Message::new(role, vec![part]);
        message.index = self.messages;
        message.follows = self.messages.checked_sub(1);
        message.step = step.map(|step| step.index);
        message.node = step.map(|step| step.node.clone());
        self.messages += 1;
        self.signal(Signal::Message(&message));
        message
    }

    /// Shows it the subject's manifest.
    #[track_caller]
    pub fn object(&mut self, manifest: &str) -> &mut Self {
        self.signal(Signal::Object(&Object::new(self.subject.clone(), parsed(manifest))))
    }

    /// Lets time pass, with a tick if the detector asked for one by then.
    pub fn wait(&mut self, duration: Duration) -> &mut Self {
        self.now = self.now + duration;
        let is_due = self.seen.wakes.extract_if(.., |time| *time <= self.now).count() > 0;
        if is_due { self.signal(Signal::Tick) } else { self }
    }

    /// Ends the subject.
    pub fn end(&mut self) -> &mut Self {
        self.signal(Signal::End(&Ending::new(Status::Completed)))
    }

    /// Everything raised so far. A cleared finding is `info`.
    pub fn findings(&self) -> &[Finding] {
        self.seen.log.findings()
    }

    /// Panics unless exactly these kinds of alarm stand, in this order.
    #[track_caller]
    pub fn assert_alarms(&mut self, kinds: &[&str]) -> &mut Self {
        let alarms: Vec<_> =
            self.findings().iter().filter(|f| f.fires()).map(|f| &*f.kind).collect();
        assert_eq!(alarms, kinds, "the findings are {:#?}", self.findings());
        self
    }
}
