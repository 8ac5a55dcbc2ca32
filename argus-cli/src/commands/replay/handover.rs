//! The folder through which a Python process is given a replay, and gives its result back.

use std::process::Command;

use anyhow::{Context as _, Result};
use argus_core::Run;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tempfile::TempDir;

#[derive(Serialize)]
pub(super) struct Settings {
    pub(super) has_real_tools: bool,
    pub(super) asks_model: bool,
    pub(super) plays_back: bool,
    /// Whether Argus itself may ask a model about the new run.
    pub(super) may_judge: bool,
    /// If there is one, the other tools are played back.
    pub(super) tested_tool: Option<String>,
    /// Which graph to run, and from where.
    pub(super) graph: Json,
}

/// One line of the file `news`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum News {
    Run { file: String, checks: Vec<String> },
    OtherInstructions,
    Unrecorded(String),
    HeldBack(String),
    Failed(String),
}

/// What came of running the program.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) runs: Vec<Run>,
    /// The options that were on, of those that add rules.
    pub(super) checks: Vec<String>,
    pub(super) has_other_instructions: bool,
    /// What the model had no recorded reply to.
    pub(super) unrecorded: Option<String>,
    /// The effect at which the seal stopped it.
    pub(super) held_back: Option<String>,
    pub(super) failure: Option<String>,
}

pub(super) struct Handover(TempDir);

impl Handover {
    pub(super) fn new(original: &Run, settings: &Settings, command: &mut Command) -> Result<Self> {
        let folder = TempDir::with_prefix("argus-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        #[cfg(unix)]
        std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        std::fs::write(folder.path().join("original"), argus_store::pack(original)?)?;
        std::fs::write(folder.path().join("settings"), serde_json::to_vec(settings)?)?;
        std::fs::write(folder.path().join("news"), "")?;
        command.env("ARGUS_REPLAY", folder.path());
        Ok(Self(folder))
    }

    pub(super) fn read_into(self, outcome: &mut Outcome) -> Result<()> {
        for line in std::fs::read_to_string(self.0.path().join("news"))?.lines() {
            match serde_json::from_str(line)? {
                News::Run { file, checks } => {
                    let run = argus_store::unpack(&std::fs::read(self.0.path().join(file))?)?;
                    outcome.runs.retain(|earlier| earlier.summary.id != run.summary.id);
                    outcome.runs.push(run);
                    outcome.checks.extend(checks);
                }
                News::OtherInstructions => outcome.has_other_instructions = true,
                News::Unrecorded(why) => _ = outcome.unrecorded.get_or_insert(why),
                News::HeldBack(why) => _ = outcome.held_back.get_or_insert(why),
                News::Failed(why) => _ = outcome.failure.get_or_insert(why),
            }
        }
        Ok(())
    }
}
