//! What has to be read again in a new version of a value, so that redaction follows what changed.

use std::ops::Range;

use argus_core::{Kind, Span, Value};

use super::written::{LONGEST_NAME, LONGEST_VALUE};

/// How far a secret in a text can lie from the name that marks it.
const REACH: usize = LONGEST_VALUE + 2 * LONGEST_NAME;

/// The spans of a list or a map. One is kept only if nothing that could mark it as secret changed.
pub(super) fn of_children(value: &Value, earlier: Option<&Value>) -> Vec<Span> {
    let all_new = || vec![Span { range: 0..value.len(), was_at: None }];
    let Some(spans) = earlier.map(|earlier| value.spans_since(earlier)) else { return all_new() };
    if value.kind() == Kind::Map {
        // These say whether the `value` beside them is secret.
        let is_label = |key: &str| ["name", "key"].iter().any(|l| key.eq_ignore_ascii_case(l));
        let new = spans.iter().filter(|span| span.was_at.is_none());
        let mut entries = new.flat_map(|span| span.range.clone()).filter_map(|at| value.entry(at));
        return if entries.any(|(key, _)| is_label(key)) { all_new() } else { spans };
    }
    // An item may be secret as the value of the flag before it.
    let split = |Span { range, was_at }| match was_at {
        Some(at) if range.start > 0 || at > 0 => vec![
            Span { range: range.start..range.start + 1, was_at: None },
            Span { range: range.start + 1..range.end, was_at: Some(at + 1) },
        ],
        _ => vec![Span { range, was_at }],
    };
    spans.into_iter().flat_map(split).collect()
}

/// The stretches of a text in which an edit could have made a secret of up to `longest` bytes.
pub(super) fn around_edits(spans: &[Span], longest: usize) -> Vec<Range<usize>> {
    let len = spans.last().map_or(0, |span| span.range.end);
    let mut zones: Vec<Range<usize>> = Vec::new();
    for span in spans.iter().filter(|span| span.range.start > 0 || span.was_at != Some(0)) {
        // Something was put in or taken out just before each kept span.
        let end = if span.was_at.is_some() { span.range.start } else { span.range.end };
        let zone = span.range.start.saturating_sub(REACH + longest)..len.min(end + REACH + longest);
        match zones.last_mut() {
            Some(last) if last.end >= zone.start => last.end = zone.end,
            _ => zones.push(zone),
        }
    }
    zones
}

/// The places that `find` gives in one `zone` of `text`. The zone is widened until it cuts none.
pub(super) fn places_in(
    text: &Value,
    mut zone: Range<usize>,
    find: impl Fn(&str) -> Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    // Half a name could look like a secret one, so the zone starts on a new line or word.
    let lead = text.read_part(zone.start.saturating_sub(REACH)..zone.start).unwrap_or_default();
    let cut = lead.rfind('\n').or_else(|| lead.rfind(' ')).map_or(0, |at| at + 1);
    zone.start = floor(text, zone.start) - (lead.len() - cut);
    loop {
        let part = text.read_part(zone.clone()).unwrap_or_default();
        let places = find(&part);
        if zone.end >= text.len() || places.iter().all(|place| place.end < part.len()) {
            let placed = |place: Range<usize>| zone.start + place.start..zone.start + place.end;
            return places.into_iter().map(placed).collect();
        }
        zone.end += zone.len().max(REACH);
    }
}

/// The start of the character that the byte at `index` is in.
fn floor(text: &Value, index: usize) -> usize {
    let completes = |end: &usize| text.read_part(end - 1..*end).is_some_and(|c| !c.is_empty());
    (1..=index).rev().find(completes).unwrap_or(0)
}

/// Where the `places` of an earlier version of a text are now.
pub(super) fn carried(places: &[Range<usize>], spans: &[Span]) -> Vec<Range<usize>> {
    let mut carried = Vec::new();
    for (span, kept) in spans.iter().filter_map(|span| Some((span, span.earlier()?))) {
        let now = |at: usize| at.clamp(kept.start, kept.end) - kept.start + span.range.start;
        carried.extend(places.iter().map(|place| now(place.start)..now(place.end)));
    }
    carried.retain(|place| !place.is_empty());
    carried
}
