//! OTLP ingest: what its two transports share.

pub(crate) mod grpc;
pub(crate) mod http;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use argus_core::Run;
use argus_import::{Telemetry, Trace, Traces};
use argus_store::{SpanBatch, Store, StoreError};
use axum::http::StatusCode;

use crate::App;
use crate::failure::{Failure, Reply};
use crate::limits::Permit;

/// Exporters send every five seconds, so a trace with no root has then had time to go on.
const QUIET: Duration = Duration::from_secs(10);

const MOST_RECORDS: usize = 50_000;

/// The three services' responses are the same on the wire.
#[derive(prost::Message)]
struct ExportResponse {
    #[prost(message, optional, tag = "1")]
    partial_success: Option<PartialSuccess>,
}

#[derive(prost::Message)]
struct PartialSuccess {
    #[prost(uint64, tag = "1")]
    rejected: u64,
    #[prost(string, tag = "2")]
    error_message: String,
}

/// Whether an exporter would send to `path`, also with a signal that has no route here.
pub(crate) fn is_path(path: &str) -> bool {
    ["/v1/", "/v1development/", "/opentelemetry."].iter().any(|start| path.starts_with(start))
}

/// Stores what `decode` gives, on a thread that may block, and returns once it is stored.
async fn export(
    app: Arc<App>,
    permit: Permit,
    telemetry: Telemetry,
    decode: impl FnOnce() -> Reply<Traces> + Send + 'static,
) -> Reply<ExportResponse> {
    let work = tokio::task::spawn_blocking(move || {
        // The work goes on if the caller hangs up, and counts until it ends.
        let _permit = permit;
        take(&app, telemetry, decode()?)
    });
    work.await.map_err(|error| Failure(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

fn take(app: &App, telemetry: Telemetry, traces: Traces) -> Reply<ExportResponse> {
    if traces.by_id.values().map(Trace::record_count).sum::<usize>() > MOST_RECORDS {
        return Err(Failure::bad(
            "a request may have 50,000 spans or log records; send smaller batches",
        ));
    }
    let mut rejected = traces.rejected + traces.passed_over;
    let mut why = match telemetry {
        Telemetry::Traces => "a span needs a trace id of 16 bytes and a span id of 8",
        Telemetry::Logs => "Argus keeps only GenAI log records that have the ids of their span",
        Telemetry::Metrics => "Argus keeps no metrics; set OTEL_METRICS_EXPORTER=none",
    }
    .to_owned();
    let mut batches = Vec::new();
    let mut sizes = BTreeMap::new();
    for (trace_id, mut trace) in traces.by_id {
        sizes.insert(trace_id.clone(), trace.record_count() as u64);
        let has_root = trace.has_root();
        let transcript = has_root.then(|| trace.transcript(&trace_id)).flatten();
        let run = transcript.map(|transcript| app.watch.analyse(transcript));
        let marks = app.pool.with(|store| store.secret_marks(&trace_id))?;
        let secret_marks = app.known_secrets.redact(&app.redactor, &trace_id, &mut trace, &marks);
        if !app.watch.options().record_content {
            trace.forget_content();
        }
        let spans = trace.encode().map_err(Failure::bad)?;
        batches.push(SpanBatch { trace_id, spans, secret_marks, has_root, run });
    }
    if !batches.is_empty() {
        for id in app.pool.with(|store| store.add_spans(&batches, QUIET))? {
            rejected += sizes.remove(&id).unwrap_or(0);
            why = format!("the trace {id} is over 64 MB");
        }
    }
    if telemetry == Telemetry::Traces {
        app.spans_taken.fetch_add(sizes.values().sum(), Ordering::Relaxed);
    }
    let partial_success = (rejected > 0).then_some(PartialSuccess { rejected, error_message: why });
    Ok(ExportResponse { partial_success })
}

/// The run that a trace's stored batches make.
pub(crate) fn analyse(
    app: &App,
    store: &Store,
    id: &str,
    batches: Vec<Vec<u8>>,
) -> Result<Option<Run>, StoreError> {
    let mut trace = Trace::default();
    let damage = batches.iter().filter_map(|batch| trace.add_encoded(batch).err()).last();
    app.known_secrets.redact(&app.redactor, id, &mut trace, &store.secret_marks(id)?);
    Ok(trace.transcript(id).map(|mut transcript| {
        let unread = damage.map(|error| format!("a batch of spans: {error}"));
        transcript.run.summary.unread.extend(unread);
        app.watch.analyse(transcript)
    }))
}
