//! The project's own source around a place that a run names.

use std::path::{Path, PathBuf};

const AROUND: usize = 12;
const LARGEST_FILE: u64 = 2 << 20;
const LONGEST_LINE: usize = 200;
const EXTENSIONS: [&str; 7] = ["py", "js", "mjs", "ts", "tsx", "rs", "go"];

/// A source file of the project, and a line in it.
pub(super) struct Source {
    /// From the project's root.
    pub(super) path: PathBuf,
    line: usize,
    text: String,
}

impl Source {
    /// Anyone who can send a trace can name any file, so only the project's source is read. A run
    /// from another machine has another root, so each ending of the path is tried, longest first.
    pub(super) fn at(location: &str, root: &Path) -> Option<Self> {
        let (file, line) = location.rsplit_once(':')?;
        let (root, parts) = (root.canonicalize().ok()?, Vec::from_iter(file.split(['/', '\\'])));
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
    pub(super) fn excerpt(&self) -> String {
        let lines =
            self.text.lines().zip(1_usize..).filter(|(_, at)| at.abs_diff(self.line) <= AROUND);
        let shown = |(text, at): (&str, usize)| {
            let mark = if at == self.line { '>' } else { ' ' };
            format!("  {mark} {at:>4}  {}\n", &text[..text.floor_char_boundary(LONGEST_LINE)])
        };
        lines.map(shown).collect()
    }

    /// The name under which the file keeps a graph, if it plainly does.
    pub(super) fn graph(&self) -> Option<&str> {
        let makers = [".compile(", "create_agent(", "StateGraph(", "argus.watch("];
        self.text.lines().rev().find_map(|line| {
            let (name, value) = line.split_once(" = ")?;
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let is_graph = makers.iter().any(|it| value.contains(it)) && !value.starts_with("re.");
            (is_name && is_graph && !value.contains("invoke(")).then_some(name)
        })
    }
}
