//! Which settings of an `argus.yaml` the user has agreed to. Anyone can write that file in a
//! repository that is then cloned, so the record is kept outside the project.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use argus_watch::{GuardedSetting, Repository, Sources};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use url::Url;

/// The guarded settings that must be trusted before a command may read the options.
#[derive(Clone, Copy)]
pub(crate) enum Gate {
    Everything,
    /// The command opens the store, and neither detects nor notifies.
    Store,
    /// The command runs the project's own code anyway, or uses no guarded setting.
    Nothing,
}

impl Gate {
    fn covers(self, setting: &GuardedSetting) -> bool {
        match self {
            Gate::Everything => true,
            Gate::Store => setting.name.contains("store"),
            Gate::Nothing => false,
        }
    }

    /// Fails, and names them, if such settings are in effect and not trusted.
    pub(crate) fn check(self, sources: &Sources) -> Result<()> {
        let Some(file) = sources.file_path().filter(|_| !sources.trusts_any_file()) else {
            return Ok(());
        };
        // A record that cannot be read trusts nothing.
        let record = record_of(&file).and_then(|path| Ok(std::fs::read_to_string(path)?));
        let record = record.unwrap_or_default();
        let mut waiting = GuardedSetting::all_in(sources)?;
        waiting.retain(|setting| !setting.is_overridden && !record.contains(&line_of(setting)));
        let named: Vec<_> = waiting
            .iter()
            .map(|setting| format!("`{}` {}", setting.name, effect_of(setting)))
            .collect();
        ensure!(
            !waiting.iter().any(|setting| self.covers(setting)),
            "{} has settings that you have not trusted: {}. Read the file, then run `argus trust`; \
             in CI or a container, set ARGUS_TRUST=1",
            file.display(),
            named.join("; ")
        );
        Ok(())
    }
}

/// Makes `settings` the only trusted ones of `file`.
pub(crate) fn record(file: &Path, settings: &[GuardedSetting]) -> Result<()> {
    let path = record_of(file)?;
    let write = || -> std::io::Result<()> {
        if settings.is_empty() {
            return if path.exists() { std::fs::remove_file(&path) } else { Ok(()) };
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(&path, settings.iter().map(line_of).collect::<String>())
    };
    write().with_context(|| {
        format!("cannot write {} (name another folder with XDG_CONFIG_HOME)", path.display())
    })
}

fn record_of(file: &Path) -> Result<PathBuf> {
    // A relative folder would be inside the project.
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".config"));
    let folder = chosen.into_iter().chain(usual).find(|folder| folder.is_absolute());
    let folder = folder.context("there is no home folder; name a folder with XDG_CONFIG_HOME")?;
    Ok(folder.join("argus/trust").join(digest(file.as_os_str().as_encoded_bytes())))
}

/// It has a digest of the value, which may hold a password.
fn line_of(setting: &GuardedSetting) -> String {
    format!("{} {}\n", setting.name, digest(setting.value.to_string().as_bytes()))
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// What obeying `setting` does, without the secrets in it.
pub(crate) fn effect_of(setting: &GuardedSetting) -> String {
    let text = setting.value.as_str().unwrap_or_default();
    let items = setting.value.as_array().into_iter().flatten();
    match setting.name {
        "plugins" => {
            format!("loads {}", items.filter_map(Json::as_str).collect::<Vec<_>>().join(", "))
        }
        "store" => format!("sends runs and your credentials to {}", destination(text)),
        "max_store_size" | "max_store_days" => {
            "drops runs from a store outside the project".to_owned()
        }
        "webhook" => format!("sends notices to {}", destination(text)),
        "repositories" => {
            let repositories = items.filter_map(|item| serde_json::from_value(item.clone()).ok());
            let sent = repositories.map(|repository: Repository| {
                format!("${} to {}", repository.token_env, destination(&repository.api_url()))
            });
            format!("sends {}", sent.collect::<Vec<_>>().join(", "))
        }
        _ => "sends runs and incidents to a model, on your key".to_owned(),
    }
}

/// The scheme, host and port. The rest of a URL may be secret, or made to look like another host.
fn destination(place: &str) -> String {
    let Ok(url) = Url::parse(place) else { return "the URL in the file".to_owned() };
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    // PostgreSQL also takes hosts from the query.
    let others = url.query_pairs().filter(|(key, _)| key == "host" || key == "hostaddr");
    let others: String = others.map(|(_, host)| format!(" and {host}")).collect();
    format!("{}://{}{port}{others}", url.scheme(), url.host_str().unwrap_or_default())
}
