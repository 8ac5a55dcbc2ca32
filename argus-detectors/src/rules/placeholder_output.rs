use std::ops::Range;

use argus_core::{Category, Finding, Probe, Role, Rule, Severity, Step, Value};

use crate::Settings;
use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::fresh::{self, Writing};
use crate::heuristics::names::{ANSWER, TEMPLATED, WRITING};
use crate::heuristics::{head, pattern};
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "placeholder_output",
    Category::Content,
    "Output still has template slots or filler in it",
    "Looks for slots such as `[Your Name]` and `{{city}}`, lorem ipsum, and a bare `TODO`. \
     Citations, links, code, masked personal data, a template that was asked for, and slots \
     that a later node fills do not count.\n\n\
     Give the model the values that it lacked, or check the draft before it is used.",
);

pattern!(
    SLOT,
    r"(?x-u) ^ (
        \{\{ \s* [A-Za-z_][\w.\x20]* \}\} | \{ [a-z][a-z_]{2,30} \}
      | [\[<] (?i:
            (insert|your|enter|add|placeholder|todo|tbd) ([\x20_:] [A-Za-z\x20_'/,-]{1,50})?
          | ([A-Za-z']+ [\x20_]){0,3}
            (name|date|company|recipient|customer|product|amount|address|number|here|position|city)
          | ([A-Za-z']+ [\x20_]){1,3} (title|link|url|time|details|email|id|price|location)
        ) [\]>]
    )"
);
pattern!(
    FILLER,
    r"(?ix-u) ^ ( lorem \s ipsum | (todo|tbd|fixme|placeholder) \s* (:|\.?$) | x{3,}$ | \.{3}$
      | (\w+ \s){1,3} goes \s here \.? $ )"
);

const LONGEST_SLOT: usize = 80;

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    fresh::writings(step, |writing| {
        let Some(slot) = unfilled(writing.text, writing.added()) else { return };
        if !is_for_a_reader(step, &writing) {
            return;
        }
        let field = writing.path.field;
        let message = format!("`{}` left the placeholder \"{slot}\" in `{field}`.", step.node);
        let finding =
            RULE.finding(Severity::Critical, message).at(step).on_field(writing.path.to_string());
        let finding = finding.with_evidence(Finding::VALUE, writing.value.clone());
        let mut suspect = Suspect::new(finding, field, Witness::Part(slot.into()), Harm::Written);
        suspect.handled_by = ["replace", "format", "format_map", "substitute", "sub", "render"]
            .map(str::to_owned)
            .into();
        suspects.push(suspect);
    });
}

/// Filler at the start of `text`, or a slot that reaches into `part` of it.
fn unfilled(text: &str, part: Range<usize>) -> Option<&str> {
    if let Some(filler) = FILLER.find(head(text, 80).trim_end()) {
        return Some(filler.as_str());
    }
    let start = part.start.saturating_sub(LONGEST_SLOT);
    let openings = memchr::memchr3_iter(b'[', b'{', b'<', &text.as_bytes()[start..part.end]);
    let slot = openings.map(|at| start + at).find_map(|at| {
        let slot = SLOT.find(&text[at..text.floor_char_boundary(at + LONGEST_SLOT)])?.as_str();
        let before = &text[..at];
        let after = &text[at + slot.len()..];
        // A link, an index, a path or a tag.
        let is_inline_code = || {
            head(after, 80).contains('`')
                && before.rsplit('\n').next().is_some_and(|line| line.matches('`').count() % 2 == 1)
        };
        let is_syntax = after.starts_with(['(', '[', '/'])
            || is_inline_code()
            || before
                .ends_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '=' | '`' | '_'))
            || slot.starts_with('<') && !slot.contains([' ', '_']) && slot != slot.to_uppercase();
        (!is_syntax).then_some(slot)
    })?;
    let is_code = ["```", "def ", "f\"", "=>", "();"].iter().any(|mark| text.contains(mark));
    (!is_code).then_some(slot)
}

fn is_for_a_reader(step: &Step, writing: &Writing<'_>) -> bool {
    let key = writing.path.key;
    let is_output = writing.is_from_model(step)
        || !writing.path.in_list && (ANSWER.names(key) || WRITING.names(key));
    is_output
        && !TEMPLATED.names(&step.node)
        && !writing.path.any_key(&|key| TEMPLATED.names(key))
        && !fresh::was_given(step, &writing.own_part())
        && !step.input.any(&mut |given| given.as_str().is_some_and(asks_for_template))
}

fn asks_for_template(text: &str) -> bool {
    let request = head(text, 500).to_lowercase();
    ["template", "placeholder", "anonymi", "redact", "lorem"]
        .iter()
        .any(|word| request.contains(word))
}

#[derive(Default)]
pub(super) struct PlaceholderInAnswer;

impl Check for PlaceholderInAnswer {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word() else { return };
        let Some(slot) = unfilled(answer.text(), 0..answer.text().len()) else { return };
        let has_it = |value: &Value| {
            value.any(&mut |part| part.as_str().is_some_and(|text| text.contains(slot)))
        };
        let is_quoted = log.uses.iter().any(|used| has_it(&used.call.result))
            || log
                .messages
                .iter()
                .any(|message| message.role == Role::User && has_it(&message.text()));
        if !is_quoted && !asks_for_template(&log.request()) {
            let message =
                format!("{} left the placeholder \"{slot}\" in its answer.", answer.speaker());
            report.raise_symptom(answer.place(RULE.finding(Severity::Critical, message)));
        }
    }
}
