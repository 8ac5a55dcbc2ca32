//! The tool loop.

use std::time::Duration;

use argus_core::Usage;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::client::opening;
use crate::{Answer, Client, LlmError};

const MOST_CALLS_AT_ONCE: usize = 8;

/// A tool, as a model is told of it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: &'static str,
    /// When to use it.
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub parameters: Json,
}

impl Tool {
    /// Describes a tool.
    pub fn new(name: &'static str, description: &'static str, parameters: Json) -> Self {
        Self { name, description, parameters }
    }
}

/// The tools of one investigation.
pub trait Toolbox {
    /// What is on offer.
    fn tools(&self) -> Vec<Tool>;

    /// Runs one of them. The reply goes to the model as it is, so redact it and limit its size.
    fn call(&self, name: &str, arguments: &Json) -> impl Future<Output = String> + Send;
}

/// One call that a model asked for, and its reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool.
    pub name: String,
    /// Its arguments, as the model wrote them.
    pub arguments: String,
    /// What the model was told.
    pub reply: String,
}

/// When a tool loop must end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most completions.
    pub round_trips: u32,
    /// The longest that all of it may take, tools included.
    pub time: Duration,
}

impl Limits {
    /// At most `round_trips` completions, within `time`.
    pub fn new(round_trips: u32, time: Duration) -> Self {
        Self { round_trips, time }
    }
}

impl Client {
    /// Lets the model call tools until it answers in JSON or meets a limit. Returns every call
    /// that was made, whether or not an answer came.
    pub async fn investigate<T: DeserializeOwned>(
        &self,
        instructions: &str,
        question: &str,
        toolbox: &impl Toolbox,
        limits: Limits,
    ) -> (Answer<T>, Vec<ToolCall>) {
        let mut usage = Usage::default();
        let mut calls = Vec::new();
        let mut messages = opening(instructions, question);
        let tools = toolbox.tools();
        let offered: Vec<Json> =
            tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        let conversation = async {
            for round in 1..=limits.round_trips {
                let choice = if round == limits.round_trips { "none" } else { "auto" };
                let request =
                    json!({"messages": messages, "tools": offered, "tool_choice": choice});
                let reply = self.complete(request, &mut usage).await?;
                let asked: Vec<_> =
                    reply.tool_calls.iter().flatten().take(MOST_CALLS_AT_ONCE).collect();
                if asked.is_empty() {
                    return reply.parse();
                } else if choice == "none" {
                    break;
                }
                let echoed = asked.iter().map(|call| call.echo());
                messages.push(json!({"role": "assistant", "content": reply.content, "tool_calls": echoed.collect::<Vec<_>>()}));
                for call in asked {
                    let name = call.function.name.clone();
                    let arguments = call.function.arguments.clone();
                    let reply = match serde_json::from_str(&arguments) {
                        _ if !tools.iter().any(|tool| tool.name == name) => {
                            "There is no such tool.".to_owned()
                        }
                        Ok(arguments) => toolbox.call(&name, &arguments).await,
                        Err(error) => format!("The arguments are not JSON: {error}"),
                    };
                    messages
                        .push(json!({"role": "tool", "tool_call_id": call.id, "content": reply}));
                    calls.push(ToolCall { name, arguments, reply });
                }
            }
            Err(LlmError::OutOfRounds(limits.round_trips))
        };
        let result = tokio::time::timeout(limits.time, conversation).await;
        (Answer { result: result.unwrap_or(Err(LlmError::TimedOut(limits.time))), usage }, calls)
    }
}
