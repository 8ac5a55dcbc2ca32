//! The command line's grammar.

use clap::{Args, Parser, Subcommand};

use crate::commands::{
    audit, bench, check, compare, diff, incidents, k8s, keep, label, plugin, prune, replay, run,
    runs, scan, serve, show, stats, tokens, trust, vitals,
};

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

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// A folder, a postgres:// URL or a server's URL [default: .argus/runs in the project]
    #[arg(long, global = true, value_name = "PLACE")]
    pub(crate) store: Option<String>,
    /// Load a plugin, beside those in argus.yaml. It is native code, with your rights
    #[arg(long = "plugin", global = true, value_name = "FILE")]
    pub(crate) plugins: Vec<std::path::PathBuf>,
    /// Print one JSON object per line
    #[arg(long, global = true)]
    pub(crate) json: bool,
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
