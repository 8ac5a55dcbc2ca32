//! Keeps each message of a run once, and follows the history that the next model call is given.

use std::ops::Range;

use argus_core::Message;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Pool {
    pub(super) messages: Vec<Message>,
    digests: Vec<u64>,
    /// In ascending order. A message that is said twice is there twice.
    by_digest: FxHashMap<u64, Vec<u32>>,
    history: Vec<u32>,
    in_history: FxHashSet<u32>,
    /// The history again, in the form that a call keeps.
    ranges: Vec<Range<u32>>,
}

impl Pool {
    pub(super) fn next_index(&self) -> u32 {
        u32::try_from(self.messages.len()).unwrap_or(u32::MAX)
    }

    /// Adds a message that is new, at the end of the history.
    pub(super) fn add(&mut self, mut message: Message) -> u32 {
        let index = self.next_index();
        message.index = index;
        message.follows = self.history.last().copied();
        let digest = message.digest();
        self.digests.push(digest);
        self.by_digest.entry(digest).or_default().push(index);
        self.messages.push(message);
        self.extend_history(index);
        index
    }

    pub(super) fn extend_history(&mut self, index: u32) {
        self.history.push(index);
        self.in_history.insert(index);
        match self.ranges.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => self.ranges.push(index..index + 1),
        }
    }

    /// Cuts the history back to what it shares with the start of another, and returns that length.
    pub(super) fn rewind(&mut self, digests: &[u64]) -> usize {
        let is_same = |(index, digest): &(&u32, &u64)| self.digests[**index as usize] == **digest;
        let shared = self.history.iter().zip(digests).take_while(is_same).count();
        for index in self.history.drain(shared..).rev() {
            self.in_history.remove(&index);
            self.ranges.last_mut().into_iter().for_each(|last| last.end -= 1);
            self.ranges.pop_if(|last| last.start == last.end);
        }
        shared
    }

    /// The kept message that best continues the history with this content.
    pub(super) fn find(&self, digest: u64) -> Option<u32> {
        let known = self.by_digest.get(&digest)?;
        let after =
            self.history.last().map_or(0, |last| known.partition_point(|index| index <= last));
        let (earlier, later) = known.split_at(after);
        later.iter().chain(earlier.last()).copied().find(|index| !self.in_history.contains(index))
    }

    /// The latest message with this content.
    pub(super) fn latest(&self, digest: u64) -> Option<&Message> {
        self.messages.get(*self.by_digest.get(&digest)?.last()? as usize)
    }

    pub(super) fn is_in_history(&self, index: u32) -> bool {
        self.in_history.contains(&index)
    }

    pub(super) fn history(&self) -> impl DoubleEndedIterator<Item = &Message> {
        self.history.iter().map(|index| &self.messages[*index as usize])
    }

    pub(super) fn history_ranges(&self) -> Vec<Range<u32>> {
        self.ranges.clone()
    }
}
