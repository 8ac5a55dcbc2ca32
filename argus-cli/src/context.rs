//! What every command may need: options, the store, the clock and Python.

use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use argus_core::{Run, Timestamp};
use argus_service::Client;
use argus_store::Store;
use argus_watch::{Options, Sources, Watch};

use crate::trust::Gate;

// The options that every command takes. Clap would print a doc comment here as help.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// A folder, a postgres:// URL or a server's URL [default: .argus/runs in the project]
    #[arg(long, global = true, value_name = "PLACE")]
    store: Option<String>,
    /// Load a plugin, beside those in argus.yaml. It is native code, with your rights
    #[arg(long = "plugin", global = true, value_name = "FILE")]
    plugins: Vec<PathBuf>,
    /// Print one JSON object per line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) json: bool,
    pub(crate) sources: Sources,
    gate: Gate,
    plugins: Vec<PathBuf>,
    python: Option<PathBuf>,
}

impl Context {
    pub(crate) fn new(global: Global, gate: Gate, python: Option<PathBuf>) -> Self {
        let mut sources = Sources::of_process();
        sources.arguments.extend(global.store.map(|place| ("store".to_owned(), place.into())));
        Self { json: global.json, sources, gate, plugins: global.plugins, python }
    }

    /// Fails if the command would obey a setting of `argus.yaml` that has not been trusted.
    pub(crate) fn options(&self) -> Result<Options> {
        self.gate.check(&self.sources)?;
        let mut options = Options::load(&self.sources)?;
        for plugin in &self.plugins {
            options.plugins.push(std::path::absolute(plugin)?.to_string_lossy().into_owned());
        }
        Ok(options)
    }

    pub(crate) fn has_plugin_flag(&self) -> bool {
        !self.plugins.is_empty()
    }

    /// Every detector for agents. This loads the plugins.
    pub(crate) fn watch(&self) -> Result<Watch> {
        let watch = Watch::new(self.options()?)?;
        watch.roster().failures().iter().for_each(|failure| crate::remark(failure));
        Ok(watch)
    }

    /// The store, unless nothing has been stored yet. Reading never creates one.
    pub(crate) fn store(&self) -> Result<Option<Client>> {
        let options = self.options()?;
        Ok(Client::open(&options.store, &user(), options.prices)?)
    }

    /// The same, for a command that can do nothing without one.
    pub(crate) fn store_with_runs(&self) -> Result<Client> {
        self.store()?.context(self.no_runs_yet()?)
    }

    /// The store's database, for what a server does not offer.
    pub(crate) fn database(&self) -> Result<Store> {
        Ok(Store::open(&self.options()?.store)?)
    }

    pub(crate) fn load_run(&self, id: &str) -> Result<Run> {
        Ok(self.store_with_runs()?.load(id)?)
    }

    /// The id of the job whose runs this command makes.
    pub(crate) fn job(&self) -> String {
        let named = self.sources.variables.get("ARGUS_JOB").filter(|job| !job.is_empty());
        named.cloned().unwrap_or_else(|| format!("{:x}-{:x}", now().micros(), std::process::id()))
    }

    pub(crate) fn no_runs_yet(&self) -> Result<String> {
        Ok(format!(
            "no runs are stored in {}; record one with `argus run SCRIPT`",
            argus_store::shown(&self.options()?.store)
        ))
    }

    /// The Python that runs the user's code.
    pub(crate) fn interpreter(&self) -> PathBuf {
        let chosen = self.sources.variables.get("ARGUS_PYTHON").map(PathBuf::from);
        chosen.or(self.python.clone()).unwrap_or_else(|| "python3".into())
    }

    /// A process that runs `main` of one of the Python package's modules, on this store.
    pub(crate) fn python(&self, module: &str) -> Result<Command> {
        let mut command = Command::new(self.interpreter());
        command.arg("-c").arg(include_str!("bootstrap.py")).arg(module);
        self.pass_on_arguments(&mut command)?;
        Ok(command)
    }

    /// Gives `command` this command line's `--store` and `--plugin`.
    pub(crate) fn pass_on_arguments(&self, command: &mut Command) -> Result<()> {
        if self.sources.arguments.contains_key("store") {
            command.env("ARGUS_STORE", self.options()?.store);
        }
        if !self.plugins.is_empty() {
            command.env("ARGUS_PLUGINS", serde_json::to_string(&self.options()?.plugins)?);
        }
        Ok(())
    }
}

pub(crate) fn now() -> Timestamp {
    SystemTime::now().into()
}

/// Who decides on a local store.
pub(crate) fn user() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".to_owned())
}

/// Does `work` until it fails, or the process is asked to stop. As a container's first process,
/// it would otherwise ignore the request.
pub(crate) async fn until_stopped(work: impl Future<Output = Result<()>>) -> Result<crate::Exit> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(not(unix))]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        done = work => done?,
        _ = tokio::signal::ctrl_c() => {}
        _ = terminate.recv() => {}
    }
    Ok(crate::Exit::Clean)
}
