//! Has Node load `node_hook.cjs` as it starts.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use argus_core::Value;

const HOOK: &str = include_str!("node_hook.cjs");

/// Without a folder for the hook, Node is still relayed by its variables.
pub(super) fn hook(command: &mut Command) {
    if let Some(path) = saved_hook().and_then(|path| serde_json::to_string(&path).ok()) {
        let mut options = OsString::from(format!("--require {path} "));
        options.extend(std::env::var_os("NODE_OPTIONS"));
        command.env("NODE_OPTIONS", options);
    }
}

/// Node does not start if the file is missing, so it must outlast every process that knows of it.
fn saved_hook() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".cache"));
    let folder = chosen.into_iter().chain(usual).find(|it| it.is_absolute())?.join("argus");
    let path = folder.join(format!("node-{:x}.cjs", Value::from(HOOK).digest()));
    if !path.exists() {
        std::fs::create_dir_all(&folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(&folder).ok()?;
        file.write_all(HOOK.as_bytes()).ok()?;
        file.persist(&path).ok()?;
    }
    Some(path)
}
