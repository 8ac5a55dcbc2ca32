//! OTLP over gRPC. Its methods are routes like any other, so the same guards stand before them.

use std::pin::Pin;
use std::sync::Arc;

use argus_import::{Telemetry, Traces};
use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use prost::Message;
use prost::bytes::Buf;
use tonic::codec::{Codec, CompressionEncoding, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::server::{Grpc, UnaryService};
use tonic::{Code, Status};

use super::ExportResponse;
use crate::failure::{Failure, Reply};
use crate::headers::header;
use crate::limits::{LARGEST_BODY, Permit};
use crate::{App, Shared};

pub(crate) fn is_call(headers: &HeaderMap) -> bool {
    let kind = header(headers, "content-type").and_then(|kind| kind.split(';').next());
    matches!(kind, Some("application/grpc" | "application/grpc+proto"))
}

fn status(refusal: StatusCode, why: &str) -> Status {
    let code = match refusal.as_u16() {
        400 => Code::InvalidArgument,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 | 405 | 415 => Code::Unimplemented,
        // With no `RetryInfo` this is final, though Python's exporter tries again until its timeout.
        413 => Code::ResourceExhausted,
        429 | 503 => Code::Unavailable,
        _ => Code::Internal,
    };
    Status::new(code, why)
}

pub(crate) fn refusal(refusal: StatusCode, why: &str) -> Response {
    status(refusal, why).into_http()
}

pub(crate) async fn export(
    telemetry: Telemetry,
    State(app): Shared,
    Extension(permit): Extension<Permit>,
    request: Request,
) -> Reply {
    if !is_call(request.headers()) {
        return Err(Failure(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send application/grpc".into()));
    }
    let mut server = Grpc::new(Undecoded)
        .accept_compressed(CompressionEncoding::Gzip)
        .max_decoding_message_size(LARGEST_BODY);
    let response = server.unary(Export { app, permit, telemetry }, request).await;
    match Status::from_header_map(response.headers()).map(|status| status.code()) {
        // tonic's code for a message that is too large is one on which exporters try again.
        Some(Code::OutOfRange | Code::ResourceExhausted) => {
            Err(Failure(StatusCode::PAYLOAD_TOO_LARGE, String::new()))
        }
        _ => Ok(response.map(Body::new)),
    }
}

struct Export {
    app: Arc<App>,
    permit: Permit,
    telemetry: Telemetry,
}

impl UnaryService<Bytes> for Export {
    type Response = ExportResponse;
    type Future =
        Pin<Box<dyn Future<Output = tonic::Result<tonic::Response<ExportResponse>>> + Send>>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let telemetry = self.telemetry;
        let body = request.into_inner();
        let decode = move || Traces::from_protobuf(telemetry, &body).map_err(Failure::bad);
        let stored = super::export(self.app.clone(), self.permit.clone(), telemetry, decode);
        Box::pin(async {
            stored.await.map(tonic::Response::new).map_err(|Failure(code, why)| status(code, &why))
        })
    }
}

/// Hands a request over as bytes, to be decoded on a thread that may block.
struct Undecoded;

impl Codec for Undecoded {
    type Encode = ExportResponse;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Decoder for Undecoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, source: &mut DecodeBuf<'_>) -> tonic::Result<Option<Bytes>> {
        Ok(Some(source.copy_to_bytes(source.remaining())))
    }
}

impl Encoder for Undecoded {
    type Item = ExportResponse;
    type Error = Status;

    fn encode(&mut self, item: ExportResponse, target: &mut EncodeBuf<'_>) -> tonic::Result<()> {
        item.encode(target).map_err(|error| Status::internal(error.to_string()))
    }
}
