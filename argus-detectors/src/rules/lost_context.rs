use std::ops::Range;

use argus_core::{Call, Category, Finding, Message, Part, Role, Rule, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::conversation::{Check, Log, Report, speaker};

pub(super) static RULE: Rule = Rule::new(
    "lost_context",
    Category::Contract,
    "A trimmed or summarised history loses the task, or orphans a result",
    "Fires when an agent in mid-task is given a history that no longer has the user's request, \
     nor a summary that mentions it, or that has a tool's result without the call that asked for \
     it. Dropping old turns is fine.\n\n\
     Trim whole turns, keep the latest request, and check that the summary was really written.",
);

/// How many of a request's words a summary has to keep. A shorter word says little.
const SHORTEST_WORD: usize = 4;

/// An agent and a node.
type Caller = (Option<String>, Option<String>);

#[derive(Default)]
pub(super) struct LostContext {
    /// What each one's last call was given, and its reply.
    last: FxHashMap<Caller, (Vec<Range<u32>>, Option<u32>)>,
    has_alarm: bool,
}

fn is_extension(before: &[Range<u32>], now: &[Range<u32>]) -> bool {
    let Some((last, rest)) = before.split_last() else { return false };
    now.starts_with(rest)
        && now
            .get(rest.len())
            .is_some_and(|range| range.start == last.start && range.end >= last.end)
}

impl Check for LostContext {
    fn on_model_call(&mut self, log: &Log, call: &Call, report: &mut Report<'_>) {
        let last = self
            .last
            .insert((call.agent.clone(), call.node.clone()), (call.given.clone(), call.reply));
        // A provider refuses an orphan, however old.
        let was_refused = call.error.is_some();
        let last = last.or_else(|| was_refused.then(Default::default));
        let Some((before, reply)) =
            last.filter(|(before, _)| !self.has_alarm && !is_extension(before, &call.given))
        else {
            return;
        };
        let messages = |ranges: &[Range<u32>]| -> Vec<&Message> {
            ranges
                .iter()
                .flat_map(Range::clone)
                .filter_map(|index| log.message(Some(index)))
                .collect()
        };
        let given = messages(&call.given);
        let who = speaker(call.agent.as_deref(), call.node.as_deref());
        // Only an agent that goes on with its own last call is in mid-task.
        let is_mid_task = log.message(reply).is_some_and(Message::asks_for_tools)
            && given
                .iter()
                .any(|message| message.role == Role::Tool && Some(message.index) > reply);
        let found = match orphan(&given) {
            Some(orphan) if is_mid_task || was_refused => Some((
                format!("{who} was given a tool's result without the call that asked for it."),
                Some(orphan),
            )),
            _ if is_mid_task => lost_task(&messages(&before), &given).map(|(task, summary)| {
                (
                    format!(
                        "{who} was given a history that had lost the request {}.",
                        task.text().brief()
                    ),
                    summary,
                )
            }),
            _ => None,
        };
        if let Some((message, stand_in)) = found {
            self.has_alarm = true;
            let finding = RULE.finding(Severity::Warning, message).on_call(call);
            // A node that wrote the summary is at fault, and not the model that was given it.
            let written =
                stand_in.filter(|message| message.role != Role::Tool && message.step.is_some());
            let finding = written.into_iter().fold(finding, Finding::on_message);
            report.raise(finding.with_evidence(Finding::HISTORY_OF, call.step.unwrap_or_default()));
        }
    }
}

fn orphan<'a>(given: &[&'a Message]) -> Option<&'a Message> {
    // With `previous_response_id` and the like, a request holds nothing but the new results.
    let is_whole = given.iter().any(|message| message.role != Role::Tool) || given.len() > 1;
    let asked: FxHashSet<&str> =
        given.iter().flat_map(|message| message.tool_calls()).map(|(id, ..)| id).collect();
    let is_orphan = |part: &Part| matches!(part, Part::ToolResult { id, .. } if !id.is_empty() && !asked.contains(&**id) && !asked.contains(""));
    given.iter().copied().find(|message| is_whole && message.parts.iter().any(is_orphan))
}

/// The request that is gone, and the message that stands in its place.
fn lost_task<'a>(
    before: &[&'a Message],
    given: &[&'a Message],
) -> Option<(&'a Message, Option<&'a Message>)> {
    let task = *before.iter().rfind(|message| message.role == Role::User)?;
    if given.iter().any(|message| message.index == task.index) {
        return None;
    }
    let known: FxHashSet<u32> = before.iter().map(|message| message.index).collect();
    let is_prompt = |message: &&&Message| message.role != Role::Tool && !message.asks_for_tools();
    let words = |message: &Message| -> Vec<String> {
        let text = message.text().to_string().to_lowercase();
        let all = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.chars().count() >= SHORTEST_WORD);
        all.map(|word| word.chars().take(5).collect()).collect()
    };
    let kept: FxHashSet<String> = given
        .iter()
        .filter(is_prompt)
        .filter(|message| !known.contains(&message.index))
        .flat_map(|message| words(message))
        .collect();
    let wanted: FxHashSet<String> = words(task).into_iter().collect();
    let shared = wanted.intersection(&kept).count();
    let is_summarised = shared >= 2.min(wanted.len().div_ceil(4)) || kept.len() > 40;
    let summary =
        given.iter().filter(is_prompt).copied().rfind(|message| !known.contains(&message.index));
    (!is_summarised).then_some((task, summary))
}
