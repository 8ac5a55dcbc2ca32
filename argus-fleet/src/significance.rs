//! Whether a difference is more than chance.

use std::fmt;

use statrs::distribution::{DiscreteCDF, Hypergeometric};
use statrs::function::erf::erfc;
use statrs::function::factorial::ln_binomial;

const FEWEST_CLEAN_RUNS: u64 = 5;
/// With one failure there is no rate to go by.
const CLEAN_RUNS_WITHOUT_A_RATE: u64 = 100;

/// So many out of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    /// How many.
    pub part: u64,
    /// Out of how many.
    pub whole: u64,
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(all: I) -> Self {
        let add =
            |sum: Self, is_in| Self { part: sum.part + u64::from(is_in), whole: sum.whole + 1 };
        all.into_iter().fold(Self::default(), add)
    }
}

impl Share {
    /// From 0 to 1.
    pub fn rate(self) -> f64 {
        self.part as f64 / self.whole.max(1) as f64
    }

    /// The half keeps a share of none or of all from being infinitely far from any other.
    pub(crate) fn odds(self) -> f64 {
        (self.part as f64 + 0.5) / ((self.whole - self.part) as f64 + 0.5)
    }

    /// The chance of a gap this wide between two shares of one rate, by Fisher's exact test.
    pub(crate) fn chance_beside(self, other: Self) -> f64 {
        let lower = if self.rate() < other.rate() { self } else { other };
        let all =
            Hypergeometric::new(self.whole + other.whole, self.part + other.part, lower.whole);
        all.map_or(1.0, |all| (2.0 * all.cdf(lower.part)).min(1.0))
    }
}

/// As a percentage.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_round = self.part == 0 || self.part == self.whole;
        let decimals = usize::from(!is_round && !(0.1..0.99).contains(&self.rate()));
        write!(f, "{:.decimals$}%", self.rate() * 100.0)
    }
}

/// The Mann-Whitney test of two sorted samples: how many deviations `after` lies above `before`.
/// (That of `statrs` takes quadratic time.)
pub(crate) fn rank_shift(before: &[f64], after: &[f64]) -> f64 {
    let below = |all: &[f64], value: f64| all.partition_point(|other| *other < value) as f64;
    let up_to = |all: &[f64], value: f64| all.partition_point(|other| *other <= value) as f64;
    let wins: f64 = after.iter().map(|it| (below(before, *it) + up_to(before, *it)) / 2.0).sum();
    let equals =
        |it: f64| up_to(before, it) - below(before, it) + up_to(after, it) - below(after, it);
    let ties: f64 = before.iter().chain(after).map(|it| equals(*it).powi(2) - 1.0).sum();
    let pairs = (before.len() * after.len()) as f64;
    let all = (before.len() + after.len()) as f64;
    let variance = pairs / 12.0 * (all + 1.0 - ties / (all * (all - 1.0)));
    if variance > 1e-6 { (wins - pairs / 2.0) / variance.sqrt() } else { 0.0 }
}

/// The chance of lying this many deviations from the mean, on either side.
pub(crate) fn chance_of(deviations: f64) -> f64 {
    erfc(deviations.abs() / std::f64::consts::SQRT_2)
}

/// How many clean runs in a row would be a surprise, for a fault that struck the share `lately`
/// of the runs from one of its failures to its last.
///
/// Were it still there, its failures would be spread over the clean runs as well. One that has
/// had many `occurrences` has had as many chances to look over, so it must show more.
pub fn clean_runs_to_recover(lately: Share, occurrences: u64) -> u64 {
    if lately.part < 2 {
        return CLEAN_RUNS_WITHOUT_A_RATE;
    }
    let failures = lately.part - 1;
    let runs = lately.whole - 1;
    let allowed = (0.45 / (occurrences as f64).powi(2)).min(0.05).ln();
    let is_a_surprise =
        |clean: u64| ln_binomial(runs, failures) - ln_binomial(runs + clean, failures) < allowed;
    let mut too_few = FEWEST_CLEAN_RUNS - 1;
    let mut enough = 1 << 32;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if is_a_surprise(middle) { enough = middle } else { too_few = middle }
    }
    enough
}

/// Whether a fault now strikes three times as often as it did. This is asked at each failure,
/// so it takes strong evidence.
pub fn is_surge(earlier: Share, lately: Share) -> bool {
    lately.rate() >= 3.0 * earlier.rate() && lately.chance_beside(earlier) < 1e-6
}
