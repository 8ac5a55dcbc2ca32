//! OTLP's two encodings, read into spans that keep only what analysis uses.

mod json;
mod mending;
mod protobuf;

use argus_core::Value;
use rustc_hash::FxHashMap;

use super::{Raw, Traces, events};

/// What an OTLP request holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Telemetry {
    /// Spans.
    Traces,
    /// Log records, which may hold a span's content.
    Logs,
    /// Metrics, which are only counted.
    Metrics,
}

/// A log record as either encoding gives it.
struct Record {
    trace_id: String,
    span_id: String,
    time: u64,
    event_name: String,
    attributes: Value,
    body: Value,
}

/// How many of a request's records have had each span and time.
type Ties = FxHashMap<(String, u64), u32>;

fn is_id(id: &str, digits: usize) -> bool {
    id.len() == digits
        && id.bytes().all(|digit| digit.is_ascii_hexdigit())
        && id.bytes().any(|digit| digit != b'0')
}

impl Traces {
    fn add_span(&mut self, trace_id: String, mut raw: Raw) {
        raw.parent.take_if(|parent| !is_id(parent, 16));
        match is_id(&trace_id, 32) && is_id(&raw.id, 16) {
            true => self.add(trace_id, raw),
            false => self.rejected += 1,
        }
    }

    fn add_record(&mut self, record: Record, ties: &mut Ties) {
        let Some(told) = events::in_log(&record.event_name, &record.attributes, &record.body)
        else {
            self.passed_over += 1;
            return;
        };
        if !is_id(&record.trace_id, 32) || !is_id(&record.span_id, 16) {
            self.rejected += 1;
            return;
        }
        let turn = ties.entry((record.span_id.clone(), record.time)).or_default();
        *turn += 1;
        let trace = self.by_id.entry(record.trace_id).or_default();
        trace.add_note(record.span_id, (record.time, *turn), told);
    }
}

/// Whether a span's event is worth decoding.
fn is_wanted(event: &str) -> bool {
    event == "exception" || event.starts_with("gen_ai.")
}

/// Some exporters send JSON as bytes. Other bytes are of no use.
fn from_bytes(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes).map(Value::from).unwrap_or_default()
}

/// Every run repeats its resource, so only its short, plain attributes are kept, up to 8 kB.
fn brief(resource: &Value) -> Value {
    let mut room = 8192_usize;
    let fits = |(key, value): &(&str, &Value)| {
        let size = key.len() + value.len() + 8;
        let is_kept = value.children().next().is_none() && size <= room.min(1024);
        room -= if is_kept { size } else { 0 };
        is_kept
    };
    Value::map(resource.entries().filter(fits).map(|(key, value)| (key, value.clone())))
}
