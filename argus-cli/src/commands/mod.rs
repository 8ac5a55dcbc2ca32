//! The command line's grammar, and one file for each command.

mod audit;
mod bench;
mod check;
mod compare;
mod conversation;
mod diff;
mod doctor;
mod filters;
mod incident_view;
mod incidents;
mod k8s;
mod keep;
mod label;
mod mcp;
mod plugin;
mod prompt;
mod prune;
mod replay;
mod rules;
mod run;
mod runs;
mod scan;
mod serve;
mod show;
mod stats;
mod tokens;
mod trust;
mod vitals;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::Exit;
use crate::context::{Context, Global};
use crate::terminal::Terminal;
use crate::trust::Gate;

#[derive(Parser)]
#[command(name = "argus", bin_name = "argus", version, max_term_width = 100)]
#[command(about = "Finds out why AI agents and their clusters fail, and sees the fix through")]
#[command(after_help = "Exit status: 0 nothing found, 1 findings, 2 could not do the job.")]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a program, in any framework or language, with its agents watched
    Run(run::Args),
    /// List and search stored runs, newest first
    Runs(runs::Args),
    /// Sum runs, failures, tokens, cost and time, by release, graph, model, tool or day
    Stats(stats::Args),
    /// Say what changed between two releases or periods, and exit 1 if anything is worse
    Compare(compare::Args),
    /// Record how a run turned out
    Label(label::Args),
    /// Show a run: its root cause, the path of blame and its steps
    Show(show::Args),
    /// Exit 1 if a detection fired in a run
    Check(check::Args),
    /// Run a stored run again on today's code, and say whether it is fixed
    Replay(replay::Args),
    /// Write a run as a test case that pytest collects
    Keep(keep::Args),
    /// Show where two runs part
    Diff(diff::Args),
    /// Let a coding assistant read incidents and runs, by MCP on standard input and output
    Mcp,
    /// Drop old runs
    Prune(prune::Args),
    /// Analyse OpenTelemetry traces or chat transcripts
    Scan(scan::Args),
    /// Serve the web pages and the JSON API, and take OTLP traces
    Serve(serve::Args),
    /// Find and fix the faults of a Kubernetes cluster
    #[command(subcommand)]
    K8s(k8s::Command),
    /// List incidents, and decide on them
    #[command(subcommand)]
    Incidents(incidents::Command),
    /// Check or export the record of decisions
    #[command(subcommand)]
    Audit(audit::Command),
    /// Manage who may use a server
    #[command(subcommand)]
    Tokens(tokens::Command),
    /// List the rules
    Detectors,
    /// Say when a rule fires, and how to fix what it finds
    Explain {
        /// The rule, as a detection's `kind` names it
        kind: String,
    },
    /// Work with logs of an agent's vitals
    #[command(subcommand)]
    Vitals(vitals::Command),
    /// Make or check a plugin
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Measure each detector's throughput
    Bench(bench::Args),
    /// Let this project's argus.yaml load its plugins and send data where it says
    Trust(trust::Args),
    /// Check the configuration, the store and the Python environment
    Doctor,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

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
