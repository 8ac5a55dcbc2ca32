//! Takes secrets out of a finished run, and cuts it to the size that may be stored.
//!
//! This waits for the end of the run because a secret can turn up in a message before any step
//! shows the key that marks it as one.

mod http;
mod keys;
mod names;
mod secrets;
mod shapes;
mod values;
mod written;

use argus_core::{Failure, Run, Value};

use keys::Keys;
pub use names::{names_a_secret, secrets_in_environment};
use secrets::Collector;
use values::Scrubber;

const REDACTED: &str = "[REDACTED]";

/// Removes secrets: values under secret keys, wherever they recur, and the shapes of credentials.
pub struct Redactor {
    keys: Keys,
    max_field_size: usize,
    environment: Value,
}

impl Redactor {
    /// `patterns` are `redact_keys` globs, and each field is cut at `max_field_size` characters.
    /// The values of this process's secret-named variables are secrets too.
    pub fn new(patterns: &[String], max_field_size: u64) -> Self {
        let max_field_size = usize::try_from(max_field_size).unwrap_or(usize::MAX);
        Self { keys: Keys::new(patterns), max_field_size, environment: secrets_in_environment() }
    }

    /// The same, with other `patterns`.
    pub(crate) fn with_patterns(&self, patterns: &[String]) -> Self {
        Self { keys: Keys::new(patterns), environment: self.environment.clone(), ..*self }
    }

    /// `value` without its secrets, cut to size.
    pub fn value(&self, value: &Value) -> Value {
        self.value_knowing(value, &[]).0
    }

    /// Also removes the `known` secrets, and returns every secret.
    pub(crate) fn value_knowing(&self, value: &Value, known: &[String]) -> (Value, Vec<String>) {
        let mut collector = Collector::new(&self.keys);
        collector.collect(value);
        collector.found.extend(known.iter().cloned());
        let found = collector.found.iter().cloned().collect();
        collector.collect(&self.environment);
        (Scrubber::new(&self.keys, &collector.finish(), self.max_field_size).state(value), found)
    }

    /// `text` without its secrets, cut to size.
    pub fn text(&self, text: &str) -> String {
        self.value(&text.into()).to_string()
    }

    /// `unrecorded` is data outside the run whose secrets may recur in it.
    pub(crate) fn redact(&self, run: &mut Run, unrecorded: &[Value]) {
        let mut collector = Collector::new(&self.keys);
        unrecorded.iter().chain([&self.environment]).for_each(|value| collector.collect(value));
        collector.collect(&run.summary.metadata);
        run.for_each_value(|value| collector.collect(value));
        let calls = run.steps.iter().flat_map(|step| &step.calls).map(|call| &call.error);
        let failures = run.steps.iter().map(|step| &step.error).chain(calls).chain([&run.error]);
        for failure in failures.flatten() {
            collector.collect_alone(&failure.message.as_str().into());
        }
        let bodies = http::collect(&run.http, &mut collector);
        let secrets = collector.finish();
        let mut uncut = Scrubber::new(&self.keys, &secrets, usize::MAX);
        http::scrub(&mut run.http, &bodies, &self.keys, &mut uncut);

        let mut scrubber = Scrubber::new(&self.keys, &secrets, self.max_field_size);
        run.for_each_value(|value| *value = scrubber.state(value));
        run.summary.metadata = scrubber.state(&run.summary.metadata);

        let summary = &mut run.summary;
        summary
            .thread_id
            .iter_mut()
            .chain([&mut summary.graph])
            .for_each(|text| scrubber.sentence(text));
        for finding in &mut summary.detections {
            scrubber.sentence(&mut finding.message);
            finding
                .field
                .iter_mut()
                .chain(&mut finding.node)
                .for_each(|name| scrubber.sentence(name));
            finding.evidence = scrubber.evidence(&finding.evidence);
        }
        if let Some(forensics) = &mut summary.forensics {
            let cause = &mut forensics.root_cause;
            let links = forensics.chain.iter_mut().flat_map(|link| {
                link.field.iter_mut().chain(&mut link.node).chain([&mut link.message])
            });
            links
                .chain(&mut cause.field)
                .chain(&mut cause.node)
                .chain([&mut cause.explanation])
                .for_each(|text| scrubber.sentence(text));
        }
        let scrub_failure = |failure: &mut Failure| scrubber.failure(&mut failure.message);
        run.error.iter_mut().for_each(scrub_failure);
        for step in &mut run.steps {
            let calls = step.calls.iter_mut().filter_map(|call| call.error.as_mut());
            calls.chain(&mut step.error).for_each(scrub_failure);
            let names = step
                .calls
                .iter_mut()
                .flat_map(|call| call.requested_tools.iter_mut().chain([&mut call.name]));
            names
                .chain(&mut step.routes)
                .chain([&mut step.node])
                .for_each(|name| scrubber.sentence(name));
            step.rejections.clear();
        }
    }
}
