//! A store behind `argus serve`.

use std::error::Error;
use std::time::Duration;

use argus_core::{Run, excerpt};
use argus_incident::{Hub, HubError, Orders, Progress, Refusal, Report, Verifier};
use argus_store::{StoreError, shown};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::{Method, Url};
use serde_json::Value as Json;

use crate::requests::{GetKey, SendProgress, SendReport};
use crate::{Request, Result};

fn unusable(url: &str, cause: impl ToString) -> StoreError {
    let advice = if url.starts_with("https:") {
        "check the URL, that `argus serve` is running, and that SSL_CERT_FILE names any private CA"
    } else {
        "check the URL, and that `argus serve` is running"
    };
    StoreError::Unusable { place: shown(url), cause: cause.to_string(), advice, is_locked: false }
}

/// The blocking client panics on a thread of Tokio's, and a caller may well be on one.
fn off_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    std::thread::scope(|scope| {
        scope.spawn(work).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A client of a server, with the token in `ARGUS_TOKEN`.
pub struct Remote {
    http: Client,
    base: Url,
    token: Option<String>,
}

impl Remote {
    /// A client of the server at `url`. Nothing is sent yet.
    pub fn new(url: &str) -> Result<Self> {
        let http = Client::builder()
            .connect_timeout(Duration::from_secs(3))
            .timeout(Duration::from_secs(20))
            .redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            base: Url::parse(url.trim()).map_err(|error| unusable(url, error))?,
            http: off_runtime(|| http.build()).map_err(|error| unusable(url, error))?,
            token: std::env::var("ARGUS_TOKEN").ok().filter(|token| !token.trim().is_empty()),
        })
    }

    /// Sends a request.
    pub fn ask<R: Request>(&self, request: &R) -> Result<R::Reply> {
        let mut fields = match serde_json::to_value(request) {
            Ok(Json::Object(fields)) => fields,
            _ => Default::default(),
        };
        let id = fields.remove("id").unwrap_or_default();
        let to = |method| self.request(method, R::ROUTE.path, id.as_str().unwrap_or_default());
        let body = self.send(match R::ROUTE.method {
            "get" => to(Method::GET).query(&query_of(&fields)),
            _ => to(Method::POST).json(&fields),
        })?;
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body })
            .map_err(|_| self.unusable("its answer is not Argus's"))
    }

    /// Sends a run.
    pub fn save(&self, run: &Run) -> Result<()> {
        let request = self.request(Method::POST, "/api/v1/runs", "");
        let request = request.header("content-type", "application/x-argus-run");
        self.send(request.body(argus_store::pack(run)?)).map(drop)
    }

    pub(crate) fn load(&self, id: &str) -> Result<Run> {
        argus_store::unpack(&self.send(self.request(
            Method::GET,
            "/api/v1/runs/{id}/packed",
            id,
        ))?)
    }

    /// The public key that the server says it signs with.
    pub fn verifier(&self) -> Result<Verifier> {
        self.ask(&GetKey {})?.key.parse::<Verifier>().map_err(|error| self.unusable(error))
    }

    fn unusable(&self, cause: impl ToString) -> StoreError {
        unusable(self.base.as_str(), cause)
    }

    fn request(&self, method: Method, path: &str, id: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            let parts = path.split('/').skip(1).map(|part| if part == "{id}" { id } else { part });
            segments.pop_if_empty().extend(parts);
        }
        let request = self.http.request(method, url);
        self.token.iter().fold(request, |request, token| request.bearer_auth(token.trim()))
    }

    fn send(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        let innermost = |error: reqwest::Error| {
            let error = error.without_url();
            let causes =
                std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
            self.unusable(causes.last().map(ToString::to_string).unwrap_or_default())
        };
        let exchange =
            || request.send().and_then(|response| Ok((response.status(), response.bytes()?)));
        let (status, body) = off_runtime(exchange).map_err(innermost)?;
        if status.is_success() {
            return Ok(body.into());
        }
        let said: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        match said["error"].as_str().map(|why| excerpt(why, 500)) {
            Some(why) if status == 400 => Err(StoreError::Invalid(why)),
            Some(_) if status == 410 => Err(Refusal::Replayed.into()),
            Some(why) if status.is_client_error() && status != 429 => Err(StoreError::Denied(why)),
            // A proxy says so in its own words, and will say it again.
            None if status == 413 => Err(StoreError::Denied(
                "it is too large for the server, or a proxy before it".to_owned(),
            )),
            why => Err(self.unusable(why.unwrap_or(format!("it answered {status}")))),
        }
    }
}

/// A list repeats its name, and what is not set is left out.
fn query_of(fields: &serde_json::Map<String, Json>) -> Vec<(&str, &Json)> {
    let pairs = fields.iter().flat_map(|(name, value)| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(move |item| (name.as_str(), item))
    });
    pairs.filter(|(_, value)| !matches!(value, Json::Null | Json::Bool(false))).collect()
}

impl Hub for Remote {
    fn report(&self, report: &Report) -> std::result::Result<Orders, HubError> {
        Ok(self.ask(&SendReport(report.clone()))?)
    }

    fn progress(&self, incident: &str, progress: &Progress) -> std::result::Result<(), HubError> {
        let request = SendProgress { id: incident.to_owned(), progress: progress.clone() };
        Ok(self.ask(&request)?)
    }
}
