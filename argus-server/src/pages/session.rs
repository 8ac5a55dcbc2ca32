//! Signing in and out.

use argus_store::Capability;
use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect};
use axum::{Extension, Form};
use serde::Deserialize;

use super::Frame;
use crate::Shared;
use crate::cookie::SecretPath;
use crate::failure::Reply;
use crate::guard::token_with;
use crate::headers::header;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Attempt {
    token: String,
    next: String,
}

#[derive(Template)]
#[template(path = "signin.html")]
struct SignIn {
    frame: Frame,
    next: String,
    refusal: Option<&'static str>,
}

pub(crate) async fn form(Query(attempt): Query<Attempt>) -> Reply<Html<String>> {
    Ok(Html(SignIn { frame: Frame::default(), next: attempt.next, refusal: None }.render()?))
}

pub(crate) async fn sign_in(
    State(app): Shared,
    earlier: Option<Extension<SecretPath>>,
    headers: HeaderMap,
    Form(Attempt { token, next }): Form<Attempt>,
) -> Reply {
    let token = token.trim();
    let refusal = match token_with(&app, token).await? {
        None => Some("That token is not known here, or has been revoked."),
        Some(known) if !known.may(Capability::View) => {
            Some("That token cannot see any page. Use one with the view capability.")
        }
        Some(_) => None,
    };
    if refusal.is_some() {
        return Ok(
            Html(SignIn { frame: Frame::default(), next, refusal }.render()?).into_response()
        );
    }
    let is_here = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let is_https = header(&headers, "origin").is_some_and(|origin| origin.starts_with("https:"));
    let path = SecretPath::new()?;
    // A cookie that was left behind would outlast signing out.
    let cookies = earlier.map(|earlier| earlier.forgetting()).into_iter();
    let cookies = cookies.chain([path.keeping(token, is_https)]);
    let headers = AppendHeaders(cookies.map(|cookie| ("set-cookie", cookie)));
    Ok((headers, Redirect::to(&path.before(if is_here { &next } else { "/" }))).into_response())
}

pub(crate) async fn sign_out(path: Option<Extension<SecretPath>>) -> impl IntoResponse {
    (AppendHeaders(path.map(|path| ("set-cookie", path.forgetting()))), Redirect::to("/signin"))
}
