//! Rewrites values without their secrets and within their size. Each shared part is done once.

use std::borrow::Cow;

use argus_core::{Kind, Recorded, Value};
use rustc_hash::FxHashMap;

use super::keys::Keys;
use super::secrets::Secrets;
use super::{REDACTED, shapes, written};

/// How far past a cut to look, so that a credential which the cut would split is recognised.
const LOOK_AHEAD: usize = 4096;
/// Evidence goes into listings, and the steps hold the whole values.
const EVIDENCE_SIZE: usize = 500;
/// An exception's text is never cut shorter than this.
const FAILURE_SIZE: usize = 2000;
/// What a number or a flag counts as.
const SCALAR_SIZE: usize = 4;

pub(super) struct Scrubber<'a> {
    keys: &'a Keys,
    secrets: &'a Secrets,
    max_field_size: usize,
    /// Characters left for the field in hand.
    budget: usize,
    /// By address and place. The original is kept so that its address is not reused.
    done: FxHashMap<(usize, u64), (Value, Value)>,
    /// The last long list that had to be rebuilt, with which the next may share its start.
    last_list: Value,
}

impl<'a> Scrubber<'a> {
    pub(super) fn new(keys: &'a Keys, secrets: &'a Secrets, max_field_size: usize) -> Self {
        Self {
            keys,
            secrets,
            max_field_size,
            budget: 0,
            done: FxHashMap::default(),
            last_list: Value::NULL,
        }
    }

    /// A state or an update, each of whose fields has a budget of its own.
    pub(super) fn state(&mut self, state: &Value) -> Value {
        self.budget = self.max_field_size;
        self.value(state, &mut Vec::new(), true)
    }

    pub(super) fn take(&mut self, recorded: Recorded<'_>) {
        match recorded {
            Recorded::Data(value) => *value = self.state(value),
            Recorded::Evidence(value) => {
                *value = Scrubber::new(self.keys, self.secrets, EVIDENCE_SIZE).state(value);
            }
            Recorded::Text(text) => self.sentence(text),
            Recorded::Failure(text) => {
                *text = self.text(text, self.max_field_size.max(FAILURE_SIZE)).into_owned();
            }
        }
    }

    pub(super) fn sentence(&self, text: &mut String) {
        if let Cow::Owned(scrubbed) = self.text(text, usize::MAX) {
            *text = scrubbed;
        }
    }

    fn value<'v>(&mut self, value: &'v Value, path: &mut Vec<&'v str>, is_state: bool) -> Value {
        let Some(address) = value.address() else {
            self.budget = self.budget.saturating_sub(SCALAR_SIZE);
            return if self.secrets.has_number(value) { REDACTED.into() } else { value.clone() };
        };
        let key = (address, self.keys.place(path));
        if let Some((_, scrubbed)) = self.done.get(&key) {
            return scrubbed.clone();
        }
        let is_first = self.budget == self.max_field_size;
        let rebuilt = match value.kind() {
            Kind::List => self.list(value, path),
            Kind::Map => self.map(value, path, is_state),
            _ => self.leaf(value),
        };
        let scrubbed = rebuilt
            .map_or_else(|| value.clone(), |new| new.with_class(value.class().map(Into::into)));
        // A small part that only ran into the end of a budget may fit whole in another field.
        if is_first || self.budget > 0 || scrubbed.is(value) {
            self.done.insert(key, (value.clone(), scrubbed.clone()));
        }
        scrubbed
    }

    /// `None` means unchanged, here and below.
    fn leaf(&mut self, value: &Value) -> Option<Value> {
        let text = value.as_str()?;
        let scrubbed = self.text(text, self.budget);
        self.budget -= text.chars().take(self.budget).count();
        matches!(scrubbed, Cow::Owned(_)).then(|| (*scrubbed).into())
    }

    fn list<'v>(&mut self, list: &'v Value, path: &mut Vec<&'v str>) -> Option<Value> {
        // Most of a history was found clean in an earlier step.
        let place = self.keys.place(path);
        // A text may be secret only in this list, as the value of the flag before it.
        let is_clean = |item: &&Value| {
            let known = item.address().and_then(|at| self.done.get(&(at, place)));
            known.is_some_and(|(_, scrubbed)| scrubbed.is(item)) && item.as_str().is_none()
        };
        if self.budget > 0 && list.items().rev().all(|item| is_clean(&item)) {
            return None;
        }
        let mut items = Vec::with_capacity(list.len());
        for item in list.items() {
            if self.budget == 0 {
                items.push(format!("[TRUNCATED: {} more items]", list.len() - items.len()).into());
                break;
            }
            let is_secret = self.keys.covers_item(list, items.len());
            items.push(if is_secret { REDACTED.into() } else { self.value(item, path, false) });
        }
        if items.iter().zip(list.items()).all(|(new, old)| new.is(old)) {
            return None;
        }
        let rebuilt = Value::list_after(&self.last_list, items);
        if rebuilt.len() >= self.last_list.len() {
            self.last_list = rebuilt.clone();
        }
        Some(rebuilt)
    }

    fn map<'v>(
        &mut self,
        map: &'v Value,
        path: &mut Vec<&'v str>,
        is_state: bool,
    ) -> Option<Value> {
        let mut entries: Vec<(Cow<'_, str>, Value)> = Vec::with_capacity(map.len());
        for (key, child) in map.entries() {
            if is_state {
                self.budget = self.max_field_size;
            } else if self.budget == 0 {
                entries.push((
                    "…".into(),
                    format!("[TRUNCATED: {} more keys]", map.len() - entries.len()).into(),
                ));
                break;
            }
            path.push(key);
            let scrubbed = if self.keys.covers(path, map, child) {
                REDACTED.into()
            } else {
                self.value(child, path, false)
            };
            path.pop();
            // A state's own field names are code, not data.
            entries.push((
                if is_state { key.into() } else { self.text(key, self.max_field_size.max(200)) },
                scrubbed,
            ));
            self.budget = self.budget.saturating_sub(key.len());
        }
        let is_same =
            entries.iter().zip(map.entries()).all(|((a, new), (b, old))| a == b && new.is(old));
        (!is_same).then(|| Value::map(entries))
    }

    /// `text` without secrets, cut to `limit` characters.
    fn text<'t>(&self, text: &'t str, limit: usize) -> Cow<'t, str> {
        let cut = if text.len() <= limit {
            text.len()
        } else {
            text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at)
        };
        let window = if cut == text.len() {
            text
        } else {
            &text[..text.floor_char_boundary(cut + LOOK_AHEAD + self.secrets.longest)]
        };
        let mut places = Vec::new();
        self.secrets.find(window, &mut places);
        shapes::find_credentials(window, &mut places);
        written::find(window, self.keys, &mut places);
        places.retain(|place| place.start < cut && !place.is_empty());
        if places.is_empty() && cut == text.len() {
            return text.into();
        }
        places.sort_by_key(|place| place.start);
        let (mut out, mut copied) = (String::new(), 0);
        for place in places {
            if place.start > copied || out.is_empty() {
                out.push_str(&text[copied..text.floor_char_boundary(place.start).max(copied)]);
                out.push_str(REDACTED);
            }
            copied = copied.max(text.ceil_char_boundary(place.end));
        }
        out.push_str(&text[copied.min(cut)..cut]);
        if copied.max(cut) < text.len() {
            out.push_str(&format!("[TRUNCATED: {} more bytes]", text.len() - copied.max(cut)));
        }
        out.into()
    }
}
