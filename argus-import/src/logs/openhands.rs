//! OpenHands' events: actions, and the observations that name them as their cause.

use argus_core::{Message, Part, Role, Value};
use rustc_hash::FxHashMap;

use super::session::{ReplyId, Session, command_result};
use super::{Format, Layout, Outcome, Output, Reader, openhands_sdk};
use crate::json::{first, text};
use crate::messages::{self, openai, tool_call};

pub(super) const FORMAT: Format = Format {
    name: "OpenHands",
    recognises: |record| is_event(record) || history(record).any(is_any_event),
    layout: Layout::Stream(|| Box::new(OpenHands::default())),
};

/// Actions that are the program's own work, and not a model's call.
const HOUSEKEEPING: [&str; 5] =
    ["change_agent_state", "null", "recall", "condensation", "condensation_request"];

fn is_event(record: &Value) -> bool {
    let has = |key| record.get_str(key).is_some();
    record.get("id").is_some() && has("source") && (has("action") || has("observation"))
}

fn is_any_event(record: &Value) -> bool {
    is_event(record) || openhands_sdk::is_event(record)
}

/// The events in a line of an evaluation's output. Old versions list them in pairs.
fn history(record: &Value) -> impl Iterator<Item = &Value> {
    record
        .at("history")
        .items()
        .flat_map(|entry| entry.items().chain(entry.entry(0).map(|_| entry)))
}

#[derive(Default)]
struct OpenHands {
    session: Option<Session>,
    /// The call's id for each action that has no observation yet, by the action's id.
    awaited: FxHashMap<i64, String>,
    /// The latest response's id. Each of its calls repeats it.
    response: Option<(Value, ReplyId)>,
}

impl Reader for OpenHands {
    fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome {
        if is_event(record) {
            self.take_event(record);
        } else if history(record).any(is_any_event) {
            self.finish(output);
            let mut sdk = openhands_sdk::Events::default();
            for event in history(record) {
                if is_event(event) { self.take_event(event) } else { sdk.take_event(event) }
            }
            for session in self.session.iter_mut().chain(&mut sdk.session) {
                session.describe("instance", record.at("instance_id"));
                record.get_str("error").into_iter().for_each(|error| session.fail("Error", error));
            }
            sdk.finish(output);
            self.finish(output);
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        std::mem::take(self)
            .session
            .into_iter()
            .for_each(|session| session.finish_if_begun(output));
    }
}

impl OpenHands {
    fn take_event(&mut self, event: &Value) {
        let mut session = self.session.take().unwrap_or_else(|| Session::new("openhands", event));
        session.set_time(event.at("timestamp"));
        let said = || first(event.at("args"), &["content"]).unwrap_or(event.at("message")).clone();
        let is_call = first(event, &["tool_call_metadata"]).is_some();
        match (text(event, &["source"]), event.get_str("action")) {
            (_, None) => self.take_observation(event, &mut session),
            (_, Some("system")) => session.say(Role::System, said()),
            ("user", Some("message")) => session.say(Role::User, said()),
            ("agent", Some("message" | "finish")) if !is_call => {
                session.say(Role::Assistant, said())
            }
            ("agent", Some(action)) if is_call || !HOUSEKEEPING.contains(&action) => {
                self.take_call(event, &mut session);
            }
            _ => {}
        }
        self.session = Some(session);
    }

    fn take_call(&mut self, event: &Value, session: &mut Session) {
        let metadata = event.at("tool_call_metadata");
        let id = first(metadata, &["tool_call_id"]).unwrap_or(event.at("id")).to_string();
        let response = metadata.at("model_response");
        let written = response.at("choices").item(0).unwrap_or(response).at("message");
        // `args` are what the program made of the model's own arguments.
        let is_this = |part: &Part| matches!(part, Part::ToolCall { id: own, .. } if *own == id);
        let call = openai::tool_calls(written).find(is_this).unwrap_or_else(|| {
            let name = metadata.get_str("function_name").unwrap_or(text(event, &["action"]));
            let arguments = event.at("args").entries().filter(|(key, _)| *key != "thought");
            tool_call(
                &id,
                name,
                Some(&Value::map(arguments.map(|(key, value)| (key, value.clone())))),
            )
        });
        let thought = first(written, &["content"]).unwrap_or(event.at("args.thought"));
        let mut parts = messages::content::parts(thought, |_| None);
        parts.push(call);
        let mut reply = Message::new(Role::Assistant, parts);
        reply.source_id = Some(event.at("id").to_string());
        let response_id = response.at("id");
        let usage = messages::usage(response.at("usage"));
        session.set_model(response.at("model"));
        match self.response.as_ref().filter(|(known, _)| known == response_id && !known.is_null()) {
            Some((_, earlier)) => session.extend_reply(*earlier, reply, usage),
            None => self.response = Some((response_id.clone(), session.reply(reply, usage))),
        }
        self.awaited.extend(event.at("id").as_i64().map(|action| (action, id)));
    }

    fn take_observation(&mut self, event: &Value, session: &mut Session) {
        let kind = text(event, &["observation"]);
        let extras = event.at("extras");
        let printed = text(event, &["content"]);
        if kind == "agent_state_changed" {
            match text(extras, &["agent_state"]) {
                "error" => session.fail("Error", text(extras, &["reason"])),
                "stopped" => session.interrupt(),
                _ => {}
            }
            return;
        }
        let cause = event.at("cause").as_i64().filter(|_| kind != "null");
        let Some(id) = cause.and_then(|cause| self.awaited.remove(&cause)) else {
            if kind == "error" {
                session.say(Role::User, format!("Error: {printed}"));
            }
            return;
        };
        let code = first(extras.at("metadata"), &["exit_code"]).unwrap_or(extras.at("exit_code"));
        let (content, is_error) = match code.as_i64() {
            Some(-1) => (format!("Still running.\n{printed}").into(), false),
            Some(code) => command_result(code, printed),
            None => (printed.into(), kind == "error"),
        };
        session.add_result(&id, content, is_error);
    }
}
