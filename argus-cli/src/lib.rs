//! The `argus` command, as a library so that the Python package can carry it too.
//!
//! ```
//! let arguments = ["argus", "explain", "refusal"].map(Into::into);
//! assert_eq!(argus_cli::main(arguments, None), 0);
//! ```

mod commands;
mod context;
mod launch;
mod logging;
mod programs;
mod scaffold;
mod source;
mod terminal;
mod trust;
mod writing;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use argus_core::printable;
use clap::Parser;

use commands::{Cli, Command};
use context::Context;
use terminal::{BAD, Terminal};

/// How a command ended.
#[derive(Clone, Copy)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

/// Runs the command line `args`, and returns the exit status: 0 for nothing found, 1 for
/// findings, 2 if the job could not be done. `python` is the interpreter for users' scripts.
pub fn main(args: impl IntoIterator<Item = OsString>, python: Option<PathBuf>) -> u8 {
    let args: Vec<OsString> = args.into_iter().collect();
    let mut cli = match Cli::try_parse_from(&args) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Trouble } else { Exit::Clean } as u8;
        }
    };
    if let Command::Run(run) = &mut cli.command {
        run.note_separator(&args);
    }
    logging::start();
    let mut terminal = Terminal::new();
    let context = Context::new(cli.global, commands::gate_of(&cli.command), python);
    let outcome = commands::dispatch(cli.command, &context, &mut terminal);
    let exit = outcome.and_then(|exit| Ok(terminal.flush().map(|()| exit)?));
    exit.unwrap_or_else(|error| {
        let _ = terminal.flush();
        let _ =
            writeln!(anstream::stderr(), "{BAD}argus:{BAD:#} {}", printable(&format!("{error:#}")));
        Exit::Trouble
    }) as u8
}

/// Writes a remark for the person to standard error, which keeps `--json` output clean.
fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}
