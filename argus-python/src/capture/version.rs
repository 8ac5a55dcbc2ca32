//! Puts a list or a map together from what it keeps of an earlier version, and what is new.

use std::ops::Range;

use argus_core::{Piece, Value};

pub(super) struct Version<'a, Child> {
    earlier: Option<&'a Value>,
    build: fn(Vec<Child>) -> Value,
    pieces: Vec<Piece>,
    /// The piece in hand is one of these two, so a container that is unchanged allocates nothing.
    kept: Range<usize>,
    new: Vec<Child>,
}

impl<'a, Child> Version<'a, Child> {
    pub(super) fn new(earlier: Option<&'a Value>, build: fn(Vec<Child>) -> Value) -> Self {
        Self { earlier, build, pieces: Vec::new(), kept: 0..0, new: Vec::new() }
    }

    /// Adds the child that the earlier version has at `index`.
    pub(super) fn keep(&mut self, index: usize) {
        if self.kept.end != index || !self.new.is_empty() {
            self.end_piece();
            self.kept.start = index;
        }
        self.kept.end = index + 1;
    }

    pub(super) fn push(&mut self, child: Child) {
        if self.new.is_empty() {
            self.end_piece();
        }
        self.new.push(child);
    }

    fn end_piece(&mut self) {
        if !self.kept.is_empty() {
            self.pieces.push(Piece::Kept(std::mem::take(&mut self.kept)));
        } else if !self.new.is_empty() {
            self.pieces.push(Piece::New((self.build)(std::mem::take(&mut self.new))));
        }
    }

    /// `None` means that it is the earlier version.
    pub(super) fn finish(mut self) -> Option<Value> {
        let keeps_nothing = self.pieces.is_empty() && self.kept.is_empty();
        let Some(earlier) = self.earlier.filter(|_| !keeps_nothing) else {
            return Some((self.build)(self.new));
        };
        if self.pieces.is_empty() && self.kept == (0..earlier.len()) {
            return None;
        }
        self.end_piece();
        earlier.edited(self.pieces)
    }
}
