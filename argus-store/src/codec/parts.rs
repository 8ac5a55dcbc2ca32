//! The table in which each distinct part of a run's data is written once.
//!
//! A part refers to earlier parts by position, and a new version of a text, list or map holds only
//! its edits, so the size follows what changed and not the size of the state.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::ops::Range;

use argus_core::{Kind, Piece, Span, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Damage, TOO_LARGE};

/// A shorter list is cheaper to write out than to describe as an edit.
const WORTH_EDITING: usize = 8;
const DEEPEST: u32 = 200;
const MOST_VALUES: u64 = 100_000_000;
/// About how much memory a handle on shared content takes, and a piece of an edit.
const HANDLE_BYTES: u64 = 128;
const PIECE_BYTES: u64 = 512;

#[derive(Serialize, Deserialize)]
pub(super) enum Part<'a> {
    /// A scalar or a text.
    #[serde(rename = "v")]
    Plain(Value),
    #[serde(rename = "p")]
    Placeholder(Cow<'a, str>),
    #[serde(rename = "l")]
    List(Vec<usize>),
    /// An earlier text, list or map, and the pieces of its new version.
    #[serde(rename = "d")]
    Edit(usize, Vec<StoredPiece>),
    /// An earlier list, and the items that follow its own. Only format 1 writes these.
    #[serde(rename = "e")]
    Extension(usize, Vec<usize>),
    #[serde(rename = "m")]
    Map(Vec<(Cow<'a, str>, usize)>),
    /// An earlier part, and the class that it has here.
    #[serde(rename = "c")]
    Classed(usize, Cow<'a, str>),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredPiece {
    /// A range of the earlier version. The ranges of one edit ascend.
    Kept(usize, usize),
    /// The position of a part of the same kind.
    New(usize),
}

/// What marks values as versions of each other.
#[derive(PartialEq, Eq, Hash)]
enum Kin {
    Series(NonZeroU64),
    /// Lists that were built apart, and start with the part at this position.
    FirstItem(usize),
}

#[derive(Default)]
pub(super) struct Table<'a> {
    pub(super) parts: Vec<Part<'a>>,
    by_address: FxHashMap<usize, usize>,
    /// Scalars, texts and empty containers, by digest.
    by_content: FxHashMap<u64, (&'a Value, usize)>,
    /// The latest version of each value that changes.
    latest: FxHashMap<Kin, (&'a Value, usize)>,
}

impl<'a> Table<'a> {
    /// Returns the value's position.
    pub(super) fn add(&mut self, value: &'a Value) -> usize {
        if let Some(position) = value.address().and_then(|address| self.by_address.get(&address)) {
            return *position;
        }
        let first = value.item(0).filter(|_| value.len() >= WORTH_EDITING);
        let kin =
            value.series().map(Kin::Series).or_else(|| Some(Kin::FirstItem(self.add(first?))));
        let mut position = match kin.as_ref().and_then(|kin| self.latest.get(kin).copied()) {
            Some((earlier, base)) => self.add_edit(value, earlier, base),
            None if value.children().next().is_none() => self.add_leaf(value),
            None => self.add_range(value, 0..value.len()),
        };
        self.latest.extend(kin.map(|kin| (kin, (value, position))));
        if let Some(class) = value.class() {
            position = self.push(Part::Classed(position, class.into()));
        }
        self.by_address.extend(value.address().map(|address| (address, position)));
        position
    }

    fn add_leaf(&mut self, value: &'a Value) -> usize {
        if let Some((_, position)) =
            self.by_content.get(&value.digest()).filter(|(known, _)| *known == value)
        {
            return *position;
        }
        let part = value
            .as_placeholder()
            .map_or_else(|| Part::Plain(value.clone()), |what| Part::Placeholder(what.into()));
        let position = self.push(part);
        self.by_content.insert(value.digest(), (value, position));
        position
    }

    fn add_edit(&mut self, value: &'a Value, earlier: &Value, base: usize) -> usize {
        let piece = |span: Span| match span.earlier() {
            Some(kept) => StoredPiece::Kept(kept.start, kept.end),
            None => StoredPiece::New(self.add_range(value, span.range)),
        };
        let pieces = value.spans_since(earlier).into_iter().map(piece).collect();
        self.push(Part::Edit(base, pieces))
    }

    /// Adds some bytes, items or entries of `value`, as a part of its kind.
    fn add_range(&mut self, value: &'a Value, range: Range<usize>) -> usize {
        let part = match value.kind() {
            Kind::List => {
                Part::List(range.filter_map(|at| Some(self.add(value.item(at)?))).collect())
            }
            Kind::Map => {
                let entries = range.filter_map(|at| value.entry(at));
                Part::Map(entries.map(|(key, child)| (key.into(), self.add(child))).collect())
            }
            _ => Part::Plain(value.read_part(range).unwrap_or_default().into_owned().into()),
        };
        self.push(part)
    }

    fn push(&mut self, part: Part<'a>) -> usize {
        self.parts.push(part);
        self.parts.len() - 1
    }
}

/// A value's depth and its number of values. Parts are shared, so a few can describe a vast tree.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    size: u64,
}

/// The values of a table that has been read.
#[derive(Default)]
pub(super) struct Values {
    values: Vec<Value>,
    /// By address.
    extents: FxHashMap<usize, Extent>,
}

impl Values {
    /// Fails if that would take more than about `most_bytes` of memory.
    pub(super) fn new(parts: Vec<Part<'_>>, most_bytes: u64) -> Result<Self, Damage> {
        let mut table = Self::default();
        let mut copied = 0_u64;
        for part in parts {
            copied += table.bytes_copied_by(&part);
            if copied > most_bytes {
                return Err(TOO_LARGE.into());
            }
            let (value, extent) =
                table.rebuild(part).ok_or("a part refers to one that is missing")?;
            if extent.depth > DEEPEST || extent.size > MOST_VALUES {
                return Err("a value is too large or too deep".into());
            } else if value.len() as u64 > most_bytes {
                return Err(TOO_LARGE.into());
            }
            table.extents.extend(value.address().map(|address| (address, extent)));
            table.values.push(value);
        }
        Ok(table)
    }

    pub(super) fn at(&self, position: usize) -> Result<Value, Damage> {
        Ok(self.values.get(position).ok_or("a step refers to a part that is missing")?.clone())
    }

    /// The memory that a part takes beyond what it spells out.
    fn bytes_copied_by(&self, part: &Part<'_>) -> u64 {
        let copy = |position: &usize| match self.values.get(*position) {
            Some(text) if text.kind() == Kind::Text && text.series().is_none() => text.len() as u64,
            _ => HANDLE_BYTES,
        };
        let piece = |piece: &StoredPiece| match piece {
            StoredPiece::Kept(..) => PIECE_BYTES,
            StoredPiece::New(position) => PIECE_BYTES + copy(position),
        };
        match part {
            Part::Classed(inner, _) => copy(inner),
            Part::Edit(base, pieces) => copy(base) + pieces.iter().map(piece).sum::<u64>(),
            _ => 0,
        }
    }

    fn extent_of(&self, value: &Value) -> Extent {
        let known = value.address().and_then(|address| self.extents.get(&address).copied());
        known.unwrap_or(Extent {
            depth: 0,
            size: 1 + if value.kind() == Kind::Text { value.len() as u64 / 16 } else { 0 },
        })
    }

    fn measured(&self, value: Value) -> (Value, Extent) {
        let extent = value.children().fold(self.extent_of(&value), |extent, child| {
            let child = self.extent_of(child);
            Extent { depth: extent.depth.max(child.depth + 1), size: extent.size + child.size }
        });
        (value, extent)
    }

    fn rebuild(&self, part: Part<'_>) -> Option<(Value, Extent)> {
        let at = |position: usize| self.values.get(position).cloned();
        let list = |items: Vec<usize>| items.into_iter().map(at).collect::<Option<Vec<_>>>();
        Some(match part {
            Part::Plain(value) => self.measured(value),
            Part::Placeholder(what) => self.measured(Value::placeholder(what)),
            Part::List(items) => self.measured(Value::list(list(items)?)),
            Part::Map(entries) => {
                let entries = entries.into_iter().map(|(key, child)| Some((key, at(child)?)));
                self.measured(Value::map(entries.collect::<Option<Vec<_>>>()?))
            }
            Part::Edit(base, pieces) => {
                let piece = |piece| match piece {
                    StoredPiece::Kept(start, end) => Some(Piece::Kept(start..end)),
                    StoredPiece::New(position) => at(position).map(Piece::New),
                };
                self.edit(&at(base)?, pieces.into_iter().map(piece).collect::<Option<_>>()?)?
            }
            Part::Extension(base, rest) => {
                let base = at(base)?;
                let rest = Value::list(list(rest)?);
                self.edit(&base, vec![Piece::Kept(0..base.len()), Piece::New(rest)])?
            }
            Part::Classed(inner, class) => {
                let inner = at(inner)?;
                let extent = self.extent_of(&inner);
                (inner.with_class(Some(class.into())), extent)
            }
        })
    }

    /// Measures only what comes and goes, since most of a version is kept.
    fn edit(&self, base: &Value, pieces: Vec<Piece>) -> Option<(Value, Extent)> {
        let edited = base.edited(pieces.iter().cloned())?;
        if base.kind() == Kind::Text {
            return Some(self.measured(edited));
        }
        let size_of = |range: Range<usize>| -> u64 {
            let children = range.filter_map(|at| base.item(at).or(base.entry(at).map(|e| e.1)));
            children.map(|child| self.extent_of(child).size).sum()
        };
        let mut extent = self.extent_of(base);
        let mut end = 0;
        for piece in pieces.into_iter().chain([Piece::Kept(base.len()..base.len())]) {
            match piece {
                Piece::Kept(range) if range.start < end => return None,
                Piece::Kept(range) => {
                    extent.size = extent.size.saturating_sub(size_of(end..range.start));
                    end = range.end;
                }
                Piece::New(new) => {
                    let known = new.address().and_then(|at| self.extents.get(&at).copied());
                    let added = known.unwrap_or_else(|| self.measured(new).1);
                    extent.depth = extent.depth.max(added.depth);
                    extent.size += added.size.saturating_sub(1);
                }
            }
        }
        Some((edited, extent))
    }
}
