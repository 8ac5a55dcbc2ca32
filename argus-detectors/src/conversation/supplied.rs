//! Everything that an agent was told, to check whether it made a value up.

use std::borrow::Cow;
use std::hash::Hasher;
use std::sync::{Mutex, PoisonError};

use argus_core::Value;
use rustc_hash::{FxHashMap, FxHasher};

/// A shorter value is one slip away from too many others.
const SHORTEST_SLIP: usize = 5;
const LONGEST_WORD: usize = 100;
/// How many of the latest ids are compared with one that nothing supplied.
const MOST_COMPARED: usize = 5000;

/// Prompts and tools' results, in order of arrival. Most runs never ask, so they are indexed late.
#[derive(Default)]
pub(crate) struct Supplied {
    sources: Vec<Value>,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    sources_read: usize,
    /// By the hash of a word: the first source that has it.
    words: FxHashMap<u64, usize>,
    ids: Vec<String>,
}

/// Letter case and punctuation do not count: `#W-104` is `w104`.
fn plain(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The hash of a word's plain form, made without a copy of it.
fn key(word: &str) -> u64 {
    let mut hasher = FxHasher::default();
    let lower = if word.is_ascii() { Cow::Borrowed(word) } else { plain(word).into() };
    let letters = lower.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    letters.for_each(|letter| hasher.write_u8(letter.to_ascii_lowercase()));
    hasher.finish()
}

fn pieces(word: &str) -> impl Iterator<Item = &str> {
    word.split(|c: char| !c.is_alphanumeric()).filter(|piece| !piece.is_empty())
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

impl Index {
    fn read(&mut self, text: &str) {
        let words = text
            .split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '@' | '+')));
        for word in words.filter(|word| !word.is_empty() && word.len() <= LONGEST_WORD) {
            let is_new = self.note(word);
            if is_new && word.len() >= SHORTEST_SLIP && (has_digit(word) || word.contains('@')) {
                self.ids.push(word.trim_end_matches('.').to_owned());
            }
            let digits =
                word.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
            for piece in
                pieces(word).chain(digits).filter(|piece| is_new && piece.len() < word.len())
            {
                self.note(piece);
            }
        }
    }

    fn note(&mut self, word: &str) -> bool {
        let known = self.words.len();
        self.words.entry(key(word)).or_insert(self.sources_read);
        self.words.len() > known
    }
}

impl Supplied {
    pub(super) fn add(&mut self, source: &Value) {
        if !source.is_empty() {
            self.sources.push(source.clone());
        }
    }

    /// How many sources there are so far.
    pub(crate) fn mark(&self) -> usize {
        self.sources.len()
    }

    fn with_index<T>(&self, ask: impl FnOnce(&Index) -> T) -> T {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(source) = self.sources.get(index.sources_read) {
            source.any(&mut |part| {
                part.entries().for_each(|(key, _)| index.read(key));
                match part.read() {
                    Some(text) => index.read(&text),
                    None if part.as_f64().is_some() => index.read(&part.to_string()),
                    None => {}
                }
                false
            });
            index.sources_read += 1;
        }
        ask(&index)
    }

    /// The position of the first source that has `word`.
    pub(crate) fn source_of(&self, word: &str) -> Option<usize> {
        self.with_index(|index| index.words.get(&key(word)).copied())
    }

    /// Whether a source before `mark` has `value`, or the parts that it was put together from.
    pub(crate) fn has(&self, value: &str, mark: usize) -> bool {
        let is_known = |word: &str| self.source_of(word).is_some_and(|source| source < mark);
        let mut telling = pieces(value).filter(|piece| has_digit(piece) || !has_digit(value));
        is_known(value) || !value.contains('@') && telling.all(is_known)
    }

    /// A supplied id that `value` differs from by one character.
    pub(crate) fn near(&self, value: &str) -> Option<String> {
        let written = plain(value);
        let is_near = |id: &&String| {
            id.len().abs_diff(value.len()) <= 1
                && strsim::damerau_levenshtein(&plain(id), &written) == 1
        };
        let find =
            |index: &Index| index.ids.iter().rev().take(MOST_COMPARED).find(is_near).cloned();
        (written.len() >= SHORTEST_SLIP).then(|| self.with_index(find)).flatten()
    }
}
