//! `argus keep`: writes a run as a case, and names its program in `argus.yaml`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use argus_core::{Run, Value};
use argus_replay::Case;
use argus_watch::{Options, Program, Redactor, names_a_secret, read_yaml};
use serde_json::{Value as Json, json};

use super::replay::{ProgramArgs, original_of};
use crate::Exit;
use crate::context::Context;
use crate::programs::{self, is_sealable, slug};
use crate::terminal::{PLAIN, Terminal, span};
use crate::writing::write_whole;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, the start of one, or `last`
    id: String,
    /// The folder for the case [default: tests/cases in the project]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArgs,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let run = original_of(&args.id, context)?;
    let root = context.sources.project_root();
    ensure!(
        programs::is_of_a_graph(&run) || run.calls().any(|call| call.reply.is_some()),
        "the run has no reply of a model and no state of a graph, so there is nothing to replay"
    );
    let known = context.options()?.programs;
    let graph = slug(&run.summary.graph);
    let program = args.program.or_else(|| {
        programs::guess(&run, root).or(known.get(&graph).cloned()).context(
            "the run does not say how its program is run; add `-- COMMAND` or `--graph MODULE:ATTR`",
        )
    })?;
    let (name, program) = entry_for(from_root(program, root), &graph, &known);
    let mut notes = Vec::new();
    if !known.contains_key(&name) {
        let file = context.sources.file_path().unwrap_or_else(|| root.join("argus.yaml"));
        refuse_secrets(&program, &context.options()?)?;
        add_program(&file, &name, &program)?;
        let arguments = programs::arguments_for(&program);
        notes.push(format!("{} now runs the program `{name}` with: {arguments}", file.display()));
    }
    if program.graph.is_none() && !program.real_tools && !is_sealable(&program.command) {
        notes.push(format!(
            "It cannot be sealed. To agree that its tools really run, add `real_tools: true` to \
             `{name}` in argus.yaml."
        ));
    }
    let text = Case::of(&run, &name).write()?;
    let folder = args.to.clone();
    let folder = folder.unwrap_or_else(|| root.join("tests/cases"));
    let file = free_file(&folder, &name_of(&run), &text);
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    write_whole(&file, &text)?;
    if context.json {
        out.json(&json!({"file": file, "program": name}))?;
        return Ok(Exit::Clean);
    }
    let shown = file.strip_prefix(std::env::current_dir()?).unwrap_or(&file).display();
    let next = format!("Next: pytest {}", programs::for_a_shell(&shown.to_string()));
    for line in [format!("Wrote {shown}")].into_iter().chain(notes).chain([next]) {
        out.line([span(PLAIN, line)])?;
    }
    Ok(Exit::Clean)
}

/// A program runs from the project's root, wherever its files were named from.
fn from_root(mut program: Program, root: &Path) -> Program {
    let moved = |word: &str| {
        let whole = Path::new(word).canonicalize().ok().filter(|it| it.is_file())?;
        Some(whole.strip_prefix(root.canonicalize().ok()?).ok()?.to_str()?.to_owned())
    };
    for word in program.command.iter_mut().filter(|it| !root.join(it).exists()) {
        *word = moved(word).unwrap_or(word.clone());
    }
    if let Some((file, name)) = program.graph.as_ref().and_then(|it| it.rsplit_once(':')) {
        let moved = moved(file)
            .or(moved(&format!("{file}.py")))
            .filter(|it| it.contains('/') && !root.join(file).exists());
        program.graph = moved.map(|file| format!("{file}:{name}")).or(program.graph);
    }
    program
}

fn refuse_secrets(program: &Program, options: &Options) -> Result<()> {
    let entry: Value = serde_json::from_value(serde_json::to_value(program)?)?;
    let is_secret_flag = |word: &String| {
        word.starts_with('-') && names_a_secret(word.split('=').next().unwrap_or_default())
    };
    ensure!(
        Redactor::new(&options.redact_keys, 1 << 20).value(&entry) == entry
            && !program.command.iter().any(is_secret_flag),
        "that would write a secret to argus.yaml; give a made-up value under `programs` by hand, or have the program read it from its environment"
    );
    Ok(())
}

/// The entry that runs the same, with what the user has added to it, or else a new one.
fn entry_for(
    program: Program,
    graph: &str,
    known: &BTreeMap<String, Program>,
) -> (String, Program) {
    let is_same = |it: &Program| {
        (&it.command, &it.graph) == (&program.command, &program.graph)
            && (it.real_tools || !program.real_tools)
            && (program.context.is_none() || program.context == it.context)
            && (program.configurable.is_none() || program.configurable == it.configurable)
    };
    match known.iter().find(|(_, it)| is_same(it)) {
        Some((name, it)) => (name.clone(), it.clone()),
        None => (first_free(graph, |name| !known.contains_key(name)), program),
    }
}

/// Adds lines to the file, so that its comments and its layout stay.
fn add_program(file: &Path, name: &str, program: &Program) -> Result<()> {
    let (text, before) = match file.exists() {
        true => (std::fs::read_to_string(file)?, Json::from(read_yaml(file)?)),
        false => (String::new(), json!({})),
    };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let is_heading = |line: &String| line.trim_start_matches('\u{feff}').starts_with("programs:");
    let heading = lines.iter().position(is_heading).unwrap_or_else(|| {
        lines.push("programs:".to_owned());
        lines.len() - 1
    });
    let next =
        lines[heading + 1..].iter().find(|it| !it.trim().is_empty() && !it.trim().starts_with('#'));
    let indent = next.map(|it| it.len() - it.trim_start().len()).filter(|width| *width > 0);
    let indent = " ".repeat(indent.unwrap_or(2));
    let entry = serde_json::to_value(program)?;
    let fields = entry.as_object().into_iter().flatten();
    let fields = fields.map(|(key, value)| format!("{indent}{indent}{key}: {value}"));
    let key = if name.starts_with(char::is_alphabetic) {
        name.to_owned()
    } else {
        json!(name).to_string()
    };
    let added: Vec<_> = [format!("{indent}{key}:")].into_iter().chain(fields).collect();
    lines.splice(heading + 1..heading + 1, added.clone());
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let text = lines.join(ending) + ending;
    let mut expected = before;
    expected["programs"][name] = entry;
    let mut trial = tempfile::NamedTempFile::new()?;
    trial.write_all(text.as_bytes())?;
    ensure!(
        read_yaml(trial.path()).is_ok_and(|after| Json::from(after) == expected),
        "cannot add to {}; put this under `programs` there, and keep the run again: {name}: {}",
        file.display(),
        expected["programs"][name]
    );
    write_whole(file, &text)
}

fn name_of(run: &Run) -> String {
    let alarm = run.summary.main_alarm();
    let cause = run.summary.forensics.as_ref().and_then(|it| it.root_cause.node.as_deref());
    let place = argus_replay::blamed_tool(run).or(cause);
    let parts = [Some(&*run.summary.graph), place, alarm.map(|alarm| &*alarm.kind)];
    parts.into_iter().flatten().map(slug).collect::<Vec<_>>().join("-")
}

/// Another case is never written over.
fn free_file(folder: &Path, name: &str, text: &str) -> PathBuf {
    let file = |name: &str| folder.join(format!("{name}.argus.json"));
    let is_same = |name: &str| std::fs::read_to_string(file(name)).is_ok_and(|old| old == text);
    file(&first_free(name, |name| !file(name).exists() || is_same(name)))
}

fn first_free(name: &str, is_free: impl Fn(&str) -> bool) -> String {
    let mut names = [name.to_owned()].into_iter().chain((2_u32..).map(|n| format!("{name}-{n}")));
    names.find(|name| is_free(name)).unwrap_or_default()
}
