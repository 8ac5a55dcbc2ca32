//! The detectors in force: given ones and plugins', under the user's choices.

use std::collections::BTreeSet;

use argus_core::{Category, Detector, Linked, Rule};

use crate::loading::Plugins;
use crate::{Options, OptionsError, choices, linking};
#[cfg(feature = "agents")]
use crate::{expect::Expectations, mission::Mission, token_burn::TokenBurn};

/// A model is slow and fallible, so this rule has no detector: it is applied after the run.
pub(crate) static SEMANTIC_JUDGE: Rule = Rule::new(
    "semantic_judge",
    Category::Content,
    "A model judges that a node's output is wrong for its input",
    "Only under the `semantic_judge` option. It is one model's opinion, so it is never critical, \
     and how often it is right depends on the model.\n\n\
     Read the reason beside the step's output. `ignore` leaves out nodes that it misjudges.",
);

/// Configured detectors, for any kind of subject.
pub struct Roster {
    detectors: Vec<Box<dyn Detector>>,
    plugins: Plugins,
    versions: Vec<(String, Option<String>)>,
}

impl Roster {
    /// The built-in rules for agents, as `options` configure them.
    #[cfg(feature = "agents")]
    pub fn agent_detectors(options: &Options) -> Vec<Box<dyn Detector>> {
        let mut settings = argus_detectors::Settings::default();
        settings.strict = options.strict;
        settings.node_timeout_ms = options.node_timeout_ms;
        settings.min_expected_ms = options.min_expected_ms;
        settings.token_budget = options.token_budget;
        settings.step_budget = options.step_budget;
        let mut detectors = argus_detectors::builtin(settings);
        detectors.push(Box::new(Expectations(options.expect.clone().into())));
        detectors.push(Box::new(TokenBurn));
        detectors.push(Box::<Mission>::default());
        detectors
    }

    /// Adds the `plugins` to `detectors`, and applies `rules` and `ignore` to them all.
    pub fn new(options: &Options, detectors: Vec<Box<dyn Detector>>) -> Result<Self, OptionsError> {
        Self::with_linked(options, detectors, &[])
    }

    /// The same, with plugins that are part of this program too, as in `&[leaks::PLUGIN]`.
    pub fn with_linked(
        options: &Options,
        mut detectors: Vec<Box<dyn Detector>>,
        linked: &[Linked],
    ) -> Result<Self, OptionsError> {
        let plugins = if options.enabled { Plugins::load(options)? } else { Plugins::default() };
        detectors.extend(plugins.detectors());
        for plugin in linked {
            detectors.extend(linking::detectors(plugin, options)?);
        }
        let mut versions = plugins.versions();
        versions.extend(linked.iter().map(|it| (it.name.to_owned(), Some(it.version.to_owned()))));
        check_plugin_names(options, &versions)?;
        check_rule_names(options, &detectors)?;
        Ok(Self { detectors: choices::apply(options, detectors), plugins, versions })
    }

    /// The detectors.
    pub fn detectors(&self) -> &[Box<dyn Detector>] {
        &self.detectors
    }

    /// Every kind of finding that can be raised.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        // Some rules judge both a graph's state and a conversation.
        let mut seen = BTreeSet::new();
        let all = self.detectors.iter().flat_map(|detector| detector.rules());
        all.chain([&SEMANTIC_JUDGE]).filter(move |rule| seen.insert(&rule.kind))
    }

    /// Names these rules and the options that bear on their verdicts.
    #[cfg(feature = "agents")]
    pub(crate) fn version(&self, options: &Options) -> String {
        let Options { strict, rules, ignore, plugin_options, semantic_judge, .. } = options;
        let Options { node_timeout_ms, min_expected_ms, token_budget, step_budget, .. } = options;
        let kinds: Vec<_> = self.rules().map(|rule| &rule.kind).collect();
        let choices = (strict, rules, ignore, plugin_options, semantic_judge, &options.expect);
        let limits = (node_timeout_ms, min_expected_ms, token_budget, step_budget);
        let all = serde_json::to_vec(&(kinds, choices, limits)).unwrap_or_default();
        format!("{}-{:08x}", argus_detectors::VERSION, xxhash_rust::xxh3::xxh3_64(&all) >> 32)
    }

    /// The name of each plugin, and its version unless it was built before plugins told theirs.
    pub fn plugins(&self) -> &[(String, Option<String>)] {
        &self.versions
    }

    /// A line for each plugin that has panicked and been turned off.
    pub fn failures(&self) -> Vec<String> {
        self.plugins.failures()
    }
}

/// With no plugin at all, the options are for a program that brings its own.
fn check_plugin_names(
    options: &Options,
    plugins: &[(String, Option<String>)],
) -> Result<(), OptionsError> {
    let names: Vec<&str> = plugins.iter().map(|(name, _)| name.as_str()).collect();
    if let Some((_, twice)) =
        names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
    {
        return Err(OptionsError::DuplicatePlugin((*twice).to_owned()));
    }
    match options.plugin_options.keys().find(|name| !names.contains(&name.as_str())) {
        Some(name) if !names.is_empty() => {
            let why =
                format!("no plugin has that name, and those in use are: {}", names.join(", "));
            Err(OptionsError::PluginOptions { name: name.clone(), why })
        }
        _ => Ok(()),
    }
}

/// One file serves every command, so a name is checked only if its family of rules is present.
fn check_rule_names(
    options: &Options,
    detectors: &[Box<dyn Detector>],
) -> Result<(), OptionsError> {
    fn family(kind: &str) -> &str {
        kind.split_once('/')
            .map_or(if kind.starts_with("k8s_") { "k8s_" } else { "" }, |(plugin, _)| plugin)
    }
    let levelled = options.rules.keys().map(|rule| ("rules", rule.as_str()));
    for (option, rule) in
        levelled.chain(options.ignore.iter().filter_map(|ignore| Some(("ignore", ignore.rule()?))))
    {
        let name = rule.to_lowercase();
        let known = detectors
            .iter()
            .flat_map(|detector| detector.rules())
            .map(|known| known.kind.to_lowercase());
        if name == SEMANTIC_JUDGE.kind {
            continue;
        }
        let likeness = |kind: &String| strsim::jaro_winkler(kind, &name);
        let nearest = known
            .filter(|kind| family(kind) == family(&name))
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        if let Some(nearest) = nearest.filter(|nearest| *nearest != name) {
            return Err(OptionsError::UnknownRule { option, rule: rule.to_owned(), nearest });
        }
    }
    Ok(())
}
