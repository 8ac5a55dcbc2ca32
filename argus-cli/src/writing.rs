//! Writes the files that a user keeps: cases and `argus.yaml`.

use std::path::Path;

use anyhow::{Context as _, Result};

/// A write that fails leaves the file as it was.
pub(crate) fn write_whole(file: &Path, text: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let draft = file.with_extension(format!("{}.new", std::process::id()));
        std::fs::write(&draft, text)?;
        if let Ok(old) = file.metadata() {
            std::fs::set_permissions(&draft, old.permissions())?;
        }
        std::fs::rename(&draft, &file)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
