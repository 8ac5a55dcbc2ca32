//! What came back from a model.

use argus_core::{Failure, Kind, Message, Part, Role, Usage, Value, excerpt};

use super::{Body, events, streams};
use crate::json::{self, first, optional_text, text};
use crate::messages::{bodies, tool_call};

/// A model's response, whole or not.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Response {
    /// The reply, as far as it came.
    pub reply: Option<Message>,
    /// The tokens that it reports.
    pub usage: Usage,
    /// The id by which a later request may go on from it.
    pub id: Option<String>,
    /// Why the call failed.
    pub error: Option<Failure>,
    /// Whether the reply came to its end.
    pub is_whole: bool,
    /// What was there and could not be read.
    pub unread: Option<String>,
}

impl Response {
    /// Reads a response, plain or streamed. `status` is `None` if none came. `broken_by` names
    /// the error that ended the exchange, if one did.
    pub fn read(status: Option<u16>, body: Body<'_>, broken_by: Option<&str>) -> Self {
        let bytes = body.decoded();
        let mut response = match (status, &bytes) {
            (None, _) => {
                let error = broken_by.map(|class| Failure::new(class, "no response came"));
                return Self { error, ..Self::default() };
            }
            (Some(status @ 400..), _) => return Self::refused(status, &bytes.unwrap_or_default()),
            // The client follows a redirect with the same request.
            (Some(300..), _) => return Self::default(),
            (_, None) => {
                Self::unread("a model's response that is too large, or in an unknown encoding")
            }
            (_, Some(bytes)) => match json::parse(bytes) {
                // Gemini streams one long list, unless it is asked for events.
                Ok(list) if list.kind() == Kind::List => streams::assemble(list.items()),
                Ok(whole) => Self::of(&whole),
                Err(_) => Self::streamed(bytes),
            },
        };
        if let Some(class) = broken_by.filter(|_| !response.is_whole) {
            response.unread =
                Some(format!("the rest of a model's response, which {class} broke off"));
        }
        response
    }

    fn streamed(bytes: &[u8]) -> Self {
        let (events, is_damaged) = events::split(bytes);
        let mut response = streams::assemble(events.iter());
        if is_damaged || events.is_empty() && !bytes.is_empty() {
            response = Self { usage: response.usage, ..Self::unread(UNPARSED) };
        }
        response
    }

    /// From a whole body.
    pub(super) fn of(body: &Value) -> Self {
        let usage = bodies::usage_in(body);
        let id = optional_text(body, &["id"]);
        if let Some(error) = error_in(body) {
            return Self { error: Some(error), usage, id, ..Self::default() };
        }
        // It runs in the background, and the program asks for it later.
        if matches!(text(body, &["status"]), "queued" | "in_progress") {
            return Self {
                id,
                ..Self::unread("a response that was left to run in the background")
            };
        }
        let is_understood = |reply: &Message| reply.role == Role::Assistant;
        let reply = match bodies::reply(body).filter(is_understood) {
            Some(reply) if !reply.parts.is_empty() => Some(reply),
            empty => without_content(body).or(empty),
        };
        match reply {
            Some(reply) => {
                Self { reply: Some(reply), usage, id, is_whole: true, ..Self::default() }
            }
            None => Self { usage, ..Self::unread(UNPARSED) },
        }
    }

    pub(super) fn unread(what: &str) -> Self {
        Self { unread: Some(what.to_owned()), ..Self::default() }
    }

    fn refused(status: u16, bytes: &[u8]) -> Self {
        let body = json::parse(bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned().into());
        let body = body.item(0).unwrap_or(&body);
        let said = error_in(body).map_or_else(|| message_of(body), |error| error.message);
        Self { error: Some(Failure::of_response(status, said)), ..Self::default() }
    }
}

pub(super) const UNPARSED: &str = "a model's response that could not be parsed";

/// An error that is reported inside a response or a stream.
pub(super) fn error_in(body: &Value) -> Option<Failure> {
    let own = (body.get_str("type") == Some("error")).then_some(body);
    let error = first(body, &["error"]).filter(|error| !error.is_empty()).or(own)?;
    // In a stream of the Responses API, `type` is only the event's.
    let mut names = ["type", "status", "code"].into_iter().map(|key| text(error, &[key]));
    let class = names.find(|name| !matches!(*name, "" | "error"));
    Some(Failure::new(class.unwrap_or("error"), message_of(error)))
}

fn message_of(error: &Value) -> String {
    // Long enough that a secret in it is still whole when it is redacted.
    excerpt(&first(error, &["message", "Message"]).unwrap_or(error).to_string(), 10_000)
}

/// A reply in which the model said nothing. Gemini sends one in the place of a call that does not
/// parse, and for a prompt that it blocks.
pub(super) fn without_content(body: &Value) -> Option<Message> {
    let candidate = body.at("candidates").item(0).unwrap_or(body);
    let reason = optional_text(candidate, &["finishReason"])
        .or_else(|| optional_text(body.at("promptFeedback"), &["blockReason"]))
        .or_else(|| optional_text(body.at("incomplete_details"), &["reason"]))
        .or_else(|| {
            optional_text(body, &["status"])
                .filter(|_| body.get("output").is_some_and(Value::is_empty))
        })?;
    let call = (reason == "MALFORMED_FUNCTION_CALL")
        .then(|| malformed_call(text(candidate, &["finishMessage"])));
    let mut reply = Message::new(Role::Assistant, call.into_iter().collect());
    reply.finish_reason = Some(reason);
    Some(reply)
}

/// From a notice such as `Malformed function call: print(default_api.book(day=`.
fn malformed_call(notice: &str) -> Part {
    let written = notice.split_once(": ").map_or(notice, |(_, written)| written);
    let (path, arguments) =
        written.trim_start_matches("print(").split_once('(').unwrap_or_default();
    let name = path.rsplit('.').next().filter(|name| !name.is_empty()).unwrap_or("a tool");
    // Arguments that do not parse are kept as a text that begins as a map does.
    tool_call(
        "",
        name,
        Some(&format!("{{{}", arguments.trim_start_matches('{').trim_end_matches('}')).into()),
    )
}
