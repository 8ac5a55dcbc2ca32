//! The files of a store's folder.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use super::Result;
use crate::StoreError;

pub(super) const DATABASE: &str = "argus.db";
pub(crate) const SIGNING_KEY: &str = "signing.key";
/// Held while the database is made or migrated. It is empty until there is a database.
const LOCK: &str = "argus.lock";
pub(super) const CHECK_ACCESS: &str =
    "check the folder and its permissions, or name another with ARGUS_STORE";

pub(crate) fn has_database(folder: &Path) -> Result<bool> {
    folder.join(DATABASE).try_exists().map_err(|error| io_error(folder, &error))
}

/// Makes the folder and an empty database, private to their owner.
pub(super) fn create(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    if !folder.is_dir() {
        builder.recursive(true).create(folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    // Opening an existing database here would drop this process's SQLite locks on closing it.
    if folder.join(DATABASE).exists() {
        return Ok(());
    }
    File::create(folder.join(LOCK))?;
    match create_private(&folder.join(DATABASE)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Whether the database once held something and now has no bytes. SQLite would take it for new.
pub(super) fn was_emptied(folder: &Path) -> bool {
    let size = |name| fs::metadata(folder.join(name)).map_or(0, |file| file.len());
    size(LOCK) > 0 && size(DATABASE) == 0
}

/// Does `migrate` while no other process does, in a folder whose files git ignores.
pub(super) fn while_locked(folder: &Path, migrate: impl FnOnce() -> Result<()>) -> Result<()> {
    let io = |error| io_error(folder, &error);
    let mut lock = File::options().append(true).create(true).open(folder.join(LOCK)).map_err(io)?;
    lock.lock().map_err(io)?;
    hide_from_git(folder).map_err(io)?;
    migrate()?;
    lock.write_all(b"\n").map_err(io)
}

/// A folder that was there already may hold the user's files too, so only the store's are named.
fn hide_from_git(folder: &Path) -> io::Result<()> {
    let path = folder.join(".gitignore");
    let present = if path.exists() { fs::read(&path)? } else { Vec::new() };
    let present = String::from_utf8_lossy(&present);
    let own = format!("/{DATABASE}*");
    if present.trim() == "*" || present.lines().any(|line| line == own) {
        return Ok(());
    }
    let first = if present.is_empty() { "/.gitignore" } else { "" };
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(format!("{first}\n{own}\n/{LOCK}\n/{SIGNING_KEY}\n").as_bytes())
}

/// Tells the open database from another file that has taken its name, or from what is left of it.
pub(super) fn database_id(folder: &Path) -> Option<u64> {
    let metadata = fs::metadata(folder.join(DATABASE)).ok().filter(|file| file.len() > 0);
    #[cfg(unix)]
    return metadata.as_ref().map(std::os::unix::fs::MetadataExt::ino);
    // Elsewhere an open database cannot be deleted.
    #[cfg(not(unix))]
    return metadata.map(|_| 0);
}

/// Creates a file that only its owner can read. Fails if there is one.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.write(true).create_new(true).open(path)
}

pub(crate) fn io_error(folder: &Path, error: &io::Error) -> StoreError {
    StoreError::unusable(folder.display(), error, CHECK_ACCESS)
}
