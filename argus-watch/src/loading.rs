//! The libraries that the `plugins` option names.

use std::collections::BTreeSet;
use std::path::Path;

use argus_core::Detector;
use argus_plugin::Plugin;

use crate::{Options, OptionsError};

#[derive(Default)]
pub(crate) struct Plugins(Vec<Plugin>);

impl Plugins {
    pub(crate) fn load(options: &Options) -> Result<Self, OptionsError> {
        let mut files = BTreeSet::new();
        let mut plugins = Vec::<Plugin>::new();
        for path in options.plugins.iter().map(Path::new) {
            if !files.insert(path.canonicalize().unwrap_or(path.to_owned())) {
                continue;
            }
            plugins.push(Plugin::load(path, |name| options.plugin_options.get(name).cloned())?);
        }
        Ok(Self(plugins))
    }

    pub(crate) fn detectors(&self) -> Vec<Box<dyn Detector>> {
        self.0.iter().flat_map(Plugin::detectors).collect()
    }

    pub(crate) fn versions(&self) -> Vec<(String, Option<String>)> {
        self.0.iter().map(|it| (it.name().to_owned(), it.version().map(str::to_owned))).collect()
    }

    pub(crate) fn failures(&self) -> Vec<String> {
        self.0.iter().filter_map(Plugin::failure).collect()
    }
}
