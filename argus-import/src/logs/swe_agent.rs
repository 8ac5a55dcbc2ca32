//! SWE-agent's trajectories: a thought, an action and an observation for each step.

use argus_core::{Message, Part, Role, Usage, Value};

use super::session::Session;
use super::{Format, Layout, Outcome, Output};
use crate::json::{count, first, text};
use crate::messages;

pub(super) const FORMAT: Format = Format {
    name: "SWE-agent",
    recognises: |record| {
        let step = record.at("trajectory").item(0);
        step.is_some_and(|step| step.get("action").is_some() && step.get("observation").is_some())
    },
    layout: Layout::Document(read),
};

fn read(log: &Value, output: &mut Output<'_>) -> Outcome {
    let steps = log.at("trajectory");
    // The file is written again after each step. How long the first one took tells runs apart.
    let opening = steps.item(0).filter(|step| first(step, &["execution_time"]).is_some());
    let mut session = Session::new("swe-agent", opening.unwrap_or(steps));
    // `history` tells the steps again, so only what came before them is taken from it.
    let own =
        log.at("history").items().filter(|message| message.at("is_demo").as_bool() != Some(true));
    let prompts =
        own.filter_map(messages::any).take_while(|message| message.role != Role::Assistant);
    prompts.for_each(|prompt| session.add(prompt));
    for (position, step) in steps.items().enumerate() {
        let id = position.to_string();
        let action = text(step, &["action"]).trim();
        let tool = action.split_whitespace().next();
        let mut parts = vec![Part::text(text(step, &["thought", "response"]))];
        parts.extend(tool.map(|tool| {
            Part::tool_call(
                &id,
                tool,
                editor_arguments(action)
                    .unwrap_or_else(|| Value::map([("command", action.into())])),
            )
        }));
        let mut reply = Message::new(Role::Assistant, parts);
        reply.source_id = Some(id.clone());
        session.add(reply);
        if tool.is_some() {
            session.add_result(&id, step.at("observation").clone(), false);
        }
    }
    let tokens = |key| count(log.at("info.model_stats"), &[key]);
    session.add_tokens(Usage::new(tokens("tokens_sent"), tokens("tokens_received")));
    // What there is gets submitted at a limit too, as in `submitted (exit_cost)`.
    let status = text(log.at("info"), &["exit_status"]);
    if ["exit_cost", "exit_context", "exit_total_execution_time"]
        .iter()
        .any(|limit| status.contains(limit))
    {
        session.reach_limit(status);
    } else if status.contains("exit_") && !status.contains("exit_command") {
        session.fail("Exit", status);
    }
    session.finish(output);
    Ok(())
}

/// Its editor is called as `str_replace_editor COMMAND PATH --name value...`.
fn editor_arguments(action: &str) -> Option<Value> {
    let words = shlex::split(action.strip_prefix("str_replace_editor ")?)?;
    let [command, path, options @ ..] = &words[..] else { return None };
    let named = options.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("--")?, &pair[1])));
    let all = [("command", command), ("path", path)].into_iter().chain(named);
    Some(Value::map(all.map(|(name, value)| (name, value.as_str().into()))))
}
