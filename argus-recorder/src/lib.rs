//! Records an agent that is written in Rust, judges it as it goes, and stores the run.
//!
//! ```no_run
//! # fn main() -> Result<(), argus_recorder::Error> {
//! # let (request, response, arguments) = ((), (), ());
//! let recorder = argus_recorder::Recorder::new()?;
//! let mut run = recorder.start("support");
//! run.model(&request, &response); // As your SDK's types serialise.
//! run.tool("find_order", &arguments, "It has been shipped.");
//! let finished = run.finish().wait()?; // Or `.await`.
//! assert!(!finished.summary.is_failing());
//! # Ok(()) }
//! ```

mod agent_run;
mod saving;

use std::sync::Arc;

pub use agent_run::AgentRun;
pub use argus_core::{Finding, Linked, Run};
pub use argus_watch::Options;
use argus_watch::{Roster, Sources, Watch};
pub use saving::Saving;
use saving::Writer;
pub use {argus_core, argus_store, argus_watch};

/// Why a recorder could not be made, or a run was not stored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options cannot be used.
    #[error(transparent)]
    Options(#[from] argus_watch::OptionsError),
    /// The store did not take the run.
    #[error(transparent)]
    Store(#[from] argus_store::StoreError),
    /// `store` is a server, and this build cannot reach one.
    #[error("`store` is a server's URL; turn on the feature `server` of argus-recorder")]
    NoClient,
    /// The thread that stores runs could not be started, or has ended.
    #[error("the run was not stored, since the recorder's thread is gone")]
    NoWriter,
}

/// Options, detectors and a store, shared by any number of runs. Dropping the last clone waits
/// until every run has been stored.
#[derive(Clone)]
pub struct Recorder {
    watch: Watch,
    writer: Arc<Writer>,
}

impl Recorder {
    /// With the options of the project's `argus.yaml` and of the environment.
    pub fn new() -> Result<Self, Error> {
        Self::with(Options::load(&Sources::of_process())?, &[])
    }

    /// With these options, and with plugins that are part of this program.
    pub fn with(options: Options, linked: &[Linked]) -> Result<Self, Error> {
        let roster = Roster::with_linked(&options, Roster::agent_detectors(&options), linked)?;
        let writer = Arc::new(Writer::start(&options)?);
        Ok(Self { watch: Watch::with_roster(options, roster), writer })
    }

    /// Starts a run of the agent with this name.
    pub fn start(&self, name: &str) -> AgentRun {
        let mut run = Run::default();
        name.clone_into(&mut run.summary.graph);
        self.start_run(run)
    }

    /// The same, for a run that has an id, a thread or metadata of your own in its `summary`.
    pub fn start_run(&self, run: Run) -> AgentRun {
        AgentRun::new(run, &self.watch, self.writer.clone())
    }
}
