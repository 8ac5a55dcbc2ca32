use argus_core::{Category, Finding, Probe, Rule, Severity, Step};

use crate::Settings;
use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::fresh::{self, Writing};
use crate::heuristics::json;
use crate::suspects::{Harm, Suspect, Witness, follow};

pub(super) static RULE: Rule = Rule::new(
    "cut_off_output",
    Category::Content,
    "A model's reply stops before its end",
    "Fires when the provider says that the token limit was reached, or when a reply ends inside \
     JSON, a code block or a sentence. A reply that the run continues or asks for again is only \
     noted.\n\n\
     Raise the token limit, or check the finish reason and continue.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    follow(settings, nominate)
}

fn nominate(step: &Step, _: Settings, suspects: &mut Vec<Suspect>) {
    fresh::writings(step, |writing| {
        let Some(how) = how_it_stops(step, &writing) else { return };
        let field = writing.path.field;
        let message = format!("`{}` put a cut-off reply in `{field}`: {how}.", step.node);
        let finding =
            RULE.finding(Severity::Critical, message).at(step).on_field(writing.path.to_string());
        let finding = finding.with_evidence(Finding::VALUE, writing.value.clone());
        let mut suspect = Suspect::new(
            finding,
            field,
            Witness::Whole(step.update.get(field).cloned().unwrap_or_default()),
            Harm::Written,
        );
        if writing.path.in_list {
            suspect.witness = Witness::Part(writing.value.clone());
        }
        suspect.handled_by = ["finish_reason", "stop_reason"].map(str::to_owned).into();
        suspects.push(suspect);
    });
}

const AT_LIMIT: &str = "the model reached its token limit";
const IN_JSON: &str = "it ends inside JSON";

fn is_token_limit(reason: &str) -> bool {
    let limits = [
        "length",
        "max_tokens",
        "max_output_tokens",
        "model_length",
        "model_context_window_exceeded",
        "continuation",
    ];
    limits.iter().any(|limit| reason.eq_ignore_ascii_case(limit))
}

fn how_it_stops(step: &Step, writing: &Writing<'_>) -> Option<&'static str> {
    let text = writing.text.trim();
    if matches!(writing.path.key, "finish_reason" | "stop_reason") {
        return is_token_limit(text).then_some(AT_LIMIT);
    }
    let reason = fresh::last_reply(step).and_then(|call| call.finish_reason.as_deref());
    let is_reply = || writing.is_from_model(step);
    // A limit of one token is a common way to ask for a label.
    if reason.is_some_and(is_token_limit) && text.contains(' ') && is_reply() {
        return Some(AT_LIMIT);
    }
    if json::is_cut_off(text) && (is_reply() || !writing.path.in_list && writing.path.is_top()) {
        return (!fresh::was_given(step, writing.value)).then_some(IN_JSON);
    }
    // Without a finish reason, only the whole of a reply can be judged by how it ends.
    let reply = fresh::last_reply(step)?.result.as_str()?;
    (reason.is_none() && reply.trim() == text).then(|| how_it_ends(text)).flatten()
}

#[derive(Default)]
pub(super) struct CutOffAnswer;

impl Check for CutOffAnswer {
    fn on_turn(&mut self, _log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) = turn.last_word() else { return };
        let text = answer.text().trim();
        let how = match answer.message.finish_reason.as_deref() {
            Some(reason) if is_token_limit(reason) && text.contains(' ') => Some(AT_LIMIT),
            _ if json::is_cut_off(text) => Some(IN_JSON),
            Some(_) => None,
            None => how_it_ends(text),
        };
        if let Some(how) = how {
            let message = format!("The answer of {} is cut off: {how}.", answer.speaker());
            report.raise(answer.place(RULE.finding(Severity::Critical, message)));
        }
    }
}

fn how_it_ends(text: &str) -> Option<&'static str> {
    // A stray fence has no code after it, or none that it opens with a language's name.
    let fences = memchr::memmem::find_iter(text.as_bytes(), "```").count();
    let (_, code) = text.rsplit_once("```").unwrap_or_default();
    let is_open = code.split_once('\n').is_some_and(|(language, code)| {
        !language.contains(' ') && !code.trim().is_empty() && !code.ends_with(['.', '!', '?'])
    });
    if fences % 2 == 1 && is_open {
        return Some("it ends inside a code block");
    }
    let (before, last_word) = text.rsplit_once(' ')?;
    let dangles = matches!(last_word, "the" | "a" | "an" | "and" | "or" | "but" | "because" | "of");
    (dangles && before.len() > 30).then_some("it ends in mid-sentence")
}

#[cfg(test)]
mod tests {
    use super::is_token_limit;

    #[test]
    fn each_providers_limit_is_known_by_its_finish_reason() {
        let limits = ["MAX_TOKENS", "CONTINUATION", "model_context_window_exceeded"];
        assert!(limits.into_iter().all(is_token_limit));
        assert!(!["stop_sequence", "pause_turn"].into_iter().any(is_token_limit));
    }
}
