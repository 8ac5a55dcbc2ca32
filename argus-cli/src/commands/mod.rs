//! One file for each command.

pub(crate) mod audit;
pub(crate) mod bench;
pub(crate) mod check;
pub(crate) mod compare;
mod conversation;
pub(crate) mod diff;
mod doctor;
mod filters;
mod incident_view;
pub(crate) mod incidents;
pub(crate) mod k8s;
pub(crate) mod keep;
pub(crate) mod label;
mod mcp;
pub(crate) mod plugin;
mod prompt;
pub(crate) mod prune;
pub(crate) mod replay;
mod rules;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod stats;
pub(crate) mod tokens;
pub(crate) mod trust;
pub(crate) mod vitals;

use anyhow::Result;
use clap::CommandFactory;

use crate::Exit;
use crate::args::{Cli, Command};
use crate::context::Context;
use crate::terminal::Terminal;
use crate::trust::Gate;

/// A command that is not named here waits until everything is trusted.
pub(crate) fn gate_of(command: &Command) -> Gate {
    match command {
        Command::Run(_) | Command::Replay(_) | Command::Plugin(_) => Gate::Nothing,
        Command::Runs(_)
        | Command::Stats(_)
        | Command::Compare(_)
        | Command::Label(_)
        | Command::Show(_)
        | Command::Check(_)
        | Command::Diff(_)
        | Command::Keep(_)
        | Command::Mcp
        | Command::Prune(_)
        | Command::Incidents(_)
        | Command::Audit(_)
        | Command::Tokens(_) => Gate::Store,
        _ => Gate::Everything,
    }
}

pub(crate) fn dispatch(command: Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(&args, context, out),
        Command::Runs(args) => runs::run(args, context, out),
        Command::Stats(args) => stats::run(args, context, out),
        Command::Compare(args) => compare::run(args, context, out),
        Command::Label(args) => label::run(args, context, out),
        Command::Show(args) => show::run(&args, context, out),
        Command::Check(args) => check::run(args, context, out),
        Command::Replay(args) => replay::run(&args, context, out),
        Command::Keep(args) => keep::run(&args, context, out),
        Command::Diff(args) => diff::run(&args, context, out),
        Command::Mcp => mcp::run(context),
        Command::Prune(args) => prune::run(&args, context, out),
        Command::Scan(args) => scan::run(&args, context, out),
        Command::Serve(args) => serve::run(args, context, out),
        Command::K8s(command) => k8s::run(command, context, out),
        Command::Incidents(command) => incidents::run(command, context, out),
        Command::Audit(command) => audit::run(&command, context, out),
        Command::Tokens(command) => tokens::run(command, context, out),
        Command::Detectors => rules::list(context, out),
        Command::Explain { kind } => rules::explain(&kind, context, out),
        Command::Vitals(command) => vitals::run(&command, context, out),
        Command::Plugin(command) => plugin::run(&command, context, out),
        Command::Bench(args) => bench::run(&args, context, out),
        Command::Trust(args) => trust::run(&args, context, out),
        Command::Doctor => doctor::run(context, out),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "argus", out);
            Ok(Exit::Clean)
        }
    }
}
