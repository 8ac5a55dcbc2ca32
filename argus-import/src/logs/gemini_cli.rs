//! Gemini CLI's sessions, as one document or as lines that later ones amend.

use argus_core::{Message, Part, Role, Usage, Value};
use rustc_hash::FxHashMap;

use super::session::{Session, names_a_limit};
use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{count, first, text};
use crate::messages::{gemini, tool_call};

pub(super) const FORMAT: Format = Format {
    name: "Gemini CLI",
    recognises: is_header,
    layout: Layout::Stream(|| Box::new(GeminiCli::default())),
};

/// Lines around a command's output that say nothing, or that differ between equal results.
const NOISE: [&str; 5] =
    ["Error: (none)", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Exit Code: 0"];

fn is_header(record: &Value) -> bool {
    record.get("sessionId").is_some() && record.get("projectHash").is_some()
}

#[derive(Default)]
struct GeminiCli {
    header: Value,
    messages: Vec<Value>,
    /// A message is written again when its calls end.
    position_of: FxHashMap<u64, usize>,
}

impl Reader for GeminiCli {
    fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome {
        if is_header(record) && record.at("sessionId") != self.header.at("sessionId") {
            self.finish(output);
            self.header = record.clone();
        }
        let listed = record.get("$set").unwrap_or(record).at("messages").items();
        for message in listed.chain([record]).filter(|message| message.get("type").is_some()) {
            let next = self.messages.len();
            let id = first(message, &["id"]);
            let position =
                id.map_or(next, |id| *self.position_of.entry(id.digest()).or_insert(next));
            match self.messages.get_mut(position) {
                Some(earlier) => *earlier = message.clone(),
                None => self.messages.push(message.clone()),
            }
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        let Self { header, messages, .. } = std::mem::take(self);
        let identity = Value::list(["sessionId", "startTime"].map(|key| header.at(key).clone()));
        let is_sub_agent = header.get_str("kind") == Some("subagent");
        let name = if is_sub_agent { "gemini-cli/sub-agent" } else { "gemini-cli" };
        let mut session = Session::new(name, &identity);
        session.set_thread(header.at("sessionId"));
        for written in &messages {
            session.set_time(written.at("timestamp"));
            match text(written, &["type"]) {
                "gemini" => reply(written, &mut session),
                "user" => {
                    // Results are taken from the calls, which have them too.
                    let mut parts = gemini::parts(written.at("content"));
                    parts.retain(|part| !matches!(part, Part::ToolResult { .. }));
                    if !parts.is_empty() {
                        session.add(Message::new(Role::User, parts));
                    }
                }
                "info" if names_a_limit(text(written, &["content"])) => {
                    session.reach_limit(text(written, &["content"]))
                }
                "error" => session.fail("Error", text(written, &["content"])),
                _ => {}
            }
        }
        session.may_go_on().finish_if_begun(output);
    }
}

fn reply(written: &Value, session: &mut Session) {
    let thoughts = written.at("thoughts").items().filter_map(|thought| thought.get("description"));
    let mut parts: Vec<_> = thoughts.map(|text| Part::Reasoning { text: text.clone() }).collect();
    let said = gemini::parts(written.at("content")).into_iter();
    parts.extend(said.filter(|part| !matches!(part, Part::ToolCall { .. })));
    let calls = || written.at("toolCalls").items();
    parts.extend(
        calls().map(|call| tool_call(text(call, &["id"]), text(call, &["name"]), call.get("args"))),
    );
    let mut message = Message::new(Role::Assistant, parts);
    message.source_id = Some(text(written, &["id"]).to_owned());
    let tokens = |key| count(written.at("tokens"), &[key]);
    let usage = Usage::new(tokens("input"), tokens("output").saturating_add(tokens("thoughts")));
    session.set_model(written.at("model"));
    session.reply(message, usage.with_cached(tokens("cached")));
    for call in calls() {
        let status = text(call, &["status"]);
        let result = gemini::parts(call.at("result")).into_iter().find_map(|part| match part {
            Part::ToolResult { content, .. } => Some(content),
            _ => None,
        });
        let result = result.or_else(|| first(call, &["resultDisplay"]).cloned());
        let (content, has_failed) = match (result, status) {
            (Some(result), _) => without_noise(&result),
            (None, "cancelled") => ("Cancelled by the user".into(), true),
            (None, "success" | "error") => (Value::NULL, false),
            (None, _) => continue,
        };
        let is_error = has_failed || matches!(status, "error" | "cancelled");
        session.add_result(text(call, &["id"]), content, is_error);
    }
}

/// A command that fails is a `success`, with its exit code in the last lines of its text.
fn without_noise(result: &Value) -> (Value, bool) {
    let is_command = |text: &&str| text.starts_with("Command: ") || text.starts_with("Output: ");
    let Some(whole) = result.as_str().filter(is_command) else { return (result.clone(), false) };
    let mut lines: Vec<&str> = whole.lines().collect();
    let mut footer = lines.split_off(lines.len().saturating_sub(NOISE.len()));
    footer.retain(|line| !NOISE.iter().any(|noise| line.starts_with(noise)));
    let code = footer.iter().find_map(|line| line.strip_prefix("Exit Code: ")?.parse::<i64>().ok());
    ([lines, footer].concat().join("\n").into(), code.is_some())
}
