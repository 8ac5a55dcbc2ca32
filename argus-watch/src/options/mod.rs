//! Options, and the order in which their sources count.

mod commit;
mod guarded;
mod parse;
mod program;
mod repository;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;

#[cfg(feature = "agents")]
use argus_fleet::Prices;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;
// One file serves every command, so these options are accepted where nothing reads them.
#[cfg(not(feature = "agents"))]
use serde_json::{Value as Expectation, Value as Prices};

use crate::choices::{Ignore, Level};
#[cfg(feature = "agents")]
use crate::expect::Expectation;
pub use guarded::GuardedSetting;
pub use program::Program;
pub use repository::{ForgeKind, Repository};
pub use sources::{Sources, read_yaml};

/// When to look for a root cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Investigate {
    /// Never.
    Never,
    /// When a detection fires.
    OnDetection,
    /// For clean runs too.
    Always,
}

/// As the option is written: `false`, `true` or `"always"`.
impl Serialize for Investigate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Investigate::Always => serializer.serialize_str("always"),
            other => serializer.serialize_bool(*other == Investigate::OnDetection),
        }
    }
}

/// The `judge_model` option.
#[derive(Clone, Debug, Default)]
pub struct ModelName(Option<String>);

impl ModelName {
    /// The name that was set, or the default.
    pub fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or("gpt-4o")
    }
}

impl Serialize for ModelName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Why the options could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// No option has this name.
    #[error("unknown option `{key}` in {origin}; did you mean `{nearest}`?")]
    Unknown {
        /// The name as it was written.
        key: String,
        /// Where it was written.
        origin: String,
        /// The valid name that is most like it.
        nearest: &'static str,
    },
    /// An option has a value that it cannot take.
    #[error("`{key}` in {origin} must be {expected}, not {found}")]
    Invalid {
        /// The option.
        key: String,
        /// Where it was set.
        origin: String,
        /// What it can take.
        expected: String,
        /// What it was given.
        found: String,
    },
    /// A plugin could not be loaded.
    #[cfg(feature = "plugins")]
    #[error(transparent)]
    Plugin(#[from] argus_plugin::PluginError),
    /// `plugins` is set, and this build cannot load any.
    #[error(
        "`plugins` is set, but argus-watch was built without its feature `plugins`; turn it on"
    )]
    NoLoader,
    /// `semantic_judge` is on, and its model cannot be used.
    #[error("`semantic_judge` needs a model, but {0}")]
    Model(String),
    /// An entry of `plugin_options` fits no plugin.
    #[error("{why}; correct `plugin_options.{name}`")]
    PluginOptions {
        /// The entry.
        name: String,
        /// What is wrong with it.
        why: String,
    },
    /// Two plugins have one name.
    #[error("there are two of the plugin called `{0}`, so their rules would clash; load only one")]
    DuplicatePlugin(String),
    /// `rules` or `ignore` names a rule that does not exist.
    #[error("`{option}` names the rule `{rule}`, which does not exist; did you mean `{nearest}`?")]
    UnknownRule {
        /// The option.
        option: &'static str,
        /// The name as it was written.
        rule: String,
        /// The rule that is most like it.
        nearest: String,
    },
    /// The configuration file is unreadable, or is not a YAML mapping.
    #[error("cannot read {}: {cause}; check the file", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

/// Declares each option once: its documentation, type, default and parser.
macro_rules! options {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr, $parse:expr;)+) => {
        /// Every option that is plain data, checked.
        #[derive(Clone, Debug, Serialize)]
        #[non_exhaustive]
        pub struct Options {
            $($(#[$doc])* pub $name: $type,)+
            /// The project's git commit, which is the release of a run that has no other.
            #[serde(skip)]
            pub commit: Option<String>,
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($name: $default,)+ commit: None }
            }
        }

        impl Options {
            const NAMES: &[&str] = &[$(stringify!($name)),+];

            /// `None` for an unknown name. The error is what the option expects.
            fn set(&mut self, name: &str, value: &Json) -> Option<Result<(), String>> {
                match name {
                    $(stringify!($name) => Some($parse(value).map(|parsed| self.$name = parsed)),)+
                    _ => None,
                }
            }
        }
    };
}

options! {
    /// Whether to watch at all.
    enabled: bool = true, parse::flag;
    /// Four rules over state fire as soon as a suspicious value is written.
    strict: bool = false, parse::flag;
    /// Stop the run at the next node boundary after a critical detection.
    halt: bool = false, parse::flag;
    /// When to look for a root cause.
    investigate: Investigate = Investigate::OnDetection, parse::investigate;
    /// The most characters that one step stores anew for one field.
    max_field_size: u64 = 50_000, parse::count;
    /// Globs over dotted paths, whose values are redacted wherever they recur.
    redact_keys: Vec<String> = Vec::new(), parse::globs;
    /// Flag a step that takes 95% of this or more.
    node_timeout_ms: Option<f64> = None, |value| parse::positive(value).map(Some);
    /// Flag a step that calls a model and ends sooner than this.
    min_expected_ms: Option<f64> = None, |value| parse::positive(value).map(Some);
    /// Flag a run that spends more tokens than this.
    token_budget: Option<u64> = None, |value| parse::count(value).map(Some);
    /// Flag a run that starts more steps than this.
    step_budget: Option<u64> = None, |value| parse::count(value).map(Some);
    /// Store prompts and replies. Off, they are judged in memory and not stored.
    record_content: bool = true, parse::flag;
    /// Record each step's HTTP requests, for replay.
    record_http: bool = false, parse::flag;
    /// Have a model judge each node's output.
    semantic_judge: bool = false, parse::flag;
    /// The model that judges and investigates.
    judge_model: ModelName = ModelName::default(), |value| parse::text(value).map(|name| ModelName(Some(name)));
    /// The most steps that the model judges in one run, or round trips in one investigation.
    judge_max_calls: u64 = 20, parse::count;
    /// The longest that the model may take over one run or incident.
    judge_timeout_ms: f64 = 60_000.0, parse::positive;
    /// The files of plugins to load.
    plugins: Vec<String> = Vec::new(), parse::texts;
    /// Each plugin's options, by its name.
    plugin_options: BTreeMap<String, Json> = BTreeMap::new(), parse::structure("a mapping from plugins' names to their options");
    /// Rules that are turned off, or have another severity.
    rules: BTreeMap<String, Level> = BTreeMap::new(), parse::structure("a mapping from rules to off, info, warning or critical");
    /// Findings to leave out.
    ignore: Vec<Ignore> = Vec::new(), parse::structure("a list of entries such as `{rule: refusal, node: guard}`");
    /// The user's own rules about tool calls.
    expect: Vec<Expectation> = Vec::new(), parse::structure("a list of rules such as `{call: verify, before: refund}` or `{never: drop_table}`");
    /// How to run the programs that kept cases name.
    programs: BTreeMap<String, Program> = BTreeMap::new(), parse::structure("a mapping from names to `{command: [python, agent.py]}` or `{graph: \"agent:graph\"}`");
    /// The release of the agent.
    release: Option<String> = None, |value| parse::release(value).map(Some);
    /// What models cost, where the built-in table lacks them or is wrong for you.
    prices: Prices = Prices::default(), parse::structure("a mapping from models to dollars for a million tokens, such as `{my-model: {input: 2, output: 8}}`");
    /// Repositories in which pull requests may be opened.
    repositories: Vec<Repository> = Vec::new(), parse::structure("a list of entries such as `{url: URL, forge: github, token_env: GITHUB_TOKEN}`");
    /// Where `argus serve` posts notices.
    webhook: Option<String> = None, |value| parse::url(value).map(Some);
    /// Whether to store runs.
    persist_state: bool = true, parse::flag;
    /// Where to store runs.
    store: String = ".argus/runs".to_owned(), parse::store;
    /// How many bytes of runs the store keeps. The store remembers the last size that was named.
    max_store_size: Option<u64> = None, |value| parse::size(value).map(Some);
    /// How many days of runs `argus serve` keeps.
    max_store_days: Option<f64> = None, |value| parse::positive(value).map(Some);
}

impl Options {
    /// Arguments over `ARGUS_*` variables over `argus.yaml` over the defaults. The lists in
    /// `redact_keys` add up instead, with those of each `argus.yaml` further out in the repository.
    pub fn load(sources: &Sources) -> Result<Self, OptionsError> {
        let mut options = Self::of_file(sources)?;
        for path in sources.outer_files() {
            if let Some(keys) = read_yaml(&path)?.get("redact_keys") {
                options.apply("redact_keys", keys, || path.display().to_string())?;
            }
        }
        for name in Self::NAMES {
            if let Some((variable, value)) = sources.variable(name) {
                options.apply(name, &value, || format!("the variable {variable}"))?;
            }
        }
        for (key, value) in &sources.arguments {
            options.apply(key, value, || "the arguments".to_owned())?;
        }
        options.anchor(|place| sources.in_working_directory(place));
        options.commit = commit::around(sources.project_root());
        Ok(options)
    }

    /// The project's `argus.yaml` over the defaults.
    fn of_file(sources: &Sources) -> Result<Self, OptionsError> {
        let mut options = Self::default();
        if let Some(path) = sources.file_path() {
            for (key, value) in &read_yaml(&path)? {
                options.apply(key, value, || path.display().to_string())?;
            }
        }
        options.anchor(|place| sources.in_project(place));
        Ok(options)
    }

    /// The model to use, if the user asked for one. A key in the environment is not asking.
    pub fn model(&self) -> Option<&str> {
        (self.semantic_judge || self.judge_model.0.is_some()).then(|| self.judge_model.as_str())
    }

    /// `judge_timeout_ms`, and at most a day.
    pub fn model_timeout(&self) -> std::time::Duration {
        std::time::Duration::from_millis(self.judge_timeout_ms.min(86_400_000.0) as u64)
    }

    /// Makes the paths absolute.
    fn anchor(&mut self, absolute: impl Fn(&str) -> String) {
        self.plugins.iter_mut().chain([&mut self.store]).for_each(|place| *place = absolute(place));
    }

    fn apply(
        &mut self,
        key: &str,
        value: &Json,
        origin: impl Fn() -> String,
    ) -> Result<(), OptionsError> {
        let mut redacted = std::mem::take(&mut self.redact_keys);
        let outcome = self.set(key, value);
        // No source can bring back into view what another one hides.
        self.redact_keys.retain(|glob| !redacted.contains(glob));
        redacted.append(&mut self.redact_keys);
        self.redact_keys = redacted;
        match outcome {
            // `None`, or a key with nothing after it, leaves the option as it was.
            Some(Err(expected)) if !value.is_null() => Err(OptionsError::Invalid {
                key: key.to_owned(),
                origin: origin(),
                expected,
                found: argus_core::excerpt(&value.to_string(), 80),
            }),
            Some(_) => Ok(()),
            None => Err(OptionsError::Unknown {
                key: key.to_owned(),
                origin: origin(),
                nearest: nearest(key),
            }),
        }
    }
}

fn nearest(key: &str) -> &'static str {
    // These are arguments too, though they are not plain data.
    let names =
        Options::NAMES.iter().copied().chain(["validators", "config"]).filter(|name| *name != key);
    let likeness = |name: &str| strsim::jaro_winkler(&key.to_lowercase(), name);
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
