//! OTLP in JSON, as its specification has it and as protobuf's own JSON writes it.

use argus_core::{Kind, Value};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{Record, Telemetry, Ties, brief, from_bytes, is_wanted};
use crate::ImportError;
use crate::json::{self, field, whole};
use crate::spans::{Raw, Traces};

impl Traces {
    /// What an export request in JSON holds.
    pub fn from_json(telemetry: Telemetry, bytes: &[u8]) -> Result<Self, ImportError> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let request = json::parse(bytes).map_err(ImportError::Json)?;
        let mut traces = Self::default();
        let added = match telemetry {
            Telemetry::Traces => traces.add_json_spans(&request),
            Telemetry::Logs => traces.add_json_logs(&request),
            Telemetry::Metrics => traces.count_json_metrics(&request),
        };
        added.map_err(|why| ImportError::Foreign(format!("the JSON {why}")))?;
        Ok(traces)
    }

    /// Adds a request from a file, in which the Collector writes all three kinds.
    pub(crate) fn add_json(&mut self, request: &Value) -> Result<(), String> {
        self.add_json_spans(request)?;
        self.add_json_logs(request)
    }

    fn add_json_spans(&mut self, request: &Value) -> Result<(), String> {
        for group in list(request, "resourceSpans")? {
            let resource = brief(&pairs(group.at("resource.attributes")));
            for scope in list(group, "scopeSpans")? {
                for span in list(scope, "spans")? {
                    self.add_span(id(span, "traceId"), raw(span, &resource));
                }
            }
        }
        Ok(())
    }

    fn add_json_logs(&mut self, request: &Value) -> Result<(), String> {
        let mut ties = Ties::default();
        for group in list(request, "resourceLogs")? {
            for scope in list(group, "scopeLogs")? {
                for record in list(scope, "logRecords")? {
                    let record = Record {
                        trace_id: id(record, "traceId"),
                        span_id: id(record, "spanId"),
                        time: match time(record, "timeUnixNano") {
                            0 => time(record, "observedTimeUnixNano"),
                            time => time,
                        },
                        event_name: text(record, "eventName").to_owned(),
                        attributes: pairs(record.at("attributes")),
                        body: any(record.at("body")),
                    };
                    self.add_record(record, &mut ties);
                }
            }
        }
        Ok(())
    }

    fn count_json_metrics(&mut self, request: &Value) -> Result<(), String> {
        for group in list(request, "resourceMetrics")? {
            for scope in list(group, "scopeMetrics")? {
                let data = list(scope, "metrics")?.flat_map(Value::children);
                let points = data.filter_map(|data| field(data, "dataPoints"));
                self.passed_over += points.flat_map(Value::items).count() as u64;
            }
        }
        Ok(())
    }
}

fn raw(span: &Value, resource: &Value) -> Raw {
    let code = span.at("status.code");
    let is_error = whole(code) == Some(2) || code.to_string().to_uppercase().ends_with("ERROR");
    let events = span.at("events").items().filter(|event| is_wanted(text(event, "name")));
    let event = |event| (text(event, "name").to_owned(), pairs(event.at("attributes")));
    Raw {
        id: id(span, "spanId"),
        parent: Some(id(span, "parentSpanId")),
        name: text(span, "name").to_owned(),
        start: time(span, "startTimeUnixNano"),
        end: time(span, "endTimeUnixNano"),
        attributes: pairs(span.at("attributes")),
        resource: resource.clone(),
        failed: is_error.then(|| text(span.at("status"), "message").to_owned()),
        events: events.map(event).collect(),
    }
}

fn text<'a>(map: &'a Value, name: &str) -> &'a str {
    field(map, name).and_then(Value::as_str).unwrap_or_default()
}

fn time(map: &Value, name: &str) -> u64 {
    field(map, name).and_then(whole).unwrap_or_default()
}

/// An id in hex. Its length tells which way it was written: base64 never has 16 or 32 digits here.
fn id(map: &Value, name: &str) -> String {
    let written = text(map, name).trim();
    match written.len() {
        16 | 32 => written.to_lowercase(),
        _ => from_base64(written).map(hex::encode).unwrap_or_default(),
    }
}

fn from_base64(text: &str) -> Option<Vec<u8>> {
    let text = text.trim_end_matches('=');
    STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()
}

fn list<'a>(map: &'a Value, name: &str) -> Result<impl Iterator<Item = &'a Value>, String> {
    let found = field(map, name).unwrap_or(map.at("."));
    (map.kind() == Kind::Map && matches!(found.kind(), Kind::List | Kind::Null))
        .then(|| found.items())
        .ok_or(format!("is not OTLP: it should have a list `{name}`"))
}

fn pairs(list: &Value) -> Value {
    let read = list.items().filter_map(|pair| Some((pair.get_str("key")?, any(pair.at("value")))));
    Value::map(read)
}

fn any(value: &Value) -> Value {
    let number = |written: &Value| {
        written.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(written.clone())
    };
    (field(value, "stringValue").or(field(value, "boolValue")).cloned())
        .or_else(|| field(value, "intValue").or(field(value, "doubleValue")).map(number))
        .or_else(|| {
            field(value, "arrayValue").map(|list| Value::list(list.at("values").items().map(any)))
        })
        .or_else(|| field(value, "kvlistValue").map(|map| pairs(map.at("values"))))
        .or_else(|| from_base64(field(value, "bytesValue")?.as_str()?).map(from_bytes))
        .unwrap_or_default()
}
