//! Codex CLI's rollouts: Responses items, between events that mostly repeat them.

use argus_core::{Message, Part, Role, Usage, Value};

use super::session::{Session, command_result};
use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{first, structured, text};
use crate::messages::responses;

pub(super) const FORMAT: Format = Format {
    name: "Codex CLI",
    recognises: |line| {
        let kinds = ["session_meta", "response_item", "event_msg", "turn_context"];
        line.get("payload").is_some() && kinds.contains(&text(line, &["type"]))
    },
    layout: Layout::Stream(|| Box::new(Codex::default())),
};

/// How the program's own words start, where it writes them in the person's place.
const NOT_THE_PERSON: [&str; 6] = [
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
];
/// How the program says that a command never ran, and so has no exit code.
const NEVER_RAN: [&str; 6] = [
    "patch rejected",
    "exec command rejected",
    "apply_patch verification failed",
    "failed in sandbox",
    "failed to parse function arguments",
    "execution error",
];

#[derive(Default)]
struct Codex {
    session: Option<Session>,
    /// The session's tokens, as last reported.
    total: Usage,
}

impl Reader for Codex {
    fn take(&mut self, line: &Value, output: &mut Output<'_>) -> Outcome {
        let kind = text(line, &["type"]);
        let payload = line.at("payload");
        // A fork repeats its parent's header after its own.
        if kind == "session_meta" && self.session.as_ref().is_some_and(Session::has_reply) {
            self.finish(output);
        }
        let session = self.session.get_or_insert_with(|| begin(line));
        session.set_time(line.at("timestamp"));
        match (kind, text(payload, &["type"])) {
            ("turn_context", _) => session.set_model(payload.at("model")),
            ("response_item", _) => item(payload).into_iter().for_each(|m| session.add_piece(m)),
            ("compacted", _) => {
                let mut history: Vec<_> =
                    payload.at("replacement_history").items().filter_map(item).collect();
                let summary = payload.get("message").filter(|_| history.is_empty());
                history.extend(
                    summary.map(|text| Message::new(Role::User, vec![Part::text(text.clone())])),
                );
                session.compact(history);
            }
            ("event_msg", "token_count") => {
                let Some(info) = first(payload, &["info"]) else { return Ok(()) };
                let total = responses::usage(info.at("total_token_usage"));
                let spent = since(self.total, total);
                session.charge_last_reply(
                    spent.unwrap_or(responses::usage(info.at("last_token_usage"))),
                );
                self.total = total;
            }
            ("event_msg", "turn_aborted") => session.interrupt(),
            ("event_msg", "error") => session.fail("Error", text(payload, &["message"])),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        std::mem::take(self)
            .session
            .into_iter()
            .for_each(|session| session.may_go_on().finish_if_begun(output));
    }
}

fn begin(line: &Value) -> Session {
    let header = line.at("payload");
    let identity = Value::list([header.at("id").clone(), line.at("timestamp").clone()]);
    let spawn = header.at("source").get("subagent");
    let mut session =
        Session::new(if spawn.is_some() { "codex/sub-agent" } else { "codex" }, &identity);
    session.agent = spawn.map(|_| "sub-agent".to_owned());
    let parent = spawn.and_then(|spawn| first(spawn.at("thread_spawn"), &["parent_thread_id"]));
    session.set_thread(parent.unwrap_or(header.at("id")));
    for (key, path) in [("cwd", "cwd"), ("branch", "git.branch"), ("version", "cli_version")] {
        session.describe(key, header.at(path));
    }
    session
}

/// The difference of two totals, unless the count has started again.
fn since(before: Usage, now: Usage) -> Option<Usage> {
    let input = now.input_tokens.checked_sub(before.input_tokens)?;
    let usage = Usage::new(input, now.output_tokens.checked_sub(before.output_tokens)?);
    Some(usage.with_cached(now.cached_tokens.saturating_sub(before.cached_tokens)))
}

fn item(written: &Value) -> Option<Message> {
    let mut message = responses::message(written)?;
    let said = message.text();
    let said = said.as_str().unwrap_or_default().trim_start();
    if message.role == Role::User && NOT_THE_PERSON.iter().any(|tag| said.starts_with(tag)) {
        message.role = Role::System;
    }
    for part in &mut message.parts {
        if let Part::ToolResult { content, is_error, .. } = part
            && let Some((output, has_failed)) = unwrapped(content)
        {
            *content = output;
            *is_error = has_failed;
        }
    }
    Some(message)
}

/// What a command printed, without the ids and times around it, and whether it failed.
fn unwrapped(result: &Value) -> Option<(Value, bool)> {
    let whole = result.as_str()?;
    if whole.starts_with("{\"output\"") {
        let data = structured(result);
        return Some(command_result(
            data.at("metadata.exit_code").as_i64()?,
            data.get_str("output")?,
        ));
    }
    if NEVER_RAN.iter().any(|start| whole.starts_with(start)) {
        return Some((result.clone(), true));
    }
    let start = &whole[..whole.floor_char_boundary(300)];
    let header = &start[..start.find("\nOutput:")?];
    let printed = whole[header.len() + "\nOutput:".len()..].trim_start_matches('\n');
    let after = |label| header.lines().find_map(|line| line.strip_prefix(label));
    if let Some(process) = after("Process running with ") {
        return Some((format!("Still running, with {process}.\n{printed}").into(), false));
    }
    let code = after("Exit code: ").or_else(|| after("Process exited with code "))?;
    Some(command_result(code.trim().parse().ok()?, printed))
}
