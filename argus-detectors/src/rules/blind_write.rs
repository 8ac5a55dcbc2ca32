use argus_core::{Category, Finding, Rule, Severity};

use crate::conversation::{Check, Log, Report, ToolUse, Turn};
use crate::heuristics::names::{FINE_WHEN_EMPTY, LISTS_FILES, SCREENING};
use crate::heuristics::outcome::{Outcome, has_more_pages};
use crate::heuristics::tool::Effect;
use crate::heuristics::{answer, edits, phrases, prose};

pub(super) static RULE: Rule = Rule::new(
    "blind_write",
    Category::ToolError,
    "A change goes ahead on an empty look-up, or on one page of several",
    "Fires when every look-up before a change found nothing, or when the user asked about a whole \
     set and the agent acted on a first page without reading the next. Checking that something \
     does not exist before creating it is fine, and so is a search for conflicts that finds none.\n\n\
     Have the agent stop when a look-up is empty, and have the tool return every page or say \
     loudly that there are more.",
);

#[derive(Default)]
pub(super) struct BlindWrite;

impl Check for BlindWrite {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let is_write = |used: &ToolUse| {
            used.effect.writes()
                && used.worked()
                && used.call.step.is_some()
                && used.call.id.is_some()
        };
        let Some(at) = turn.uses.iter().position(is_write) else { return };
        let before = &turn.uses[..at];
        let write = &turn.uses[at];
        let found = on_nothing(before, write).map(|lookup| (lookup, "found nothing"));
        let found = found.or_else(|| {
            Some((
                on_one_page(log, turn, at)?,
                "gave one page of several, and the rest was never read",
            ))
        });
        if let Some((lookup, what)) = found {
            let message = format!(
                "The tool `{}` {what}. Then `{}` went ahead.",
                lookup.call.name, write.call.name
            );
            let finding = lookup.place(RULE.finding(Severity::Warning, message));
            report.raise_symptom(
                finding.with_evidence(Finding::CONSUMER_STEP, write.call.step.unwrap_or_default()),
            );
        }
    }
}

fn on_nothing<'a>(before: &'a [ToolUse], write: &ToolUse) -> Option<&'a ToolUse> {
    let lookup = before
        .iter()
        .rfind(|used| used.effect == Effect::Reads && used.call.asked_by != write.call.asked_by)?;
    // A folder with nothing in it is where an agent's own files start from.
    let lists_files =
        edits::searches_files(&lookup.call.arguments) || LISTS_FILES.names(&lookup.call.name);
    let wants_nothing = lists_files
        || FINE_WHEN_EMPTY.names(&lookup.call.name)
        || SCREENING.names(&lookup.call.name);
    let has_other_source =
        before.iter().any(|used| used.worked() && used.effect != Effect::HandsOff);
    (lookup.outcome == Outcome::Empty
        && write.effect != Effect::Creates
        && !wants_nothing
        && !has_other_source)
        .then_some(lookup)
}

fn on_one_page<'a>(log: &Log, turn: &Turn<'a>, write: usize) -> Option<&'a ToolUse> {
    let answer = turn.answer.filter(|_| turn.is_whole())?;
    let (at, page) = turn.uses[..write]
        .iter()
        .enumerate()
        .rfind(|(_, used)| used.worked() && has_more_pages(&used.call.result))?;
    let is_read_on = turn.uses[at + 1..].iter().any(|used| used.call.name == page.call.name);
    let is_told = prose::admits_failure(answer.text())
        || answer::asks_for_input(answer.text())
        || phrases::mentions_pages(answer.text());
    (!is_read_on && !is_told && answer::asks_about_all(&log.request())).then_some(page)
}
