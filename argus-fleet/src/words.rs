//! The words by which a run is found. Both databases index these, so a search means the same on
//! each, and no character of it is ever syntax.

use argus_core::{Part, Run, Value};
use rustc_hash::FxHashSet;

/// In bytes. A longer word is known by its start.
const LONGEST: usize = 64;
/// Of one run. More would make the index larger than the runs.
const MOST_WORDS: usize = 50_000;
/// In bytes. Base64 or hex of this length is a file, in which nobody looks for a word.
const SHORTEST_BLOB: usize = 500;
/// `look_up` is also a word of its own, so that it does not match "up" and "look" far apart.
const JOINERS: &str = "-_./@:'";

/// These scripts have no spaces, so each character is a word, joined to the next.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

#[derive(Default)]
struct Words {
    found: FxHashSet<String>,
    seen: FxHashSet<usize>,
}

impl Words {
    fn keep(&mut self, word: &str) {
        let word = &word[..word.floor_char_boundary(LONGEST)];
        if self.found.len() < MOST_WORDS && !self.found.contains(word) {
            self.found.insert(word.to_owned());
        }
    }

    fn read(&mut self, text: &str) {
        let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-_".contains(byte);
        let mut read_to = 0;
        let mut at = 0;
        for stretch in text.as_bytes().split(|byte| !is_encoded(byte)) {
            if stretch.len() >= SHORTEST_BLOB {
                self.read_prose(&text[read_to..at]);
                read_to = at + stretch.len();
            }
            at += stretch.len() + 1;
        }
        self.read_prose(&text[read_to..]);
    }

    fn read_prose(&mut self, text: &str) {
        if self.found.len() >= MOST_WORDS {
            return;
        }
        // The word before, if it is joined to this one, and then this one from `start` on.
        let mut pair = String::new();
        let mut start = 0;
        let mut previous = ' ';
        for c in text.chars().chain([' ']) {
            let is_letter = c.is_alphanumeric();
            if pair.len() > start && (!is_letter || stands_alone(c) || stands_alone(previous)) {
                self.keep(&pair[start..]);
                if start > 0 {
                    self.keep(&pair);
                    pair.drain(..start);
                }
                start = pair.len();
            }
            if c.is_ascii_alphanumeric() {
                pair.push(c.to_ascii_lowercase());
            } else if is_letter {
                pair.extend(c.to_lowercase());
            } else if !JOINERS.contains(c) {
                pair.clear();
                start = 0;
            }
            previous = c;
        }
    }

    fn read_value(&mut self, value: &Value) {
        if value.address().is_some_and(|address| !self.seen.insert(address)) {
            return;
        }
        match value.read() {
            // In JSON, a line break or an accent is an escape that would run into its word.
            Some(text) if text.starts_with(['{', '[']) && text.contains('\\') => {
                let data = serde_json::from_str::<Value>(&text).ok();
                let mut inner = Self { found: std::mem::take(&mut self.found), ..Self::default() };
                match &data {
                    Some(data) => inner.read_value(data),
                    None => inner.read(&text),
                }
                self.found = inner.found;
            }
            Some(text) => self.read(&text),
            None if value.as_f64().is_some() => self.read(&value.to_string()),
            None => {
                value.entries().for_each(|(key, _)| self.read(key));
                value.children().for_each(|child| self.read_value(child));
            }
        }
    }
}

/// The words of a search. A run matches if it has them all.
pub fn words_in(text: &str) -> Vec<String> {
    let mut words = Words::default();
    words.read(text);
    words.found.into_iter().collect()
}

/// The words of a run's names, metadata, messages, tool calls, input, output and alarms.
pub fn words_of(run: &Run) -> Vec<String> {
    let mut words = Words::default();
    let summary = &run.summary;
    let cause = summary.forensics.as_ref().and_then(|found| found.root_cause.node.as_ref());
    let alarms = summary.alarms().flat_map(|alarm| [&alarm.kind, &alarm.message]);
    let names = [&summary.id, &summary.graph].into_iter().chain(&summary.thread_id).chain(cause);
    names.chain(&summary.release).chain(alarms).for_each(|text| words.read(text));
    crate::attributes_of(summary).values().for_each(|text| words.read(text));
    for part in run.messages.iter().flat_map(|message| &message.parts) {
        match part {
            Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text } => {
                words.read_value(text);
            }
            Part::ToolCall { name, arguments: data, .. }
            | Part::ToolResult { name, content: data, .. } => {
                words.read(name);
                words.read_value(data);
            }
            _ => {}
        }
    }
    for call in run.calls() {
        words.read(&call.name);
        [&call.arguments, &call.result].into_iter().for_each(|data| words.read_value(data));
    }
    for failure in run.calls().flat_map(|call| &call.error).chain(&run.error) {
        [&failure.class, &failure.message].into_iter().for_each(|text| words.read(text));
    }
    [&run.input, &run.output].into_iter().for_each(|data| words.read_value(data));
    words.found.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoded_file_has_no_words_and_the_text_around_it_does() {
        let mut found = words_in(&format!("café {}, mooring", "q3Zx/Lm+".repeat(100)));
        found.sort();
        assert_eq!(found, ["café", "mooring"]);
    }

    #[test]
    fn a_huge_run_keeps_its_name_and_a_limited_number_of_words() {
        let mut run = Run::default();
        run.summary.graph = "harbour".to_owned();
        run.output = (0..2 * MOST_WORDS).map(|n| format!("w{n} ")).collect::<String>().into();
        let found = words_of(&run);
        assert_eq!((found.len(), found.contains(&run.summary.graph)), (MOST_WORDS, true));
    }
}
