//! Finds the secrets that a text shows by itself, and searches no plain text twice.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::keys::Keys;
use super::{shapes, written};

#[derive(Default)]
pub(super) struct Searched {
    /// The hashes of the texts that showed none. Each is met once to collect and once to scrub,
    /// and names and keys are met in every step.
    plain: RefCell<FxHashSet<u128>>,
    bytes: Cell<usize>,
}

impl Searched {
    /// How much text there has been.
    pub(super) fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub(super) fn places(&self, text: &str, keys: &Keys) -> Vec<Range<usize>> {
        let hash = xxh3_128(text.as_bytes());
        let mut places = Vec::new();
        if !self.plain.borrow().contains(&hash) {
            self.bytes.set(self.bytes() + text.len());
            written::find(text, keys, &mut places);
            shapes::find_credentials(text, &mut places);
            self.plain.borrow_mut().extend(places.is_empty().then_some(hash));
        }
        places
    }
}
