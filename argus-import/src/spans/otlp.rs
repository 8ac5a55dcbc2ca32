//! OTLP's two encodings, read into spans that keep only what analysis uses.

use std::collections::BTreeMap;

use argus_core::Value;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use prost::Message;

use super::{Span, Trace, conventions};
use crate::ImportError;
use crate::json::{field, whole};

/// A span as either encoding gives it.
#[derive(Default)]
pub(super) struct Raw {
    pub(super) span: Span,
    pub(super) attributes: Value,
    pub(super) resource: Value,
    /// The status's message, if it is an error.
    pub(super) failed: Option<String>,
    pub(super) exception: Value,
}

/// Spans by the id of their trace.
#[derive(Default)]
#[non_exhaustive]
pub struct Traces {
    /// Each trace.
    pub by_id: BTreeMap<String, Trace>,
    /// How many spans were left out for having no valid ids.
    pub rejected: u64,
}

fn is_id(id: &str, digits: usize) -> bool {
    id.len() == digits
        && id.bytes().all(|digit| digit.is_ascii_hexdigit())
        && id.bytes().any(|digit| digit != b'0')
}

impl Traces {
    fn add(&mut self, trace_id: String, mut raw: Raw) {
        raw.span.parent.take_if(|parent| !is_id(parent, 16));
        match is_id(&trace_id, 32) && is_id(&raw.span.id, 16) {
            true => conventions::interpret(raw, self.by_id.entry(trace_id).or_default()),
            false => self.rejected += 1,
        }
    }

    /// Adds an `ExportTraceServiceRequest` in protobuf.
    pub fn read_protobuf(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        for group in
            ExportTraceServiceRequest::decode(bytes).map_err(ImportError::Protobuf)?.resource_spans
        {
            let resource = brief(&from_pairs(
                group.resource.map(|resource| resource.attributes).unwrap_or_default(),
            ));
            for span in group.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                let exception = span.events.into_iter().rfind(|event| event.name == "exception");
                let raw = Raw {
                    span: Span {
                        id: hex::encode(span.span_id),
                        parent: Some(hex::encode(span.parent_span_id)),
                        name: span.name,
                        start: span.start_time_unix_nano,
                        end: span.end_time_unix_nano,
                        ..Span::default()
                    },
                    attributes: from_pairs(span.attributes),
                    resource: resource.clone(),
                    failed: span
                        .status
                        .filter(|status| status.code == 2)
                        .map(|status| status.message),
                    exception: exception
                        .map(|event| from_pairs(event.attributes))
                        .unwrap_or_default(),
                };
                self.add(hex::encode(span.trace_id), raw);
            }
        }
        Ok(())
    }

    /// Adds one in JSON.
    pub fn read_json(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        let document: Value =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
                .map_err(ImportError::Json)?;
        self.add_json(&document).map_err(|why| ImportError::Foreign(format!("the JSON {why}")))
    }

    pub(crate) fn add_json(&mut self, document: &Value) -> Result<(), String> {
        for group in list(document, "resourceSpans")? {
            let resource = brief(&json_pairs(group.at("resource.attributes")));
            for scope in list(group, "scopeSpans")? {
                for span in list(scope, "spans")? {
                    let id = |name| {
                        field(span, name)
                            .and_then(Value::as_str)
                            .unwrap_or_default()
                            .trim()
                            .to_lowercase()
                    };
                    let time = |name| field(span, name).and_then(whole).unwrap_or_default();
                    let code = span.at("status.code");
                    let is_error = whole(code) == Some(2)
                        || code.to_string().to_uppercase().ends_with("ERROR");
                    let exception = span
                        .at("events")
                        .items()
                        .rfind(|event| event.get_str("name") == Some("exception"));
                    let raw = Raw {
                        span: Span {
                            id: id("spanId"),
                            parent: Some(id("parentSpanId")),
                            name: span.get_str("name").unwrap_or_default().to_owned(),
                            start: time("startTimeUnixNano"),
                            end: time("endTimeUnixNano"),
                            ..Span::default()
                        },
                        attributes: json_pairs(span.at("attributes")),
                        resource: resource.clone(),
                        failed: is_error.then(|| {
                            span.at("status.message").as_str().unwrap_or_default().to_owned()
                        }),
                        exception: exception
                            .map(|event| json_pairs(event.at("attributes")))
                            .unwrap_or_default(),
                    };
                    self.add(id("traceId"), raw);
                }
            }
        }
        Ok(())
    }
}

fn list<'a>(map: &'a Value, name: &str) -> Result<impl Iterator<Item = &'a Value>, String> {
    use argus_core::Kind::{List, Map, Null};
    let found = field(map, name).unwrap_or(map.at("."));
    (map.kind() == Map && matches!(found.kind(), List | Null))
        .then(|| found.items())
        .ok_or(format!("is not OTLP: it should have a list `{name}`"))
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

fn from_pairs(pairs: Vec<KeyValue>) -> Value {
    Value::map(pairs.into_iter().map(|pair| (pair.key, from_any(pair.value))))
}

fn from_any(value: Option<AnyValue>) -> Value {
    match value.and_then(|value| value.value) {
        Some(any_value::Value::StringValue(text)) => text.into(),
        Some(any_value::Value::BoolValue(flag)) => flag.into(),
        Some(any_value::Value::IntValue(number)) => number.into(),
        Some(any_value::Value::DoubleValue(number)) => number.into(),
        Some(any_value::Value::ArrayValue(list)) => {
            Value::list(list.values.into_iter().map(|item| from_any(Some(item))))
        }
        Some(any_value::Value::KvlistValue(map)) => from_pairs(map.values),
        _ => Value::NULL,
    }
}

fn json_pairs(pairs: &Value) -> Value {
    let read =
        pairs.items().filter_map(|pair| Some((pair.get_str("key")?, json_any(pair.at("value")))));
    Value::map(read)
}

fn json_any(value: &Value) -> Value {
    let number = |written: &Value| {
        written.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(written.clone())
    };
    (field(value, "stringValue").or(field(value, "boolValue")).cloned())
        .or_else(|| field(value, "intValue").or(field(value, "doubleValue")).map(number))
        .or_else(|| {
            field(value, "arrayValue")
                .map(|list| Value::list(list.at("values").items().map(json_any)))
        })
        .or_else(|| field(value, "kvlistValue").map(|map| json_pairs(map.at("values"))))
        .unwrap_or_default()
}
