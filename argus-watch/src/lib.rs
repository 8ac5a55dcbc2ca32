//! Records an agent run: drives the detectors as its steps happen, then explains and redacts it.
//!
//! A [`Watch`] holds checked [`Options`] and starts one [`Recording`] for each run. Nothing here
//! knows about Python or storage, so an agent written in Rust can use it directly:
//!
//! ```
#![doc = include_str!("../examples/rust_agent.rs")]
//! ```

mod choices;
mod expect;
#[cfg(feature = "judge")]
mod judge;
mod mission;
mod options;
mod recording;
mod redact;
mod roster;
mod token_burn;

pub use choices::{Ignore, Level};
pub use expect::{Expectation, breaches_in};
#[cfg(feature = "judge")]
pub use judge::Judge;
pub use options::{
    ForgeKind, GuardedSetting, Investigate, ModelName, Options, OptionsError, Program, Repository,
    Sources, read_yaml,
};
pub use recording::{ReadMessage, Recording, Watch};
pub use redact::{Redactor, names_a_secret, secrets_in_environment};
pub use roster::Roster;
