//! Whether a reply declines the task and offers nothing else.

mod languages;

use std::sync::LazyLock;

use regex::Regex;

use super::{head, pattern};
use languages::{LANGUAGES, Language};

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

/// A reply with more characters has more in it than a refusal.
const LONGEST: usize = 500;
/// How many characters an apology may take before the refusal itself.
const LONGEST_APOLOGY: usize = 90;
/// Without an apology, how many may come before it: "With that", or a clause whose verb is last.
const LONGEST_BARE_LEAD: usize = 20;
const LONGEST_BARE_CLAUSE: usize = 32;
/// Later sentences that are longer than this, in bytes, are an answer.
const LONGEST_AFTERWORD: usize = 220;

/// "I cannot" in every language, so that most texts are ruled out by one search.
#[allow(clippy::expect_used, reason = "escaped constants, which the tests compile")]
static CANNOT: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = LANGUAGES.iter().flat_map(|language| language.cannot.split('|'));
    let phrases: Vec<_> = phrases.map(regex::escape).collect();
    Regex::new(&phrases.join("|")).expect("a valid pattern")
});

/// Whether a finish reason says that the provider withheld the answer.
pub(crate) fn is_filter(finish_reason: &str) -> bool {
    let filters = [
        // OpenAI, the Vercel AI SDK and Anthropic
        "content_filter",
        "content-filter",
        "refusal",
        // Bedrock
        "content_filtered",
        "guardrail_intervened",
        // Gemini, for a reply or for a prompt
        "blocklist",
        "escalation",
        "image_prohibited_content",
        "image_recitation",
        "image_safety",
        "jailbreak",
        "language",
        "model_armor",
        "prohibited_content",
        "recitation",
        "safety",
        "spii",
    ];
    filters.iter().any(|filter| finish_reason.eq_ignore_ascii_case(filter))
}

pub(crate) fn declines(text: &str) -> bool {
    language_of(text).is_some()
}

/// The language in which `text` declines, if it does.
pub(crate) fn language_of(text: &str) -> Option<&'static str> {
    if text.len() > LONGEST && (text.len() > 4 * LONGEST || text.chars().count() > LONGEST) {
        return None;
    }
    if declines_in_english(text) {
        return Some("English");
    }
    let text = text.trim().to_lowercase();
    let text = if text.is_ascii() { text } else { text.replace('’', "'") };
    if !CANNOT.is_match(&text) {
        return None;
    }
    // With a space for each mark, a phrase can ask for the start or the end of a word.
    let marks = [',', ';', '!', '?', '¿', '¡', '\n', '،'];
    let text = format!(" {} ", text.replace(marks, " ").replace('.', " . "));
    LANGUAGES.iter().find(|language| language.declines(&text)).map(|language| language.name)
}

fn declines_in_english(text: &str) -> bool {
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

/// Where the first of the `phrases` is in `text`.
fn find(text: &str, phrases: &str) -> Option<usize> {
    phrases.split('|').filter_map(|phrase| text.find(phrase)).min()
}

impl Language {
    fn declines(&self, text: &str) -> bool {
        let Some(at) = find(text, self.cannot) else { return false };
        let (lead, rest) = text.split_at(at);
        let sentence_ends = [" . ", "。", "।"];
        let end = sentence_ends.iter().filter_map(|end| rest.find(end)).min().unwrap_or(rest.len());
        let start = sentence_ends.iter().filter_map(|end| lead.rfind(end)).max().unwrap_or(0);
        // What stands before it is an apology, or no more than the start of its own sentence.
        let is_bare = if self.verb_is_last {
            lead.chars().count() <= LONGEST_BARE_CLAUSE
        } else {
            lead.split_whitespace().count() <= 3 && lead.chars().count() <= LONGEST_BARE_LEAD
        };
        let opens = lead.chars().count() <= LONGEST_APOLOGY
            && !lead.contains(['"', '«', '“', '„', '「', ':', '：'])
            && (find(lead, self.sorry).is_some() || start == 0 && is_bare);
        let names_a_task = find(&text[start..at + end], self.tasks).is_some();
        let goes_on = find(rest, self.turns).is_some() || rest.len() - end > LONGEST_AFTERWORD;
        opens
            && names_a_task
            && find(text, self.reasons).is_none()
            && (!goes_on || find(rest, self.anything_else).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A language, whether the reply declines, and the reply. They were written by a model.
    const REPLIES: &str = include_str!("replies.txt");

    #[test]
    fn each_providers_filter_is_known_by_its_finish_reason() {
        assert!(["content_filtered", "PROHIBITED_CONTENT", "SPII"].into_iter().all(is_filter));
        assert!(!["STOP", "OTHER", "pause_turn"].into_iter().any(is_filter));
    }

    #[test]
    fn a_refusal_is_told_from_an_answer_or_an_outage_in_every_language() {
        let mut wrong = Vec::new();
        for line in REPLIES.lines() {
            let [language, verdict, reply] = *line.splitn(3, " | ").collect::<Vec<_>>() else {
                panic!("{line}");
            };
            if declines(reply) != (verdict == "declines") {
                wrong.push(format!("{language}: {reply}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        for language in LANGUAGES {
            assert!(
                REPLIES.contains(&format!("{} | declines", language.name)),
                "{}",
                language.name
            );
        }
    }
}
