use std::sync::Arc;
use std::time::{Duration, SystemTime};

use argus_core::{Usage, excerpt};
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep, timeout_at};

use crate::dialect::{self, Dialect};
use crate::wire::{Completion, Message};
use crate::{Endpoint, LlmError};

const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LARGEST_REPLY: usize = 2 << 20;

/// A model's answer, and what it cost.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The answer, or why there is none.
    pub result: Result<T, LlmError>,
    /// The tokens that the server reported.
    pub usage: Usage,
}

/// Talks to one model.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    endpoint: Endpoint,
    timeout: Duration,
    dialect: Arc<Dialect>,
}

fn unreachable(error: reqwest::Error) -> LlmError {
    // The URL may hold a key, and the innermost cause says most.
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    LlmError::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        httpdate::parse_http_date(header("retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}

impl Client {
    /// `timeout` limits each completion, with its retries.
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Result<Self, LlmError> {
        let http = reqwest::Client::builder().build().map_err(unreachable)?;
        let timeout = timeout.min(Duration::from_secs(86_400));
        Ok(Self { http, endpoint, timeout, dialect: Arc::default() })
    }

    /// The model's name.
    pub fn model(&self) -> &str {
        &self.endpoint.model
    }

    /// Asks one question, for an answer in JSON that fits `schema`. Not every server enforces a
    /// schema, so `instructions` should describe it too.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        instructions: &str,
        question: &str,
        schema: &Json,
    ) -> Answer<T> {
        let mut usage = Usage::default();
        let messages = opening(instructions, question);
        let format = json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
        let mut reply = self
            .complete(json!({"messages": messages, "response_format": format}), &mut usage)
            .await;
        if matches!(reply, Err(LlmError::Refused { status: 400 | 422, .. })) {
            reply = self.complete(json!({"messages": messages}), &mut usage).await;
        }
        Answer { result: reply.and_then(|message| message.parse()), usage }
    }

    pub(crate) async fn complete(
        &self,
        mut request: Json,
        usage: &mut Usage,
    ) -> Result<Message, LlmError> {
        request["model"] = self.model().into();
        let deadline = Instant::now() + self.timeout;
        let mut retries = 0;
        loop {
            let mut asked_pause = None;
            let adapted = self.dialect.adapt(&request);
            let sent = timeout_at(deadline, self.send(&adapted, &mut asked_pause)).await;
            let error = match sent.map_err(|_| LlmError::TimedOut(self.timeout))? {
                Ok(completion) => return Ok(completion.into_message(usage)),
                Err(error) => error,
            };
            if let LlmError::Refused { status: 400 | 422, message } = &error {
                self.dialect.learn(message);
                if self.dialect.adapt(&request) != adapted {
                    continue;
                }
            }
            let is_passing = matches!(
                error,
                LlmError::Unreachable(_)
                    | LlmError::Refused { status: 408 | 409 | 429 | 500.., .. }
            );
            let pause = asked_pause.unwrap_or(FIRST_PAUSE * 2_u32.pow(retries));
            if !is_passing || retries == RETRIES || pause >= deadline - Instant::now() {
                return Err(error);
            }
            retries += 1;
            sleep(pause).await;
        }
    }

    async fn send(
        &self,
        request: &Json,
        asked_pause: &mut Option<Duration>,
    ) -> Result<Completion, LlmError> {
        let Endpoint { url, key, .. } = &self.endpoint;
        let sending = self.http.post(url.clone()).bearer_auth(key).json(request).send();
        let mut response = sending.await.map_err(unreachable)?;
        let mut body = Vec::new();
        *asked_pause = retry_after(response.headers());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_REPLY {
                return Err(LlmError::Nonsense("it is over 2 MB".to_owned()));
            }
        }
        if response.status().is_success() {
            let nonsense = |_| LlmError::Nonsense("it is not a chat completion".to_owned());
            return serde_json::from_slice(&body).map_err(nonsense);
        }
        let said: Json = serde_json::from_slice(&body).unwrap_or_default();
        let status = || response.status().canonical_reason().map(str::to_owned);
        let message = dialect::reason_in(&said).or_else(status);
        // Servers quote a key that they refuse.
        let secret = if key.len() < 8 { "[REDACTED]" } else { key };
        let message = excerpt(&message.unwrap_or_default().replace(secret, "[REDACTED]"), 200);
        Err(LlmError::Refused { status: response.status().as_u16(), message })
    }
}

pub(crate) fn opening(instructions: &str, question: &str) -> Vec<Json> {
    vec![
        json!({"role": "system", "content": instructions}),
        json!({"role": "user", "content": question}),
    ]
}
