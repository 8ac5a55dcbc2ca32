//! Claude Code's sessions: a line for each block of a message.

use argus_core::{Message, Role, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::session::{ReplyId, Session};
use super::{Format, Layout, Outcome, Output, Reader};
use crate::json::{first, text};
use crate::messages::anthropic;

pub(super) const FORMAT: Format = Format {
    name: "Claude Code",
    recognises: |line| {
        let has = |key| line.get(key).is_some();
        has("type") && (has("sessionId") && has("uuid") || has("leafUuid") || has("snapshot"))
    },
    layout: Layout::Stream(|| Box::new(ClaudeCode::default())),
};

/// How the program's own words start, where it writes them in the person's place.
const NOT_THE_PERSON: [&str; 6] = [
    "<command-",
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<task-notification>",
    INTERRUPTED,
];
const INTERRUPTED: &str = "[Request interrupted by user";

/// The main agent and each sub-agent are runs of their own, in one thread.
#[derive(Default)]
struct ClaudeCode {
    session_id: Value,
    agents: Vec<Agent>,
    main_agent: Option<usize>,
    /// The sub-agent that wrote each line, by its `uuid`. Several may write at once.
    sub_agent_of: FxHashMap<u64, usize>,
    /// Resuming a session writes some lines again.
    seen: FxHashSet<u64>,
}

struct Agent {
    session: Session,
    replies: FxHashMap<u64, ReplyId>,
}

impl Reader for ClaudeCode {
    fn take(&mut self, line: &Value, output: &mut Output<'_>) -> Outcome {
        let (Some(session_id), Some(uuid)) = (line.get("sessionId"), line.get("uuid")) else {
            return Ok(());
        };
        if *session_id != self.session_id {
            self.finish(output);
            self.session_id = session_id.clone();
        }
        if !self.seen.insert(uuid.digest()) {
            return Ok(());
        }
        let agent = self.agent_of(line);
        match line.get_str("type") {
            Some("assistant") => agent.take_reply(line),
            Some("user") => agent.take_user(line),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) {
        for agent in std::mem::take(self).agents {
            agent.session.may_go_on().finish_if_begun(output);
        }
    }
}

impl ClaudeCode {
    fn agent_of(&mut self, line: &Value) -> &mut Agent {
        let is_sub_agent = line.at("isSidechain").as_bool() == Some(true);
        let links = ["agentId", "parentUuid", "logicalParentUuid"].map(|key| first(line, &[key]));
        let known = match is_sub_agent {
            true => {
                links.iter().flatten().find_map(|id| self.sub_agent_of.get(&id.digest())).copied()
            }
            false => self.main_agent,
        };
        let index = known.unwrap_or_else(|| {
            self.agents.push(Agent::new(line, is_sub_agent));
            self.agents.len() - 1
        });
        if is_sub_agent {
            let ids = [first(line, &["agentId"]), line.get("uuid")];
            self.sub_agent_of.extend(ids.iter().flatten().map(|id| (id.digest(), index)));
        } else {
            self.main_agent = Some(index);
        }
        &mut self.agents[index]
    }
}

impl Agent {
    fn new(line: &Value, is_sub_agent: bool) -> Self {
        let identity = Value::list(["sessionId", "uuid"].map(|key| line.at(key).clone()));
        let name = if is_sub_agent { "claude-code/sub-agent" } else { "claude-code" };
        let mut session = Session::new(name, &identity);
        session.agent = is_sub_agent.then(|| "sub-agent".to_owned());
        session.set_thread(line.at("sessionId"));
        for (key, written) in [("cwd", "cwd"), ("branch", "gitBranch"), ("version", "version")] {
            session.describe(key, line.at(written));
        }
        Self { session, replies: FxHashMap::default() }
    }

    fn message(&mut self, line: &Value) -> Option<Message> {
        self.session.set_time(line.at("timestamp"));
        let Some(mut message) = anthropic::message(line.at("message")) else {
            self.session.note_unread("a line whose `message` has no known form".to_owned());
            return None;
        };
        message.source_id = Some(text(line, &["uuid"]).to_owned());
        Some(message)
    }

    fn take_reply(&mut self, line: &Value) {
        let (Some(message), written) = (self.message(line), line.at("message")) else { return };
        if written.get_str("model") == Some("<synthetic>") {
            let said = message.text().to_string();
            if line.at("isApiErrorMessage").as_bool() == Some(true) || said.starts_with("API Error")
            {
                self.session.fail("APIError", &said);
            }
            return;
        }
        self.session.set_model(written.at("model"));
        // Each line of a reply has its tokens so far, so the last one counts.
        let usage = anthropic::usage(written.at("usage"));
        let id = first(written, &["id"]).unwrap_or(line.at("uuid")).digest();
        match self.replies.get(&id) {
            Some(reply) => self.session.extend_reply(*reply, message, usage),
            None => drop(self.replies.insert(id, self.session.reply(message, usage))),
        }
    }

    fn take_user(&mut self, line: &Value) {
        let Some(mut message) = self.message(line) else { return };
        let is_set = |flag| line.at(flag).as_bool() == Some(true);
        if is_set("isCompactSummary") {
            return self.session.compact(vec![message]);
        }
        let said = message.text();
        let said = said.as_str().unwrap_or_default().trim_start();
        if said.starts_with(INTERRUPTED) {
            self.session.interrupt();
        }
        let is_program = is_set("isMeta") || NOT_THE_PERSON.iter().any(|tag| said.starts_with(tag));
        if is_program && message.role == Role::User {
            message.role = Role::System;
        }
        self.session.add(message);
    }
}
