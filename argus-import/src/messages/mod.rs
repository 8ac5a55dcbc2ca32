//! One parser for each way of writing a message. Logs, spans and graphs all share them.

pub(crate) mod anthropic;
pub(crate) mod bedrock;
pub(crate) mod bodies;
pub(crate) mod content;
pub(crate) mod gemini;
pub(crate) mod genai;
pub mod langchain;
pub(crate) mod openai;
pub(crate) mod responses;
pub(crate) mod vercel;

use argus_core::{Message, Part, Role, Usage, Value};

pub use content::tool_output;

use crate::json::{field, first, shallow, structured, text};

/// A message of any model API, or `None` if it has no known role.
pub(crate) fn any(written: &Value) -> Option<Message> {
    if gemini::recognises(written) {
        gemini::message(written)
    } else if written.get("parts").is_some() {
        genai::message(written)
    } else if written.get("role").is_none() {
        responses::message(written).or_else(|| langchain::message(written))
    } else if anthropic::recognises(written) && written.at("tool_calls").is_empty() {
        anthropic::message(written)
    } else {
        openai::message(written)
    }
}

/// The tokens of a reply from any model API.
pub(crate) fn usage(written: &Value) -> Usage {
    if written.get("prompt_tokens").is_some() {
        openai::usage(written)
    } else if first(written, &["cache_read_input_tokens", "cache_creation_input_tokens"]).is_some()
    {
        anthropic::usage(written)
    } else {
        responses::usage(written)
    }
}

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

/// A call whose input is plain text by design, and so is no JSON that fails to parse.
pub(crate) fn custom_tool_call(id: &str, written: &Value) -> Part {
    let arguments = Value::map([("input", written.at("input").clone())]);
    Part::tool_call(id, text(written, &["name"]), arguments)
}

/// The tools that a model is offered, in any provider's form, as [`Call::tools`](argus_core::Call).
pub fn tools(definitions: &Value) -> Value {
    let tool = |definition: &Value| {
        let definition = structured(definition);
        let own = first(&definition, &["function", "toolSpec", "custom"]).unwrap_or(&definition);
        let name = match text(own, &["type"]) {
            // These stand for tools that the request does not name.
            kind if kind == "tool_search" || kind.contains("_toolset_") => return None,
            "computer_use_preview" => "computer".into(),
            // A provider's built-in tool has only a type.
            _ => first(own, &["name", "type"])?.clone(),
        };
        let schema = first(own, &["parameters", "input_schema", "inputSchema"])
            .or_else(|| field(own, "parametersJsonSchema"));
        let description = own.at("description").clone();
        let parameters = schema.map(|it| shallow(it.get("json").unwrap_or(it))).unwrap_or_default();
        Some(Value::map([("name", name), ("description", description), ("parameters", parameters)]))
    };
    // Gemini lists functions in groups, and OpenAI may list them in namespaces.
    let each =
        definitions.items().filter(|it| it.get("cachePoint").is_none()).flat_map(|definition| {
            let is_namespace = definition.get_str("type") == Some("namespace");
            let group =
                field(definition, if is_namespace { "tools" } else { "functionDeclarations" });
            group.into_iter().flat_map(Value::items).chain(group.is_none().then_some(definition))
        });
    let tools: Option<Vec<Value>> = each.map(tool).collect();
    // With one that is not understood, a call to it would look like a call to no tool.
    tools.filter(|tools| !tools.is_empty()).map(Value::list).unwrap_or_default()
}
