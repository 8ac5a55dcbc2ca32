//! Requests to a forge, made as GitHub asks: conditionally, and not while it has said to wait.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use argus_core::{Timestamp, Value, excerpt};
use reqwest::header::{ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, Url};

use super::ForgeError;
use crate::heuristics::Fields;
use crate::{cause_of, now};

const MOST_ANSWERS: usize = 200;
const LARGEST_ANSWER: usize = 1 << 20;
/// GitHub asks for this much when it names no time.
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// A limit is the token's, so it must outlast each piece of work.
struct Memory {
    /// By host.
    not_before: BTreeMap<String, Timestamp>,
    answers: BTreeMap<Url, (HeaderValue, Value)>,
}

fn memory() -> MutexGuard<'static, Memory> {
    static MEMORY: Mutex<Memory> =
        Mutex::new(Memory { not_before: BTreeMap::new(), answers: BTreeMap::new() });
    MEMORY.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Wire {
    http: reqwest::Client,
    token: String,
}

impl Wire {
    pub(super) fn new(token: String) -> Result<Self, ForgeError> {
        // A moved repository is followed, but the token never goes to another server.
        let follow = Policy::custom(|attempt| {
            let is_same =
                attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
            if is_same && attempt.previous().len() <= 3 { attempt.follow() } else { attempt.stop() }
        });
        let http = reqwest::Client::builder().timeout(Duration::from_secs(10)).user_agent("argus");
        Ok(Self { http: http.redirect(follow).build().map_err(unavailable)?, token })
    }

    pub(super) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.http.request(method, url).bearer_auth(&self.token)
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Value, ForgeError> {
        let mut request = request.build().map_err(unavailable)?;
        let url = request.url().clone();
        let is_read = request.method() == Method::GET;
        if let Some(until) = memory().not_before.get(url.authority()).filter(|it| **it > now()) {
            return Err(ForgeError::Throttled(*until));
        }
        let known = memory().answers.get(&url).filter(|_| is_read).cloned();
        request.headers_mut().extend(known.iter().map(|(tag, _)| (IF_NONE_MATCH, tag.clone())));
        let again = request.try_clone().filter(|_| !is_read);
        let mut response = self.http.execute(request).await.map_err(unavailable)?;
        // A 301 turns a POST into a GET, whose answer is a list. A 307 keeps it as it is.
        if let Some(mut again) = again.filter(|it| {
            it.method() == Method::POST && *response.url() != url && response.status() == 200
        }) {
            *again.url_mut() = response.url().clone();
            response = self.http.execute(again).await.map_err(unavailable)?;
        }
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let bytes = response.bytes().await.map_err(unavailable)?;
        let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(until) = end_of_limit(status, &headers, body.text("message")) {
            memory().not_before.insert(url.authority().to_owned(), until);
            return Err(ForgeError::Throttled(until));
        }
        match (status, known) {
            (304, Some((_, earlier))) => Ok(earlier),
            (200..300, _) => {
                // A blob is asked for once.
                let is_worth_it =
                    is_read && bytes.len() <= LARGEST_ANSWER && !url.path().contains("/git/blobs/");
                if let Some(tag) = headers.get(ETAG).filter(|_| is_worth_it) {
                    let answers = &mut memory().answers;
                    if answers.len() >= MOST_ANSWERS {
                        answers.clear();
                    }
                    answers.insert(url, (tag.clone(), body.clone()));
                }
                Ok(body)
            }
            (500.., _) => Err(ForgeError::Unavailable(format!("it answered {status}"))),
            _ => Err(ForgeError::Refused(
                status,
                excerpt(&body.text("message").replace(&self.token, "[REDACTED]"), 200),
            )),
        }
    }
}

fn unavailable(error: reqwest::Error) -> ForgeError {
    ForgeError::Unavailable(cause_of(&error.without_url()))
}

fn end_of_limit(status: u16, headers: &HeaderMap, message: &str) -> Option<Timestamp> {
    let seconds = |name: &str| {
        Some(Duration::from_secs(headers.get(name)?.to_str().ok()?.trim().parse().ok()?))
    };
    let wait = match (status, seconds("retry-after")) {
        (403 | 429 | 503, Some(wait)) => wait,
        (403 | 429, None) if seconds("x-ratelimit-remaining") == Some(Duration::ZERO) => {
            seconds("x-ratelimit-reset")
                .map_or(USUAL_WAIT, |at| (Timestamp::default() + at).since(now()))
        }
        (429, None) => USUAL_WAIT,
        (403, None) if message.to_lowercase().contains("rate limit") => USUAL_WAIT,
        _ => return None,
    };
    Some(now() + wait.min(LONGEST_WAIT))
}
