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

/// An API's words for why a reply ends.
#[derive(Clone, Copy)]
struct Reasons {
    with_calls: &'static str,
    without_calls: &'static str,
    at_limit: &'static str,
}

impl Said<'_> {
    /// The recorded reason in an API's own words: spans and frameworks have others for the common ones.
    fn finish_reason(&self, own: Reasons) -> &str {
        let usual = if self.message.asks_for_tools() { own.with_calls } else { own.without_calls };
        let Some(recorded) = self.message.finish_reason.as_deref() else { return usual };
        match &*recorded.to_lowercase() {
            _ if [own.with_calls, own.without_calls].contains(&recorded) => recorded,
            "stop" | "end_turn" | "tool_call" | "tool_calls" | "tool-calls" | "tool_use" => usual,
            "length" | "max_tokens" | "max_output_tokens" => own.at_limit,
            _ => recorded,
        }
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
        "converse-stream" => ok(bedrock::STREAM, bedrock::stream(&said)),
        "invoke-with-response-stream" => {
            ok(bedrock::STREAM, bedrock::chunks(&anthropic::stream(&said)))
        }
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
    reply.headers.push(match error.http_status().is_some() {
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

#[cfg(test)]
mod tests {
    use argus_core::{Part, Role};
    use argus_import::wire::{Body, Response};

    use super::*;

    /// Plays a reply and reads it back.
    fn played(path: &str, is_streamed: bool, part: &Part, reason: &str) -> Message {
        let mut request = Request::default();
        request.is_streamed = is_streamed;
        let mut message = Message::new(Role::Assistant, vec![part.clone()]);
        message.finish_reason = Some(reason.to_owned());
        let usage = Usage::new(10, 2).with_cached(4);
        let reply = write(path, &request, &message, usage, 0);
        let response = Response::read(Some(reply.status), Body::plain(&reply.body), None);
        assert_eq!(response.usage, usage, "{path}");
        let read = response.reply.unwrap();
        assert_eq!(read.parts, message.parts, "{path}");
        read
    }

    #[test]
    fn a_finish_reason_is_played_in_the_words_of_the_api_that_is_asked() {
        let call = Part::tool_call("a", "find", Value::map([("plant", "fern".into())]));
        let words = Part::text("Aisle");
        for (path, with_calls, at_limit) in [
            ("/v1/chat/completions", Some("tool_calls"), "length"),
            ("/v1/responses", None, "max_output_tokens"),
            ("/v1/messages", Some("tool_use"), "max_tokens"),
            ("/model/m/converse", Some("tool_use"), "max_tokens"),
            ("/model/m/converse-stream", Some("tool_use"), "max_tokens"),
            ("/model/m/invoke-with-response-stream", Some("tool_use"), "max_tokens"),
            ("/models/m:generateContent", Some("STOP"), "MAX_TOKENS"),
        ] {
            for is_streamed in [false, true] {
                let reason =
                    |part, recorded| played(path, is_streamed, part, recorded).finish_reason;
                assert_eq!(reason(&call, "tool_call").as_deref(), with_calls);
                assert_eq!(reason(&words, "length").as_deref(), Some(at_limit));
            }
        }
        // OpenAI ends a call with `stop` if the request chose the tool.
        let chosen = played("/v1/chat/completions", false, &call, "stop");
        assert_eq!(chosen.finish_reason.as_deref(), Some("stop"));
        // A reason that does not fit its reply may be the very fault.
        let faulty = played("/v1/chat/completions", false, &words, "tool_calls");
        assert_eq!(faulty.finish_reason.as_deref(), Some("tool_calls"));
    }

    #[test]
    fn a_refusal_stays_a_refusal() {
        for is_streamed in [false, true] {
            played("/v1/responses", is_streamed, &Part::Refusal { text: "No.".into() }, "stop");
        }
    }

    #[test]
    fn arguments_that_do_not_parse_are_played_as_they_came() {
        played("/v1/messages", true, &Part::tool_call("a", "find", "{\"pla".into()), "max_tokens");
        let call = Part::tool_call("", "find", "{plant=".into());
        played("/models/m:generateContent", false, &call, "MALFORMED_FUNCTION_CALL");
    }
}
