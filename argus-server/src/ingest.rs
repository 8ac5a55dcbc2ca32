//! `POST /v1/traces`, to the OTLP/HTTP specification.

use std::io::Read;
use std::sync::atomic::Ordering;
use std::time::Duration;

use argus_core::Run;
use argus_import::{Trace, Traces};
use argus_store::{SpanBatch, Store, StoreError};
use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::failure::{Failure, Reply};
use crate::guard::{Permit, header};
use crate::routes::LARGEST_BODY;
use crate::{App, Shared};

/// Exporters send every five seconds, so a trace with no root has then had time to go on.
const QUIET: Duration = Duration::from_secs(10);

const MOST_SPANS: usize = 50_000;

/// `google.rpc.Status`, whose code the specification leaves unused.
#[derive(prost::Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

#[derive(prost::Message)]
struct ExportResponse {
    #[prost(message, optional, tag = "1")]
    partial_success: Option<PartialSuccess>,
}

#[derive(prost::Message)]
struct PartialSuccess {
    #[prost(uint64, tag = "1")]
    rejected_spans: u64,
    #[prost(string, tag = "2")]
    error_message: String,
}

fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    header(headers, "content-type")
        .and_then(|given| given.split(';').next())
        .is_some_and(|given| given.trim().eq_ignore_ascii_case(wanted))
}

pub(crate) fn is_json(headers: &HeaderMap) -> bool {
    has_type(headers, "application/json")
}

fn either(is_json: bool, json: serde_json::Value, protobuf: &impl prost::Message) -> Response {
    if is_json {
        axum::Json(json).into_response()
    } else {
        ([("content-type", "application/x-protobuf")], protobuf.encode_to_vec()).into_response()
    }
}

pub(crate) fn status(why: &str, is_json: bool) -> Response {
    either(is_json, json!({"message": why}), &Status { message: why.to_owned() })
}

pub(crate) async fn traces(
    State(app): Shared,
    Extension(permit): Extension<Permit>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let (is_json, encoding) = (
        is_json(&headers),
        header(&headers, "content-encoding").unwrap_or("identity").to_lowercase(),
    );
    if !(is_json || has_type(&headers, "application/x-protobuf"))
        || !matches!(&*encoding, "identity" | "gzip")
    {
        return Err(Failure(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "send application/x-protobuf or application/json, plain or under gzip".to_owned(),
        ));
    }
    let work = tokio::task::spawn_blocking(move || {
        // The work goes on if the caller hangs up, and counts until it ends.
        let _permit = permit;
        take(&app, &if encoding == "gzip" { unzipped(&body)? } else { body }, is_json)
    });
    let partial_success = work
        .await
        .map_err(|error| Failure(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))??;
    let json = partial_success.as_ref().map_or(json!({}), |p| json!({"partialSuccess": {"rejectedSpans": p.rejected_spans.to_string(), "errorMessage": p.error_message}}));
    Ok(either(is_json, json, &ExportResponse { partial_success }))
}

fn unzipped(body: &[u8]) -> Reply<Bytes> {
    let mut plain = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(body)
        .take(LARGEST_BODY as u64 + 1)
        .read_to_end(&mut plain);
    match read.map_err(|error| Failure::bad(format!("the body is not gzip: {error}")))? {
        ..=LARGEST_BODY => Ok(plain.into()),
        _ => Err(Failure(StatusCode::PAYLOAD_TOO_LARGE, String::new())),
    }
}

/// Returns once the spans are stored.
fn take(app: &App, body: &[u8], is_json: bool) -> Reply<Option<PartialSuccess>> {
    let mut traces = Traces::default();
    if is_json { traces.read_json(body) } else { traces.read_protobuf(body) }
        .map_err(Failure::bad)?;
    if traces.by_id.values().map(Trace::span_count).sum::<usize>() > MOST_SPANS {
        return Err(Failure::bad("a request may have 50,000 spans; send smaller batches"));
    }
    let (mut rejected, mut why) = (
        traces.rejected,
        "a span needs a trace id of 16 bytes and a span id of 8, in JSON as hex".to_owned(),
    );
    let (mut batches, mut sizes) = (Vec::new(), std::collections::BTreeMap::new());
    for (trace_id, mut trace) in traces.by_id {
        sizes.insert(trace_id.clone(), trace.span_count() as u64);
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
    for id in app.pool.with(|store| store.add_spans(&batches, QUIET))? {
        (rejected, why) =
            (rejected + sizes.remove(&id).unwrap_or(0), format!("the trace {id} is over 64 MB"));
    }
    app.spans_taken.fetch_add(sizes.values().sum(), Ordering::Relaxed);
    Ok((rejected > 0).then_some(PartialSuccess { rejected_spans: rejected, error_message: why }))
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
