//! Rewrites values without their secrets and within their size. Each shared part is done once.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::ops::Range;

use argus_core::{Kind, Piece, Recorded, Value};
use rustc_hash::FxHashMap;

use super::keys::Keys;
use super::secrets::Secrets;
use super::{REDACTED, changes};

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
    /// By series and place.
    latest: FxHashMap<(NonZeroU64, u64), Version>,
    /// One handle for every secret, so that versions can share it.
    redacted: Value,
}

/// What became of one version of a value, for the next to build on.
#[derive(Default)]
struct Version {
    /// What was read: the start of a text, or a container if all its children were kept.
    read: Option<Value>,
    /// Where that text has secrets.
    places: Vec<Range<usize>>,
    /// `None` means unchanged, here and below.
    scrubbed: Option<Value>,
}

impl<'a> Scrubber<'a> {
    pub(super) fn new(keys: &'a Keys, secrets: &'a Secrets, max_field_size: usize) -> Self {
        Self {
            keys,
            secrets,
            max_field_size,
            budget: 0,
            done: FxHashMap::default(),
            latest: FxHashMap::default(),
            redacted: REDACTED.into(),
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
        let series = value.series().map(|series| (series, key.1));
        let earlier = series.and_then(|series| self.latest.remove(&series)).unwrap_or_default();
        let version = match value.kind() {
            Kind::Text => self.leaf(value, &earlier),
            _ => self.container(value, &earlier, path, is_state),
        };
        let scrubbed = match &version.scrubbed {
            Some(new) if value.class().is_some() => {
                new.clone().with_class(value.class().map(Into::into))
            }
            new => new.as_ref().unwrap_or(value).clone(),
        };
        self.latest.extend(series.map(|series| (series, version)));
        // A small part that only ran into the end of a budget may fit whole in another field.
        if is_first || self.budget > 0 || scrubbed.is(value) {
            self.done.insert(key, (value.clone(), scrubbed.clone()));
        }
        scrubbed
    }

    fn leaf(&mut self, value: &Value, earlier: &Version) -> Version {
        let limit = self.budget;
        let reach = LOOK_AHEAD + self.secrets.longest;
        let most_bytes = limit.saturating_mul(4).saturating_add(reach);
        let text = value.read_part(0..most_bytes).unwrap_or_default();
        let (cut, window) = self.window(&text, limit);
        self.budget -= text[..cut].chars().count();
        let read = value.series().map(|_| Value::from(window));
        let places = match read.as_ref().zip(earlier.read.as_ref()) {
            Some((read, before)) => self.places_since(read, before, &earlier.places),
            None => self.places(window),
        };
        let scrubbed = without(&text, value.len(), cut, &places).map(|new| {
            Value::from(new).after(earlier.scrubbed.as_ref().unwrap_or(&Value::NULL)).at_rest()
        });
        Version { read, places, scrubbed }
    }

    /// The places of secrets in `text`, given that those of its `earlier` version are `known`.
    fn places_since(
        &self,
        text: &Value,
        earlier: &Value,
        known: &[Range<usize>],
    ) -> Vec<Range<usize>> {
        let spans = text.spans_since(earlier);
        let mut places = changes::carried(known, &spans);
        for zone in changes::around_edits(&spans, self.secrets.longest) {
            // A secret that reaches into the zone may go on in what was added.
            let reaching = places.iter().filter(|place| place.end >= zone.start);
            let start = reaching.map(|place| place.start).fold(zone.start, usize::min);
            places.extend(changes::places_in(text, start..zone.end, |part| self.places(part)));
        }
        places.sort_by_key(|place| (place.start, place.end));
        places.dedup();
        places
    }

    fn container<'v>(
        &mut self,
        value: &'v Value,
        earlier: &Version,
        path: &mut Vec<&'v str>,
        is_state: bool,
    ) -> Version {
        let mut pieces = Vec::new();
        let mut is_changed = false;
        for span in changes::of_children(value, earlier.read.as_ref()) {
            if let Some(kept) = span.earlier() {
                is_changed |= earlier.scrubbed.is_some();
                pieces.push(Piece::Kept(kept));
                continue;
            }
            let (new, is_same) = match value.kind() {
                Kind::List => self.items(value, span.range, path),
                _ => self.entries(value, span.range, path, is_state),
            };
            is_changed |= !is_same;
            pieces.push(Piece::New(new));
        }
        let base = earlier.scrubbed.as_ref().or(earlier.read.as_ref());
        let scrubbed = match (is_changed, &mut *pieces) {
            (false, _) => None,
            (true, [Piece::New(all)]) => {
                Some(std::mem::take(all).after(base.unwrap_or(&Value::NULL)))
            }
            // The pieces come from `base`, so they fit it. If not, nothing is known to be safe.
            (true, _) => base.and_then(|base| base.edited(pieces)).or(Some(self.redacted.clone())),
        };
        let is_whole = self.budget > 0 || is_state || scrubbed.is_none();
        Version { read: is_whole.then(|| value.clone()), places: Vec::new(), scrubbed }
    }

    /// The items in `range` as a list, and whether they are unchanged.
    fn items<'v>(
        &mut self,
        list: &'v Value,
        range: Range<usize>,
        path: &mut Vec<&'v str>,
    ) -> (Value, bool) {
        let mut items = Vec::with_capacity(range.len());
        let mut is_same = true;
        for (index, item) in range.clone().map_while(|index| Some((index, list.item(index)?))) {
            if self.budget == 0 && !self.is_done(item, path) {
                items.push(format!("[TRUNCATED: {} more items]", range.end - index).into());
                return (Value::list(items), false);
            }
            let is_secret = self.keys.covers_item(list, index);
            let new = if is_secret { self.redacted.clone() } else { self.value(item, path, false) };
            is_same &= new.is(item);
            items.push(new);
        }
        (Value::list(items), is_same)
    }

    /// Whether `value` is stored already, and so costs nothing more.
    fn is_done(&self, value: &Value, path: &[&str]) -> bool {
        value.address().is_some_and(|at| self.done.contains_key(&(at, self.keys.place(path))))
    }

    /// The entries in `range` as a map, and whether they are unchanged.
    fn entries<'v>(
        &mut self,
        map: &'v Value,
        range: Range<usize>,
        path: &mut Vec<&'v str>,
        is_state: bool,
    ) -> (Value, bool) {
        let mut entries = Vec::<(Cow<'_, str>, Value)>::new();
        let mut is_same = true;
        for (key, child) in range.clone().map_while(|index| map.entry(index)) {
            if is_state {
                self.budget = self.max_field_size;
            } else if self.budget == 0 {
                let marker = format!("[TRUNCATED: {} more keys]", range.len() - entries.len());
                entries.push(("…".into(), marker.into()));
                return (Value::map(entries), false);
            }
            path.push(key);
            let new = if self.keys.covers(path, map, child) {
                self.redacted.clone()
            } else {
                self.value(child, path, false)
            };
            path.pop();
            // A state's own field names are code, not data.
            let name =
                if is_state { key.into() } else { self.text(key, self.max_field_size.max(200)) };
            is_same &= name == key && new.is(child);
            entries.push((name, new));
            self.budget = self.budget.saturating_sub(key.len());
        }
        (Value::map(entries), is_same)
    }

    /// `text` without secrets, cut to `limit` characters.
    fn text<'t>(&self, text: &'t str, limit: usize) -> Cow<'t, str> {
        let (cut, window) = self.window(text, limit);
        without(text, text.len(), cut, &self.places(window)).map_or(text.into(), Cow::Owned)
    }

    /// Where `limit` characters end, and the start of `text` that has to be searched for them.
    fn window<'t>(&self, text: &'t str, limit: usize) -> (usize, &'t str) {
        let cut = match text.get(..limit) {
            _ if text.len() <= limit => text.len(),
            Some(start) if start.is_ascii() => limit,
            _ => text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at),
        };
        (cut, &text[..text.floor_char_boundary(cut + LOOK_AHEAD + self.secrets.longest)])
    }

    /// The places of secrets in `text`, in order.
    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = self.secrets.searched.places(text, self.keys);
        self.secrets.find(text, &mut places);
        places.sort_by_key(|place| place.start);
        places
    }
}

/// A text of `len` bytes that starts with `text`, up to `cut` and without `places`.
fn without(text: &str, len: usize, cut: usize, places: &[Range<usize>]) -> Option<String> {
    let mut places =
        places.iter().filter(|place| place.start < cut && !place.is_empty()).peekable();
    if places.peek().is_none() && cut == len {
        return None;
    }
    let mut out = String::new();
    let mut copied = 0;
    for place in places {
        if place.start > copied || out.is_empty() {
            out.push_str(&text[copied..text.floor_char_boundary(place.start).max(copied)]);
            out.push_str(REDACTED);
        }
        copied = copied.max(text.ceil_char_boundary(place.end));
    }
    out.push_str(&text[copied.min(cut)..cut]);
    if copied.max(cut) < len {
        out.push_str(&format!("[TRUNCATED: {} more bytes]", len - copied.max(cut)));
    }
    Some(out)
}
