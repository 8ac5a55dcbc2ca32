//! OTLP over HTTP.

use std::io::Read;

use argus_import::{Telemetry, Traces};
use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Shared;
use crate::failure::{Failure, Reply};
use crate::headers::header;
use crate::limits::{LARGEST_BODY, Permit};

/// `google.rpc.Status`, whose code the specification leaves unused.
#[derive(prost::Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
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

pub(crate) fn refusal(why: &str, is_json: bool) -> Response {
    either(is_json, json!({"message": why}), &Status { message: why.to_owned() })
}

pub(crate) async fn export(
    telemetry: Telemetry,
    State(app): Shared,
    Extension(permit): Extension<Permit>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let is_json = is_json(&headers);
    let encoding = header(&headers, "content-encoding").unwrap_or("identity").to_lowercase();
    if !(is_json || has_type(&headers, "application/x-protobuf"))
        || !matches!(&*encoding, "identity" | "gzip")
    {
        return Err(Failure(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "send application/x-protobuf or application/json, plain or under gzip".to_owned(),
        ));
    }
    let decode = move || {
        let body = if encoding == "gzip" { unzipped(&body)? } else { body };
        let read = if is_json { Traces::from_json } else { Traces::from_protobuf };
        read(telemetry, &body).map_err(Failure::bad)
    };
    let response = super::export(app, permit, telemetry, decode).await?;
    let rejected = match telemetry {
        Telemetry::Traces => "rejectedSpans",
        Telemetry::Logs => "rejectedLogRecords",
        Telemetry::Metrics => "rejectedDataPoints",
    };
    let json = response.partial_success.as_ref().map_or(json!({}), |partial| {
        let count = partial.rejected.to_string();
        let why = &partial.error_message;
        json!({"partialSuccess": {rejected: count, "errorMessage": why}})
    });
    Ok(either(is_json, json, &response))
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
