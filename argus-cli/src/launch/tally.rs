//! The folder that hooks a watched program, and the file in which its processes report back.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use anyhow::{Context as _, Result};
use argus_core::{Failure, RunSummary};
use argus_wire::Crash;
use serde::Deserialize;
use tempfile::{NamedTempFile, TempDir};

use crate::terminal::Terminal;

/// One line of the file.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// `summary` is there under `--json`.
    Run {
        is_failing: bool,
        has_unread: bool,
        summary: Option<serde_json::Value>,
    },
    /// A run was lost, a plugin panicked, or Python could not be hooked.
    Trouble,
    NodeCrash {
        failure: Failure,
        functions: Vec<String>,
    },
}

pub(crate) struct Tally {
    folder: TempDir,
    file: NamedTempFile,
    reader: BufReader<File>,
    /// The part of a line that has been written so far.
    line: Vec<u8>,
    prints_json: bool,
    pub(crate) runs: usize,
    pub(crate) has_failing_run: bool,
    pub(crate) has_unread_run: bool,
    pub(crate) has_trouble: bool,
    pub(super) node_crash: Option<Crash>,
}

impl Tally {
    pub(crate) fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("argus-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        let file = NamedTempFile::new_in(&folder)?;
        Ok(Self {
            reader: BufReader::new(file.reopen()?),
            folder,
            file,
            line: Vec::new(),
            prints_json: false,
            runs: 0,
            has_failing_run: false,
            has_unread_run: false,
            has_trouble: false,
            node_crash: None,
        })
    }

    /// Has each Python process under `command` watch itself, and report here.
    pub(crate) fn attach(
        &mut self,
        command: &mut Command,
        store: &str,
        prints_json: bool,
    ) -> Result<()> {
        std::fs::write(
            self.folder.path().join("sitecustomize.py"),
            include_str!("sitecustomize.py"),
        )?;
        let own = std::env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = [self.folder.path().to_owned()]
            .into_iter()
            .chain(own.iter().flat_map(std::env::split_paths));
        command.env("PYTHONPATH", std::env::join_paths(paths)?);
        command.env("ARGUS_TALLY", self.file.path()).env("ARGUS_TALLY_STORE", store);
        self.prints_json = prints_json;
        if prints_json {
            command.env("ARGUS_TALLY_JSON", "1").stdout(std::io::stderr());
        }
        Ok(())
    }

    /// Takes the lines that have come since the last call.
    pub(crate) fn read(&mut self, out: &mut Terminal) -> Result<()> {
        while self.reader.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            let line = serde_json::from_slice(&std::mem::take(&mut self.line));
            self.take(line.unwrap_or(Line::Trouble), out)?;
        }
        Ok(())
    }

    /// Counts a run that this process recorded.
    pub(crate) fn add(&mut self, run: &RunSummary, out: &mut Terminal) -> Result<()> {
        let summary = self.prints_json.then(|| serde_json::to_value(run)).transpose()?;
        self.take(
            Line::Run { is_failing: run.is_failing(), has_unread: !run.unread.is_empty(), summary },
            out,
        )
    }

    fn take(&mut self, line: Line, out: &mut Terminal) -> Result<()> {
        match line {
            Line::Run { is_failing, has_unread, summary } => {
                self.runs += 1;
                self.has_failing_run |= is_failing;
                self.has_unread_run |= has_unread;
                if let Some(summary) = summary.filter(|_| self.prints_json) {
                    out.json(&summary)?;
                    out.flush()?;
                }
            }
            Line::Trouble => self.has_trouble = true,
            Line::NodeCrash { failure, functions } => {
                self.node_crash = Some(Crash { failure, functions, ..Crash::default() });
            }
        }
        Ok(())
    }
}
