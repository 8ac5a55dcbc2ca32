//! Where servers that follow one API disagree. Each difference is learnt from a refusal, since a
//! gateway may put any model behind any name.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::Value as Json;

/// Reasoning models count their thinking against this.
const MOST_TOKENS: u32 = 4096;

#[derive(Default)]
pub(crate) struct Dialect {
    /// Mistral knows the limit only as `max_tokens`.
    has_older_limit: AtomicBool,
    /// OpenAI's reasoning models take tools at this endpoint only with their reasoning off.
    cannot_reason_with_tools: AtomicBool,
}

impl Dialect {
    /// `request`, as this server wants it.
    pub(crate) fn adapt(&self, request: &Json) -> Json {
        let mut request = request.clone();
        let has_tools = request.get("tools").is_some();
        // A bare request is the second try, for a server that knows neither a schema nor a limit.
        if has_tools || request.get("response_format").is_some() {
            let is_older = self.has_older_limit.load(Relaxed);
            let limit = if is_older { "max_tokens" } else { "max_completion_tokens" };
            request[limit] = MOST_TOKENS.into();
        }
        if has_tools && self.cannot_reason_with_tools.load(Relaxed) {
            request["reasoning_effort"] = "none".into();
        }
        request
    }

    /// Notes what the server objected to.
    pub(crate) fn learn(&self, refusal: &str) {
        self.has_older_limit.fetch_or(refusal.contains("max_completion_tokens"), Relaxed);
        self.cannot_reason_with_tools.fetch_or(refusal.contains("reasoning_effort"), Relaxed);
    }
}

/// What a server says is wrong. Gemini puts its error in an array, and Mistral's is no text.
pub(crate) fn reason_in(body: &Json) -> Option<String> {
    let body = body.get(0).unwrap_or(body);
    let said = [&body["error"]["message"], &body["message"], &body["detail"], &body["error"]];
    let said = said.into_iter().find(|said| !said.is_null())?;
    Some(said.as_str().map_or_else(|| said.to_string(), str::to_owned))
}
