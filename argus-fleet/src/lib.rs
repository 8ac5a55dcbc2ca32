//! What many runs tell. A run is reduced to its [`Facts`], and statistics do the rest. Nothing
//! here does any I/O.
//!
//! ```
//! use argus_fleet::{Facts, Measure, Pair, compare};
//!
//! let runs = |failing| (0..100).map(move |n| Facts { is_failing: n < failing, ..Facts::default() });
//! let (before, after) = (runs(2).collect(), runs(30).collect());
//! let found = compare(&[Pair { graph: "support".into(), before, after }]);
//! assert_eq!((found.changes[0].measure, found.changes[0].worse), (Measure::FailureRate, true));
//! ```

mod common;
mod compare;
mod facts;
mod prices;
mod significance;
mod thread;
mod words;

pub use argus_core;
pub use common::in_common;
pub use compare::{Change, Comparison, Measure, Pair, compare, prompt_change};
pub use facts::{Facts, Use, UseKind, attributes_of, release_in, user_of};
pub use prices::{Price, Prices};
pub use significance::{Share, clean_runs_to_recover, is_surge};
pub use thread::{Turn, turns_of};
pub use words::{words_in, words_of};
