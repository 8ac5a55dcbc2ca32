//! What stands after every handler: the form of a refusal, and the headers of every reply.

use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use crate::headers::{header, is_a_link};
use crate::{ingest, pages};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

/// Words a refusal for whoever asked, and adds the headers that every reply has.
pub(crate) async fn finish(request: Request, next: Next) -> Response {
    let uri = request.uri().clone();
    let is_json = ingest::http::is_json(request.headers());
    let is_get = request.method() == Method::GET;
    let is_grpc = ingest::grpc::is_call(request.headers());
    let is_for_programs = uri.path().starts_with("/api/") || uri.path() == "/metrics";
    let can_sign_in = is_get && !is_for_programs || is_a_link(&request);
    let mut response = next.run(request).await;
    let status = response.status();
    let is_a_page =
        header(response.headers(), "content-type").is_some_and(|it| it.starts_with("text/html"));
    if (status.is_client_error() || status.is_server_error()) && !is_a_page {
        let said = axum::body::to_bytes(response.into_body(), 1 << 16).await.unwrap_or_default();
        let why = match status {
            StatusCode::PAYLOAD_TOO_LARGE => "the body is too large: an upload may have 20 MB, also once unpacked, and anything else 64 kB".into(),
            _ if said.is_empty() => status.canonical_reason().unwrap_or_default().into(),
            _ => String::from_utf8_lossy(&said),
        };
        response = match uri.path() {
            _ if is_grpc => ingest::grpc::refusal(status, &why),
            path if ingest::is_path(path) => {
                (status, ingest::http::refusal(&why, is_json)).into_response()
            }
            _ if status == StatusCode::UNAUTHORIZED && can_sign_in => {
                Redirect::to(&pages::link("/signin", &[("next", uri.to_string())])).into_response()
            }
            _ if is_for_programs => {
                (status, axum::Json(serde_json::json!({"error": why}))).into_response()
            }
            _ => (status, pages::trouble(status, &why)).into_response(),
        };
    }
    let extra = match status.as_u16() {
        401 => Some(("www-authenticate", "Bearer")),
        429 | 503 => Some(("retry-after", "1")),
        _ => None,
    };
    let always = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    // A refusal may leave the body unread, and then the connection cannot take another request.
    let closing = (status.as_u16() >= 400 && !is_get).then_some(("connection", "close"));
    for (name, value) in always.into_iter().chain(extra).chain(closing) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
