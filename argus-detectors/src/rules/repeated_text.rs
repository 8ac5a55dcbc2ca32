use argus_core::{Category, Rule, Severity, excerpt};

use crate::conversation::{Check, Log, Report, Turn};
use crate::heuristics::{phrases, tail};

pub(super) static RULE: Rule = Rule::new(
    "repeated_text",
    Category::Content,
    "The answer is one passage, again and again",
    "Fires when the end of an answer is mostly the same words repeated, at least eight times in a \
     row. Rows of a table that differ in any cell are no repetition, and neither is a rule of \
     dashes.\n\n\
     Set a penalty for repetition or a higher temperature, and cap the reply's length.",
);

const FEWEST_REPEATS: usize = 8;
const FEWEST_WORDS: usize = 40;
const LONGEST_PASSAGE: usize = 150;

#[derive(Default)]
pub(super) struct RepeatedText;

impl Check for RepeatedText {
    fn on_turn(&mut self, log: &Log, turn: &Turn<'_>, report: &mut Report<'_>) {
        let Some(answer) =
            turn.answer.filter(|answer| turn.is_whole() && answer.text().len() > 200)
        else {
            return;
        };
        let words: Vec<&str> = tail(answer.text(), 16_000).split_whitespace().collect();
        let Some(passage) =
            repeated_passage(&words).filter(|_| !phrases::asks_for_repetition(&log.request()))
        else {
            return;
        };
        let message = format!(
            "{} repeated one passage over and over: {}.",
            answer.speaker(),
            answer.quoted()
        );
        let finding = RULE
            .finding(Severity::Critical, message)
            .with_evidence("passage", excerpt(&passage.join(" "), 100));
        report.raise(answer.place(finding));
    }
}

/// The passage that fills at least half of `words` in one unbroken run.
fn repeated_passage<'a>(words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    (1..=LONGEST_PASSAGE.min(words.len() / FEWEST_REPEATS)).find_map(|period| {
        let needed = (period * FEWEST_REPEATS).max(FEWEST_WORDS).max(words.len() / 2) - period;
        let mut run = 0;
        let end = (period..words.len()).find(|at| {
            run = if words[*at] == words[at - period] { run + 1 } else { 0 };
            run >= needed
        })?;
        Some(&words[end + 1 - period..=end])
            .filter(|passage| passage.iter().any(|word| word.contains(char::is_alphabetic)))
    })
}
