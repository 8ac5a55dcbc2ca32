//! The `argus` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    argus_cli::main(std::env::args_os(), None).into()
}
