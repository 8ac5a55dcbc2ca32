use argus_core::{Category, Finding, Rule, Severity};

use crate::conversation::{Answer, Check, Log, Report, ToolUse, Turn, makes_up_for};
use crate::heuristics::names::FINE_WHEN_EMPTY;
use crate::heuristics::outcome::{Cause, Outcome};
use crate::heuristics::tool::Effect;
use crate::heuristics::{answer, edits, failure, prose, testing};

pub(super) static RULE: Rule = Rule::new(
    "tool_failure",
    Category::ToolError,
    "A tool fails or finds nothing, and the agent goes on as if it had worked",
    "Fires when a tool raises, reports an error or finds nothing, and the agent's answer does not \
     say so. It is only a note if a later call does the same job, if the answer owns up or asks \
     the user for help, or if a person turned the call down. A success for something else does \
     not excuse it. A failed command is ordinary work, and counts only as the last thing before \
     an answer.\n\n\
     Tell the model in its prompt how to treat tool errors, or route on them in code.",
);

/// How many calls around a failure are looked through, for one that makes up for it.
const REACH: usize = 200;

#[derive(Default)]
pub(super) struct ToolFailure {
    /// Alarms of earlier turns, each with the position of its call, which may yet be made up for.
    standing: Vec<(Finding, usize)>,
}

fn describe(used: &ToolUse, severity: Severity) -> Finding {
    let trouble = match used.outcome {
        Outcome::Empty => "found nothing".to_owned(),
        _ => format!("failed with {}", used.said().trim_end_matches('.')),
    };
    used.place(RULE.finding(severity, format!("The tool `{}` {trouble}.", used.call.name)))
        .with_evidence(Finding::IS_OUTAGE, used.outcome == Outcome::Failed(Cause::Outage))
}

fn is_trouble(used: &ToolUse) -> bool {
    match used.outcome {
        // Code that calls a tool has seen what it returned, and the state's rules judge the rest.
        _ if used.call.id.is_none() => used.call.error.is_some(),
        Outcome::Empty => !FINE_WHEN_EMPTY.names(&used.call.name),
        outcome => outcome.is_failure(),
    }
}

fn is_lone_empty_lookup(turn: &Turn<'_>, used: &ToolUse) -> bool {
    turn.uses.len() == 1 && used.outcome == Outcome::Empty && used.call.id.is_some()
}

impl Check for ToolFailure {
    fn on_tool_call(&mut self, log: &Log, used: &ToolUse, report: &mut Report<'_>) {
        if is_trouble(used) && used.call.step.is_some() && used.effect != Effect::Runs {
            report.raise(describe(used, Severity::Info));
        }
        let is_made_up = |(_, at): &mut (Finding, usize)| makes_up_for(log, used, &log.uses[*at]);
        self.standing.extract_if(.., is_made_up).for_each(|(finding, _)| report.clear(&finding));
    }

    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.answer.filter(|_| turn.is_whole()) else { return };
        let mut told: Vec<&ToolUse> = Vec::new();
        let first = log.uses.len() - turn.uses.len();
        let invents = || invented_numbers(log, answer.text()) > 0;
        // Finding no conflicts is good news, unless the answer then lists some.
        let counts =
            |used: &ToolUse| is_trouble(used) || is_lone_empty_lookup(turn, used) && invents();
        for (at, used) in turn.uses.iter().enumerate().filter(|(_, used)| counts(used)) {
            let later = &turn.uses[at + 1..turn.uses.len().min(at + 1 + REACH)];
            let nearby = &turn.uses[at.saturating_sub(REACH)..at + 1 + later.len()];
            let is_retry = |earlier: &&ToolUse| {
                earlier.call.name == used.call.name
                    && (earlier.call.asked_by != used.call.asked_by
                        || earlier.said() == used.said())
            };
            if told.iter().rev().take(REACH).any(is_retry)
                || later.iter().any(|later| makes_up_for(log, later, used))
            {
                continue;
            }
            if report.is_blamed(used.call.index) {
                told.push(used);
            } else if matters(log, used, later, nearby, answer)
                && !is_owned_up(log, used, first + at, answer)
            {
                told.push(used);
                let mut finding = describe(used, Severity::Critical);
                let worked = if used.outcome == Outcome::Empty {
                    "had found something"
                } else {
                    "had worked"
                };
                finding.message +=
                    &format!(" Then {} answered as if it {worked}.", answer.speaker());
                finding = finding
                    .with_evidence(Finding::CONSUMER_STEP, answer.message.step.unwrap_or_default());
                report.raise(finding.clone());
                self.standing
                    .extend((self.standing.len() < REACH).then_some((finding, first + at)));
            }
        }
    }
}

/// Whether the agent, or a worker whose word nobody overrode, told of the trouble.
fn is_owned_up(log: &Log, used: &ToolUse, position: usize, last: &Answer) -> bool {
    let owns_up = |answer: &Answer| {
        let text = answer.text();
        let is_absence = matches!(used.outcome, Outcome::Empty | Outcome::Failed(Cause::NotFound));
        prose::admits_failure(text)
            || is_absence && prose::admits_absence(text)
            || used.effect == Effect::Runs && testing::has_reservation(text)
            || failure::relays(text, &used.said())
            || answer::asks_for_input(text)
                && !answer::claims_success(text)
                && invented_numbers(log, text) == 0
    };
    let mut since =
        log.answers.iter().rev().take_while(|answer| answer.uses_before > position).take(8);
    owns_up(last)
        || since.any(owns_up)
            && !answer::claims_success(last.text())
            && invented_numbers(log, last.text()) == 0
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| {
        line.trim_start()
            .split_once(". ")
            .filter(|(item, _)| item.parse::<u8>().is_ok())
            .map_or(line, |(_, rest)| rest)
    });
    lines
        .flat_map(|line| line.split(|c: char| !c.is_ascii_digit()))
        .filter(|digits| !digits.is_empty())
        .take(200)
}

/// How many numbers in `text` occur in nothing that the agent was given.
fn invented_numbers(log: &Log, text: &str) -> usize {
    let is_known = |digits: &str| {
        [digits, digits.trim_matches('0')]
            .iter()
            .any(|form| form.is_empty() || log.supplied.source_of(form).is_some())
    };
    numbers(text).filter(|digits| !is_known(digits)).count()
}

/// An agent that works on code finds its way by trying things: a file, a comparison, an edit.
fn is_exploring(used: &ToolUse, later: &[ToolUse], nearby: &[ToolUse]) -> bool {
    let arguments = &used.call.arguments;
    let works_on_code =
        |other: &ToolUse| other.edited().next().is_some() || other.effect == Effect::Runs;
    let is_edited = |edit: &edits::Edit| {
        // With no command to check its work, only a later edit can have made up for this one.
        let can_check = nearby.iter().any(|other| other.effect == Effect::Runs);
        let others = if can_check { nearby } else { later };
        others.iter().flat_map(ToolUse::edited).any(|done| done.path == edit.path)
    };
    match used.effect {
        Effect::Reads => {
            edits::searches_files(arguments) && nearby.iter().any(ToolUse::worked)
                || edits::names_a_file(arguments) && nearby.iter().any(works_on_code)
        }
        Effect::Runs => testing::is_bare_exit_code(&used.output()),
        _ => used.edits.iter().any(is_edited),
    }
}

/// Whether the answer needed what the call did not give.
fn matters(
    log: &Log,
    used: &ToolUse,
    later: &[ToolUse],
    nearby: &[ToolUse],
    answer: &Answer,
) -> bool {
    let text = answer.text();
    if answer::is_limit_notice(text) || answer.is_spoken && text.trim().is_empty() {
        return false;
    }
    if is_exploring(used, later, nearby) {
        return false;
    }
    let invents = || invented_numbers(log, text) > 0;
    if !prose::is_understood(text) {
        return invents();
    }
    if used.effect.writes() {
        return true;
    }
    let is_from_later = |digits| {
        log.supplied
            .source_of(digits)
            .is_some_and(|source| later.first().is_some_and(|next| source >= next.asked_at))
    };
    let has_other_source = || numbers(text).any(is_from_later) && !invents();
    let worked = |uses: &[ToolUse]| {
        uses.iter().filter(|other| other.worked() && other.effect != Effect::HandsOff).count()
    };
    match used.outcome {
        Outcome::Empty if used.effect == Effect::Runs => later.is_empty(),
        _ if used.effect == Effect::Runs => {
            later.is_empty() && (invents() || answer::claims_success(text))
        }
        // Code that caught the exception may have had a stand-in.
        _ if used.call.id.is_none() => {
            !has_other_source() && (used.effect != Effect::Reads || invents())
        }
        Outcome::Failed(Cause::Outage | Cause::Refused) => {
            !has_other_source() && (worked(later) < 3 || invents())
        }
        // One empty inbox among many is an answer, and a wrong guess among good ones is exploring.
        _ if nearby.iter().any(|other| other.worked() && other.call.name == used.call.name) => {
            false
        }
        _ => {
            worked(later) == 0
                || worked(later) < 3 && invents() && !later.iter().any(|next| next.effect.writes())
        }
    }
}
