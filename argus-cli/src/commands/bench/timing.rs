//! Times work on a machine that has other things to do.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 9;
const ROUND: Duration = Duration::from_millis(4);

/// How long one pass took in each round, quickest first.
pub(super) struct Timing(Vec<f64>);

impl Timing {
    /// Other work only ever adds time, so the quickest pass is the steadiest figure.
    pub(super) fn seconds(&self) -> f64 {
        self.0[0]
    }

    /// How much longer the middle round took, as a share.
    pub(super) fn spread(&self) -> f64 {
        self.0[ROUNDS / 2] / self.0[0] - 1.0
    }
}

/// The pieces take turns, so that a busy moment costs each of them one round at most.
pub(super) fn of_each(pieces: &[&dyn Fn()]) -> Vec<Timing> {
    let mut timings: Vec<_> = pieces.iter().map(|_| Timing(Vec::new())).collect();
    for _ in 0..ROUNDS {
        for (piece, timing) in pieces.iter().zip(&mut timings) {
            let began = Instant::now();
            let mut quickest = f64::MAX;
            let mut passes = 0;
            while passes < 2 || began.elapsed() < ROUND {
                let start = Instant::now();
                piece();
                quickest = quickest.min(start.elapsed().as_secs_f64().max(1e-9));
                passes += 1;
            }
            timing.0.push(quickest);
        }
    }
    timings.iter_mut().for_each(|timing| timing.0.sort_by(f64::total_cmp));
    timings
}

/// Work that never changes, by which one machine's speed is set against another's.
pub(super) fn yardstick() {
    let mut words: Vec<String> =
        (0..2000_u64).map(|n| (n.wrapping_mul(2_654_435_761) % 9973).to_string()).collect();
    words.sort();
    black_box(words);
}
