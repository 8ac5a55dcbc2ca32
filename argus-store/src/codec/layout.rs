//! How a run is laid out in its body. Each `usize` is a position in the table of parts.
//!
//! These types are frozen, so that the live ones can change. Add a field only with a default, and
//! never rename or remove one. `tests/golden` has a body from each release.

use argus_core::{
    Call, CallKind, Exchange, Failure, Run, RunSummary, Status, Step, Timestamp, Usage,
};
use serde::{Deserialize, Serialize};

use super::Damage;
use super::parts::{Table, Values};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRun {
    input: usize,
    output: usize,
    error: Option<StoredFailure>,
    steps: Vec<StoredStep>,
    http: Vec<StoredExchange>,
    recipe: usize,
}

impl StoredRun {
    pub(super) fn new<'a>(run: &'a Run, table: &mut Table<'a>) -> Self {
        // The table finds what a value extends only if they are added as they arose.
        Self {
            input: table.add(&run.input),
            steps: run.steps.iter().map(|step| StoredStep::new(step, table)).collect(),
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
            step.calls.push(call.restore(values)?);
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
}

#[derive(Serialize, Deserialize)]
struct StoredUsage {
    input_tokens: u64,
    output_tokens: u64,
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
            },
            error: call.error.as_ref().map(StoredFailure::new),
        }
    }

    fn restore(self, values: &Values) -> Result<Call, Damage> {
        let mut call = Call::new(self.kind, self.name);
        call.id = self.id;
        call.arguments = values.at(self.arguments)?;
        call.result = values.at(self.result)?;
        call.requested_tools = self.requested_tools;
        call.finish_reason = self.finish_reason;
        call.usage = Usage::new(self.usage.input_tokens, self.usage.output_tokens);
        call.error = self.error.map(StoredFailure::restore);
        Ok(call)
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
