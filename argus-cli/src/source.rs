//! The project's own source around a place that a run names.

use std::path::{Path, PathBuf};

use argus_core::{Category, Run, printable};
use argus_watch::{Options, Redactor, names_a_secret};
use walkdir::{DirEntry, WalkDir};

const AROUND: usize = 12;
const LARGEST_FILE: u64 = 2 << 20;
const LONGEST_LINE: usize = 200;
const EXTENSIONS: [&str; 7] = ["py", "js", "mjs", "ts", "tsx", "rs", "go"];
const GRAPH_MAKERS: [&str; 5] =
    [".compile(", "create_agent(", "create_react_agent(", "create_deep_agent(", "StateGraph("];
const NOT_THE_PROJECTS: [&str; 7] =
    ["node_modules", "vendor", "target", "dist", "build", "venv", "site-packages"];
const MOST_ENTRIES: usize = 20_000;

/// The project's own files of these kinds.
pub(crate) fn files_in(root: &Path, extensions: &[&str]) -> impl Iterator<Item = PathBuf> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !NOT_THE_PROJECTS.contains(&&*name)
    };
    let entries = WalkDir::new(root).into_iter().filter_entry(is_own).flatten().take(MOST_ENTRIES);
    entries.map(DirEntry::into_path).filter(|path| {
        path.extension().is_some_and(|it| extensions.iter().any(|known| it == *known))
    })
}

/// The file of a run's root cause, and its lines around the place, without secrets.
pub(crate) fn at_cause(run: &Run, root: &Path, options: &Options) -> Option<(String, String)> {
    let alarm = run.summary.main_alarm()?;
    let cause = run.summary.forensics.as_ref().map(|found| &found.root_cause);
    let step = cause.map_or(alarm.step, |cause| cause.step);
    // A crash is best seen at the line that raised, and anything else at the function.
    let failure = step.and_then(|step| run.steps.get(step as usize)?.error.as_ref());
    let raised_at =
        failure.filter(|_| alarm.category == Category::Crash).and_then(|it| it.traceback.last());
    let mut places = raised_at.into_iter().chain(cause.and_then(|cause| cause.location.as_ref()));
    let source = places.find_map(|place| Source::at(place, root))?;
    let lines = Redactor::new(&options.redact_keys, options.max_field_size).text(&source.excerpt());
    let lines = lines.lines().map(|line| printable(&line.replace('\t', "    ")) + "\n");
    Some((printable(&source.path.to_string_lossy()), lines.collect()))
}

/// A source file of the project, and a line in it.
pub(crate) struct Source {
    /// From the project's root.
    pub(crate) path: PathBuf,
    line: usize,
    text: String,
}

impl Source {
    /// Anyone who can send a trace can name any file, so only the project's source is read. A run
    /// from another machine has another root, so each ending of the path is tried, longest first.
    pub(crate) fn at(location: &str, root: &Path) -> Option<Self> {
        let (file, line) = location.rsplit_once(':')?;
        let root = root.canonicalize().ok()?;
        let parts = Vec::from_iter(file.split(['/', '\\']));
        let mut endings = (0..parts.len().min(64)).map(|start| parts[start..].join("/"));
        let path = endings.find_map(|ending| {
            let whole = root.join(ending).canonicalize().ok()?;
            let is_source = EXTENSIONS.contains(&whole.extension()?.to_str()?);
            let is_small =
                whole.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
            whole.strip_prefix(&root).ok().filter(|_| is_source && is_small).map(Path::to_owned)
        })?;
        let text = std::fs::read_to_string(root.join(&path)).ok()?;
        Some(Self { path, line: line.parse().ok()?, text })
    }

    /// The lines around the place, numbered, with the place marked.
    fn excerpt(&self) -> String {
        let mut excerpt = String::new();
        let mut is_secret = false;
        for (text, at) in self.text.lines().zip(1_usize..self.line.saturating_add(AROUND + 1)) {
            let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            is_secret |= names.any(|name| name == "auth" || names_a_secret(name));
            if at + AROUND >= self.line {
                let text = if is_secret { without_literals(text) } else { text.to_owned() };
                let mark = if at == self.line { '>' } else { ' ' };
                let text = &text[..text.floor_char_boundary(LONGEST_LINE)];
                excerpt += &format!("  {mark} {at:>4}  {text}\n");
            }
            // A formatter puts a long value on the lines below its name.
            is_secret &= text.trim_end().ends_with(['(', '[', '=', '\\', '"', '\''])
                && (!text.trim_end().ends_with(['"', '\''])
                    || text.trim_start().starts_with(['"', '\'']));
        }
        excerpt
    }

    /// Whether it is no part of an installed package.
    pub(crate) fn is_own(&self) -> bool {
        let is_foreign = |name: &str| {
            name.starts_with('.') || ["node_modules", "venv", "site-packages"].contains(&name)
        };
        !self.path.iter().any(|part| is_foreign(&part.to_string_lossy()))
    }

    /// Whether importing it leaves the program's own run undone.
    pub(crate) fn has_main_guard(&self) -> bool {
        self.text.contains("__main__")
    }

    /// The name under which the file keeps a graph, if it plainly does.
    pub(crate) fn graph(&self) -> Option<&str> {
        self.name_of(&[&GRAPH_MAKERS[..], &["argus.watch("]].concat())
    }

    pub(crate) fn builds_a_graph(&self) -> bool {
        self.name_of(&GRAPH_MAKERS).is_some()
    }

    fn name_of(&self, makers: &[&str]) -> Option<&str> {
        self.text.lines().rev().find_map(|line| {
            let (name, value) = line.split_once(" = ")?;
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let is_graph = makers.iter().any(|it| value.contains(it)) && !value.starts_with("re.");
            (is_name && is_graph && !value.contains("invoke(")).then_some(name)
        })
    }
}

/// Code gives a secret its value in more ways than data does, so every text on the line goes.
fn without_literals(line: &str) -> String {
    let mut kept = String::new();
    let mut rest = line;
    while let Some(start) = rest.find(['"', '\'', '`']) {
        let (before, quoted) = rest.split_at(start);
        let (quote, inside) = quoted.split_at(1);
        kept += &format!("{before}{quote}[REDACTED]{quote}");
        // After an escape, the end of the text cannot be told for sure.
        let whole = inside.split_once(quote).filter(|(text, _)| !text.contains('\\'));
        rest = whole.map_or("", |(_, after)| after);
    }
    kept + rest
}
