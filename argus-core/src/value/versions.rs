//! Versions of one text, list or map, which share what they have in common.
//!
//! A run keeps a version for each step. Without sharing, a value that gains a little each time
//! would take quadratic space.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::diff::{self, Sequence, Span};
use super::map::Map;
use super::rope::{Item, Rope};
use super::string::Text;
use super::{Repr, Shared, Value};

/// Anything smaller is cheaper to copy than to describe as an edit.
const FEWEST_BYTES: usize = 1024;
const FEWEST_CHILDREN: usize = 16;

/// A part of a new version.
#[derive(Clone, Debug)]
pub enum Piece {
    /// These bytes, items or entries of the earlier version.
    Kept(Range<usize>),
    /// All of this value, which is of the same kind.
    New(Value),
}

impl Value {
    /// A list that shares memory with `earlier` where it has the same items.
    pub fn list_after(earlier: &Value, items: Vec<Value>) -> Self {
        Self::list(items).after(earlier)
    }

    /// This list and then `more`, without copying most of it.
    #[must_use]
    pub fn extended(&self, more: Vec<Value>) -> Self {
        let more = Self::list(more);
        self.edited([Piece::Kept(0..self.len()), Piece::New(more.clone())])
            .unwrap_or_else(|| Self::list(self.items().chain(more.items()).cloned()))
    }

    /// A new version of this text, list or map, without its class. There is none if a piece is
    /// out of bounds, splits a character or is of another kind.
    pub fn edited(&self, pieces: impl IntoIterator<Item = Piece>) -> Option<Self> {
        let mut edited = Self(match &self.0 {
            Repr::Text(node) => {
                let text = &node.data;
                let is_cut = |at: usize| text.floor(at) == at;
                let bytes = assemble(&text.rope(), pieces, is_cut, |new| match new {
                    Repr::Text(new) => Some(new.data.rope()),
                    _ => None,
                })?;
                Repr::Text(Shared::new(Text::pieced(bytes, None)))
            }
            Repr::List(node) => {
                let items = |new: &Repr| match new {
                    Repr::List(new) => Some(new.data.clone()),
                    _ => None,
                };
                Repr::List(Shared::new(assemble(&node.data, pieces, |_| true, items)?))
            }
            Repr::Map(node) => {
                let entries = |new: &Repr| match new {
                    Repr::Map(new) => Some(new.data.entries.clone()),
                    _ => None,
                };
                let entries = assemble(&node.data.entries, pieces, |_| true, entries)?;
                Repr::Map(Shared::new(Map::new(entries)))
            }
            _ => return None,
        });
        if edited.is_worth_sharing() {
            let series = self.series().or_else(new_series);
            match &mut edited.0 {
                Repr::Text(node) => Arc::make_mut(node).series = series,
                Repr::List(node) => Arc::make_mut(node).series = series,
                Repr::Map(node) => Arc::make_mut(node).series = series,
                _ => {}
            }
        }
        Some(edited)
    }

    /// The same content and class, as a new version of `earlier` if they have much in common.
    ///
    /// A text keeps a whole copy for its readers, until [`at_rest`](Self::at_rest) drops it.
    #[must_use]
    pub fn after(self, earlier: &Value) -> Self {
        if !self.is_worth_sharing() {
            return self;
        }
        let spans = self.spans_since(earlier);
        let kept: usize = spans.iter().filter_map(Span::earlier).map(|range| range.len()).sum();
        if kept < self.len() / 2 {
            return self;
        }
        let piece = |span: Span| match span.earlier() {
            Some(range) => Piece::Kept(range),
            None => Piece::New(self.part(span.range)),
        };
        let Some(edited) = earlier.edited(spans.into_iter().map(piece)) else { return self };
        let mut edited = edited.with_class(self.class().map(Into::into));
        if let (Repr::Text(new), Repr::Text(old)) = (&mut edited.0, self.0)
            && let Text::Plain(whole) = Arc::unwrap_or_clone(old).data
        {
            let new = Arc::make_mut(new);
            new.data = Text::pieced(new.data.rope(), Some(whole));
        }
        edited
    }

    /// A number that the versions of one large value have in common, from the second on. A walk
    /// over a run can keep the last of each series, and attend to what has changed since.
    pub fn series(&self) -> Option<NonZeroU64> {
        match &self.0 {
            Repr::Text(node) => node.series,
            Repr::List(node) => node.series,
            Repr::Map(node) => node.series,
            _ => None,
        }
    }

    /// This text, list or map from start to end, as what `earlier` had too and what is new.
    /// A child counts as kept only if it [is](Self::is) the same handle.
    pub fn spans_since(&self, earlier: &Value) -> Vec<Span> {
        let kept = match (&earlier.0, &self.0) {
            (Repr::Text(old), Repr::Text(new)) => {
                let whole_characters = |span: Span| {
                    let mut starts = span.range.clone();
                    let start = starts.find(|at| new.data.floor(*at) == *at)?;
                    let was_at = span.was_at.map(|at| at + start - span.range.start);
                    Some(Span { range: start..new.data.floor(span.range.end), was_at })
                };
                diff::kept(&old.data, &new.data).into_iter().filter_map(whole_characters).collect()
            }
            (Repr::List(old), Repr::List(new)) => diff::kept(&old.data, &new.data),
            (Repr::Map(old), Repr::Map(new)) => diff::kept(&old.data.entries, &new.data.entries),
            _ => Vec::new(),
        };
        diff::with_gaps(kept, self.len())
    }

    /// The same value in its smallest form, for keeping. Read its texts with
    /// [`read`](Self::read), since [`as_str`](Self::as_str) would keep a whole copy again.
    #[must_use]
    pub fn at_rest(&self) -> Self {
        match &self.0 {
            _ if !self.is_open() => self.clone(),
            Repr::Text(node) => node.at_rest(Repr::Text, |text| Text::pieced(text.rope(), None)),
            Repr::List(node) => node.at_rest(Repr::List, |items| items.closed(&Value::at_rest)),
            Repr::Map(node) => node.at_rest(Repr::Map, |map| {
                Map::new(map.entries.closed(&|(key, value)| (Arc::clone(key), value.at_rest())))
            }),
            _ => self.clone(),
        }
    }

    /// Whether it holds a whole copy of some text, which [`at_rest`](Self::at_rest) would drop.
    pub fn is_open(&self) -> bool {
        match &self.0 {
            Repr::Text(node) => node.data.is_open(),
            Repr::List(node) => node.data.is_open(),
            Repr::Map(node) => node.data.entries.is_open(),
            _ => false,
        }
    }

    fn is_worth_sharing(&self) -> bool {
        match &self.0 {
            Repr::Text(node) => node.data.len() >= FEWEST_BYTES,
            _ => self.len() >= FEWEST_CHILDREN,
        }
    }

    fn part(&self, range: Range<usize>) -> Self {
        match &self.0 {
            Repr::Text(node) => node.data.read(range).into_owned().into(),
            Repr::List(node) => Self(Repr::List(Shared::new(node.data.slice(range)))),
            Repr::Map(node) => {
                Self(Repr::Map(Shared::new(Map::new(node.data.entries.slice(range)))))
            }
            _ => Self::NULL,
        }
    }
}

impl<T> Shared<T> {
    /// Made once, so that whatever shared this value shares its form at rest too.
    fn at_rest(&self, wrap: fn(Arc<Self>) -> Repr, close: impl FnOnce(&T) -> T) -> Value {
        let make = || {
            Box::new(Value(wrap(Arc::new(Self {
                data: close(&self.data),
                class: self.class.clone(),
                digest: self.digest.clone(),
                series: self.series,
                at_rest: Default::default(),
            }))))
        };
        Value::clone(self.at_rest.get_or_init(make))
    }
}

fn new_series() -> Option<NonZeroU64> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NonZeroU64::new(NEXT.fetch_add(1, Ordering::Relaxed))
}

fn assemble<T: Item>(
    earlier: &Rope<T>,
    pieces: impl IntoIterator<Item = Piece>,
    is_cut: impl Fn(usize) -> bool,
    rope_of: impl Fn(&Repr) -> Option<Rope<T>>,
) -> Option<Rope<T>> {
    pieces.into_iter().try_fold(Rope::new(Vec::new()), |rope, piece| {
        let next = match piece {
            Piece::New(new) => rope_of(&new.0)?,
            Piece::Kept(range) => {
                let is_within = range.start <= range.end && range.end <= earlier.len();
                (is_within && is_cut(range.start) && is_cut(range.end))
                    .then(|| earlier.slice(range))?
            }
        };
        rope.len().checked_add(next.len())?;
        Some(rope.join(next))
    })
}
