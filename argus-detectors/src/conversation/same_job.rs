//! Whether a later call makes up for one that failed or found nothing.

use argus_core::Value;

use super::{Log, ToolUse};
use crate::heuristics::leaves;
use crate::heuristics::names::{LOOKUP, POSITION, words};
use crate::heuristics::outcome::{Cause, Outcome};
use crate::heuristics::tool::{Effect, own_name};

/// A success excuses a failure only if it did the same job.
pub(crate) fn makes_up_for(log: &Log, later: &ToolUse, failed: &ToolUse) -> bool {
    let is_taken_on = later.worked() || later.outcome == Outcome::Pending;
    let is_answered = later.outcome == Outcome::Empty && failed.outcome.is_failure();
    if !is_taken_on && !is_answered {
        return false;
    }
    let is_same_tool = later.call.name == failed.call.name;
    if is_same_tool && later.call.arguments == failed.call.arguments {
        return true;
    }
    // A call that was asked for with it, or that it ran inside, cannot be a reaction to it.
    if later.call.asked_by.is_some() && later.call.asked_by <= failed.call.asked_by {
        return false;
    }
    match failed.outcome {
        _ if is_same_tool => failed.effect == Effect::Runs || !is_about_another(log, later, failed),
        Outcome::Failed(Cause::UnknownTool) => later.effect.writes() || !failed.effect.writes(),
        _ => is_another_way(later, failed),
    }
}

/// Whether the same tool was called for another thing, rather than in a better way.
fn is_about_another(log: &Log, later: &ToolUse, failed: &ToolUse) -> bool {
    let is_outage = failed.outcome == Outcome::Failed(Cause::Outage);
    let mut changed = failed.call.arguments.entries().filter_map(|(key, old)| {
        Some((key, old, later.call.arguments.get(key).filter(|new| *new != old)?))
    });
    let keeps_a_text = failed
        .call
        .arguments
        .entries()
        .any(|(key, old)| old.as_str().is_some() && later.call.arguments.get(key) == Some(old));
    changed.any(|(key, old, new)| {
        let old_text = old.to_string();
        let new_text = new.to_string();
        let is_known = |text: &str| log.supplied.has(text, failed.asked_at);
        let is_name = |value: &Value| {
            value.children().next().is_none() && value.to_string().split_whitespace().count() <= 2
        };
        match () {
            () if !is_name(old) || !is_name(new) || is_rewording(&old_text, &new_text) => false,
            // Nothing was wrong with the arguments, so only a smaller request is the same one.
            () if is_outage => old.as_str().is_some() || !keeps_a_text || POSITION.names(key),
            () if matches!(
                failed.outcome,
                Outcome::Failed(Cause::Invalid | Cause::Misfit | Cause::Unparsed)
            ) =>
            {
                false
            }
            // Both were there to be asked about before the first was tried.
            () => is_known(&old_text) && is_known(&new_text) && !keeps_a_text,
        }
    })
}

fn is_rewording(old: &str, new: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let old = plain(old);
    let new = plain(new);
    old == new || old.len().min(new.len()) >= 3 && (old.contains(&new) || new.contains(&old))
}

/// Whether another tool of the same sort was asked about the same thing.
fn is_another_way(later: &ToolUse, failed: &ToolUse) -> bool {
    let subjects: Vec<String> =
        leaves(&failed.call.arguments).iter().map(|text| text.to_lowercase()).collect();
    let asked = leaves(&later.call.arguments).join("\n").to_lowercase();
    let names_it = subjects.is_empty() || subjects.iter().any(|subject| asked.contains(subject));
    let noun = |word: &&str| Effect::of(word, &Value::NULL) == Effect::Unknown && word.len() > 2;
    let shares_a_noun = words(own_name(&later.call.name))
        .filter(noun)
        .any(|a| words(own_name(&failed.call.name)).any(|b| a.eq_ignore_ascii_case(b)));
    if failed.effect.writes() {
        let does_the_same = later.effect == failed.effect || later.effect.writes() && shares_a_noun;
        return names_it
            && (does_the_same || matches!(later.effect, Effect::Runs | Effect::Unknown));
    }
    let is_search =
        LOOKUP.names(&later.call.name) && asked.contains(' ') && !subjects.contains(&asked);
    !later.effect.writes()
        && (shares_a_noun && (names_it || failed.outcome != Outcome::Failed(Cause::Outage))
            || names_it && is_search)
}
