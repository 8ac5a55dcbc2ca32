use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::Exit;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The program, then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    program: Vec<OsString>,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<Exit> {
    argus_watch::Watch::new(context.options()?)?;
    let script = args.program.first().map_or(Path::new(""), Path::new);
    ensure!(script.is_file(), "there is no script at {}", script.display());
    let mut python = context.python("_run")?;
    python.env("ARGUS_JOB", context.job());
    python.arg(if context.json { "json" } else { "text" }).args(&args.program);
    hand_over(python)
}

/// Where it can, Python takes this process's place, so that signals reach the script directly.
pub(super) fn hand_over(mut python: Command) -> Result<Exit> {
    #[cfg(unix)]
    let status: std::io::Result<std::process::ExitStatus> =
        Err(std::os::unix::process::CommandExt::exec(&mut python));
    #[cfg(not(unix))]
    let status = python.status();
    let advice = || {
        format!("cannot start {} (name Python with ARGUS_PYTHON)", python.get_program().display())
    };
    Ok(match status.with_context(advice)?.code() {
        Some(0) => Exit::Clean,
        Some(1) => Exit::Findings,
        _ => Exit::Trouble,
    })
}
