//! Takes secrets out of a finished run, and cuts it to the size that may be stored.
//!
//! This waits for the end of the run because a secret can turn up in a message before any step
//! shows the key that marks it as one.

mod changes;
mod http;
mod keys;
mod names;
mod searched;
mod secrets;
mod shapes;
mod values;
mod written;

use argus_core::{Recorded, Run, Value};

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

    /// Whether the process's secret-named variables are still those that it was made with.
    #[cfg(feature = "agents")]
    pub(crate) fn knows_environment(&self) -> bool {
        self.environment == secrets_in_environment()
    }

    /// The same, with other `patterns`.
    pub(crate) fn with_patterns(&self, patterns: &[String]) -> Self {
        Self { keys: Keys::new(patterns), environment: self.environment.clone(), ..*self }
    }

    /// `value` without its secrets, cut to size.
    pub fn value(&self, value: &Value) -> Value {
        let mut value = value.clone();
        self.all(|visit| visit(Recorded::Data(&mut value)), &[]);
        value
    }

    /// `text` without its secrets, cut to size.
    pub fn text(&self, text: &str) -> String {
        self.value(&text.into()).to_string()
    }

    /// Redacts everything that `reach` visits, as one whole, and also removes the `known`
    /// secrets. Returns the secrets that it found there.
    pub fn all(&self, mut reach: impl FnMut(Visit<'_>), known: &[String]) -> Vec<String> {
        let mut collector = Collector::new(&self.keys);
        reach(&mut |recorded| collector.take(recorded));
        let found = collector.found.iter().cloned().collect();
        collector.found.extend(known.iter().cloned());
        collector.collect(&self.environment);
        let secrets = collector.finish();
        let mut scrubber = Scrubber::new(&self.keys, &secrets, self.max_field_size);
        reach(&mut |recorded| scrubber.take(recorded));
        found
    }

    /// `unrecorded` is data outside the run whose secrets may recur in it.
    pub(crate) fn redact(&self, run: &mut Run, unrecorded: &[Value]) {
        let mut collector = Collector::new(&self.keys);
        unrecorded.iter().chain([&self.environment]).for_each(|value| collector.collect(value));
        run.visit(&mut |recorded| collector.take(recorded));
        let bodies = http::collect(&run.http, &mut collector);
        let secrets = collector.finish();
        let mut uncut = Scrubber::new(&self.keys, &secrets, usize::MAX);
        http::scrub(&mut run.http, &bodies, &self.keys, &mut uncut);
        let mut scrubber = Scrubber::new(&self.keys, &secrets, self.max_field_size);
        run.visit(&mut |recorded| scrubber.take(recorded));
    }
}

type Visit<'v> = &'v mut dyn FnMut(Recorded<'_>);
