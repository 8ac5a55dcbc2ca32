//! The files that a scan is to read.

use std::path::{Path, PathBuf};

/// Folders that hold many files and nobody's logs.
const PASSED_OVER: [&str; 6] =
    [".git", ".argus", ".venv", "node_modules", "site-packages", "__pycache__"];

pub(super) struct File {
    pub(super) path: PathBuf,
    /// Whether the user named it. One that was only found in a folder need not be a log.
    pub(super) is_named: bool,
}

impl File {
    pub(super) fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Its absolute path, and a text that changes whenever its content does.
    pub(super) fn stamp(&self) -> Option<(PathBuf, String)> {
        let metadata =
            self.path.metadata().ok().filter(|it| it.is_file() && !self.is_standard_input())?;
        // A copy can keep the time of the last write, but not that of the last change.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = metadata.modified().ok()?;
        Some((self.path.canonicalize().ok()?, format!("{} {changed:?}", metadata.len())))
    }
}

/// What cannot be listed is returned too, so that reading it reports why.
pub(super) fn under(path: &Path) -> Vec<File> {
    if !path.is_dir() {
        return vec![File { path: path.to_owned(), is_named: true }];
    }
    let may_hold_logs = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !PASSED_OVER.iter().any(|name| entry.file_name() == *name)
    };
    let entries =
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(may_hold_logs);
    let paths = entries.filter_map(|entry| match entry {
        Ok(entry) => Some(entry.into_path()).filter(|path| path.is_file()),
        Err(error) => error.path().map(Path::to_owned),
    });
    paths.map(|path| File { path, is_named: false }).collect()
}
