//! The events of OpenHands' agent SDK, each of which has a `kind`.

use argus_core::{Message, Role, Usage, Value};

use super::session::{ReplyId, Session};
use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{first, text};
use crate::messages::{self, content, tool_call};

pub(super) const FORMAT: Format = Format {
    name: "the OpenHands SDK",
    recognises: is_event,
    layout: Layout::Stream(|| Box::new(Events::default())),
};

pub(super) fn is_event(record: &Value) -> bool {
    let kinds = ["SystemPromptEvent", "MessageEvent", "ActionEvent", "ObservationEvent"];
    record.get("source").is_some() && kinds.contains(&text(record, &["kind"]))
}

#[derive(Default)]
pub(super) struct Events {
    pub(super) session: Option<Session>,
    count: usize,
    /// The latest response's id. Each of its calls repeats it.
    response: Option<(Value, ReplyId)>,
}

impl Reader for Events {
    fn take(&mut self, event: &Value, _output: &mut Output<'_>) -> Outcome {
        self.take_event(event);
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        // The SDK also keeps each event in a file of its own, and one alone is no run.
        let Self { session, count, .. } = std::mem::take(self);
        session
            .filter(|_| count > 1)
            .into_iter()
            .for_each(|session| session.finish_if_begun(output));
    }
}

impl Events {
    pub(super) fn take_event(&mut self, event: &Value) {
        let session = self.session.get_or_insert_with(|| Session::new("openhands", event));
        session.set_time(event.at("timestamp"));
        self.count += 1;
        let id = text(event, &["tool_call_id"]);
        let parts = |key| content::parts(event.at(key), |_| None);
        match text(event, &["kind"]) {
            "SystemPromptEvent" => session.add(Message::new(Role::System, parts("system_prompt"))),
            "MessageEvent" => {
                messages::any(event.at("llm_message")).into_iter().for_each(|m| session.add(m))
            }
            "ActionEvent" => {
                let call = event.at("tool_call");
                let arguments = call.get("function").unwrap_or(call).get("arguments");
                let mut reply = Message::new(Role::Assistant, parts("thought"));
                reply.parts.push(tool_call(
                    id,
                    text(event, &["tool_name"]),
                    arguments.or(event.get("action")),
                ));
                let response_id = event.at("llm_response_id");
                let usage = Usage::default();
                match self
                    .response
                    .as_ref()
                    .filter(|(known, _)| known == response_id && !known.is_null())
                {
                    Some((_, earlier)) => session.extend_reply(*earlier, reply, usage),
                    None => {
                        self.response = Some((response_id.clone(), session.reply(reply, usage)))
                    }
                }
            }
            "ObservationEvent" => {
                let seen = event.at("observation");
                let is_error = seen.at("is_error").as_bool() == Some(true)
                    || seen.at("exit_code").as_i64().is_some_and(|code| code > 0);
                let printed = first(seen, &["content", "output"]).unwrap_or(seen);
                session.add_result(id, content::tool_output(printed), is_error);
            }
            "AgentErrorEvent" => session.add_result(id, event.at("error").clone(), true),
            "UserRejectObservation" => {
                let why = text(event, &["rejection_reason"]);
                session.add_result(id, format!("Rejected by the user: {why}").into(), true);
            }
            "ConversationErrorEvent" => {
                session.fail(text(event, &["code"]), text(event, &["detail"]))
            }
            _ => {}
        }
    }
}
