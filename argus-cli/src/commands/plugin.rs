use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use argus_core::{Detector, FindingLog, Object, Signal, Subject, Timestamp, Value, Vitals, detect};
use argus_plugin::{Plugin, workload};
use serde_json::json;

use super::check::trial;
use crate::context::Context;
use crate::terminal::{BOLD, GOOD, PLAIN, Terminal, count, span};
use crate::{Exit, scaffold};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create the crate ./NAME, with a detector and its test
    New {
        /// The plugin's name, which its rules will carry
        name: String,
        /// Depend on the SDK in a checkout or at a git URL, in place of a copy
        #[arg(long, value_name = "PATH_OR_GIT_URL")]
        sdk: Option<String>,
    },
    /// Load a built plugin, and show it every kind of signal
    Check {
        /// The shared library
        file: PathBuf,
        /// Show what it would find in your latest stored runs
        #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1000")]
        stored: Option<u32>,
    },
}

pub(super) fn run(command: &Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    match command {
        Command::New { name, sdk } => new(name, sdk.as_deref(), context, out),
        Command::Check { file, stored: None } => check(file, context, out),
        Command::Check { file, stored: Some(limit) } => {
            return try_on_stored(file, *limit, context, out);
        }
    }?;
    Ok(Exit::Clean)
}

fn try_on_stored(file: &Path, limit: u32, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let options = context.options()?.plugin_options;
    let plugin = Plugin::load(file, |name| options.get(name).cloned())?;
    let detectors = plugin.detectors();
    let ids = trial::chosen(Default::default(), limit, context)?;
    let exit = trial::run(&|run| detect(&detectors, run), &ids, context, out)?;
    plugin.failure().map_or(Ok(exit), |failure| bail!(failure))
}

fn new(name: &str, sdk: Option<&str>, context: &Context, out: &mut Terminal) -> Result<()> {
    scaffold::create(name, sdk)?;
    let library = format!("target/release/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_"));
    if context.json {
        return Ok(out.json(&json!({"name": name, "library": format!("{name}/{library}")}))?);
    }
    out.line([span(PLAIN, format!("Created ./{name}. Next:"))])?;
    Ok(out.line([span(
        BOLD,
        format!("  cd {name} && cargo build --release && argus plugin check {library}"),
    )])?)
}

fn check(file: &Path, context: &Context, out: &mut Terminal) -> Result<()> {
    let options = context.options()?.plugin_options;
    let plugin = Plugin::load(file, |name| options.get(name).cloned())?;
    let name = plugin.name().to_owned();
    let mut rules = Vec::new();
    let version = plugin.version().map(str::to_owned);
    for detector in plugin.detectors() {
        rules.extend_from_slice(detector.rules());
        exercise(&*detector);
    }
    if let Some(panic) = plugin.close() {
        bail!("the plugin `{name}` {panic}");
    }
    ensure!(
        !rules.is_empty(),
        "the plugin `{name}` has no rules; return them from `Detector::rules`"
    );
    if context.json {
        return Ok(out.json(&json!({"name": name, "version": version, "rules": rules}))?);
    }
    out.line([
        span(GOOD, "ok"),
        span(
            PLAIN,
            format!(
                "{name}{} has {}, and took every kind of signal",
                version.map(|it| format!(" {it}")).unwrap_or_default(),
                count(rules.len() as u64, "rule")
            ),
        ),
    ])?;
    Ok(out.table(
        "  ",
        rules.iter().map(|rule| vec![span(BOLD, &rule.kind), span(PLAIN, &rule.summary)]).collect(),
    )?)
}

fn exercise(detector: &dyn Detector) {
    let mut log = FindingLog::default();
    detect([detector], &workload::run(8, 200));
    let pod = Object::new(
        Subject::object("check", Some("default"), "Pod", "empty"),
        Value::map([("metadata", Value::NULL)]),
    );
    let mut probe = detector.start(&pod.subject);
    for signal in [Signal::Object(&pod), Signal::Tick, Signal::SightLost] {
        probe.observe(Timestamp::default(), signal, &mut log);
    }
    let vitals = Vitals::new(1, 0.5, 100, 0);
    detector.start(&Subject::new("Mission", "check")).observe(
        Timestamp::default(),
        Signal::Vitals(&vitals),
        &mut log,
    );
}
