//! The secret values of one run, and where they recur.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use argus_core::{Kind, Recorded, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Keys;
use super::names::{looks_generated, without_scheme};
use super::searched::Searched;
use super::{REDACTED, changes};

/// Anything shorter recurs by chance everywhere, and is redacted only under its key.
const SHORTEST: usize = 3;
/// Anything shorter is redacted only as a whole word.
const DISTINCTIVE: usize = 6;
/// How much of a secret beside an ellipsis counts as a part of it.
const FRAGMENT: usize = 4;
/// How far from an ellipsis a part of a secret is looked for.
const LONGEST_FRAGMENT: usize = 1024;
const URL_UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Gathers the values under secret keys.
pub(super) struct Collector<'a> {
    keys: &'a Keys,
    seen: FxHashSet<(usize, u64)>,
    /// By series and place: the version that was read last.
    latest: FxHashMap<(NonZeroU64, u64), Value>,
    searched: Searched,
    pub(super) found: BTreeSet<String>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(keys: &'a Keys) -> Self {
        Self {
            keys,
            seen: FxHashSet::default(),
            latest: FxHashMap::default(),
            searched: Searched::default(),
            found: BTreeSet::new(),
        }
    }

    pub(super) fn take(&mut self, recorded: Recorded<'_>) {
        match recorded {
            Recorded::Data(value) => self.collect(value),
            Recorded::Failure(text) => self.read_text(&text.as_str().into(), None, &[]),
            // These only repeat the data, perhaps cut short.
            Recorded::Evidence(_) | Recorded::Text(_) => {}
        }
    }

    /// `value` must outlive the collector, which skips the addresses that it has seen.
    pub(super) fn collect(&mut self, value: &Value) {
        self.descend(value, &mut Vec::new());
    }

    /// For a value that is dropped at once.
    pub(super) fn collect_alone(&mut self, value: &Value) {
        self.descend_alone(value, &[]);
    }

    fn descend_alone(&mut self, value: &Value, path: &[&str]) {
        let mut inner = Collector::new(self.keys);
        inner.descend(value, &mut path.to_vec());
        self.found.extend(inner.found);
    }

    fn descend<'v>(&mut self, value: &'v Value, path: &mut Vec<&'v str>) {
        let Some(address) = value.address() else { return };
        let place = self.keys.place(path);
        if !self.seen.insert((address, place)) {
            return;
        }
        let earlier =
            value.series().and_then(|series| self.latest.insert((series, place), value.clone()));
        if value.kind() == Kind::Text {
            return self.read_text(value, earlier.as_ref(), path);
        }
        let spans = changes::of_children(value, earlier.as_ref()).into_iter();
        let new = spans.filter(|span| span.was_at.is_none()).flat_map(|span| span.range);
        for (index, item) in new.clone().map_while(|index| Some((index, value.item(index)?))) {
            if self.keys.covers_item(value, index) {
                self.note(item);
            } else {
                self.descend(item, path);
            }
        }
        for (key, child) in new.map_while(|index| value.entry(index)) {
            path.push(key);
            if !self.keys.covers(path, value, child) {
                self.descend(child, path);
            } else if key.eq_ignore_ascii_case("value") {
                self.note_unless_common(&child.to_string());
            } else {
                self.note(child);
            }
            path.pop();
        }
    }

    /// Keys can be written out in a text, such as a tool's JSON reply.
    fn read_text(&mut self, text: &Value, earlier: Option<&Value>, path: &[&str]) {
        let find = |text: &str| self.searched.places(text, self.keys);
        let places = match earlier {
            None => find(&text.read().unwrap_or_default()),
            Some(earlier) => {
                let zones = changes::around_edits(&text.spans_since(earlier), 0).into_iter();
                zones.flat_map(|zone| changes::places_in(text, zone, find)).collect()
            }
        };
        for value in places.into_iter().filter_map(|place| text.read_part(place)) {
            self.note_unless_common(&value);
        }
        if self.keys.has_patterns()
            && let Some(text) = text.read()
            && text.trim_start().starts_with(['{', '['])
            && let Ok(parsed) = serde_json::from_str::<Value>(&text)
        {
            self.descend_alone(&parsed, path);
        }
    }

    fn note(&mut self, secret: &Value) {
        if matches!(secret.kind(), Kind::Text | Kind::Int | Kind::Float) {
            self.note_text(&secret.to_string());
        }
        secret.items().for_each(|item| self.note(item));
        // A map may only describe a secret, as a schema's `{"type": "string"}` does.
        for (_, part) in secret.entries() {
            match part.as_str() {
                Some(text) => self.note_unless_common(text),
                None => self.note(part),
            }
        }
    }

    /// `password=None` or `api_key=api_key` must not make a secret of a common word.
    fn note_unless_common(&mut self, value: &str) {
        if value.len() >= 16 || !value.chars().all(|c| c.is_alphabetic() || c == '_') {
            self.note_text(value);
        }
    }

    fn note_text(&mut self, value: &str) {
        let value = without_scheme(value.trim());
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        let secrets = cookies.filter(|part| looks_generated(part)).chain([value]);
        self.found.extend(secrets.filter(|secret| *secret != REDACTED).map(str::to_owned));
    }

    pub(super) fn finish(self) -> Secrets {
        let secrets = self.found.iter().filter(|secret| secret.len() >= SHORTEST);
        let forms: BTreeSet<String> = secrets.flat_map(|secret| written_forms(secret)).collect();
        Secrets::new(forms.into_iter().collect(), self.searched)
    }
}

/// A secret as it is, and as a URL, JSON and Python's `repr` would write it.
fn written_forms(secret: &str) -> [String; 6] {
    let in_url = utf8_percent_encode(secret, URL_UNSAFE).to_string();
    let escaped =
        secret.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    let in_json = escaped.replace('"', "\\\"");
    let as_ascii = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let in_json_ascii = in_json.encode_utf16().map(as_ascii).collect();
    [
        secret.to_owned(),
        in_url.replace("%20", "+"),
        in_url,
        escaped.replace('\'', "\\'"),
        in_json,
        in_json_ascii,
    ]
}

pub(super) struct Secrets {
    /// In order.
    forms: Vec<String>,
    finder: Option<Result<AhoCorasick, aho_corasick::BuildError>>,
    starts: FxHashSet<[u8; FRAGMENT]>,
    /// The positions of the forms that end in each fragment.
    by_end: FxHashMap<[u8; FRAGMENT], Vec<usize>>,
    pub(super) longest: usize,
    pub(super) searched: Searched,
}

impl Secrets {
    fn new(forms: Vec<String>, searched: Searched) -> Self {
        let finder = (!forms.is_empty()).then(|| {
            // The faster automaton takes longer to build than a short search, or one of many secrets.
            let is_worth_it = searched.bytes() > 200 * forms.iter().map(String::len).sum::<usize>();
            let kind = Some(if is_worth_it {
                AhoCorasickKind::DFA
            } else {
                AhoCorasickKind::ContiguousNFA
            });
            AhoCorasick::builder().ascii_case_insensitive(true).kind(kind).build(&forms)
        });
        let mut starts = FxHashSet::default();
        let mut by_end = FxHashMap::<_, Vec<usize>>::default();
        for (position, form) in forms.iter().map(String::as_bytes).enumerate() {
            if let Some((start, end)) = form.first_chunk().zip(form.last_chunk()) {
                starts.insert(*start);
                by_end.entry(*end).or_default().push(position);
            }
        }
        let longest = forms.iter().map(String::len).max().unwrap_or(0);
        Self { forms, finder, starts, by_end, longest, searched }
    }

    pub(super) fn has_number(&self, number: &Value) -> bool {
        !self.forms.is_empty() && self.forms.binary_search(&number.to_string()).is_ok()
    }

    /// Adds the places in `text` that show a secret, or the part of one that a cut left.
    pub(super) fn find(&self, text: &str, places: &mut Vec<Range<usize>>) {
        let finder = match &self.finder {
            None => return,
            Some(Ok(finder)) => finder,
            // With too many secrets to search for, no text is known to be safe.
            Some(Err(_)) => return places.push(0..text.len()),
        };
        let is_word = |at: Option<usize>| {
            at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric)
        };
        let stands_alone = |place: &Range<usize>| {
            !is_word(place.start.checked_sub(1)) && !is_word(Some(place.end))
        };
        let found = finder.find_overlapping_iter(text).map(|found| found.range());
        places.extend(found.filter(|place| place.len() >= DISTINCTIVE || stands_alone(place)));
        for (at, mark) in text.match_indices('…').chain(text.match_indices("...")) {
            self.find_fragments(text, at..at + mark.len(), places);
        }
    }

    fn find_fragments(&self, text: &str, ellipsis: Range<usize>, places: &mut Vec<Range<usize>>) {
        let before = &text.as_bytes()[..ellipsis.start];
        let after = &text.as_bytes()[ellipsis.end..];
        let reach = self.longest.min(LONGEST_FRAGMENT);
        let is_start = |part: &[u8]| {
            // The forms are in order, so the first that is not less is the one to try.
            self.forms[self.forms.partition_point(|form| form.as_bytes() < part)..]
                .first()
                .is_some_and(|form| form.as_bytes().starts_with(part))
        };
        let is_end = |part: &[u8]| {
            let mut forms =
                part.last_chunk().and_then(|end| self.by_end.get(end)).into_iter().flatten();
            forms.any(|position| self.forms[*position].as_bytes().ends_with(part))
        };
        let may_start = |at: &usize| {
            before[*at..].first_chunk().is_some_and(|start| self.starts.contains(start))
        };
        let mut starts = (before.len().saturating_sub(reach)..before.len()).filter(may_start);
        places.extend(starts.find(|at| is_start(&before[*at..])).map(|at| at..ellipsis.start));
        let length = (FRAGMENT..=after.len().min(reach)).rev().find(|n| is_end(&after[..*n]));
        places.extend(length.map(|length| ellipsis.end..ellipsis.end + length));
    }
}
