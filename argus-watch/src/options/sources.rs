use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use super::OptionsError;

const FILE: &str = "argus.yaml";
const PREFIX: &str = "ARGUS_";
const LARGEST_FILE: u64 = 1 << 20;

/// Where options come from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// Options given in code or on the command line.
    pub arguments: Map<String, Json>,
    /// Environment variables. Those that name no option are ignored.
    pub variables: BTreeMap<String, String>,
    working_directory: PathBuf,
    project_root: PathBuf,
}

impl Sources {
    /// The project around `working_directory`, with no arguments and no variables.
    pub fn at(working_directory: PathBuf) -> Self {
        let is_root = |folder: &&Path| {
            [FILE, "pyproject.toml", ".git"].iter().any(|m| folder.join(m).exists())
        };
        let project_root =
            working_directory.ancestors().find(is_root).unwrap_or(&working_directory).to_owned();
        Self { working_directory, project_root, ..Self::default() }
    }

    /// This process's working directory and variables.
    pub fn of_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok().filter(|name| name.starts_with(PREFIX))?;
            Some((name, value.to_string_lossy().into_owned()))
        });
        Self {
            variables: variables.collect(),
            ..Self::at(std::env::current_dir().unwrap_or_default())
        }
    }

    /// The nearest folder upwards with `argus.yaml`, `pyproject.toml` or `.git`.
    pub fn project_root(&self) -> &Path {
        &self.project_root
    }

    /// The project's `argus.yaml`, if it has one.
    pub fn file_path(&self) -> Option<PathBuf> {
        Some(self.project_root.join(FILE)).filter(|path| path.exists())
    }

    /// Each `argus.yaml` above the project root, up to the repository's root. A copy without
    /// `.git`, as in a container's image, must redact no less, so there the search goes all the way.
    pub(super) fn outer_files(&self) -> Vec<PathBuf> {
        let inner =
            self.project_root.ancestors().take_while(|folder| !folder.join(".git").exists());
        let files = inner.filter_map(Path::parent).map(|folder| folder.join(FILE));
        files.filter(|path| path.is_file()).collect()
    }

    /// Whether `ARGUS_TRUST` vouches for whatever `argus.yaml` says.
    pub fn trusts_any_file(&self) -> bool {
        self.variable("trust").is_some_and(|(_, value)| super::parse::flag(&value) == Ok(true))
    }

    /// Whether an argument or a variable sets `option`.
    pub(super) fn overrides(&self, option: &str) -> bool {
        self.variable(option).is_some()
            || self.arguments.get(option).is_some_and(|value| !value.is_null())
    }

    /// An empty variable counts as unset.
    pub(super) fn variable(&self, option: &str) -> Option<(String, Json)> {
        let name = format!("{PREFIX}{}", option.to_uppercase());
        let value = self.variables.get(&name).filter(|value| !value.trim().is_empty())?;
        Some((name, value.as_str().into()))
    }

    pub(super) fn in_project(&self, place: &str) -> String {
        anchored(&self.project_root, place)
    }

    pub(super) fn in_working_directory(&self, place: &str) -> String {
        anchored(&self.working_directory, place)
    }
}

fn anchored(base: &Path, place: &str) -> String {
    if place.contains("://") {
        return place.to_owned();
    }
    let at_home = place.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    at_home.unwrap_or_else(|| base.join(place)).to_string_lossy().into_owned()
}

/// Reads a YAML file of `option: value` lines.
pub fn read_yaml(path: &Path) -> Result<Map<String, Json>, OptionsError> {
    let failed = |cause: String| OptionsError::File { path: path.to_owned(), cause };
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
        return Err(failed("it is larger than 1 MB".to_owned()));
    }
    let text = std::fs::read_to_string(path).map_err(|error| failed(error.to_string()))?;
    // The parser's later lines quote the file, which may hold a password.
    let first_line = |error: serde_saphyr::Error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let advice = match error.without_snippet() {
            serde_saphyr::Error::UnknownAnchor { .. } => {
                "; put a glob that starts with * in quotes"
            }
            _ => "",
        };
        message.lines().next().unwrap_or("").replace("error: ", "") + advice
    };
    match super::parse::yaml(&text).map_err(|error| failed(first_line(error)))? {
        Json::Object(settings) => Ok(settings),
        Json::Null => Ok(Map::new()),
        _ => Err(failed("expected lines of `option: value`".to_owned())),
    }
}
