use argus_core::{Category, Finding, Rule, Severity, Value};
use rustc_hash::FxHashSet;

use crate::conversation::{Check, Log, Report, ToolUse, Turn, makes_up_for, speaker};
use crate::heuristics::names::{CHOSEN_BY_CALLER, IDENTIFIERS, RESERVES, words};
use crate::heuristics::outcome::Outcome;
use crate::heuristics::tool::{Effect, own_name};

pub(super) static RULE: Rule = Rule::new(
    "invented_id",
    Category::Content,
    "A call uses an id or an address that nothing supplied",
    "Fires when a change goes through with an id or an email address that occurs in no prompt and \
     no earlier result, or that is one character away from one that does. It also fires when such \
     a call fails or finds nothing and is not tried again with a real one. Other arguments can be \
     worked out, and do not count. Neither does the id of something that the call itself creates.\n\n\
     Give the agent a tool to look the id up, and tell it never to guess one.",
);

const REACH: usize = 200;

#[derive(Default)]
pub(super) struct InventedId {
    /// An error that repeats a made-up id does not supply it.
    invented: FxHashSet<String>,
    /// Guesses in this turn that came to nothing, each with the position of its call.
    failed: Vec<(Finding, usize)>,
    /// This turn's alarm, which stands for its later guesses too.
    alarm: Option<Finding>,
}

fn is_address(text: &str) -> bool {
    text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
        && !text.contains(['/', ':'])
}

/// The ids and addresses among some arguments, with their keys.
fn identifiers<'a>(key: &'a str, value: &'a Value, found: &mut Vec<(&'a str, String)>) {
    value.items().for_each(|item| identifiers(key, item, found));
    value.entries().for_each(|(key, child)| identifiers(key, child, found));
    if value.as_str().is_some() || value.as_i64().is_some() {
        let text = if value.len() <= 100 { value.to_string() } else { String::new() };
        let is_id = words(key).last().is_some_and(|word| IDENTIFIERS.has(word));
        let is_telling =
            text.len() >= 3 && (text.contains(|c: char| c.is_ascii_digit()) || text.contains('_'));
        if !text.contains(' ') && (is_id && is_telling || is_address(&text)) {
            found.push((key, text));
        }
    }
}

/// Whether `key` is the id that the call gives to what it makes, or to itself.
fn is_own_id(used: &ToolUse, key: &str) -> bool {
    let mut about = words(key).filter(|word| !IDENTIFIERS.has(word)).peekable();
    let is_new = |word: &str| {
        CHOSEN_BY_CALLER.has(word)
            || used.effect == Effect::Creates
                && !RESERVES.names(own_name(&used.call.name))
                && words(own_name(&used.call.name)).any(|own| own.eq_ignore_ascii_case(word))
    };
    about.peek().is_none() && used.effect != Effect::Reads || about.any(is_new)
}

impl Check for InventedId {
    fn on_tool_call(&mut self, log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        if log.has_gaps
            || used.call.step.is_none()
            || used.call.asked_by.is_none()
            || used.effect == Effect::Runs
        {
            return;
        }
        // A look-up that finds its guess has shown that it is real.
        if !used.effect.writes() && used.worked() {
            return;
        }
        let mut found = Vec::new();
        identifiers("", &used.call.arguments, &mut found);
        let Some((key, id)) = found.into_iter().find(|(key, id)| {
            (is_address(id) || !is_own_id(used, key))
                && (self.invented.contains(id) || !log.supplied.has(id, used.asked_at))
        }) else {
            return;
        };
        let asker = log.message(used.call.asked_by);
        let who =
            speaker(used.call.agent.as_deref(), asker.and_then(|asker| asker.node.as_deref()));
        let source = match log.supplied.near(&id) {
            Some(near) => format!("where it was given {near}"),
            None => "which nothing had supplied".to_owned(),
        };
        let result = match used.outcome {
            Outcome::Empty => "It found nothing".to_owned(),
            Outcome::Failed(_) => format!("It failed with {}", used.said()),
            Outcome::Declined => return,
            _ => "The change went through".to_owned(),
        };
        let message =
            format!("{who} called `{}` with the `{key}` {id}, {source}. {result}.", used.call.name);
        let finding = used.place(RULE.finding(Severity::Critical, message));
        let asked_by = used.call.asked_by.map_or(Value::NULL, Value::from);
        let finding = finding.with_evidence(Finding::MESSAGE, asked_by).on_field(key);
        self.invented.insert(id);
        if !matches!(used.outcome, Outcome::Worked | Outcome::Pending) {
            self.failed.push((finding, log.uses.len() - 1));
        } else if let Some(alarm) = &self.alarm {
            report.cover(alarm, used.call.index);
        } else {
            report.raise(self.alarm.insert(finding).clone());
        }
    }

    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let failed = std::mem::take(&mut self.failed);
        if let Some(alarm) = self.alarm.take() {
            return failed
                .iter()
                .for_each(|(_, at)| report.cover(&alarm, log.uses[*at].call.index));
        }
        // With its user there to ask, the agent can still get the real one.
        if turn.ending.is_none() || !turn.is_whole() {
            return;
        }
        let stands = |(_, at): &&(Finding, usize)| {
            !log.uses[at + 1..]
                .iter()
                .take(REACH)
                .any(|later| makes_up_for(log, later, &log.uses[*at]))
        };
        if let Some((finding, _)) = failed.iter().take(REACH).find(stands) {
            report.raise(finding.clone().with_severity(Severity::Warning));
            failed.iter().for_each(|(_, at)| report.cover(finding, log.uses[*at].call.index));
        }
    }
}
