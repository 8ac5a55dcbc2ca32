//! Rebuilds the core's types from the fields of a signal.

use argus_core::{
    Call, Ending, Failure, Message, Object, Signal, Status, Step, Subject, Timestamp, Usage, Value,
    Vitals,
};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::values::Part;
use crate::abi::signal;

/// Keeps the last step, so that the next can reuse its memory.
#[derive(Default)]
pub(super) struct Decoder(Step);

impl Decoder {
    pub(super) fn decode(&mut self, kind: u32, part: Part<'_>, observe: impl FnOnce(Signal<'_>)) {
        match kind {
            signal::STEP_STARTED => observe(Signal::StepStarted(self.started(part))),
            signal::STEP => observe(Signal::Step(self.ended(part))),
            signal::MESSAGE => observe(Signal::Message(&message(part))),
            signal::CALL => observe(Signal::Call(&call(part))),
            signal::VITALS => observe(Signal::Vitals(&vitals(part))),
            signal::OBJECT => observe(Signal::Object(&Object::new(
                subject(part.field("subject")),
                part.field("body").value(),
            ))),
            signal::TICK => observe(Signal::Tick),
            signal::SIGHT_LOST => observe(Signal::SightLost),
            signal::END => {
                let mut ending = Ending::new(variant(part.field("status")));
                ending.output = part.field("output").value();
                ending.error = failure(part);
                ending.unanswered = part.field("unanswered").items().map(call).collect();
                observe(Signal::End(&ending));
            }
            _ => {}
        }
    }

    fn started(&mut self, part: Part<'_>) -> &Step {
        let step = self.beginning(part);
        step.update = Value::NULL;
        step.mutated = Value::NULL;
        step.error = None;
        step.status = Status::Cancelled;
        step.duration_ms = 0.0;
        step.has_children = false;
        step.routes.clear();
        step.calls.clear();
        step
    }

    fn ended(&mut self, part: Part<'_>) -> &Step {
        let step = self.beginning(part);
        step.has_children = part.field("has_children").count() != 0;
        step.status = variant(part.field("status"));
        step.duration_ms = part.field("duration_ms").float();
        step.update = part.field("update").value();
        step.mutated = part.field("mutated").value();
        refill(&mut step.routes, part.field("routes"), |route| route.text().to_owned());
        refill(&mut step.calls, part.field("calls"), call);
        step.error = failure(part);
        step
    }

    /// Reads what is known of a step before it runs.
    fn beginning(&mut self, part: Part<'_>) -> &mut Step {
        let step = &mut self.0;
        step.index = part.field("index").count() as u32;
        step.round = part.field("round").count() as u32;
        part.field("node").text().clone_into(&mut step.node);
        refill(&mut step.ancestors, part.field("ancestors"), |index| index.count() as u32);
        step.started_at = Timestamp::from_micros(part.field("started_at").count());
        match part.field("location").unless_null() {
            Some(location) => location.text().clone_into(step.location.get_or_insert_default()),
            None => step.location = None,
        }
        step.source_id = part.field("source_id").optional_text();
        part.field("input").read_into(&mut step.input);
        step
    }
}

fn refill<T>(items: &mut Vec<T>, list: Part<'_>, read: impl Fn(Part<'_>) -> T) {
    items.clear();
    items.extend(list.items().map(read));
}

/// A variant that a newer host has added reads as the default one.
fn variant<T: DeserializeOwned + Default>(name: Part<'_>) -> T {
    T::deserialize(StrDeserializer::<Error>::new(name.text())).unwrap_or_default()
}

fn texts(list: Part<'_>) -> Vec<String> {
    list.items().map(|item| item.text().to_owned()).collect()
}

fn call(part: Part<'_>) -> Call {
    let mut call = Call::new(variant(part.field("kind")), part.field("name").text());
    call.id = part.field("id").optional_text();
    call.finish_reason = part.field("finish_reason").optional_text();
    call.arguments = part.field("arguments").value();
    call.result = part.field("result").value();
    call.requested_tools = texts(part.field("requested_tools"));
    call.usage =
        Usage::new(part.field("input_tokens").count(), part.field("output_tokens").count())
            .with_cached(part.field("cached_tokens").count());
    call.error = failure(part);
    call.agent = part.field("agent").optional_text();
    call.started_at =
        part.field("started_at").unless_null().map(|at| Timestamp::from_micros(at.count()));
    call.duration_ms = part.field("duration_ms").unless_null().map(|ms| ms.float());
    call.location = part.field("location").optional_text();
    call.source_id = part.field("source_id").optional_text();
    call.tools = part.field("tools").value();
    call.parent = part.field("parent").optional_text();
    call.index = part.field("index").count() as u32;
    let range =
        |range: Part<'_>| range.field("start").count() as u32..range.field("end").count() as u32;
    call.given = part.field("given").items().map(range).collect();
    call.reply = position(part.field("reply"));
    call.asked_by = position(part.field("asked_by"));
    call.handed_from = part.field("handed_from").optional_text();
    call.step = position(part.field("step"));
    call.node = part.field("node").optional_text();
    call
}

fn position(part: Part<'_>) -> Option<u32> {
    Some(part.unless_null()?.count() as u32)
}

fn message(part: Part<'_>) -> Message {
    let parts = part.field("parts").items().map(message_part).collect();
    let mut message = Message::new(variant(part.field("role")), parts);
    message.index = part.field("index").count() as u32;
    message.agent = part.field("agent").optional_text();
    message.finish_reason = part.field("finish_reason").optional_text();
    message.source_id = part.field("source_id").optional_text();
    message.follows = position(part.field("follows"));
    message.step = position(part.field("step"));
    message.node = part.field("node").optional_text();
    message
}

fn message_part(part: Part<'_>) -> argus_core::Part {
    use argus_core::Part::{Media, Reasoning, Refusal, Text, Unknown, Unread};
    let text = |name| part.field(name).text();
    let value = |name| part.field(name).value();
    match text("type") {
        "text" => Text { text: value("text") },
        "reasoning" => Reasoning { text: value("text") },
        "refusal" => Refusal { text: value("text") },
        "tool_call" => argus_core::Part::tool_call(text("id"), text("name"), value("arguments")),
        "tool_result" => {
            let is_error = part.field("is_error").count() != 0;
            argus_core::Part::tool_result(text("id"), text("name"), value("content"), is_error)
        }
        "media" => Media { kind: text("kind").to_owned() },
        "unread" => Unread { what: text("what").to_owned() },
        _ => Unknown,
    }
}

fn failure(owner: Part<'_>) -> Option<Failure> {
    let part = owner.field("error").unless_null()?;
    let mut failure = Failure::new(part.field("type").text(), part.field("message").text());
    failure.traceback = texts(part.field("traceback"));
    Some(failure)
}

fn vitals(part: Part<'_>) -> Vitals {
    let count = |name| part.field(name).count();
    let mut vitals = Vitals::new(
        count("findings_count"),
        part.field("coverage_score").float(),
        count("total_tokens"),
        count("error_count"),
    );
    vitals.sources_count = count("sources_count");
    vitals.verified_sources_count = count("verified_sources_count");
    vitals.unverified_sources_count = count("unverified_sources_count");
    vitals.output_text = part.field("output_text").optional_text();
    vitals
}

pub(super) fn subject(part: Part<'_>) -> Subject {
    let mut subject = Subject::new(part.field("kind").text(), part.field("name").text());
    subject.cluster = part.field("cluster").optional_text();
    subject.namespace = part.field("namespace").optional_text();
    subject
}
