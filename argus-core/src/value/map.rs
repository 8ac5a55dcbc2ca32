use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::Value;
use super::rope::{Item, Rope};

const SCANNED_UP_TO: usize = 32;
/// A map that grows has a version for each step, and an index in each would outweigh them all.
const SCANS_BEFORE_INDEX: u32 = 64;

pub(super) type Entry = (Arc<str>, Value);

impl Item for Entry {
    fn are_same(these: &[Self], those: &[Self]) -> bool {
        these.iter().zip(those).all(|(this, that)| this.1.is(&that.1) && this.0 == that.0)
    }

    fn any_is_open(entries: &[Self]) -> bool {
        entries.iter().any(|(_, value)| value.is_open())
    }
}

/// Entries in insertion order. A large map that is often searched builds a sorted index.
pub(super) struct Map {
    pub(super) entries: Rope<Entry>,
    scans: AtomicU32,
    by_key: OnceLock<Box<[usize]>>,
}

impl Clone for Map {
    fn clone(&self) -> Self {
        Self::new(self.entries.clone())
    }
}

impl Map {
    pub(super) fn new(entries: Rope<Entry>) -> Self {
        Self { entries, scans: AtomicU32::new(0), by_key: OnceLock::new() }
    }

    pub(super) fn index_of(&self, key: &str) -> Option<usize> {
        let len = self.entries.len();
        if len <= SCANNED_UP_TO
            || self.by_key.get().is_none()
                && self.scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_INDEX
        {
            return self.scan(key);
        }
        let key_at = |index: &usize| self.entries.get(*index).map(|(key, _)| &**key);
        let by_key = self.by_key.get_or_init(|| {
            let mut order: Vec<usize> = (0..len).collect();
            order.sort_by_cached_key(key_at);
            order.into()
        });
        let found = by_key.binary_search_by_key(&Some(key), key_at).ok()?;
        Some(by_key[found])
    }

    fn scan(&self, key: &str) -> Option<usize> {
        let mut start = 0;
        while start < self.entries.len() {
            let (_, leaf) = self.entries.leaf_at(start);
            if let Some(found) = leaf.iter().position(|(name, _)| **name == *key) {
                return Some(start + found);
            }
            start += leaf.len();
        }
        None
    }
}
