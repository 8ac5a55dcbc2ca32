//! How a text is held: in one piece, or in pieces that it shares with its other versions.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::diff::Sequence;
use super::rope::Rope;

#[derive(Clone)]
pub(super) enum Text {
    Plain(Box<str>),
    Pieced(Box<Pieced>),
}

#[derive(Clone)]
pub(super) struct Pieced {
    /// Valid UTF-8 as a whole.
    bytes: Rope<u8>,
    /// A copy in one piece, which is made when someone borrows the text.
    whole: OnceLock<Box<str>>,
    /// Whether it came with that copy, because it is about to be read.
    is_open: bool,
}

impl Text {
    pub(super) fn pieced(bytes: Rope<u8>, whole: Option<Box<str>>) -> Self {
        let is_open = whole.is_some();
        let whole = whole.map_or_else(OnceLock::new, OnceLock::from);
        Self::Pieced(Box::new(Pieced { bytes, whole, is_open }))
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self, Self::Pieced(text) if text.is_open)
    }

    pub(super) fn rope(&self) -> Rope<u8> {
        match self {
            Self::Plain(text) => Rope::copy_of(text.as_bytes()),
            Self::Pieced(text) => text.bytes.clone(),
        }
    }

    fn whole(&self) -> Option<&str> {
        match self {
            Self::Plain(text) => Some(text),
            Self::Pieced(text) => text.whole.get().map(|whole| &**whole),
        }
    }

    pub(super) fn as_str(&self) -> &str {
        match self {
            Self::Plain(text) => text,
            Self::Pieced(text) => text.whole.get_or_init(|| self.read(0..usize::MAX).into()),
        }
    }

    /// The start of the character that `index` is in, or else the end of the text.
    pub(super) fn floor(&self, index: usize) -> usize {
        let is_inside = |at: &usize| self.onward(*at).first().is_some_and(|byte| byte >> 6 == 0b10);
        (0..=index.min(self.len())).rev().find(|at| !is_inside(at)).unwrap_or(0)
    }

    pub(super) fn read(&self, range: Range<usize>) -> Cow<'_, str> {
        if let Some(whole) = self.whole() {
            let whole = &whole[..whole.floor_char_boundary(range.end)];
            return whole[whole.floor_char_boundary(range.start)..].into();
        }
        let end = self.floor(range.end);
        let start = self.floor(range.start).min(end);
        let mut bytes = Vec::with_capacity(end - start);
        while start + bytes.len() < end {
            let leaf = self.onward(start + bytes.len());
            let missing = end - start - bytes.len();
            bytes.extend_from_slice(&leaf[..leaf.len().min(missing)]);
        }
        String::from_utf8(bytes).unwrap_or_default().into()
    }
}

impl Sequence for Text {
    type Item = u8;

    fn len(&self) -> usize {
        match self {
            Self::Plain(text) => text.len(),
            Self::Pieced(text) => text.bytes.len(),
        }
    }

    fn stretch_at(&self, index: usize) -> (usize, &[u8]) {
        match (self, self.whole()) {
            (Self::Pieced(text), None) => text.bytes.leaf_at(index),
            (_, whole) => (0, whole.unwrap_or_default().as_bytes()),
        }
    }
}
