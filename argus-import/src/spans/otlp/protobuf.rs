//! OTLP in protobuf.

use argus_core::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::trace::v1::TracesData;

use super::mending::decode;
use super::{Record, Telemetry, Ties, brief, from_bytes, is_wanted};
use crate::ImportError;
use crate::spans::{Raw, Traces};

impl Traces {
    /// What an export request in protobuf holds.
    pub fn from_protobuf(telemetry: Telemetry, bytes: &[u8]) -> Result<Self, ImportError> {
        let mut traces = Self::default();
        traces.add_protobuf(telemetry, bytes)?;
        Ok(traces)
    }

    /// Adds a request from a file, which does not say what it holds.
    pub(crate) fn read_protobuf(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        self.add_protobuf(Telemetry::Traces, bytes)
            .or_else(|error| self.add_protobuf(Telemetry::Logs, bytes).map_err(|_| error))
            .or_else(|error| self.add_protobuf(Telemetry::Metrics, bytes).map_err(|_| error))
    }

    fn add_protobuf(&mut self, telemetry: Telemetry, bytes: &[u8]) -> Result<(), ImportError> {
        match telemetry {
            Telemetry::Traces => self.add_traces(decode(telemetry, bytes)?),
            Telemetry::Logs => self.add_logs(decode(telemetry, bytes)?),
            Telemetry::Metrics => self.passed_over += data_points(decode(telemetry, bytes)?),
        }
        Ok(())
    }

    fn add_traces(&mut self, request: TracesData) {
        for group in request.resource_spans {
            let resource = group.resource.map(|resource| resource.attributes);
            let resource = brief(&from_pairs(resource.unwrap_or_default()));
            for span in group.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                let events = span.events.into_iter().filter(|event| is_wanted(&event.name));
                let raw = Raw {
                    id: hex::encode(span.span_id),
                    parent: Some(hex::encode(span.parent_span_id)),
                    name: span.name,
                    start: span.start_time_unix_nano,
                    end: span.end_time_unix_nano,
                    attributes: from_pairs(span.attributes),
                    resource: resource.clone(),
                    failed: span.status.filter(|status| status.code == 2).map(|it| it.message),
                    events: events.map(|it| (it.name, from_pairs(it.attributes))).collect(),
                };
                self.add_span(hex::encode(span.trace_id), raw);
            }
        }
    }

    fn add_logs(&mut self, request: LogsData) {
        let mut ties = Ties::default();
        let scopes = request.resource_logs.into_iter().flat_map(|group| group.scope_logs);
        for record in scopes.flat_map(|scope| scope.log_records) {
            let record = Record {
                trace_id: hex::encode(record.trace_id),
                span_id: hex::encode(record.span_id),
                time: match record.time_unix_nano {
                    0 => record.observed_time_unix_nano,
                    time => time,
                },
                event_name: record.event_name,
                attributes: from_pairs(record.attributes),
                body: from_any(record.body),
            };
            self.add_record(record, &mut ties);
        }
    }
}

fn data_points(request: MetricsData) -> u64 {
    let scopes = request.resource_metrics.into_iter().flat_map(|group| group.scope_metrics);
    let count = |data| match data {
        Data::Gauge(data) => data.data_points.len(),
        Data::Sum(data) => data.data_points.len(),
        Data::Histogram(data) => data.data_points.len(),
        Data::ExponentialHistogram(data) => data.data_points.len(),
        Data::Summary(data) => data.data_points.len(),
    };
    let all = scopes.flat_map(|scope| scope.metrics).filter_map(|metric| metric.data);
    all.map(count).sum::<usize>() as u64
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
        Some(any_value::Value::BytesValue(bytes)) => from_bytes(bytes),
        _ => Value::NULL,
    }
}
