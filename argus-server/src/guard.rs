//! What stands before every handler: the checks of where a request comes from, and of its token.

use std::net::IpAddr;
use std::sync::Arc;

use argus_service::Need;
use argus_store::{Capability, Token};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;

use crate::failure::{Failure, Reply};
use crate::headers::{header, is_a_link};
use crate::limits::Permit;
use crate::{App, Shared, blocking, cookie};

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
