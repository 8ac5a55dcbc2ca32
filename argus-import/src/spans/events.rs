//! Content in a span's events, or in the log records that name the span. Both have the same forms.

use argus_core::{Kind, Message, Part, Value};

use crate::json::{first, structured};
use crate::messages::bodies;
use crate::messages::genai;

/// What some events say of a call. For a tool, these hold its arguments and its result.
#[derive(Default)]
pub(super) struct Told {
    pub(super) history: Vec<Message>,
    pub(super) reply: Option<Message>,
}

impl Told {
    fn add(&mut self, name: &str, fields: &Value) {
        // Azure's SDKs and Semantic Kernel put all the fields in one.
        let fields = &structured(fields.get("gen_ai.event.content").unwrap_or(fields));
        let data = |keys: &[&str]| first(fields, keys).map(structured).unwrap_or_default();
        let reply = match genai::event(name, fields) {
            Some(choice) if name == genai::CHOICE => Some(choice),
            Some(message) => return self.history.push(message),
            None => {
                let system = fields.get("gen_ai.system_instructions").map(bodies::instructions);
                let given = bodies::history(&data(&["gen_ai.input.messages", "gen_ai.prompt"]));
                self.history.extend(system.into_iter().chain(given.into_iter().flatten()));
                bodies::reply(&data(&["gen_ai.output.messages", "gen_ai.completion"]))
            }
        };
        // Further choices are answers that the program did not go on with.
        self.reply = self.reply.take().or(reply);
    }

    /// AWS's distribution gathers a span's events into one record.
    fn add_gathered(&mut self, body: &Value) {
        let fields = |message: &Value| match message.at("content") {
            fields if fields.kind() == Kind::Map => fields.clone(),
            _ => message.clone(),
        };
        for message in body.at("input.messages").items() {
            let role = message.get_str("role").unwrap_or("user");
            self.add(&format!("gen_ai.{role}.message"), &fields(message));
        }
        for message in body.at("output.messages").items() {
            self.add(genai::CHOICE, &fields(message));
        }
    }
}

/// Reads events, each a name and its fields.
pub(super) fn read<'a>(events: impl Iterator<Item = (&'a str, &'a Value)>) -> Told {
    let mut told = Told::default();
    events.for_each(|(name, fields)| told.add(name, fields));
    told
}

/// What a log record says, if it is about a call.
pub(super) fn in_log(event_name: &str, attributes: &Value, body: &Value) -> Option<Told> {
    let name = attributes.get_str("event.name").unwrap_or(event_name);
    let mut told = Told::default();
    if name.starts_with("gen_ai.") {
        let body = structured(body);
        let fields = body.entries().chain(attributes.entries());
        told.add(name, &Value::map(fields.map(|(key, value)| (key, value.clone()))));
    } else if !name.is_empty() {
        told.add_gathered(body);
    }
    Some(told).filter(|told| !told.history.is_empty() || told.reply.is_some())
}

/// A tool's arguments, from the message that its span was given.
pub(super) fn arguments(message: &Message) -> Option<Value> {
    match message.tool_calls().next() {
        Some((_, _, arguments)) => Some(arguments.clone()),
        None => result(message),
    }
}

/// A tool's result, from the message that its span gave back.
pub(super) fn result(message: &Message) -> Option<Value> {
    let content = match &message.parts[..] {
        _ if genai::is_withheld(message) => return None,
        [Part::ToolResult { content, .. }, ..] => content.clone(),
        parts if parts.iter().any(|part| matches!(part, Part::Text { .. })) => message.text(),
        _ => return None,
    };
    Some(structured(&content))
}
