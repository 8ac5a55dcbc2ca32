//! Shows signals to a plugin in place. The field names here are part of the ABI: only add.

use std::mem::MaybeUninit;
use std::ops::Range;

use argus_core::{
    Call, CallKind, Ending, Failure, Kind, Message, Object, Part, Role, Signal, Status, Step,
    Subject, Value, Vitals,
};

use crate::abi::{Datum, Handle, Host, Text, kind, no_extension, signal};

pub(super) static HOST: Host = Host {
    field,
    child,
    retain,
    release,
    open,
    key,
    index_of,
    class,
    digest,
    identity,
    extension: no_extension,
};

const NULL: Datum =
    Datum { kind: kind::NULL, source: 0, address: std::ptr::null(), number: 0, text: Text::EMPTY };

/// What a datum's address points to.
mod source {
    pub(super) const VALUE: u32 = 1;
    pub(super) const STEP: u32 = 2;
    pub(super) const CALL: u32 = 3;
    pub(super) const FAILURE: u32 = 4;
    pub(super) const VITALS: u32 = 5;
    pub(super) const OBJECT: u32 = 6;
    pub(super) const SUBJECT: u32 = 7;
    pub(super) const ENDING: u32 = 8;
    pub(super) const CALLS: u32 = 9;
    pub(super) const TEXTS: u32 = 10;
    pub(super) const INDEXES: u32 = 11;
    pub(super) const MESSAGE: u32 = 12;
    pub(super) const PARTS: u32 = 13;
    pub(super) const PART: u32 = 14;
    pub(super) const RANGES: u32 = 15;
    pub(super) const RANGE: u32 = 16;
}

pub(super) fn of_signal(shown: Signal<'_>) -> Option<(u32, Datum)> {
    Some(match shown {
        Signal::StepStarted(step) => (signal::STEP_STARTED, record(source::STEP, step)),
        Signal::Step(step) => (signal::STEP, record(source::STEP, step)),
        Signal::Message(message) => (signal::MESSAGE, record(source::MESSAGE, message)),
        Signal::Call(call) => (signal::CALL, record(source::CALL, call)),
        Signal::Vitals(vitals) => (signal::VITALS, record(source::VITALS, vitals)),
        Signal::Object(object) => (signal::OBJECT, record(source::OBJECT, object)),
        Signal::Tick => (signal::TICK, NULL),
        Signal::SightLost => (signal::SIGHT_LOST, NULL),
        Signal::End(ending) => (signal::END, record(source::ENDING, ending)),
        _ => return None,
    })
}

pub(super) fn of_subject(subject: &Subject) -> Datum {
    record(source::SUBJECT, subject)
}

fn record<T>(source: u32, record: &T) -> Datum {
    Datum { kind: kind::MAP, source, address: std::ptr::from_ref(record).cast(), ..NULL }
}

fn list<T>(source: u32, items: &[T]) -> Datum {
    Datum {
        kind: kind::LIST,
        source,
        address: items.as_ptr().cast(),
        number: items.len() as u64,
        ..NULL
    }
}

fn number(kind: u32, number: u64) -> Datum {
    Datum { kind, number, ..NULL }
}

fn count(count: impl Into<u64>) -> Datum {
    number(kind::INT, count.into())
}

fn lent(text: &str) -> Text<'static> {
    // SAFETY: the ABI forbids using the text for longer than what it was read from.
    unsafe { &*std::ptr::from_ref(text) }.into()
}

fn text(text: &str) -> Datum {
    Datum { kind: kind::TEXT, text: lent(text), ..NULL }
}

fn optional(maybe: &Option<String>) -> Datum {
    maybe.as_deref().map_or(NULL, text)
}

fn position(maybe: Option<u32>) -> Datum {
    maybe.map_or(NULL, count)
}

fn failure(maybe: &Option<Failure>) -> Datum {
    maybe.as_ref().map_or(NULL, |failure| record(source::FAILURE, failure))
}

fn value(value: &Value) -> Datum {
    let shared = |kind| Datum { kind, number: value.len() as u64, ..record(source::VALUE, value) };
    match value.kind() {
        Kind::Bool => number(kind::BOOL, (value.as_bool() == Some(true)).into()),
        Kind::Int => count(value.as_i64().unwrap_or(0).cast_unsigned()),
        Kind::Float => number(kind::FLOAT, value.as_f64().unwrap_or(0.0).to_bits()),
        Kind::Text => Datum { text: lent(value.as_str().unwrap_or("")), ..shared(kind::TEXT) },
        Kind::List => shared(kind::LIST),
        Kind::Map => shared(kind::MAP),
        Kind::Placeholder => {
            Datum { kind: kind::PLACEHOLDER, ..text(value.as_placeholder().unwrap_or("")) }
        }
        _ => NULL,
    }
}

fn status(status: Status) -> Datum {
    text(match status {
        Status::Completed => "completed",
        Status::Failed => "failed",
        Status::Interrupted => "interrupted",
        Status::Halted => "halted",
        _ => "cancelled",
    })
}

fn step_field(step: &Step, name: &str) -> Datum {
    match name {
        "index" => count(step.index),
        "node" => text(&step.node),
        "round" => count(step.round),
        "ancestors" => list(source::INDEXES, &step.ancestors),
        "has_children" => number(kind::BOOL, step.has_children.into()),
        "status" => status(step.status),
        "started_at" => count(step.started_at.micros()),
        "duration_ms" => number(kind::FLOAT, step.duration_ms.to_bits()),
        "location" => optional(&step.location),
        "source_id" => optional(&step.source_id),
        "input" => value(&step.input),
        "update" => value(&step.update),
        "mutated" => value(&step.mutated),
        "routes" => list(source::TEXTS, &step.routes),
        "calls" => list(source::CALLS, &step.calls),
        "error" => failure(&step.error),
        _ => NULL,
    }
}

fn call_field(call: &Call, name: &str) -> Datum {
    match name {
        "kind" => text(match call.kind {
            CallKind::Model => "model",
            CallKind::Retriever => "retriever",
            _ => "tool",
        }),
        "name" => text(&call.name),
        "id" => optional(&call.id),
        "arguments" => value(&call.arguments),
        "result" => value(&call.result),
        "requested_tools" => list(source::TEXTS, &call.requested_tools),
        "finish_reason" => optional(&call.finish_reason),
        "input_tokens" => count(call.usage.input_tokens),
        "output_tokens" => count(call.usage.output_tokens),
        "cached_tokens" => count(call.usage.cached_tokens),
        "error" => failure(&call.error),
        "agent" => optional(&call.agent),
        "started_at" => call.started_at.map_or(NULL, |time| count(time.micros())),
        "duration_ms" => call.duration_ms.map_or(NULL, |ms| number(kind::FLOAT, ms.to_bits())),
        "location" => optional(&call.location),
        "source_id" => optional(&call.source_id),
        "tools" => value(&call.tools),
        "parent" => optional(&call.parent),
        "index" => count(call.index),
        "given" => list(source::RANGES, &call.given),
        "reply" => position(call.reply),
        "asked_by" => position(call.asked_by),
        "handed_from" => optional(&call.handed_from),
        "step" => position(call.step),
        "node" => optional(&call.node),
        _ => NULL,
    }
}

fn message_field(message: &Message, name: &str) -> Datum {
    match name {
        "index" => count(message.index),
        "role" => text(match message.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::Tool => "tool",
            _ => "unknown",
        }),
        "parts" => list(source::PARTS, &message.parts),
        "agent" => optional(&message.agent),
        "finish_reason" => optional(&message.finish_reason),
        "source_id" => optional(&message.source_id),
        "follows" => position(message.follows),
        "step" => position(message.step),
        "node" => optional(&message.node),
        _ => NULL,
    }
}

fn part_field(part: &Part, field: &str) -> Datum {
    match (part, field) {
        (Part::Text { .. }, "type") => text("text"),
        (Part::Reasoning { .. }, "type") => text("reasoning"),
        (Part::Refusal { .. }, "type") => text("refusal"),
        (Part::ToolCall { .. }, "type") => text("tool_call"),
        (Part::ToolResult { .. }, "type") => text("tool_result"),
        (Part::Media { .. }, "type") => text("media"),
        (Part::Unread { .. }, "type") => text("unread"),
        (Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text }, "text") => {
            value(text)
        }
        (Part::ToolCall { id, .. } | Part::ToolResult { id, .. }, "id") => text(id),
        (Part::ToolCall { name, .. } | Part::ToolResult { name, .. }, "name") => text(name),
        (Part::ToolCall { arguments, .. }, "arguments") => value(arguments),
        (Part::ToolResult { content, .. }, "content") => value(content),
        (Part::ToolResult { is_error, .. }, "is_error") => number(kind::BOOL, (*is_error).into()),
        (Part::Media { kind }, "kind") => text(kind),
        (Part::Unread { what }, "what") => text(what),
        _ => NULL,
    }
}

fn vitals_field(vitals: &Vitals, name: &str) -> Datum {
    match name {
        "findings_count" => count(vitals.findings_count),
        "coverage_score" => number(kind::FLOAT, vitals.coverage_score.to_bits()),
        "total_tokens" => count(vitals.total_tokens),
        "error_count" => count(vitals.error_count),
        "sources_count" => count(vitals.sources_count),
        "verified_sources_count" => count(vitals.verified_sources_count),
        "unverified_sources_count" => count(vitals.unverified_sources_count),
        "output_text" => optional(&vitals.output_text),
        _ => NULL,
    }
}

unsafe extern "C" fn field(datum: &Datum, name: Text<'_>) -> Datum {
    let at = datum.address;
    // SAFETY: the datum was made here and is still valid, so `source` says what is at the address.
    unsafe {
        match (datum.source, name.as_str()) {
            (source::STEP, name) => step_field(&*at.cast(), name),
            (source::CALL, name) => call_field(&*at.cast(), name),
            (source::MESSAGE, name) => message_field(&*at.cast(), name),
            (source::PART, name) => part_field(&*at.cast(), name),
            (source::RANGE, "start") => count((*at.cast::<Range<u32>>()).start),
            (source::RANGE, "end") => count((*at.cast::<Range<u32>>()).end),
            (source::VITALS, name) => vitals_field(&*at.cast(), name),
            (source::VALUE, name) => (*at.cast::<Value>()).get(name).map_or(NULL, value),
            (source::FAILURE, "type") => text(&(*at.cast::<Failure>()).class),
            (source::FAILURE, "message") => text(&(*at.cast::<Failure>()).message),
            (source::FAILURE, "traceback") => {
                list(source::TEXTS, &(*at.cast::<Failure>()).traceback)
            }
            (source::OBJECT, "subject") => of_subject(&(*at.cast::<Object>()).subject),
            (source::OBJECT, "body") => value(&(*at.cast::<Object>()).body),
            (source::SUBJECT, "cluster") => optional(&(*at.cast::<Subject>()).cluster),
            (source::SUBJECT, "namespace") => optional(&(*at.cast::<Subject>()).namespace),
            (source::SUBJECT, "kind") => text(&(*at.cast::<Subject>()).kind),
            (source::SUBJECT, "name") => text(&(*at.cast::<Subject>()).name),
            (source::ENDING, "status") => status((*at.cast::<Ending>()).status),
            (source::ENDING, "output") => value(&(*at.cast::<Ending>()).output),
            (source::ENDING, "unanswered") => {
                list(source::CALLS, &(*at.cast::<Ending>()).unanswered)
            }
            (source::ENDING, "error") => failure(&(*at.cast::<Ending>()).error),
            _ => NULL,
        }
    }
}

unsafe extern "C" fn child(datum: &Datum, index: usize) -> Datum {
    let at = datum.address;
    // SAFETY: as for `field`, and the index is below the length that the datum was made with.
    unsafe {
        match datum.source {
            _ if index as u64 >= datum.number => NULL,
            source::VALUE => {
                let parent = &*at.cast::<Value>();
                parent.item(index).or_else(|| Some(parent.entry(index)?.1)).map_or(NULL, value)
            }
            source::CALLS => record(source::CALL, &*at.cast::<Call>().add(index)),
            source::PARTS => record(source::PART, &*at.cast::<Part>().add(index)),
            source::RANGES => record(source::RANGE, &*at.cast::<Range<u32>>().add(index)),
            source::TEXTS => text(&*at.cast::<String>().add(index)),
            source::INDEXES => count(*at.cast::<u32>().add(index)),
            _ => NULL,
        }
    }
}

/// # Safety
/// The datum must have been made here, and still be valid.
unsafe fn value_of(datum: &Datum) -> Option<&Value> {
    // SAFETY: `source` says what is at the address.
    (datum.source == source::VALUE).then(|| unsafe { &*datum.address.cast() })
}

const _: () = assert!(
    size_of::<Value>() <= size_of::<Handle>() && align_of::<Value>() <= align_of::<Handle>()
);

unsafe extern "C" fn retain(datum: &Datum) -> Handle {
    let mut handle = Handle(std::array::from_fn(|_| MaybeUninit::uninit()));
    // SAFETY: the datum is valid, and a value fits in a handle.
    unsafe {
        (&raw mut handle).cast::<Value>().write(value_of(datum).cloned().unwrap_or_default())
    };
    handle
}

unsafe extern "C" fn release(handle: &mut Handle) {
    // SAFETY: `retain` wrote a value there, and a handle is released once.
    unsafe { std::ptr::from_mut(handle).cast::<Value>().drop_in_place() }
}

/// Only plugins hold handles, and only those that `retain` made.
fn held(handle: &Handle) -> &Value {
    // SAFETY: `retain` wrote a value there.
    unsafe { &*std::ptr::from_ref(handle).cast() }
}

unsafe extern "C" fn open(handle: &Handle) -> Datum {
    value(held(handle))
}

unsafe extern "C" fn key(handle: &Handle, index: usize) -> Text<'static> {
    lent(held(handle).entry(index).map_or("", |(key, _)| key))
}

unsafe extern "C" fn index_of(handle: &Handle, key: Text<'_>) -> usize {
    held(handle).index_of(key.as_str()).unwrap_or(usize::MAX)
}

unsafe extern "C" fn class(handle: &Handle) -> Text<'static> {
    lent(held(handle).class().unwrap_or(""))
}

unsafe extern "C" fn digest(handle: &Handle) -> u64 {
    held(handle).digest()
}

unsafe extern "C" fn identity(datum: &Datum) -> usize {
    // SAFETY: the datum is valid.
    unsafe { value_of(datum) }.and_then(Value::address).unwrap_or(0)
}
