//! The `argus` command.

use std::process::ExitCode;

/// `scan` frees on one thread what another has allocated, at which the system's allocator is slow.
/// The Python package keeps that one, since it lives in other people's processes.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    argus_cli::main(std::env::args_os(), None).into()
}
