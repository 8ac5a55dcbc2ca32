//! What stands before and after every handler.

use std::net::IpAddr;
use std::sync::Arc;

use argus_service::Need;
use argus_store::{Capability, Token};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use crate::failure::{Failure, Reply};
use crate::{App, Shared, blocking, cookie, ingest, pages};

/// An upload's place among those that may be under way.
pub(crate) type Permit = Option<Arc<tokio::sync::OwnedSemaphorePermit>>;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().unwrap_or("?"))
}

fn host_name(headers: &HeaderMap) -> Option<String> {
    Some(
        header(headers, "host")?
            .parse::<Authority>()
            .ok()?
            .host()
            .trim_matches(['[', ']'])
            .to_lowercase(),
    )
}

/// HTTP/2 names the host in the URI. Everything further in finds it in `Host`, as with HTTP/1.
pub(crate) async fn name_host(mut request: Request) -> Request {
    let uri = request.uri().clone();
    if let Some(Ok(host)) = uri.authority().map(|host| HeaderValue::from_str(host.as_str())) {
        request.headers_mut().insert("host", host);
        *request.uri_mut() = uri.path_and_query().cloned().map(Into::into).unwrap_or_default();
    }
    request
}

fn is_a_link(request: &Request) -> bool {
    request.method() == Method::GET
        && header(request.headers(), "sec-fetch-mode") == Some("navigate")
}

/// A foreign `Host` is how DNS rebinding looks, and a foreign `Origin` how a forged form does.
pub(crate) async fn check_origin(State(app): Shared, request: Request, next: Next) -> Reply {
    let headers = request.headers();
    let is_known = |name: String| {
        name == "localhost"
            || name.parse::<IpAddr>().is_ok()
            || app.hosts.iter().any(|host| host.trim().eq_ignore_ascii_case(&name))
    };
    if request.uri().path() != "/healthz" && !host_name(headers).is_some_and(is_known) {
        return Err(Failure::forbidden(
            "this server does not answer to that Host; add the name with `argus serve --host`",
        ));
    }
    let is_foreign =
        |origin: &str| origin.split_once("://").map(|(_, place)| place) != header(headers, "host");
    if header(headers, "origin").is_some_and(is_foreign)
        || !is_a_link(&request)
            && matches!(header(headers, "sec-fetch-site"), Some("cross-site" | "same-site"))
    {
        return Err(Failure::forbidden("requests from other sites are refused"));
    }
    Ok(next.run(request).await)
}

pub(crate) async fn token_with(app: &App, secret: &str) -> Reply<Option<Token>> {
    if let Some((_, token)) =
        app.start_token.as_ref().filter(|(hash, _)| *hash == Token::hash(secret))
    {
        return Ok(Some(token.clone()));
    }
    let secret = secret.to_owned();
    Ok(blocking(&app.pool, move |store| store.find_token(&secret)).await?)
}

fn secret_in(request: &Request) -> Option<String> {
    let headers = request.headers();
    let bearer = header(headers, "authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let in_cookie = || cookie::token_in(headers, request.extensions());
    bearer.map(|(_, secret)| secret).or_else(in_cookie).map(str::to_owned)
}

/// Lets a request through if its token has what the route needs, and hands the token on.
pub(crate) async fn admit(
    State((app, need)): State<(Arc<App>, Need)>,
    mut request: Request,
    next: Next,
) -> Reply {
    if let Need::Nothing = need {
        return Ok(next.run(request).await);
    }
    let headers = request.headers();
    // What comes through a proxy is not from this machine, though its socket is.
    let is_local = app.start_token.is_some()
        && app.hosts.is_empty()
        && host_name(headers).is_some_and(|name| {
            name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
        })
        && !["forwarded", "x-forwarded-for"].iter().any(|name| headers.contains_key(*name));
    let is_open = is_local && matches!(need, Need::Everywhere(Capability::Ingest));
    let token = match secret_in(&request) {
        _ if is_open && !headers.contains_key("authorization") => {
            Some(Token::new("local", &[Capability::Ingest], None))
        }
        Some(secret) => token_with(&app, &secret).await?,
        None => None,
    };
    let token = token.ok_or(Failure(
        StatusCode::UNAUTHORIZED,
        "the token is missing, unknown or revoked; put a valid one in ARGUS_TOKEN, or send it as `Authorization: Bearer`"
            .to_owned(),
    ))?;
    need.check(&token)?;
    // A permit is taken before the body is read, which is what bounds memory.
    let busy =
        |_| Failure(StatusCode::TOO_MANY_REQUESTS, "the server is busy; send it again".to_owned());
    let permit = matches!(need, Need::Everywhere(Capability::Ingest))
        .then(|| app.uploads.clone().try_acquire_owned().map(Arc::new))
        .transpose()
        .map_err(busy)?;
    request.extensions_mut().insert(token);
    request.extensions_mut().insert::<Permit>(permit.clone());
    let slow = |_| {
        Failure(StatusCode::SERVICE_UNAVAILABLE, "the request took more than 30 seconds".to_owned())
    };
    let response = tokio::time::timeout(std::time::Duration::from_secs(30), next.run(request))
        .await
        .map_err(slow);
    drop(permit);
    response
}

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
