//! Conversations as a program saves them: a request's body in any model API, or only its messages.

use argus_core::{Kind, Message, Role, Value};

use super::session::Session;
use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{field, first};
use crate::messages::{self, content, gemini, responses};

pub(super) const FORMAT: Format = Format {
    name: "OpenAI chat and Responses, Anthropic Messages, Gemini API",
    recognises: |record| is_message(record) || list_of(record).is_some(),
    layout: Layout::Stream(|| Box::new(Chat::default())),
};

/// Messages that stand loose in a file, or in the list at its top.
#[derive(Default)]
struct Chat(Vec<Value>);

impl Reader for Chat {
    fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome {
        if is_message(record) {
            self.0.push(record.clone());
        } else if let Some(list) = list_of(record) {
            read(record, &list, output);
        } else if record.get("content").is_some() {
            self.0.push(record.clone());
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        if !self.0.is_empty() {
            read(&Value::NULL, &Value::list(std::mem::take(&mut self.0)), output);
        }
    }
}

fn is_message(record: &Value) -> bool {
    let has_content =
        ["content", "parts", "tool_calls"].iter().any(|key| record.get(key).is_some());
    has_content && record.get_str("role").is_some() || responses::is_item(record)
}

/// The messages of a request's body, then those of its answer if that was saved with it.
fn list_of(body: &Value) -> Option<Value> {
    let is_conversation = |list: &&Value| list.items().any(is_message);
    if let Some(list) = first(body, &["messages", "contents"]) {
        return is_conversation(&list).then(|| list.clone());
    }
    let [input, output] = ["input", "output"].map(|key| body.get(key).filter(is_conversation));
    input.or(output)?;
    let prompt = body.get("input").filter(|input| input.kind() == Kind::Text);
    let prompt =
        prompt.map(|text| Value::map([("role", "user".into()), ("content", text.clone())]));
    let items = input.into_iter().chain(output).flat_map(Value::items).cloned();
    Some(Value::list(prompt.into_iter().chain(items)))
}

/// These have no ids, so a run's id is a hash of its content.
fn read(body: &Value, list: &Value, output: &mut Output<'_>) {
    let mut session = Session::new("chat", list);
    session.set_model(body.at("model"));
    session.tools = messages::tools(body.at("tools"));
    session.add_tokens(messages::usage(body.at("usage")));
    if let Some(system) = first(body, &["system", "instructions"]).filter(|text| !text.is_empty()) {
        session.add(Message::new(Role::System, content::parts(system, |_| None)));
    }
    if let Some(system) = field(body, "systemInstruction") {
        session
            .add(Message::new(Role::System, gemini::parts(system.get("parts").unwrap_or(system))));
    }
    for (position, written) in list.items().enumerate() {
        let Some(mut message) = messages::any(written) else {
            session.note_unread(format!("message {position}, which has no known `role` or `type`"));
            continue;
        };
        message.source_id = Some(position.to_string());
        let is_piece = |at| list.item(at).is_some_and(responses::is_item);
        if is_piece(position) || position.checked_sub(1).is_some_and(is_piece) {
            session.add_piece(message);
        } else {
            session.add(message);
        }
    }
    session.finish(output);
}
