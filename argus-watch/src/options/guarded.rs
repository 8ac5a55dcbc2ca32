//! The settings of an `argus.yaml` that load code, send data elsewhere or drop runs there.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::{Options, OptionsError, Sources};

/// A setting that should not be obeyed in a project that nobody has looked at.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GuardedSetting {
    /// The option's name.
    pub name: &'static str,
    /// Its value in the file, with any path made absolute.
    pub value: Json,
    /// Whether an argument or a variable takes its place.
    pub is_overridden: bool,
}

impl GuardedSetting {
    /// Those of the project's `argus.yaml`.
    pub fn all_in(sources: &Sources) -> Result<Vec<Self>, OptionsError> {
        let file = Options::of_file(sources)?;
        // A limit on a store that other projects share could empty it.
        let is_shared = !Path::new(&Options::load(sources)?.store)
            .starts_with(sources.project_root())
            || file.store.contains("..");
        let candidates = [
            (
                "max_store_size",
                is_shared && file.max_store_size.is_some(),
                json!(file.max_store_size),
            ),
            (
                "max_store_days",
                is_shared && file.max_store_days.is_some(),
                json!(file.max_store_days),
            ),
            ("plugins", !file.plugins.is_empty(), json!(file.plugins)),
            ("store", file.store.contains("://"), json!(file.store)),
            ("webhook", file.webhook.is_some(), json!(file.webhook)),
            ("repositories", !file.repositories.is_empty(), json!(file.repositories)),
            ("judge_model", file.judge_model.0.is_some(), json!(file.judge_model)),
            ("semantic_judge", file.semantic_judge, json!(file.semantic_judge)),
        ];
        let set = candidates.into_iter().filter(|(_, is_set, _)| *is_set);
        Ok(set
            .map(|(name, _, value)| Self { name, value, is_overridden: sources.overrides(name) })
            .collect())
    }
}
