//! Finds where a repository says what an object says, and changes it there.

mod editing;
mod forge;
mod locating;
mod wire;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use argus_core::Plan;
use argus_incident::SourceEdit;
use argus_watch::Repository;

pub(crate) use forge::{Forge, ForgeError};

const FRESH_FOR: Duration = Duration::from_secs(120);
/// The agent must report within half a minute. What was read is kept for the next try.
const PATIENCE: Duration = Duration::from_secs(15);
const MOST_FILES: usize = 1000;

/// A branch's YAML files, by path.
type Files = BTreeMap<String, String>;

/// Where an object's manifest is kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub(crate) repository: Repository,
    pub(crate) branch: Option<String>,
    pub(crate) folder: String,
    /// The HelmRelease whose values make the object.
    pub(crate) release: Option<String>,
    /// The files of Helm values, from the repository's root. A later one overrides an earlier.
    pub(crate) value_files: Vec<String>,
}

struct Checkout {
    source: Source,
    read_at: Instant,
    /// The branch's name and files.
    contents: Result<(String, Files), String>,
}

/// The repositories that have been read. Advice does no I/O, so it notes what it wants.
#[derive(Default)]
pub(crate) struct Sources {
    checkouts: Vec<Checkout>,
    blobs: BTreeMap<String, String>,
    wanted: Mutex<Vec<Source>>,
}

impl Sources {
    pub(crate) fn edit(&self, source: &Source, plan: &Plan) -> Result<SourceEdit, String> {
        let checkout = self.checkouts.iter().find(|checkout| checkout.source == *source);
        let mut wanted = self.wanted.lock().unwrap_or_else(PoisonError::into_inner);
        if checkout.is_none_or(|checkout| checkout.read_at.elapsed() > FRESH_FOR)
            && !wanted.contains(source)
        {
            wanted.push(source.clone());
        }
        let (branch, files) =
            checkout.ok_or("the repository has not been read yet")?.contents.as_ref()?;
        let mut edit = locating::locate(files, source, plan)?;
        let before = files.get(&edit.path).map_or("", String::as_str);
        let after = editing::apply(before, edit.document, &edit.changes)?;
        // Without context, the diff cannot quote a neighbouring secret.
        edit.diff = similar::TextDiff::from_lines(before, &after)
            .unified_diff()
            .context_radius(0)
            .to_string();
        edit.repository = source.repository.url();
        edit.branch = branch.clone();
        Ok(edit)
    }

    pub(crate) fn is_waiting(&self) -> bool {
        let wanted = self.wanted.lock().unwrap_or_else(PoisonError::into_inner);
        wanted
            .iter()
            .any(|source| !self.checkouts.iter().any(|checkout| checkout.source == *source))
    }

    /// Reads what was wanted, and returns whether there was anything.
    pub(crate) async fn refresh(&mut self) -> bool {
        let wanted = std::mem::take(self.wanted.get_mut().unwrap_or_else(PoisonError::into_inner));
        let deadline = tokio::time::Instant::now() + PATIENCE;
        for source in &wanted {
            let read = tokio::time::timeout_at(deadline, read(source, &mut self.blobs)).await;
            let contents = read
                .map_or(Err("the repository is still being read".to_owned()), |read| {
                    read.map_err(|error| error.to_string())
                });
            let earlier =
                self.checkouts.extract_if(.., |checkout| checkout.source == *source).next();
            // A forge that is down for a moment must not withdraw a plan.
            let contents = contents
                .or_else(|why| earlier.and_then(|earlier| earlier.contents.ok()).ok_or(why));
            self.checkouts.push(Checkout {
                source: source.clone(),
                read_at: Instant::now(),
                contents,
            });
        }
        if self.blobs.len() > 10 * MOST_FILES {
            self.blobs.clear();
        }
        !wanted.is_empty()
    }
}

/// Every kustomization, and the YAML files that the source's folder holds or reaches.
async fn read(
    source: &Source,
    blobs: &mut BTreeMap<String, String>,
) -> Result<(String, Files), ForgeError> {
    use futures::{StreamExt, TryStreamExt};
    let forge = Forge::new(&source.repository)?;
    let (branch, tree) = forge.tree(source.branch.as_deref()).await?;
    let mut files = Files::new();
    for round in 0..2 {
        let reached = locating::reached(&files, source, tree.keys());
        let is_needed = |path: &String| {
            if round == 0 { locating::is_kustomization(path) } else { reached.contains(path) }
        };
        let needed: Vec<_> = tree.iter().filter(|(path, _)| is_needed(path)).collect();
        if needed.len() > MOST_FILES {
            return Err(ForgeError::Unfit(format!(
                "it has more than {MOST_FILES} manifests to search"
            )));
        }
        let missing: Vec<String> = needed
            .iter()
            .map(|(_, sha)| (*sha).clone())
            .filter(|sha| !blobs.contains_key(sha))
            .collect();
        let mut fetched = futures::stream::iter(missing)
            .map(async |sha| forge.blob(&sha).await.map(|text| (sha, text)))
            .buffer_unordered(8);
        while let Some((sha, text)) = fetched.try_next().await? {
            blobs.insert(sha, text);
        }
        files.extend(
            needed
                .into_iter()
                .filter_map(|(path, sha)| Some((path.clone(), blobs.get(sha)?.clone()))),
        );
    }
    Ok((branch, files))
}
