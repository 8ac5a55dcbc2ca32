//! Plugins that are linked into the program, under the same names as when they are loaded.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use argus_core::{Detector, Finding, Linked, Probe, Rule, Signals, Sink, Subject, Timestamp};

use crate::{Options, OptionsError};

pub(crate) fn detectors(
    plugin: &Linked,
    options: &Options,
) -> Result<Vec<Box<dyn Detector>>, OptionsError> {
    let given = options.plugin_options.get(plugin.name).filter(|it| !it.is_null());
    let made = (plugin.create)(&given.map_or("{}".to_owned(), ToString::to_string));
    let made =
        made.map_err(|why| OptionsError::PluginOptions { name: plugin.name.to_owned(), why })?;
    let named = |inner: Box<dyn Detector>| {
        let mut rules = inner.rules().to_vec();
        rules
            .iter_mut()
            .for_each(|rule| rule.kind = format!("{}/{}", plugin.name, rule.kind).into());
        Box::new(Named { inner, rules: rules.into(), plugin: *plugin }) as _
    };
    Ok(made.into_iter().map(named).collect())
}

struct Named {
    inner: Box<dyn Detector>,
    rules: Arc<[Rule]>,
    plugin: Linked,
}

impl Detector for Named {
    fn rules(&self) -> &[Rule] {
        &self.rules
    }

    fn wants(&self) -> Signals {
        self.inner.wants()
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        let mut inner = catch_unwind(AssertUnwindSafe(|| self.inner.start(subject))).ok();
        let mut is_noted = false;
        let rules = self.rules.clone();
        let Linked { name, version, .. } = self.plugin;
        argus_core::probe(move |now, signal, sink| {
            let mut naming = Naming { rules: &rules, version, sink };
            inner.take_if(|probe| {
                catch_unwind(AssertUnwindSafe(|| probe.observe(now, signal, &mut naming))).is_err()
            });
            if inner.is_none() && !std::mem::replace(&mut is_noted, true) {
                let message =
                    format!("the plugin `{name}` panicked, and was turned off for this run");
                sink.raise(Finding::of_panic(name, message));
            }
        })
    }
}

struct Naming<'a> {
    rules: &'a [Rule],
    version: &'a str,
    sink: &'a mut dyn Sink,
}

impl Naming<'_> {
    fn named(&self, finding: Finding) -> Option<Finding> {
        let is_it =
            |rule: &&Rule| rule.kind.split_once('/').is_some_and(|(_, kind)| kind == finding.kind);
        let rule = self.rules.iter().find(is_it)?;
        Some(finding.of_plugin(rule, Some(self.version)))
    }
}

impl Sink for Naming<'_> {
    fn raise(&mut self, finding: Finding) {
        self.named(finding).into_iter().for_each(|it| self.sink.raise(it));
    }

    fn clear(&mut self, finding: &Finding) {
        self.named(finding.clone()).iter().for_each(|it| self.sink.clear(it));
    }

    fn wake_at(&mut self, time: Timestamp) {
        self.sink.wake_at(time);
    }
}
