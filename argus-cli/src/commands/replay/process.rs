//! Starts the process of a replay, with nothing to reach and nothing to store.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use argus_core::Run;
use argus_replay::Script;
use argus_watch::{Program, Watch};

use super::handover::{Handover, Outcome, Settings};
use crate::context::Context;
use crate::launch::{self, Launch, Playback, Tally};
use crate::programs::is_sealable;
use crate::terminal::Terminal;

/// Tracers and telemetry would send the replay somewhere, and the seal would stop at that.
const QUIET: [(&str, &str); 11] = [
    ("ARGUS_ENABLED", "true"),
    ("ARGUS_PERSIST_STATE", "false"),
    ("LANGSMITH_TRACING", "false"),
    ("LANGCHAIN_TRACING_V2", "false"),
    ("OPENAI_AGENTS_DISABLE_TRACING", "true"),
    ("OTEL_SDK_DISABLED", "true"),
    ("CREWAI_DISABLE_TELEMETRY", "true"),
    ("HAYSTACK_TELEMETRY_ENABLED", "false"),
    ("AGNO_TELEMETRY", "false"),
    ("ANONYMIZED_TELEMETRY", "false"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "true"),
];
/// A client does not start without its key.
const KEYS: [&str; 10] = [
    "OPENAI_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "MISTRAL_API_KEY",
    "GROQ_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "XAI_API_KEY",
];
/// A real tool may need the credentials that these would hide.
const KEYS_OF_TOOLS_TOO: [&str; 3] =
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_API_KEY"];

pub(super) fn run(
    program: &Program,
    original: &Run,
    settings: &Settings,
    context: &Context,
    out: &mut Terminal,
) -> Result<(Outcome, ExitStatus)> {
    let mut command = command_of(program, settings, context)?;
    command.envs(QUIET).stdout(std::io::stderr());
    if !settings.asks_model {
        let more = KEYS_OF_TOOLS_TOO.iter().filter(|_| !settings.has_real_tools);
        let unset = KEYS.iter().chain(more).filter(|name| std::env::var_os(name).is_none());
        command.envs(unset.map(|name| (name, "no-key-is-needed-in-a-replay")));
    }
    if !settings.may_judge {
        command.env("ARGUS_SEMANTIC_JUDGE", "false");
    }
    let handover = Handover::new(original, settings, &mut command)?;
    let mut outcome = Outcome::default();
    let mut options = context.options()?;
    options.enabled = true;
    let status = if program.graph.is_some() {
        let python = context.interpreter();
        launch::unwatched(command).with_context(|| {
            format!("cannot start {} (name Python with ARGUS_PYTHON)", python.display())
        })?
    } else {
        let watch = Watch::new(options)?;
        let mut tally = Tally::new()?;
        tally.attach(&mut command, &watch.options().store, false)?;
        let script = Script::of(original);
        let playback =
            settings.plays_back.then(|| Arc::new(Playback::new(script, settings.asks_model)));
        let name = launch::name_of(&program.command);
        let project_root = context.sources.project_root();
        let launch =
            Launch { command, name, watch: &watch, project_root, playback: playback.clone() };
        let status = launch.run(&mut tally, |tally, runs| {
            outcome.runs.extend(runs);
            tally.read(out)
        })?;
        ensure!(
            !tally.has_trouble,
            "the program could not be watched, so the replay has no verdict"
        );
        if let Some(playback) = playback {
            outcome.unrecorded = playback.ended_early();
            outcome.has_other_instructions = playback.has_other_instructions();
        }
        let options = watch.options();
        let checks =
            [("expect", !options.expect.is_empty()), ("plugins", !options.plugins.is_empty())];
        outcome
            .checks
            .extend(checks.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| (*name).to_owned()));
        status
    };
    handover.read_into(&mut outcome)?;
    Ok((outcome, status))
}

fn command_of(program: &Program, settings: &Settings, context: &Context) -> Result<Command> {
    if let Some(graph) = &program.graph {
        ensure!(graph.contains(':'), "name the graph as MODULE:ATTR, such as agent:graph");
        return context.python("_replay");
    }
    let (first, rest) = program.command.split_first().context("name a command or a graph")?;
    ensure!(
        settings.has_real_tools || is_sealable(&program.command),
        "only a plain `python` command can be sealed, so the tools of `{first}` would really run; \
         agree to that with --real-tools, or with `real_tools: true` in its entry of `programs`"
    );
    let mut command = Command::new(context.interpreter());
    match first.as_str() {
        "python" => {}
        script if Path::new(script).extension().is_some_and(|it| it == "py") => {
            _ = command.arg(script)
        }
        other => command = Command::new(other),
    }
    command.args(rest);
    context.pass_on_arguments(&mut command)?;
    Ok(command)
}
