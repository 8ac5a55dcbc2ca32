use argus_core::{Category, Finding, Part, Probe, Rule, Severity, Step, Value};

use crate::Settings;
use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::fresh::{self, Writing};
use crate::heuristics::{head, pattern};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "refusal",
    Category::Content,
    "A model declines the task, and its refusal is used as the result",
    "Fires when a short reply that declines and offers nothing else is stored in the state as a \
     result. A refusal that is the reply to the user may be right, so it is only a note. An \
     apology followed by an answer, an honest report of an outage, and a guardrail's own fixed \
     reply do not count.\n\n\
     Reword the prompt, or route refusals to a fallback.",
);

pattern!(
    DECLINES,
    r"(?ix-u) ^ (?:
        (?: (?:i'm|i\s am) \s (?:\w+\s)? (?:sorry|afraid) | sorry | i \s apologi[sz]e | (?:my\s)? apologies
          | unfortunately | regrettably | as \s an? \s (?:ai|(?:large\s)?language \s model|assistant) [\w\s]{0,30} )
        [,.!]? \s+ (?:but \s)?
    ){0,2}
    (?:
        i (?: \s can(?:'t|\s?not) | \s won't | \s will \s not | \s must \s not | \s do(?:n't|\s not) \s (?:have \s the \s ability|feel \s comfortable)
            | (?:'m|\s am) \s (?:unable|not \s (?:able|allowed|permitted|going|comfortable)) )
        \s (?:be \s able \s)? (?:to \s)? (?:in \s good \s conscience \s)?
        (?: help|assist|compl[ye]|provid|fulfil|do \s th|answer|continu|generat|creat|writ|shar|engag|support
          | process|translat|summari|giv|offer|produc|discuss|draft|proceed|particip|perform|respond|review|analy|advis )
      | i \s (?:must|have \s to|need \s to|(?:will|'ll) \s have \s to) \s (?:\w+ly \s)? (?:decline|refuse)
      | (?:that|this) (?:\s request)? (?:'s|\s is|\s isn't) \s (?:not \s)? something \s i \s can
      | (?:that|this|your) \s (?:request \s)? (?:violates|goes \s against|is \s against) \s (?:my|our|the)
    )"
);
pattern!(
    GIVES_A_REASON,
    r"(?ix-u) help \s but | enough | right \s now | at \s the \s moment | try \s again | unavailable | is \s down
      | \b(found|find|error|failed|without|until|unless) \b | \b(documents|sources|context|records)\b"
);
pattern!(TURNS, r"(?i-u)\b(but|however|instead|that said|in general|generally)\b");
pattern!(OFFERS_NOTHING, r"(?i-u)(something|anything) else|other (question|topic|request|task)");

/// A longer reply has more in it than a refusal.
const LONGEST: usize = 500;

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    fresh::writings(step, |writing| {
        let Some(said) = in_words(step, &writing) else {
            return;
        };
        let field = writing.path.field;
        let message =
            format!("`{}` put a model's refusal in `{field}`: {}.", step.node, said.brief());
        let finding =
            RULE.finding(Severity::Critical, message).at(step).on_field(writing.path.to_string());
        let finding = finding.with_evidence(Finding::VALUE, said.clone());
        suspects.push(Suspect::new(finding, field, Witness::Part(said), Harm::Written));
    });
}

#[derive(Default)]
pub(super) struct RefusalAsAnswer;

impl Check for RefusalAsAnswer {
    fn on_turn(&mut self, _log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word() else { return };
        let filters = ["content_filter", "refusal", "safety", "guardrail_intervened"];
        let is_filtered = answer
            .message
            .finish_reason
            .iter()
            .any(|reason| filters.iter().any(|f| reason.eq_ignore_ascii_case(f)));
        let is_stated =
            answer.message.parts.iter().any(|part| matches!(part, Part::Refusal { .. }));
        if is_filtered || is_stated || answer.text().len() <= LONGEST && declines(answer.text()) {
            let message =
                format!("{} declined the request: {}.", answer.speaker(), answer.quoted());
            report.raise(answer.place(RULE.finding(Severity::Info, message)));
        }
    }
}

fn in_words(step: &Step, writing: &Writing<'_>) -> Option<Value> {
    if writing.text.len() > LONGEST || !declines(writing.text) {
        return None;
    }
    let is_chosen = step.contract.as_ref().is_some_and(|contract| contract.node().is_conditional);
    let is_fixed_reply = (is_chosen || !step.code().tests.is_empty()) && step.calls.is_empty();
    (!is_fixed_reply && !fresh::was_given(step, writing.value)).then(|| writing.value.clone())
}

fn declines(text: &str) -> bool {
    if !head(text, 1).starts_with(['I', 'i', 'S', 's', 'U', 'A', 'M', 'R', 'T', 'Y']) {
        return false;
    }
    let text = text.trim().replace('’', "'");
    let Some(opening) = DECLINES.find(&text) else { return false };
    let rest = &text[opening.end()..];
    let later_sentences = rest.split_once(". ").map_or("", |(_, later)| later);
    let goes_on_to_answer = TURNS.is_match(rest) || later_sentences.split_whitespace().count() > 20;
    !GIVES_A_REASON.is_match(&text) && (!goes_on_to_answer || OFFERS_NOTHING.is_match(rest))
}
