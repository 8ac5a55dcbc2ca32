//! mini-swe-agent's trajectories. Its one tool is a shell, which a model may call in plain text.

use argus_core::{Message, Part, Role, Value};

use super::session::{Session, command_result};
use super::{Format, Layout, Outcome, Output};
use crate::json::{first, text};
use crate::messages;

pub(super) const FORMAT: Format = Format {
    name: "mini-swe-agent",
    recognises: |record| text(record, &["trajectory_format"]).starts_with("mini-swe-agent"),
    layout: Layout::Document(read),
};

const FENCES: [&str; 2] = ["```bash", "```mswea_bash_command"];

fn read(trajectory: &Value, output: &mut Output<'_>) -> Outcome {
    let all = trajectory.at("messages");
    // The file is written again after each step, and the first reply's id stays the same.
    let first_reply = all.items().find_map(|message| first(message.at("extra.response"), &["id"]));
    let opening = all.items().take(2).chain([first_reply.unwrap_or(all)]);
    let mut session = Session::new("mini-swe-agent", &Value::list(opening.cloned()));
    session.describe("instance", trajectory.at("instance_id"));
    session.describe("version", trajectory.at("info.mini_version"));
    let status = text(trajectory.at("info"), &["exit_status"]);
    // A call in plain text, whose result is the next message from the user.
    let mut awaited: Option<String> = None;
    for (position, written) in all.items().enumerate() {
        session.set_time(first(written, &["timestamp"]).unwrap_or(written.at("extra.timestamp")));
        let Some(mut message) = messages::any(written) else {
            if text(written, &["role"]) != "exit" {
                session.note_unread(format!("message {position}, which has no known `role`"));
            }
            continue;
        };
        message.source_id = Some(position.to_string());
        if message.role == Role::Assistant {
            awaited = add_written_call(&mut message, position);
            let response = first(written.at("extra"), &["response"]).unwrap_or(written);
            session.set_model(response.at("model"));
            session.reply(message, messages::usage(response.at("usage")));
            continue;
        }
        if let Some(id) = awaited.take() {
            message.parts = vec![Part::tool_result(&id, "", message.text(), false)];
            message.role = Role::Tool;
        } else if message.role == Role::User && position + 1 == all.len() && !status.is_empty() {
            continue; // This only says why the run ended.
        }
        message.parts.iter_mut().for_each(unwrap_result);
        session.add(message);
    }
    if !matches!(status, "" | "Submitted") {
        session.fail(status, "");
    }
    session.finish(output);
    Ok(())
}

/// Makes a call of the reply's one block of shell, and returns its id.
fn add_written_call(reply: &mut Message, position: usize) -> Option<String> {
    let said = reply.text();
    let said = said.as_str().filter(|_| !reply.asks_for_tools())?;
    let mut blocks = FENCES.iter().flat_map(|fence| said.split(fence).skip(1));
    let (command, _) = blocks.next().filter(|_| blocks.next().is_none())?.split_once("\n```")?;
    let id = position.to_string();
    reply.parts.push(Part::tool_call(
        &id,
        "bash",
        Value::map([("command", command.trim().into())]),
    ));
    Some(id)
}

fn unwrap_result(part: &mut Part) {
    let Part::ToolResult { content, is_error, .. } = part else { return };
    let tagged = |whole: &str| {
        let (_, rest) = whole.split_once("<returncode>")?;
        let (code, rest) = rest.split_once("</returncode>")?;
        let printed =
            rest.trim().strip_prefix("<output>").and_then(|rest| rest.strip_suffix("</output>"));
        Some(command_result(code.trim().parse().ok()?, printed.unwrap_or(rest).trim_matches('\n')))
    };
    let in_json = || {
        let data = crate::json::structured(content);
        Some(command_result(data.at("returncode").as_i64()?, data.get_str("output")?))
    };
    if let Some(unwrapped) = content.as_str().and_then(tagged).or_else(in_json) {
        (*content, *is_error) = unwrapped;
    }
}
