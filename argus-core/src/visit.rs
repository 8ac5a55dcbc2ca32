//! Reaches everything in a run that the watched program supplied, so that it can be redacted.
//!
//! Each struct is taken apart without `..`, so a new field does not compile until it is decided.

use crate::{
    Call, Failure, Finding, Forensics, Link, Message, Part, RootCause, Run, RunSummary, Step, Value,
};

/// Something in a run that may hold a secret.
#[derive(Debug)]
pub enum Recorded<'a> {
    /// Data, such as a state or a message's text.
    Data(&'a mut Value),
    /// The data behind a finding.
    Evidence(&'a mut Value),
    /// A name or a sentence.
    Text(&'a mut String),
    /// An exception's text.
    Failure(&'a mut String),
}

type Visit<'v> = &'v mut dyn FnMut(Recorded<'_>);

fn texts<'a>(texts: impl IntoIterator<Item = &'a mut String>, visit: Visit<'_>) {
    texts.into_iter().for_each(|text| visit(Recorded::Text(text)));
}

fn failure(failure: &mut Option<Failure>, visit: Visit<'_>) {
    if let Some(Failure { class, message, traceback: _ }) = failure {
        visit(Recorded::Text(class));
        visit(Recorded::Failure(message));
    }
}

impl Run {
    /// Visits what was recorded, in the order in which it arose. HTTP is left to the caller.
    pub fn visit(&mut self, visit: Visit<'_>) {
        let Self { summary, input, output, error, steps, messages, http: _, recipe } = self;
        // Each message gets a size limit of its own before a history that holds it is reached.
        messages.iter_mut().for_each(|message| message.visit(visit));
        visit(Recorded::Data(input));
        steps.iter_mut().for_each(|one| step(one, visit));
        visit(Recorded::Data(output));
        visit(Recorded::Data(recipe));
        failure(error, visit);
        head(summary, visit);
    }
}

impl Message {
    /// Visits what it says.
    pub fn visit(&mut self, visit: Visit<'_>) {
        let Self {
            role: _,
            parts,
            agent,
            finish_reason,
            source_id,
            node,
            index: _,
            follows: _,
            step: _,
        } = self;
        texts([agent, finish_reason, source_id, node].into_iter().flatten(), visit);
        for part in parts {
            match part {
                Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text } => {
                    visit(Recorded::Data(text));
                }
                Part::ToolCall { id, name, arguments: data }
                | Part::ToolResult { id, name, content: data, is_error: _ } => {
                    texts([id, name], visit);
                    visit(Recorded::Data(data));
                }
                Part::Media { kind: what } | Part::Unread { what } => visit(Recorded::Text(what)),
                Part::Unknown => {}
            }
        }
    }
}

#[rustfmt::skip]
fn step(step: &mut Step, visit: Visit<'_>) {
    let Step {
        node, input, update, mutated, routes, calls, error, said, rejections, observed,
        index: _, round: _, ancestors: _, has_children: _, status: _, started_at: _,
        duration_ms: _, location: _, source_id: _, message_fields: _, contract: _,
    } = step;
    // These serve the rules alone, and are not kept.
    said.clear();
    rejections.clear();
    // A finding may quote these, and only their keys say whether they are secret.
    let crate::Observed { mut router_wrote, mut edited, .. } = std::mem::take(observed);
    [&mut router_wrote, &mut edited].into_iter().for_each(|data| visit(Recorded::Data(data)));
    texts(routes.iter_mut().chain([node]), visit);
    [input, update, mutated].into_iter().for_each(|data| visit(Recorded::Data(data)));
    calls.iter_mut().for_each(|one| call(one, visit));
    failure(error, visit);
}

#[rustfmt::skip]
fn call(call: &mut Call, visit: Visit<'_>) {
    let Call {
        name, id, arguments, result, requested_tools, finish_reason, error, agent, tools, parent,
        handed_from, node,
        kind: _, usage: _, started_at: _, duration_ms: _, location: _, source_id: _, index: _,
        given: _, reply: _, asked_by: _, step: _, cost_usd: _,
    } = call;
    texts([id, finish_reason, agent, parent, handed_from, node].into_iter().flatten(), visit);
    texts(requested_tools.iter_mut().chain([name]), visit);
    [arguments, result, tools].into_iter().for_each(|data| visit(Recorded::Data(data)));
    failure(error, visit);
}

#[rustfmt::skip]
fn head(summary: &mut RunSummary, visit: Visit<'_>) {
    let RunSummary {
        graph, thread_id, metadata, detections, forensics, unread,
        id: _, status: _, started_at: _, duration_ms: _, step_count: _, usage: _, review: _,
        release: _, cost_usd: _, cost_by_model: _, outcome: _, outcome_note: _, rules_version: _,
        replay: _, job: _, imported_size: _, incidents: _,
    } = summary;
    visit(Recorded::Data(metadata));
    texts(unread.iter_mut().chain(thread_id).chain([graph]), visit);
    for finding in detections {
        let Finding {
            node, field, tool, agent, message, evidence,
            kind: _, category: _, severity: _, step: _, call: _,
        } = finding;
        texts([node, field, tool, agent].into_iter().flatten().chain([message]), visit);
        visit(Recorded::Evidence(evidence));
    }
    if let Some(Forensics { root_cause, chain, confidence: _ }) = forensics {
        let RootCause {
            node, field, tool, agent, explanation, step: _, call: _, location: _, source_id: _,
        } = root_cause;
        texts([node, field, tool, agent].into_iter().flatten().chain([explanation]), visit);
        for Link { node, field, message, step: _ } in chain {
            texts([node, field].into_iter().flatten().chain([message]), visit);
        }
    }
}
