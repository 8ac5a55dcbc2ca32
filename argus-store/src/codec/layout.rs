//! How a run is laid out in its body. Each `usize` is a position in the table of parts.
//!
//! These types are frozen, so that the live ones can change. Add a field only with a default, and
//! never rename or remove one. `tests/golden` has a body from each release.

use argus_core::{
    Call, CallKind, Exchange, Failure, Message, Part, Role, Run, RunSummary, Status, Step,
    Timestamp, Usage,
};
use serde::{Deserialize, Serialize};

use super::Damage;
use super::parts::{Table, Values};

const UNNUMBERED: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRun {
    input: usize,
    output: usize,
    error: Option<StoredFailure>,
    steps: Vec<StoredStep>,
    http: Vec<StoredExchange>,
    recipe: usize,
    #[serde(default)]
    messages: Vec<StoredMessage>,
}

impl StoredRun {
    pub(super) fn new<'a>(run: &'a Run, table: &mut Table<'a>) -> Self {
        // The table finds the version that a value follows only if they are added as they arose.
        Self {
            input: table.add(&run.input),
            steps: run.steps.iter().map(|step| StoredStep::new(step, table)).collect(),
            messages: run.messages.iter().map(|one| StoredMessage::new(one, table)).collect(),
            output: table.add(&run.output),
            recipe: table.add(&run.recipe),
            error: run.error.as_ref().map(StoredFailure::new),
            http: run.http.iter().map(StoredExchange::new).collect(),
        }
    }

    pub(super) fn restore(self, summary: RunSummary, values: &Values) -> Result<Run, Damage> {
        let mut run = Run::default();
        run.summary = summary;
        run.input = values.at(self.input)?;
        run.output = values.at(self.output)?;
        run.error = self.error.map(StoredFailure::restore);
        run.http = self.http.into_iter().map(StoredExchange::restore).collect();
        run.recipe = values.at(self.recipe)?;
        for step in self.steps {
            run.steps.push(step.restore(values)?);
        }
        for (index, message) in (0..).zip(self.messages) {
            let mut message = message.restore(values)?;
            let step = message.step.and_then(|step| run.steps.get(step as usize));
            message.node = step.map(|step| step.node.clone());
            message.index = index;
            run.messages.push(message);
        }
        // Format 1 did not number its calls.
        let calls = run.steps.iter_mut().flat_map(|step| &mut step.calls);
        (0..)
            .zip(calls)
            .filter(|(_, call)| call.index == UNNUMBERED)
            .for_each(|(index, call)| call.index = index);
        Ok(run)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    index: u32,
    node: String,
    round: u32,
    ancestors: Vec<u32>,
    has_children: bool,
    status: Status,
    started_at: Timestamp,
    duration_ms: f64,
    location: Option<String>,
    source_id: Option<String>,
    input: usize,
    update: usize,
    mutated: usize,
    routes: Vec<String>,
    calls: Vec<StoredCall>,
    error: Option<StoredFailure>,
}

impl StoredStep {
    fn new<'a>(step: &'a Step, table: &mut Table<'a>) -> Self {
        Self {
            index: step.index,
            node: step.node.clone(),
            round: step.round,
            ancestors: step.ancestors.clone(),
            has_children: step.has_children,
            status: step.status,
            started_at: step.started_at,
            duration_ms: step.duration_ms,
            location: step.location.clone(),
            source_id: step.source_id.clone(),
            input: table.add(&step.input),
            update: table.add(&step.update),
            mutated: table.add(&step.mutated),
            routes: step.routes.clone(),
            calls: step.calls.iter().map(|call| StoredCall::new(call, table)).collect(),
            error: step.error.as_ref().map(StoredFailure::new),
        }
    }

    fn restore(self, values: &Values) -> Result<Step, Damage> {
        let mut step = Step::new(self.node, values.at(self.input)?, values.at(self.update)?);
        step.index = self.index;
        step.round = self.round;
        step.ancestors = self.ancestors;
        step.has_children = self.has_children;
        step.status = self.status;
        step.started_at = self.started_at;
        step.duration_ms = self.duration_ms;
        step.location = self.location;
        step.source_id = self.source_id;
        step.mutated = values.at(self.mutated)?;
        step.routes = self.routes;
        step.error = self.error.map(StoredFailure::restore);
        for call in self.calls {
            let mut call = call.restore(values)?;
            call.step = Some(step.index);
            call.node = Some(step.node.clone());
            step.calls.push(call);
        }
        Ok(step)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCall {
    kind: CallKind,
    name: String,
    id: Option<String>,
    arguments: usize,
    result: usize,
    requested_tools: Vec<String>,
    finish_reason: Option<String>,
    usage: StoredUsage,
    error: Option<StoredFailure>,
    #[serde(default)]
    given: Vec<(u32, u32)>,
    index: Option<u32>,
    agent: Option<String>,
    started_at: Option<Timestamp>,
    duration_ms: Option<f64>,
    location: Option<String>,
    source_id: Option<String>,
    tools: Option<usize>,
    parent: Option<String>,
    reply: Option<u32>,
    asked_by: Option<u32>,
    handed_from: Option<String>,
    #[serde(default)]
    cost_usd: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredUsage {
    input_tokens: u64,
    output_tokens: u64,
    #[serde(default)]
    cached_tokens: u64,
}

impl StoredCall {
    fn new<'a>(call: &'a Call, table: &mut Table<'a>) -> Self {
        Self {
            kind: call.kind,
            name: call.name.clone(),
            id: call.id.clone(),
            arguments: table.add(&call.arguments),
            result: table.add(&call.result),
            requested_tools: call.requested_tools.clone(),
            finish_reason: call.finish_reason.clone(),
            usage: StoredUsage {
                input_tokens: call.usage.input_tokens,
                output_tokens: call.usage.output_tokens,
                cached_tokens: call.usage.cached_tokens,
            },
            error: call.error.as_ref().map(StoredFailure::new),
            given: call.given.iter().map(|range| (range.start, range.end)).collect(),
            index: Some(call.index),
            tools: (!call.tools.is_null()).then(|| table.add(&call.tools)),
            agent: call.agent.clone(),
            started_at: call.started_at,
            duration_ms: call.duration_ms,
            location: call.location.clone(),
            source_id: call.source_id.clone(),
            parent: call.parent.clone(),
            reply: call.reply,
            asked_by: call.asked_by,
            handed_from: call.handed_from.clone(),
            cost_usd: call.cost_usd,
        }
    }

    fn restore(self, values: &Values) -> Result<Call, Damage> {
        let mut call = Call::new(self.kind, self.name);
        call.id = self.id;
        call.arguments = values.at(self.arguments)?;
        call.result = values.at(self.result)?;
        call.requested_tools = self.requested_tools;
        call.finish_reason = self.finish_reason;
        call.usage = Usage::new(self.usage.input_tokens, self.usage.output_tokens)
            .with_cached(self.usage.cached_tokens);
        call.error = self.error.map(StoredFailure::restore);
        call.given = self.given.into_iter().map(|(start, end)| start..end).collect();
        call.index = self.index.unwrap_or(UNNUMBERED);
        call.tools = self.tools.map(|tools| values.at(tools)).transpose()?.unwrap_or_default();
        call.agent = self.agent;
        call.started_at = self.started_at;
        call.duration_ms = self.duration_ms;
        call.location = self.location;
        call.source_id = self.source_id;
        call.parent = self.parent;
        call.reply = self.reply;
        call.asked_by = self.asked_by;
        call.handed_from = self.handed_from;
        call.cost_usd = self.cost_usd;
        Ok(call)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMessage {
    role: Role,
    parts: Vec<StoredPart>,
    agent: Option<String>,
    finish_reason: Option<String>,
    source_id: Option<String>,
    follows: Option<u32>,
    step: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum StoredPart {
    Text {
        text: usize,
    },
    Reasoning {
        text: usize,
    },
    Refusal {
        text: usize,
    },
    ToolCall {
        id: String,
        name: String,
        arguments: usize,
    },
    ToolResult {
        id: String,
        name: String,
        content: usize,
        is_error: bool,
    },
    Media {
        kind: String,
    },
    Unread {
        what: String,
    },
    #[serde(other)]
    Unknown,
}

impl StoredMessage {
    fn new<'a>(message: &'a Message, table: &mut Table<'a>) -> Self {
        let part = |part: &'a Part| match part {
            Part::Text { text } => StoredPart::Text { text: table.add(text) },
            Part::Reasoning { text } => StoredPart::Reasoning { text: table.add(text) },
            Part::Refusal { text } => StoredPart::Refusal { text: table.add(text) },
            Part::ToolCall { id, name, arguments } => StoredPart::ToolCall {
                id: id.clone(),
                name: name.clone(),
                arguments: table.add(arguments),
            },
            Part::ToolResult { id, name, content, is_error } => StoredPart::ToolResult {
                id: id.clone(),
                name: name.clone(),
                content: table.add(content),
                is_error: *is_error,
            },
            Part::Media { kind } => StoredPart::Media { kind: kind.clone() },
            Part::Unread { what } => StoredPart::Unread { what: what.clone() },
            _ => StoredPart::Unknown,
        };
        Self {
            role: message.role,
            parts: message.parts.iter().map(part).collect(),
            agent: message.agent.clone(),
            finish_reason: message.finish_reason.clone(),
            source_id: message.source_id.clone(),
            follows: message.follows,
            step: message.step,
        }
    }

    fn restore(self, values: &Values) -> Result<Message, Damage> {
        let part = |part| {
            Ok(match part {
                StoredPart::Text { text } => Part::Text { text: values.at(text)? },
                StoredPart::Reasoning { text } => Part::Reasoning { text: values.at(text)? },
                StoredPart::Refusal { text } => Part::Refusal { text: values.at(text)? },
                StoredPart::ToolCall { id, name, arguments } => {
                    Part::ToolCall { id, name, arguments: values.at(arguments)? }
                }
                StoredPart::ToolResult { id, name, content, is_error } => {
                    Part::ToolResult { id, name, content: values.at(content)?, is_error }
                }
                StoredPart::Media { kind } => Part::Media { kind },
                StoredPart::Unread { what } => Part::Unread { what },
                StoredPart::Unknown => Part::Unknown,
            })
        };
        let parts = self.parts.into_iter().map(part).collect::<Result<_, Damage>>()?;
        let mut message = Message::new(self.role, parts);
        message.agent = self.agent;
        message.finish_reason = self.finish_reason;
        message.source_id = self.source_id;
        message.follows = self.follows;
        message.step = self.step;
        Ok(message)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredFailure {
    #[serde(rename = "type")]
    class: String,
    message: String,
    traceback: Vec<String>,
}

impl StoredFailure {
    fn new(failure: &Failure) -> Self {
        let Failure { class, message, traceback, .. } = failure.clone();
        Self { class, message, traceback }
    }

    fn restore(self) -> Failure {
        let mut failure = Failure::new(self.class, self.message);
        failure.traceback = self.traceback;
        failure
    }
}

#[derive(Serialize, Deserialize)]
struct StoredExchange {
    step: u32,
    method: String,
    url: String,
    request: Option<String>,
    status: Option<u16>,
    headers: Vec<(String, String)>,
    body: Option<String>,
    is_binary: bool,
    error: Option<String>,
}

impl StoredExchange {
    fn new(exchange: &Exchange) -> Self {
        let Exchange {
            step, method, url, request, status, headers, body, is_binary, error, ..
        } = exchange.clone();
        Self { step, method, url, request, status, headers, body, is_binary, error }
    }

    fn restore(self) -> Exchange {
        let mut exchange = Exchange::default();
        exchange.step = self.step;
        exchange.method = self.method;
        exchange.url = self.url;
        exchange.request = self.request;
        exchange.status = self.status;
        exchange.headers = self.headers;
        exchange.body = self.body;
        exchange.is_binary = self.is_binary;
        exchange.error = self.error;
        exchange
    }
}
