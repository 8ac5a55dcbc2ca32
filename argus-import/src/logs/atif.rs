//! The Agent Trajectory Interchange Format, which Harbor writes.

use argus_core::{Message, Part, Role, Usage, Value};

use super::session::Session;
use super::{Format, Layout, Outcome, Output};
use crate::json::{count, first, text};
use crate::messages::{self, content, tool_call};

pub(super) const FORMAT: Format = Format {
    name: "ATIF",
    recognises: |record| text(record, &["schema_version"]).starts_with("ATIF-v"),
    layout: Layout::Document(read),
};

fn read(trajectory: &Value, output: &mut Output<'_>) -> Outcome {
    let steps = trajectory.at("steps");
    let opening = steps.item(0).ok_or("has no steps")?;
    // Without a time, nothing but the content tells two trajectories apart.
    let start = first(opening, &["timestamp"]).unwrap_or(steps);
    let identity = Value::list([trajectory.at("session_id").clone(), start.clone()]);
    let agent = trajectory.at("agent");
    let mut session = Session::new(agent.get_str("name").unwrap_or("atif"), &identity);
    session.set_thread(trajectory.at("session_id"));
    session.describe("version", agent.at("version"));
    session.set_model(agent.at("model_name"));
    session.tools = messages::tools(agent.at("tool_definitions"));
    steps.items().for_each(|written| step(written, &mut session));
    session.finish(output);
    trajectory.at("subagent_trajectories").items().try_for_each(|inner| read(inner, output))
}

fn step(written: &Value, session: &mut Session) {
    let role = match text(written, &["source"]) {
        "agent" => Role::Assistant,
        "user" => Role::User,
        _ => Role::System,
    };
    let reasoning = first(written, &["reasoning_content"]);
    let mut parts = Vec::from_iter(reasoning.map(|text| Part::Reasoning { text: text.clone() }));
    parts.extend(content::parts(written.at("message"), |_| None));
    let calls: Vec<&Value> = written.at("tool_calls").items().collect();
    let id_of = |call| text(call, &["tool_call_id"]);
    parts.extend(
        calls.iter().map(|call| {
            tool_call(id_of(call), text(call, &["function_name"]), call.get("arguments"))
        }),
    );
    let mut message = Message::new(role, parts);
    message.source_id = first(written, &["step_id"]).map(Value::to_string);
    let results = results(written, &calls.into_iter().map(id_of).collect::<Vec<_>>());
    if written.at("is_copied_context").as_bool() == Some(true) {
        return [message].into_iter().chain(results).for_each(|copy| session.add_context(copy));
    }
    session.set_time(written.at("timestamp"));
    if role == Role::Assistant {
        let tokens = |key| count(written.at("metrics"), &[key]);
        let usage = Usage::new(tokens("prompt_tokens"), tokens("completion_tokens"));
        session.set_model(written.at("model_name"));
        session.reply(message, usage.with_cached(tokens("cached_tokens")));
    } else {
        session.add(message);
    }
    results.into_iter().for_each(|result| session.add(result));
}

/// A terminal shows one result after several calls. It is taken as the last one's.
fn results(step: &Value, call_ids: &[&str]) -> Vec<Message> {
    let written =
        step.at("observation.results").items().filter(|result| result.get("content").is_some());
    let (named, unnamed): (Vec<_>, Vec<_>) =
        written.partition(|result| call_ids.contains(&text(result, &["source_call_id"])));
    let output = |result: &Value| content::tool_output(result.at("content"));
    let result = |id: &str, content| {
        Message::new(Role::Tool, vec![Part::tool_result(id, "", content, false)])
    };
    let is_answered =
        |id: &&&str| named.iter().any(|result| text(result, &["source_call_id"]) == **id);
    let open: Vec<&&str> = call_ids.iter().filter(|id| !is_answered(id)).collect();
    let mut messages: Vec<_> =
        named.iter().map(|one| result(text(one, &["source_call_id"]), output(one))).collect();
    let unseen = if unnamed.is_empty() { 0 } else { open.len().saturating_sub(unnamed.len()) };
    let shown_later = |id: &&&str| result(id, Value::placeholder(format!("result of {id}")));
    messages.extend(open[..unseen].iter().map(shown_later));
    for (position, one) in unnamed.into_iter().enumerate() {
        messages.push(match open.get(unseen + position) {
            Some(id) => result(id, output(one)),
            // The harness answers a reply that had no call, as when it could not parse it.
            None => Message::new(Role::User, content::parts(one.at("content"), |_| None)),
        });
    }
    messages
}
