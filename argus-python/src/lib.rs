//! `argus._native`: capture, detection, forensics and storage for the Python package.

mod capture;
mod contract;
mod errors;
mod identity;
mod langgraph;
mod questions;
mod recording;
mod run;
mod script;
mod sigterm;
mod store;
mod vitals;
mod wire;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs the `argus` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, args: Vec<OsString>, python: PathBuf) -> u8 {
    py.detach(|| argus_cli::main(args, Some(python)))
}

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::{
        contract::{Code, Graph},
        identity::unused_id,
        langgraph::{Callbacks, Frame, Step, close_callbacks, forget_callbacks},
        main,
        questions::ask,
        recording::{Recording, Watch},
        run::Run,
        script::Script,
        sigterm::Watchdog,
        store::Store,
        vitals::{
            Exporter, Monitor, RawSignals, VitalsSnapshot, load_dataset, load_labels, read_yaml,
            run_backtest,
        },
        wire::{Transcript, Wire},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
