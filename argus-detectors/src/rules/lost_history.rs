use argus_core::{Category, Finding, Probe, Role, Rule, Severity, Signal, Status, Step, Value};

use crate::Settings;
use crate::heuristics::fresh;
use crate::heuristics::names::CONDENSING;

pub(super) static RULE: Rule = Rule::new(
    "lost_history",
    Category::Contract,
    "A node's messages replace the conversation, because the field has no reducer",
    "Fires when a node returns only its new messages to a field with no reducer, and a later node \
     asks a model with what is left. So does a new turn on a saved thread, whose input replaces \
     the earlier turns. Keeping the latest turns, and replacing the history with a \
     summary, are fine.\n\n\
     Declare the field as `Annotated[list, add_messages]`.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    // The first loss that no model has suffered from yet, and the step that it lies inside.
    let mut loss: Option<(Finding, Option<u32>)> = None;
    let mut has_fired = false;
    argus_core::probe(move |_, signal, sink| {
        let Signal::Step(step) = signal else { return };
        if has_fired || step.status != Status::Completed {
            return;
        }
        if let Some(finding) = step.observed.replaced.iter().find_map(|it| by_caller(step, it)) {
            loss = Some((finding, None));
        }
        let suffers = |(finding, parent): &mut (Finding, Option<u32>)| {
            *parent == step.parent()
                && finding.field.as_ref().is_some_and(|field| step.code().may_read(field))
                && fresh::last_reply(step).is_some()
        };
        if let Some((mut finding, _)) = loss.take_if(suffers) {
            finding.message += &format!(" Then `{}` asked a model without them.", step.node);
            sink.raise(finding.with_evidence(Finding::CONSUMER_STEP, step.index));
            has_fired = true;
        } else if loss.is_none() {
            let found = step.message_fields.iter().find_map(|field| check(step, field));
            loss = found.map(|finding| (finding, step.parent()));
        }
    })
}

fn check(step: &Step, field: &str) -> Option<Finding> {
    if step.declared(field)?.has_reducer || CONDENSING.names(&step.node) {
        return None;
    }
    let before = step.input.get(field)?;
    let after = step.update.get(field)?;
    let is_kept = |old: &Value| {
        let text = old.get_str("content").filter(|text| !text.is_empty());
        after.items().rev().any(|new| {
            new == old
                || text.zip(new.get_str("content")).is_some_and(|(old, new)| new.contains(old))
        })
    };
    // A model's words under another role are a summary, or a brief for the next agent.
    let is_rewritten = step.code().may_read(field)
        && fresh::last_reply(step).is_some()
        && step.said.iter().all(|said| said.role != Role::Assistant);
    let is_archived = step
        .update
        .entries()
        .any(|(_, other)| other.items().next_back() == before.items().next_back());
    let is_system =
        |message: &Value| message.class().is_some_and(|it| it.ends_with("SystemMessage"));
    let is_new_prompt = after.len() > 1 && after.item(0).is_some_and(is_system);
    if is_archived
        || is_new_prompt
        || before.item(0).is_none()
        || after.item(0).is_none()
        || is_rewritten
    {
        return None;
    }
    if before.items().rev().any(is_kept) {
        return None;
    }
    let message = format!(
        "`{}` replaced the earlier messages in `{field}`, which has no reducer.",
        step.node
    );
    Some(RULE.finding(Severity::Critical, message).at(step).on_field(field))
}

fn by_caller(step: &Step, field: &str) -> Option<Finding> {
    let is_users = |message: &Value| {
        message.class().is_some_and(|class| class.ends_with("HumanMessage"))
            || message.get_str("role").or_else(|| message.item(0)?.as_str()) == Some("user")
    };
    let given = step.input.get(field).filter(|given| given.len() == 1)?;
    // The graph means to keep a history if one of its nodes adds to it.
    let mut nodes = step.contract.as_ref()?.graph().nodes.iter();
    let is_kept_up = nodes.any(|it| it.code.reads(field) && it.code.writes.contains(field));
    let message = format!(
        "The new message replaced the thread's earlier ones in `{field}`, which has no reducer."
    );
    (!step.declared(field)?.has_reducer && is_users(given.item(0)?) && is_kept_up)
        .then(|| RULE.finding(Severity::Critical, message).at(step).on_field(field).observed())
}
