//! What a coding agent's call runs, and what it does to files.

use argus_core::Value;

use super::names::COMMANDS;
use super::pattern;

pattern!(SHELL_EDIT, r"(?-u)\b(sed|perl) +(-\w+ +)*-\w*i|\bgit apply\b|\bpatch -p");
pattern!(REMOVAL, r"(?m)(?:^|[;&|] *)(?:git )?rm +([^;&|\n]+)");
pattern!(
    PROSE_FILE,
    r"(?i-u)\.(md|mdx|rst|txt|adoc)$|(^|/)(changelog|readme|license|\.gitignore)$"
);

const PATHS: [&str; 6] =
    ["file_path", "path", "absolute_path", "filePath", "target_file", "filename"];
const OLD: [&str; 5] = ["old_string", "old_str", "oldString", "old_text", "oldText"];
const NEW: [&str; 5] = ["new_string", "new_str", "newString", "new_text", "newText"];
const WHOLE: [&str; 3] = ["content", "file_text", "contents"];

/// One change to one file.
pub(crate) struct Edit {
    /// Empty where the call does not say.
    pub(crate) path: String,
    pub(crate) change: Change,
}

pub(crate) enum Change {
    Replaces {
        old: Value,
        new: Value,
    },
    /// The file now has this content.
    Writes(Value),
    Deletes,
    /// A command changed it in some way.
    Unknown,
}

impl Change {
    pub(crate) fn digest(&self) -> u64 {
        match self {
            Self::Replaces { old, new } => old.digest().rotate_left(1) ^ new.digest(),
            Self::Writes(content) => content.digest(),
            Self::Deletes | Self::Unknown => 0,
        }
    }
}

impl Edit {
    pub(crate) fn file_name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Whether it could change what a test finds.
    pub(crate) fn changes_code(&self) -> bool {
        !matches!(self.change, Change::Deletes) && !PROSE_FILE.is_match(&self.path)
    }
}

fn text_under<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| arguments.get(key).filter(|text| text.as_str().is_some()))
}

/// The command line in a call's arguments, which may be a list of words.
pub(crate) fn command(arguments: &Value) -> Option<String> {
    let (_, line) = arguments.entries().find(|(key, _)| COMMANDS.has(key))?;
    let words = || line.items().filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    Some(line.as_str().map_or_else(words, str::to_owned))
}

/// Whether a call names a file.
pub(crate) fn names_a_file(arguments: &Value) -> bool {
    text_under(arguments, &PATHS).is_some()
}

/// Whether a call searches files, as `grep` does.
pub(crate) fn searches_files(arguments: &Value) -> bool {
    text_under(arguments, &["pattern", "glob"]).is_some()
}

/// The changes that a call asks for.
pub(crate) fn edits(arguments: &Value) -> Vec<Edit> {
    let command = command(arguments).unwrap_or_default();
    let mut texts = arguments.children().filter_map(Value::as_str).chain([&*command]);
    let path = text_under(arguments, &PATHS).map(Value::to_string);
    if path.is_none()
        && let Some(patch) = texts.find(|text| text.contains("*** Begin Patch"))
    {
        return in_patch(patch);
    }
    let Some(path) = path else { return in_command(&command) };
    let replacement = |one: &Value| {
        let new = text_under(one, &NEW).cloned().unwrap_or_else(|| "".into());
        Some(Change::Replaces { old: text_under(one, &OLD)?.clone(), new })
    };
    let several = arguments.at("edits").items();
    let changes = several.chain([arguments]).filter_map(replacement);
    let whole = text_under(arguments, &WHOLE).cloned().map(Change::Writes);
    changes.chain(whole).map(|change| Edit { path: path.clone(), change }).collect()
}

fn in_command(command: &str) -> Vec<Edit> {
    let removed = REMOVAL.captures_iter(command).filter_map(|found| found.get(1));
    let paths = removed.flat_map(|words| words.as_str().split_whitespace());
    let paths =
        paths.filter(|word| !word.starts_with('-')).map(|word| word.trim_matches(['"', '\'']));
    let mut edits: Vec<_> =
        paths.map(|path| Edit { path: path.to_owned(), change: Change::Deletes }).collect();
    if SHELL_EDIT.is_match(command) {
        let path = command.split_whitespace().next_back().unwrap_or_default().to_owned();
        edits.push(Edit { path, change: Change::Unknown });
    }
    edits
}

/// A patch in the form that OpenAI's models write. A file's hunks are taken as one.
fn in_patch(patch: &str) -> Vec<Edit> {
    let of_file = |section: &str| {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let (verb, path) = heading.split_once(" File: ")?;
        let lines = |sign: char| -> Value {
            body.lines()
                .filter_map(|line| line.strip_prefix(sign))
                .collect::<Vec<_>>()
                .join("\n")
                .into()
        };
        let change = match verb {
            "Add" => Change::Writes(lines('+')),
            "Delete" => Change::Deletes,
            _ => Change::Replaces { old: lines('-'), new: lines('+') },
        };
        Some(Edit { path: path.trim().to_owned(), change })
    };
    patch.split("\n*** ").filter_map(of_file).collect()
}
