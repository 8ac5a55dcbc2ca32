//! The table in which each distinct part of a run's data is written once.
//!
//! A part refers to earlier parts by position, and a list that extends an earlier one holds only
//! its new end, so the size follows what changed and not the size of the state.

use std::borrow::Cow;

use argus_core::{Kind, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Damage, TOO_LARGE};

/// A shorter list is cheaper to write out than to describe as an extension.
const WORTH_EXTENDING: usize = 8;
const DEEPEST: u32 = 200;
const MOST_VALUES: u64 = 100_000_000;

#[derive(Serialize, Deserialize)]
pub(super) enum Part<'a> {
    /// A scalar or a text.
    #[serde(rename = "v")]
    Plain(Value),
    #[serde(rename = "p")]
    Placeholder(Cow<'a, str>),
    #[serde(rename = "l")]
    List(Vec<usize>),
    /// An earlier list, and the items that follow its own.
    #[serde(rename = "e")]
    Extension(usize, Vec<usize>),
    #[serde(rename = "m")]
    Map(Vec<(Cow<'a, str>, usize)>),
    /// An earlier part, and the class that it has here.
    #[serde(rename = "c")]
    Classed(usize, Cow<'a, str>),
}

impl Part<'_> {
    /// Its depth and its number of values. Parts are shared, so a few can describe a vast tree.
    fn extent(&self, earlier: &[(u32, u64)]) -> Option<(u32, u64)> {
        let of = |position: &usize| earlier.get(*position).copied().unwrap_or_default();
        let add = |(depth, size): (u32, u64), child: &usize| {
            (depth.max(of(child).0 + 1), size + of(child).1)
        };
        let extent = match self {
            Part::Plain(value) => (0, 1 + value.len() as u64 / 16),
            Part::Placeholder(_) => (0, 1),
            Part::List(items) => items.iter().fold((0, 1), add),
            Part::Extension(base, rest) => rest.iter().fold(of(base), add),
            Part::Map(entries) => entries.iter().map(|(_, child)| child).fold((0, 1), add),
            Part::Classed(inner, _) => of(inner),
        };
        (extent.0 <= DEEPEST && extent.1 <= MOST_VALUES).then_some(extent)
    }
}

#[derive(Default)]
pub(super) struct Table<'a> {
    pub(super) parts: Vec<Part<'a>>,
    by_address: FxHashMap<usize, usize>,
    /// Scalars, texts and empty containers, by digest.
    by_content: FxHashMap<u64, (&'a Value, usize)>,
    /// The latest long list that starts with each part.
    lists: FxHashMap<usize, (&'a Value, usize)>,
}

impl<'a> Table<'a> {
    /// Returns the value's position.
    pub(super) fn add(&mut self, value: &'a Value) -> usize {
        if let Some(position) = value.address().and_then(|address| self.by_address.get(&address)) {
            return *position;
        }
        let mut position = if value.children().next().is_none() {
            self.add_leaf(value)
        } else {
            self.add_branch(value)
        };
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

    fn add_branch(&mut self, value: &'a Value) -> usize {
        if value.kind() == Kind::Map {
            let entries =
                value.entries().map(|(key, child)| (key.into(), self.add(child))).collect();
            return self.push(Part::Map(entries));
        }
        let first =
            value.item(0).filter(|_| value.len() >= WORTH_EXTENDING).map(|first| self.add(first));
        let is_prefix = |(list, _): &(&Value, usize)| {
            list.len() <= value.len() && list.items().zip(value.items()).all(|(a, b)| a.is(b))
        };
        let earlier = first.and_then(|first| self.lists.get(&first).copied()).filter(is_prefix);
        let kept = earlier.map_or(0, |(list, _)| list.len());
        let rest = (kept..value.len())
            .filter_map(|at| value.item(at))
            .map(|item| self.add(item))
            .collect();
        let position = self.push(match earlier {
            Some((_, base)) => Part::Extension(base, rest),
            None => Part::List(rest),
        });
        self.lists.extend(first.map(|first| (first, (value, position))));
        position
    }

    fn push(&mut self, part: Part<'a>) -> usize {
        self.parts.push(part);
        self.parts.len() - 1
    }
}

/// The values of a table that has been read.
pub(super) struct Values(Vec<Value>);

impl Values {
    /// Fails if that would take more than about `most_bytes` of memory.
    pub(super) fn new(parts: Vec<Part<'_>>, most_bytes: u64) -> Result<Self, Damage> {
        let mut values = Vec::<Value>::with_capacity(parts.len());
        let mut extents = Vec::new();
        let mut copied = 0_u64;
        for part in parts {
            // Giving a value a class copies it.
            if let Part::Classed(inner, _) = &part {
                copied += values.get(*inner).map_or(0, |value| {
                    value.len() as u64 * if value.as_str().is_some() { 1 } else { 32 }
                });
            }
            if copied > most_bytes {
                return Err(TOO_LARGE.into());
            }
            extents.push(part.extent(&extents).ok_or("a value is too large or too deep")?);
            values.push(rebuild(part, &values).ok_or("a part refers to one that is missing")?);
        }
        Ok(Self(values))
    }

    pub(super) fn at(&self, position: usize) -> Result<Value, Damage> {
        Ok(self.0.get(position).ok_or("a step refers to a part that is missing")?.clone())
    }
}

fn rebuild(part: Part<'_>, earlier: &[Value]) -> Option<Value> {
    let at = |position: usize| earlier.get(position).cloned();
    Some(match part {
        Part::Plain(value) => value,
        Part::Placeholder(what) => Value::placeholder(what),
        Part::List(items) => Value::list(items.into_iter().map(at).collect::<Option<Vec<_>>>()?),
        Part::Extension(base, rest) => {
            earlier.get(base)?.extended(rest.into_iter().map(at).collect::<Option<_>>()?)
        }
        Part::Map(entries) => Value::map(
            entries
                .into_iter()
                .map(|(key, child)| Some((key, at(child)?)))
                .collect::<Option<Vec<_>>>()?,
        ),
        Part::Classed(inner, class) => at(inner)?.with_class(Some(class.into())),
    })
}
