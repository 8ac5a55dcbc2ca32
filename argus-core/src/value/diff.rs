//! Finds what two versions of a sequence have in common.
//!
//! It is made for a few small edits, and its time is linear at worst. Where it gives up, it calls
//! the rest new, which is never wrong.

use std::ops::Range;

use super::rope::{Item, Rope};

/// How often, and how far ahead, it searches for where two versions fall back into step.
const MOST_SEARCHES: usize = 6;
const FARTHEST: usize = 8192;
/// How many items are compared at once.
const BLOCK: usize = 512;

/// A stretch of a text, list or map, as compared with an earlier version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its bytes, items or entries in the later version.
    pub range: Range<usize>,
    /// Where it starts in the earlier version, unless it is new.
    pub was_at: Option<usize>,
}

impl Span {
    /// Its range in the earlier version, unless it is new.
    pub fn earlier(&self) -> Option<Range<usize>> {
        self.was_at.map(|start| start..start + self.range.len())
    }
}

pub(super) trait Sequence {
    type Item: Item;

    fn len(&self) -> usize;

    /// The items that lie together in memory with the one at `index`, and the index of the first.
    fn stretch_at(&self, index: usize) -> (usize, &[Self::Item]);

    /// Some items from `index` on. There is at least one, except at the end.
    fn onward(&self, index: usize) -> &[Self::Item] {
        let (start, stretch) = self.stretch_at(index);
        &stretch[index - start..]
    }

    /// Some items before `end`, which is not 0.
    fn before(&self, end: usize) -> &[Self::Item] {
        let (start, stretch) = self.stretch_at(end - 1);
        &stretch[..end - start]
    }
}

impl<T: Item> Sequence for Rope<T> {
    type Item = T;

    fn len(&self) -> usize {
        Rope::len(self)
    }

    fn stretch_at(&self, index: usize) -> (usize, &[T]) {
        self.leaf_at(index)
    }
}

fn are_same<T: Item>(these: &[T], those: &[T]) -> bool {
    std::ptr::eq(these, those) || T::are_same(these, those)
}

/// How many items agree from the start of each range.
fn common_start<S: Sequence>(a: &S, in_a: &Range<usize>, b: &S, in_b: &Range<usize>) -> usize {
    let most = in_a.len().min(in_b.len());
    let mut count = 0;
    while count < most {
        let these = a.onward(in_a.start + count);
        let those = b.onward(in_b.start + count);
        let size = these.len().min(those.len()).min(most - count).min(BLOCK);
        if !are_same(&these[..size], &those[..size]) {
            let is_same = |at: &usize| are_same(&these[*at..=*at], &those[*at..=*at]);
            return count + (0..size).take_while(is_same).count();
        }
        count += size;
    }
    count
}

/// How many of the last items agree, up to `most`.
fn common_end<S: Sequence>(a: &S, b: &S, most: usize) -> usize {
    let mut count = 0;
    while count < most {
        let these = a.before(a.len() - count);
        let those = b.before(b.len() - count);
        let size = these.len().min(those.len()).min(most - count).min(BLOCK);
        let these = &these[these.len() - size..];
        let those = &those[those.len() - size..];
        if !are_same(these, those) {
            let is_same = |at: &usize| are_same(&these[*at..=*at], &those[*at..=*at]);
            return count + (0..size).rev().take_while(is_same).count();
        }
        count += size;
    }
    count
}

/// How far into its range `b` goes on as the range of `a` starts, and for how many items.
fn search<S: Sequence>(
    (a, in_a): (&S, &Range<usize>),
    (b, in_b): (&S, &Range<usize>),
) -> Option<(usize, usize)> {
    // Most places differ within the first few items, which spares the full comparison.
    let start = a.onward(in_a.start);
    let first = start.get(..1)?;
    let start = &start[..start.len().min(S::Item::ANCHOR).min(4)];
    let mut at = in_b.start;
    let end = in_b.end.min(in_b.start + FARTHEST);
    while at < end {
        let stretch = b.onward(at);
        for (offset, item) in stretch.chunks(1).enumerate().take(end - at) {
            let goes_on = || {
                let more = stretch.get(offset..offset + start.len());
                more.is_none_or(|more| S::Item::are_same(start, more))
            };
            if S::Item::are_same(first, item) && goes_on() {
                let count = common_start(a, in_a, b, &(at..in_b.end));
                if count >= S::Item::ANCHOR {
                    return Some((at - in_b.start, count));
                }
            }
            at += 1;
        }
    }
    None
}

/// The stretches of `new` that `old` has too, in the order of both.
pub(super) fn kept<S: Sequence>(old: &S, new: &S) -> Vec<Span> {
    let anchor = S::Item::ANCHOR;
    let head = common_start(old, &(0..old.len()), new, &(0..new.len()));
    let tail = common_end(old, new, old.len().min(new.len()) - head);
    let mut in_old = head..old.len() - tail;
    let mut in_new = head..new.len() - tail;
    let mut spans = vec![Span { range: 0..head, was_at: Some(0) }];
    let mut searches = 0;
    while !in_old.is_empty() && !in_new.is_empty() {
        let count = common_start(old, &in_old, new, &in_new);
        if count >= anchor {
            let range = in_new.start..in_new.start + count;
            spans.push(Span { range, was_at: Some(in_old.start) });
        } else if searches < MOST_SEARCHES {
            searches += 1;
            let added = search((old, &in_old), (new, &in_new));
            let is_settled = added.is_some_and(|(_, count)| count >= in_old.len() / 2);
            let removed = if is_settled { None } else { search((new, &in_new), (old, &in_old)) };
            let agreeing = |found: Option<(usize, usize)>| found.map(|(_, count)| count);
            let (rest, found) = if agreeing(added) >= agreeing(removed) {
                (&mut in_new, added)
            } else {
                (&mut in_old, removed)
            };
            if let Some((distance, _)) = found {
                rest.start += distance;
                continue;
            }
        } else if anchor > 1 {
            // Items may be replaced one for one all along a list, but hardly along a text.
            break;
        }
        in_old.start += count.max(anchor);
        in_new.start += count.max(anchor);
    }
    spans.push(Span { range: in_new.end..new.len(), was_at: Some(in_old.end) });
    spans.retain(|span| span.range.len() >= anchor);
    spans
}

/// The `kept` spans of a sequence of `len` items, with the new ones between them.
pub(super) fn with_gaps(kept: Vec<Span>, len: usize) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut end = 0;
    for span in kept {
        spans.push(Span { range: end..span.range.start, was_at: None });
        end = span.range.end;
        spans.push(span);
    }
    spans.push(Span { range: end..len, was_at: None });
    spans.retain(|span| !span.range.is_empty());
    spans
}
