//! Stands for `loading` in a build without the feature `plugins`.

use argus_core::Detector;

use crate::{Options, OptionsError};

#[derive(Default)]
pub(crate) struct Plugins {}

impl Plugins {
    pub(crate) fn load(options: &Options) -> Result<Self, OptionsError> {
        options.plugins.is_empty().then_some(Self {}).ok_or(OptionsError::NoLoader)
    }

    pub(crate) fn detectors(&self) -> Vec<Box<dyn Detector>> {
        Vec::new()
    }

    pub(crate) fn versions(&self) -> Vec<(String, Option<String>)> {
        Vec::new()
    }

    pub(crate) fn failures(&self) -> Vec<String> {
        Vec::new()
    }
}
