//! One parser for each way of writing a message. Logs, spans and graphs all share them.

pub(crate) mod content;
pub(crate) mod genai;
pub mod langchain;
pub(crate) mod openai;

use argus_core::{Message, Part, Role, Value};

pub use content::tool_output;

use crate::json::{first, shallow, structured};

pub(crate) fn role(name: &str) -> Option<Role> {
    Some(match &*name.trim().to_lowercase() {
        "system" | "developer" => Role::System,
        "user" | "human" => Role::User,
        "assistant" | "ai" | "model" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        _ => return None,
    })
}

/// Some APIs send tools' results as the user's turn.
pub(crate) fn message(role: Role, parts: Vec<Part>) -> Message {
    let has_results = parts.iter().any(|part| matches!(part, Part::ToolResult { .. }));
    Message::new(if has_results && role == Role::User { Role::Tool } else { role }, parts)
}

/// A tool call whose arguments are a map, or JSON text that may not parse.
pub(crate) fn tool_call(id: &str, name: &str, arguments: Option<&Value>) -> Part {
    let arguments = match arguments {
        // Some servers write no arguments as no text.
        Some(arguments) if arguments.as_str() == Some("") => Value::map::<&str>([]),
        Some(arguments) => structured(arguments),
        None => Value::NULL,
    };
    Part::tool_call(id, name, arguments)
}

/// The tools that a model is offered, in any provider's form, as [`Call::tools`](argus_core::Call).
pub fn tools(definitions: &Value) -> Value {
    let tool = |definition: &Value| {
        let definition = structured(definition);
        let own = definition.get("function").unwrap_or(&definition);
        // A provider's built-in tool has only a type.
        let name = first(own, &["name", "type"])?.clone();
        let schema = first(own, &["parameters", "input_schema", "inputSchema"]);
        let description = own.at("description").clone();
        let parameters = schema.map(shallow).unwrap_or_default();
        Some(Value::map([("name", name), ("description", description), ("parameters", parameters)]))
    };
    let tools: Option<Vec<Value>> = definitions.items().map(tool).collect();
    // With one that is not understood, a call to it would look like a call to no tool.
    tools.filter(|tools| !tools.is_empty()).map(Value::list).unwrap_or_default()
}
