//! Records an agent run: drives the detectors as its steps happen, then explains and redacts it.
//!
//! A [`Watch`] holds checked [`Options`] and starts one [`Recording`] for each run. Nothing here
//! knows about Python or storage, so an agent written in Rust can use it directly:
//!
//! ```
#![doc = include_str!("../examples/rust_agent.rs")]
//! ```

mod choices;
#[cfg(feature = "agents")]
mod expect;
#[cfg(feature = "judge")]
mod judge;
mod linking;
#[cfg_attr(not(feature = "plugins"), path = "not_loading.rs")]
mod loading;
#[cfg(feature = "agents")]
mod mission;
mod options;
#[cfg(feature = "agents")]
mod recording;
#[cfg_attr(not(feature = "agents"), allow(dead_code, reason = "only a recording redacts a run"))]
mod redact;
mod roster;
#[cfg(feature = "agents")]
mod token_burn;

pub use argus_core;
pub use argus_core::{
    Call, Detector, Ending, Finding, Linked, Message, Run, Status, Step, Timestamp, Value, detect,
};
pub use choices::{Ignore, Level};
#[cfg(feature = "agents")]
pub use expect::{Expectation, breaches_in};
#[cfg(feature = "judge")]
pub use judge::Judge;
pub use options::{
    ForgeKind, GuardedSetting, Investigate, ModelName, Options, OptionsError, Program, Repository,
    Sources, read_yaml,
};
#[cfg(feature = "agents")]
pub use recording::{ReadMessage, Recording, Watch};
pub use redact::{Redactor, names_a_secret, secrets_in_environment};
pub use roster::Roster;
