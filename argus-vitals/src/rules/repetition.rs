//! Loop: the agent keeps writing what it has written before.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64;

use super::{Verdict, extend};
use crate::Thresholds;
use crate::alarm::Reason;
use crate::counters::Delta;

const REMEMBERED: usize = 8;
/// An output is kept as this many of the smallest hashes of its words, an unbiased sample.
const SKETCH: usize = 64;
/// A shorter output, such as "Working on it", may well repeat in a healthy run.
const FEWEST_WORDS: usize = 4;
const REPEATS: u32 = 2;

/// The sketches of the latest outputs, each with the hash of its whole text.
#[derive(Clone, Default)]
pub(crate) struct Outputs(VecDeque<(Vec<u64>, u64)>);

impl Outputs {
    /// The largest share of words that `text` has in common with one of them.
    pub(crate) fn push(&mut self, text: &str) -> Option<f64> {
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut sketch: Vec<u64> = words.map(|word| xxh3_64(word.as_bytes())).collect();
        sketch.sort_unstable();
        sketch.dedup();
        if sketch.len() < FEWEST_WORDS {
            return None;
        }
        sketch.truncate(SKETCH);
        sketch.shrink_to_fit();
        let whole = xxh3_64(text.trim().as_bytes());
        // A sample can miss the one word that differs, so only the same text scores 1.
        let alike = |(earlier, hash): &(Vec<u64>, u64)| {
            if *hash == whole { 1.0 } else { overlap(earlier, &sketch).min(0.99) }
        };
        let similarity = self.0.iter().map(alike).max_by(f64::total_cmp);
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front((sketch, whole));
        similarity
    }
}

/// The Jaccard index, estimated from the smallest hashes of the union.
fn overlap(mut a: &[u64], mut b: &[u64]) -> f64 {
    let mut shared = 0_u32;
    let mut union = 0_u32;
    while (union as usize) < SKETCH
        && let Some(least) = a.first().into_iter().chain(b.first()).min()
    {
        let rest_of_a = a.strip_prefix(&[*least]);
        let rest_of_b = b.strip_prefix(&[*least]);
        shared += u32::from(rest_of_a.is_some() && rest_of_b.is_some());
        union += 1;
        a = rest_of_a.unwrap_or(a);
        b = rest_of_b.unwrap_or(b);
    }
    f64::from(shared) / f64::from(union.max(1))
}

#[derive(Clone, Default)]
pub(crate) struct Repetition {
    idle_repeats: u32,
    exact_repeats: u32,
}

impl Repetition {
    /// Similar reports of real progress are fine. Identical ones put the counters in doubt.
    pub(crate) fn judge(
        &mut self,
        similarity: Option<f64>,
        delta: &Delta,
        limits: &Thresholds,
    ) -> Verdict {
        let similarity = similarity.filter(|_| !delta.is_winding_up).unwrap_or(f64::NAN);
        let idle = extend(
            &mut self.idle_repeats,
            similarity >= limits.loop_similarity_threshold && !delta.is_progress(),
        );
        let exact = extend(&mut self.exact_repeats, similarity >= 1.0);
        let reason = |steps| Reason::Repetition { steps, similarity };
        match Verdict::of_streak(idle, REPEATS, reason(idle)) {
            Verdict::Fine => {
                Verdict::of_streak(exact, limits.loop_consecutive_count, reason(exact))
            }
            verdict => verdict,
        }
    }
}
