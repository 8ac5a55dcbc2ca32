//! Writes a recorded reply as the response that a request expects: one file for each API.
//!
//! Reasoning is left out where an API signs it, since a model would refuse it back under `--live`.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use argus_core::{Failure, Message, Usage, Value};
use argus_import::wire::Request;
use serde_json::{Value as Json, json};

/// An HTTP response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// Its status.
    pub status: u16,
    /// Its headers.
    pub headers: Vec<(&'static str, &'static str)>,
    /// Its body.
    pub body: Vec<u8>,
}

/// What each API's response is made from.
struct Said<'a> {
    id: String,
    model: &'a str,
    message: &'a Message,
    text: String,
    usage: Usage,
}

impl Said<'_> {
    /// The recorded reason, or the API's usual one for a reply with or without calls.
    fn finish_reason(&self, with_calls: &'static str, without: &'static str) -> &str {
        let usual = if self.message.asks_for_tools() { with_calls } else { without };
        self.message.finish_reason.as_deref().unwrap_or(usual)
    }
}

pub(crate) fn write(
    path: &str,
    request: &Request,
    message: &Message,
    usage: Usage,
    number: usize,
) -> Reply {
    let text = message.text().to_string();
    let said = Said { id: format!("replay_{number}"), model: &request.model, message, text, usage };
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let is_streamed = request.is_streamed;
    match path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default() {
        "responses" if is_streamed => events(responses::stream(&said), ""),
        "responses" => whole(&responses::body(&said)),
        "messages" | "streamRawPredict" if is_streamed => events(anthropic::stream(&said), ""),
        "messages" | "rawPredict" | "invoke" => whole(&anthropic::body(&said)),
        "generateContent" => whole(&gemini::body(&said)),
        "streamGenerateContent" if query.contains("sse") => events(vec![gemini::body(&said)], ""),
        "streamGenerateContent" => whole(&json!([gemini::body(&said)])),
        "converse" => whole(&bedrock::body(&said)),
        "converse-stream" => ok("application/vnd.amazon.eventstream", bedrock::stream(&said)),
        "chat" => whole(&chat::ollamas_body(&said)),
        _ if is_streamed => events(chat::stream(&said), "data: [DONE]\n\n"),
        _ => whole(&chat::body(&said)),
    }
}

/// A call that failed. One that got no response at all is played as a server's error.
pub(crate) fn refusal(error: &Failure) -> Reply {
    let words = [&error.class, &error.message].into_iter().flat_map(|text| text.split([' ', ':']));
    let status =
        words.take(8).find_map(|word| word.parse().ok().filter(|it| (400..600).contains(it)));
    let body = json!({"type": "error", "error": {"type": "error", "message": error.message}});
    let mut reply = Reply { status: status.unwrap_or(500), ..whole(&body) };
    // The wire shows each attempt. A framework reports only the last, which the client gave up on.
    reply.headers.push(match error.class.starts_with("HTTP ") {
        true => ("retry-after-ms", "1"),
        false => ("x-should-retry", "false"),
    });
    reply
}

fn ok(content_type: &'static str, body: Vec<u8>) -> Reply {
    Reply { status: 200, headers: vec![("content-type", content_type)], body }
}

fn whole(body: &Json) -> Reply {
    ok("application/json", format!("{body}\n").into_bytes())
}

fn events(events: Vec<Json>, ending: &str) -> Reply {
    let frame = |event: &Json| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ok("text/event-stream", (events.iter().map(frame).collect::<String>() + ending).into_bytes())
}

/// Arguments that did not parse are kept as the model wrote them.
fn as_text(arguments: &Value) -> String {
    arguments.as_str().map_or_else(|| json!(arguments).to_string(), str::to_owned)
}
