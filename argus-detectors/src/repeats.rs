//! Counts how often something has come back since anything new happened.

use argus_core::{Finding, Severity, Step};
use rustc_hash::FxHashMap;

/// The longest cycle that can be noticed. It bounds memory on an endless run.
const REMEMBERED: usize = 1024;

/// A longer cycle takes one more lap to notice.
const SHORT_CYCLE: u64 = 4;

/// The step at which a repetition began.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) node: String,
    step: u32,
}

impl Origin {
    pub(crate) fn of(step: &Step) -> Self {
        Self { node: step.node.clone(), step: step.index }
    }

    pub(crate) fn of_finding(finding: &Finding) -> Option<Self> {
        Some(Self { node: finding.node.clone()?, step: finding.step? })
    }

    pub(crate) fn place(self, mut finding: Finding) -> Finding {
        finding.node = Some(self.node);
        finding.step = Some(self.step);
        finding
    }
}

/// `T` says where a repetition began.
pub(crate) struct Repeats<T> {
    seen: FxHashMap<u64, Seen<T>>,
    /// Goes up whenever something new happens, which ends every streak.
    era: u64,
}

impl<T> Default for Repeats<T> {
    fn default() -> Self {
        Self { seen: FxHashMap::default(), era: 0 }
    }
}

struct Seen<T> {
    origin: T,
    era: u64,
    times: u32,
}

impl<T: Clone> Repeats<T> {
    /// Notes one occurrence. Unless it is new, returns how many there have been in this streak,
    /// and where the first was. Parallel work is an occurrence that `counts` as none.
    pub(crate) fn see(
        &mut self,
        digest: u64,
        counts: bool,
        origin: impl FnOnce() -> T,
    ) -> Option<(u32, T)> {
        if let Some(seen) = self.seen.get_mut(&digest) {
            if seen.era != self.era {
                // Going back to something from long ago starts a streak, and does not continue one.
                let is_recent = self.era - seen.era <= SHORT_CYCLE;
                seen.times = is_recent.into();
                seen.era = self.era;
                if !is_recent {
                    seen.origin = origin();
                }
            }
            seen.times += u32::from(counts);
            return Some((seen.times, seen.origin.clone()));
        }
        self.progress();
        if self.seen.len() == REMEMBERED {
            self.seen.clear();
        }
        self.seen.insert(digest, Seen { origin: origin(), era: self.era, times: 1 });
        None
    }

    /// Ends every streak.
    pub(crate) fn progress(&mut self) {
        self.era += 1;
    }
}

/// How bad a streak of this length is, if at all.
pub(crate) fn severity(times: u32) -> Option<Severity> {
    match times {
        ..3 => None,
        3..6 => Some(Severity::Warning),
        6.. => Some(Severity::Critical),
    }
}
