//! The host's side of the boundary.

mod library;
mod probe;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use argus_core::{Detector, Rule, Signals, excerpt, printable};

use crate::abi::{self, Address, Reply, Text, message};

/// Why a plugin could not be loaded, in one line.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the plugin {}: {}", path.display(), printable(cause))]
pub struct PluginError {
    path: PathBuf,
    cause: String,
}

/// A loaded plugin. Its rules are called `plugin/rule`.
///
/// A plugin that panics is turned off: its detectors go quiet, and [`failure`](Self::failure) says
/// why. Each of its detectors can have up to 100 findings on a subject.
#[derive(Clone)]
pub struct Plugin {
    instance: Arc<Instance>,
    rules: Vec<Vec<Rule>>,
    wants: Vec<Signals>,
}

struct Instance {
    table: abi::Plugin,
    version: Option<String>,
    detectors: Address,
    /// Shared, so that a panic while the detectors are dropped can still be told.
    panic: Arc<OnceLock<String>>,
}

// SAFETY: the address is that of `Detector`s, which are `Send` and `Sync`.
unsafe impl Send for Instance {}
// SAFETY: as above.
unsafe impl Sync for Instance {}

/// Calls into a plugin. Its panic is noted in `panic`, and its other replies go to `receive`.
fn call<T>(
    panic: &OnceLock<String>,
    mut receive: impl FnMut(u32, &str),
    function: impl FnOnce(Reply) -> T,
) -> T {
    type Receiver<'a> = &'a mut dyn FnMut(u32, &str);

    unsafe extern "C" fn send(receiver: Address, message: u32, text: Text<'_>) {
        // SAFETY: the reply is used only during the call below, while its receiver lives.
        unsafe { (*receiver.cast::<Receiver<'_>>())(message, text.as_str()) }
    }

    let mut receiver: Receiver<'_> = &mut |kind, text| match kind {
        message::PANICKED => drop(panic.set(text.to_owned())),
        _ => receive(kind, text),
    };
    function(Reply { receiver: (&raw mut receiver).cast(), send })
}

impl Drop for Instance {
    fn drop(&mut self) {
        if !self.detectors.is_null() {
            // SAFETY: every probe holds this instance, so none is left.
            call(
                &self.panic,
                |_, _| {},
                |reply| unsafe { (self.table.destroy)(self.detectors, reply) },
            );
        }
    }
}

impl Plugin {
    /// Loads the plugin at `path`, or the file of that name with this system's ending.
    /// `options` gives the options of the plugin with a given name.
    pub fn load(
        path: &Path,
        options: impl FnOnce(&str) -> Option<serde_json::Value>,
    ) -> Result<Self, PluginError> {
        let refuse = |cause| PluginError { path: path.to_owned(), cause };
        let table = library::open(path).map_err(refuse)?;
        let name = table.name.as_str();
        let options = options(name)
            .filter(|options| !options.is_null())
            .map_or("{}".to_owned(), |options| options.to_string());
        let panic = Arc::new(OnceLock::new());
        let mut rules = Ok(Vec::new());
        let mut wants = Vec::new();
        let mut version = None;
        let receive = |kind, text: &str| match kind {
            message::WANTS => wants = serde_json::from_str(text).unwrap_or_default(),
            message::VERSION => version = Some(excerpt(text, 64)),
            message::RULES => rules = qualified(name, text),
            message::BAD_OPTIONS => {
                rules = Err(format!("{}; correct `plugin_options.{name}`", excerpt(text, 300)))
            }
            _ => {}
        };
        let detectors =
            call(&panic, receive, |reply| (table.create)(options.as_str().into(), reply));
        let instance = Arc::new(Instance { table, version, detectors, panic });
        Ok(Self { instance, rules: rules.map_err(refuse)?, wants })
    }

    /// The name of its package.
    pub fn name(&self) -> &str {
        self.instance.table.name.as_str()
    }

    /// The version of its package, unless it was built before plugins told theirs.
    pub fn version(&self) -> Option<&str> {
        self.instance.version.as_deref()
    }

    /// Its detectors.
    pub fn detectors(&self) -> Vec<Box<dyn Detector>> {
        let detectors =
            self.rules.iter().enumerate().filter(|_| !self.instance.detectors.is_null());
        detectors
            .map(|(position, rules)| {
                let wants = self.wants.get(position).copied().unwrap_or(Signals::ALL);
                probe::detector(&self.instance, position, rules, wants)
            })
            .collect()
    }

    /// Why it was turned off, if it was. The panic's own text is left out, since it may quote the
    /// data that the plugin was shown.
    pub fn failure(&self) -> Option<String> {
        self.instance.panic.get().map(|panic| turned_off(self.name(), panic))
    }

    /// Drops its detectors, unless some are still in use, and returns the text of any panic so far.
    pub fn close(self) -> Option<String> {
        let panic = Arc::clone(&self.instance.panic);
        drop(self);
        panic.get().map(|text| text.replace('\n', " "))
    }
}

fn turned_off(name: &str, panic: &str) -> String {
    let place = panic.lines().next().unwrap_or_default().trim_end_matches(':');
    printable(&format!(
        "the plugin `{name}` {place}, and was turned off; fix it, or remove it from `plugins`"
    ))
}

/// Reads a plugin's rules, and puts its name before each.
fn qualified(plugin: &str, json: &str) -> Result<Vec<Vec<Rule>>, String> {
    let mut detectors: Vec<Vec<Rule>> = serde_json::from_str(json)
        .map_err(|error| format!("its rules cannot be read ({error}); upgrade Argus"))?;
    let mut seen = std::collections::BTreeSet::new();
    for rule in detectors.iter_mut().flatten() {
        if rule.kind.is_empty()
            || !rule.kind.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        {
            return Err(format!(
                "`{}` is not a name for a rule; use letters, digits and underscores",
                rule.kind
            ));
        }
        if !seen.insert(rule.kind.clone()) {
            return Err(format!("it has two rules called `{}`; rename one", rule.kind));
        }
        rule.kind = format!("{plugin}/{}", rule.kind).into();
    }
    Ok(detectors)
}
