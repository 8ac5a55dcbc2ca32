//! Finds where a project defines a tool, by its name, in any common language.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use argus_core::{Event, Transcript};
use regex::Regex;

/// A larger file was written by a program.
const LARGEST_FILE: u64 = 1 << 20;

/// Ways to define a tool, the best evidence first: a function, then a line that registers a name.
#[allow(clippy::expect_used, reason = "constants, which the tests compile")]
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"(?-u)^\s*(?:(?:export|default|pub|async|static|private|public)\s+)*(?:(?:def|function\*?|fn|fun|func(?:\s+\([\w\s*]*\))?)\s+(\w+)|(?:const|let)\s+(\w+)\s*=\s*(?:async\b|function\b|\([\w\s,:{}]*\)\s*=>|\w*[tT]ool\())",
        r#"(?-u)(?:\bname(?:_override)?["']?\s*(?::\s*str\s*=|[:=])|[tT]ool\()\s*["']([\w.-]+)["']|^\s*["']?([\w-]+)["']?\s*[:=]\s*[\w.]*[tT]ool\("#,
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

#[derive(Clone)]
struct Definition {
    /// Lower is better.
    rank: usize,
    place: String,
}

/// The definitions in a project's source files. Each file is read once.
#[derive(Clone, Default)]
pub struct Definitions {
    files: HashSet<PathBuf>,
    by_name: HashMap<String, Vec<Definition>>,
}

impl Definitions {
    /// Reads those of `files` that it has not read yet.
    pub fn read(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            if self.files.insert(file.clone())
                && file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE)
                && let Ok(bytes) = std::fs::read(&file)
            {
                self.add(&file, String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
            }
        }
    }

    fn add(&mut self, file: &Path, source: &str) {
        let mut previous = "";
        for (number, line) in source.lines().enumerate() {
            for (kind, pattern) in PATTERNS.iter().enumerate() {
                let Some(name) = pattern.captures(line).and_then(|it| it.get(1).or(it.get(2)))
                else {
                    continue;
                };
                let is_marked = previous.trim_start().starts_with('@') && previous.contains("tool");
                let rank = 2 * kind + usize::from(!is_marked);
                let place = format!("{}:{}", file.display(), number + 1);
                self.by_name
                    .entry(plain(name.as_str()))
                    .or_default()
                    .push(Definition { rank, place });
            }
            previous = line;
        }
    }

    /// Tells `transcript` where its tools are defined. A name with rival definitions gets no place.
    pub fn locate_tools(&self, transcript: &mut Transcript) {
        let mut names = BTreeSet::new();
        for event in &mut transcript.events {
            let Event::Call { call, reply, .. } = event else { continue };
            names.extend(
                reply
                    .iter()
                    .flat_map(|reply| reply.tool_calls())
                    .map(|(_, name, _)| name.to_owned()),
            );
            if call.id.is_some() {
                call.location = self.place_of(&call.name);
            }
        }
        let places = names.into_iter().filter_map(|name| Some((self.place_of(&name)?, name)));
        transcript.locations.extend(places.map(|(place, name)| (name, place)));
    }

    fn place_of(&self, tool: &str) -> Option<String> {
        let all =
            self.by_name.get(&plain(tool)).or_else(|| self.by_name.get(&plain(own_name(tool))))?;
        let best = all.iter().map(|it| it.rank).min()?;
        let mut found = all.iter().filter(|it| it.rank == best);
        found.next().filter(|_| found.next().is_none()).map(|it| it.place.clone())
    }
}

/// Whether `function` is named as `tool` is, in any style: `get_order` and `getOrder` are alike.
pub(crate) fn same_name(function: &str, tool: &str) -> bool {
    [tool, own_name(tool)].iter().any(|name| plain(name) == plain(function))
}

/// A tool's name without its server's or its plugin's.
fn own_name(tool: &str) -> &str {
    let name = tool.rsplit("__").next().unwrap_or(tool);
    name.rsplit(['.', ':', '-']).next().filter(|it| it.contains('_')).unwrap_or(name)
}

fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
