//! OTLP's JSON, as exporters and the Collector write it.

use super::{Format, Layout};
use crate::json::field;

pub(super) const FORMAT: Format = Format {
    name: "OTLP",
    recognises: |record| {
        ["resourceSpans", "resourceLogs", "resourceMetrics"]
            .iter()
            .any(|key| field(record, key).is_some())
    },
    layout: Layout::Document(|record, output| output.traces().add_json(record)),
};
