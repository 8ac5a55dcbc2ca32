//! Reading the headers of a request or a reply.

use axum::extract::Request;
use axum::http::{HeaderMap, Method};

/// A value that is not ASCII reads as `?`, so it is never taken for a missing one.
pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().unwrap_or("?"))
}

/// Whether a browser is going to this address, and not fetching it for another page.
pub(crate) fn is_a_link(request: &Request) -> bool {
    request.method() == Method::GET
        && header(request.headers(), "sec-fetch-mode") == Some("navigate")
}
