//! The command line that a run keeps, so that it can be run again.

use argus_core::{Run, Value};

use crate::names_a_secret;

const HIDDEN: &str = "[REDACTED]";
const SHORTEST_SECRET: usize = 8;

/// Any argument may be a password, so one is kept only if it is plainly none, or is in the
/// conversation anyway. Without `record_content` the whole line goes.
pub(super) fn fit_to_store(run: &mut Run, records_content: bool) {
    let Some(command) = run.recipe.get("command") else { return };
    let is_harmless = |word: &str| {
        let is_said = || run.messages.iter().any(|it| it.text().to_string().contains(word));
        word.len() < SHORTEST_SECRET || is_file_name(word) || is_said()
    };
    let mut words = Vec::new();
    let mut last = "";
    for word in command.items().filter_map(Value::as_str) {
        let follows_secret_flag =
            last.starts_with('-') && !last.contains('=') && names_a_secret(last);
        words.push(Value::from(match word.split_once('=') {
            _ if follows_secret_flag => HIDDEN.to_owned(),
            Some((name, value)) if name.starts_with("--") => {
                let is_kept = !names_a_secret(name) && is_harmless(value);
                format!("{name}={}", if is_kept { value } else { HIDDEN })
            }
            _ if words.is_empty() || last == "-m" && words.len() == 2 => word.to_owned(),
            _ if word.starts_with("--") => word.to_owned(),
            _ => if is_harmless(word) { word } else { HIDDEN }.to_owned(),
        }));
        last = word;
    }
    let rest = run.recipe.entries().filter(|(key, _)| *key != "command");
    let command = records_content.then(|| ("command", Value::list(words)));
    run.recipe = Value::map(rest.map(|(key, value)| (key, value.clone())).chain(command));
}

fn is_file_name(word: &str) -> bool {
    let extensions = [
        "py", "js", "mjs", "cjs", "ts", "json", "jsonl", "yaml", "yml", "toml", "txt", "md", "csv",
    ];
    !word.contains("://") && word.rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&end))
}
