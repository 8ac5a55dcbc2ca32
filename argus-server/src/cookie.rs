//! The sign-in cookie, and the secret path that it is bound to.
//!
//! A browser sends a host's cookies to every port, but only under their path. So each sign-in gets
//! a random path, `/s/KEY`, under which all pages are served again. Another port cannot learn it:
//! it is only in these pages and in `localStorage`, both of which belong to one port.

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use axum::http::{Extensions, HeaderMap, HeaderValue, Uri};
use axum::middleware::Next;
use axum::response::Response;

use crate::failure::Reply;
use crate::headers::header;

const NAME: &str = "argus_session";
const START: &str = "/s/";

/// The start of the paths that one sign-in's cookie is sent to. A request under one has it as an
/// extension.
#[derive(Clone)]
pub(crate) struct SecretPath(String);

impl SecretPath {
    pub(crate) fn new() -> Reply<Self> {
        let secret = argus_store::new_secret()?;
        Ok(Self(format!("{START}{}", secret.trim_start_matches("argus_"))))
    }

    /// The secret path that `uri` starts with, and the rest.
    fn split(uri: &Uri) -> Option<(Self, Uri)> {
        let after = uri.path_and_query()?.as_str().strip_prefix(START)?;
        let (key, rest) = after.split_at(after.find('/')?);
        let is_a_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some((Self(format!("{START}{key}")), rest.parse().ok().filter(|_| is_a_key)?))
    }

    pub(crate) fn before(&self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    /// The `Set-Cookie` that signs in.
    pub(crate) fn keeping(&self, token: &str, is_https: bool) -> String {
        let secure = if is_https { "; Secure" } else { "" };
        format!("{NAME}={token}; Path={}/; HttpOnly; SameSite=Lax{secure}", self.0)
    }

    /// The `Set-Cookie` that signs out.
    pub(crate) fn forgetting(&self) -> String {
        format!("{NAME}=; Path={}/; Max-Age=0", self.0)
    }

    /// Templates escape the quotes in every value, so only their own attributes match.
    fn put_in_links(&self, page: &str) -> String {
        [" href=\"", " action=\""].iter().fold(page.to_owned(), |page, attribute| {
            page.replace(&format!("{attribute}/"), &format!("{attribute}{}/", self.0))
        })
    }
}

/// The token in the cookie, which counts only under a secret path.
pub(crate) fn token_in<'a>(headers: &'a HeaderMap, extensions: &Extensions) -> Option<&'a str> {
    extensions.get::<SecretPath>()?;
    let mut pairs = header(headers, "cookie")?.split(';');
    pairs.find_map(|pair| pair.trim().strip_prefix(NAME)?.strip_prefix('='))
}

/// Takes the secret path off a request, and puts it on the reply's links and redirection, so that
/// no route or template has to know of it.
pub(crate) async fn under_secret_path(mut request: Request, next: Next) -> Response {
    let Some((path, rest)) = SecretPath::split(request.uri()) else {
        return next.run(request).await;
    };
    *request.uri_mut() = rest;
    request.extensions_mut().insert(path.clone());
    let (mut head, mut body) = next.run(request).await.into_parts();
    let target = header(&head.headers, LOCATION.as_str()).filter(|to| !to.starts_with(START));
    if let Some(Ok(target)) = target.map(|to| HeaderValue::try_from(path.before(to))) {
        head.headers.insert(LOCATION, target);
    }
    if header(&head.headers, CONTENT_TYPE.as_str())
        .is_some_and(|kind| kind.starts_with("text/html"))
    {
        let page = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
        body = Body::from(path.put_in_links(&String::from_utf8_lossy(&page)));
        head.headers.remove(CONTENT_LENGTH);
    }
    Response::from_parts(head, body)
}
