//! The commit that a project has checked out. It is read from git's files, because starting a
//! process is something that a watched program could notice.

use std::path::Path;

pub(super) fn around(folder: &Path) -> Option<String> {
    let read = |path: &Path| Some(std::fs::read_to_string(path).ok()?.trim().to_owned());
    let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
    // In a worktree or a submodule, `.git` is a file that names the folder.
    let pointer = read(&root.join(".git"));
    let own =
        root.join(pointer.as_deref().and_then(|it| it.strip_prefix("gitdir: ")).unwrap_or(".git"));
    let shared = own.join(read(&own.join("commondir")).unwrap_or_default());
    let head = read(&own.join("HEAD"))?;
    let commit = match head.strip_prefix("ref: ") {
        Some(branch) => read(&shared.join(branch)).or_else(|| {
            let packed = read(&shared.join("packed-refs"))?;
            let mut refs = packed.lines().filter_map(|line| line.split_once(' '));
            refs.find(|(_, name)| *name == branch).map(|(commit, _)| commit.to_owned())
        })?,
        None => head,
    };
    (matches!(commit.len(), 40 | 64) && commit.bytes().all(|it| it.is_ascii_hexdigit()))
        .then_some(commit)
}
