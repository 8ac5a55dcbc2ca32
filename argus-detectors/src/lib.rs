//! Rules that find silent failures in the steps and the conversation of an agent.
//!
//! Precision comes from consequences: an empty list is normal, and an empty list that a later
//! node relied on is a finding. Each rule lives in one file, with the text that `argus explain`
//! prints for it.
//!
//! ```
//! use argus_core::{Ending, FindingLog, Signal, Status, Step, Subject, Timestamp, Value};
//!
//! let step = Step::new("write", Value::NULL, Value::map([("reply", "Dear [Your Name],".into())]));
//! let mut log = FindingLog::default();
//! for detector in argus_detectors::builtin(Default::default()) {
//!     let mut probe = detector.start(&Subject::graph("letters"));
//!     probe.observe(Timestamp::default(), Signal::Step(&step), &mut log);
//!     probe.observe(Timestamp::default(), Signal::End(&Ending::new(Status::Completed)), &mut log);
//! }
//! assert_eq!(log.findings()[0].kind, "placeholder_output");
//! ```

mod confirm;
mod conversation;
mod heuristics;
mod progress;
mod repeats;
mod rules;
mod suspects;

use argus_core::{Detector, Probe, Rule, Subject};

pub use argus_core;
pub use argus_core::{Finding, Run, detect};
pub use heuristics::outcome::{Yield, as_data, was_declined, yield_of};
pub use heuristics::tool::{finishes, handed_to};
pub use progress::Progress;

/// Goes up with each release in which a rule judges some run differently, so that a comparison
/// does not take new rules for new failures.
pub const VERSION: u32 = 2;

/// What the built-in rules can be told.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Fire at once for a nested error, a rate-limit reply, an empty list or a wrong type, and
    /// check the types of list items too.
    pub strict: bool,
    /// Flag a step that takes 95% of this or more.
    pub node_timeout_ms: Option<f64>,
    /// Flag a step that calls a model and ends sooner than this.
    pub min_expected_ms: Option<f64>,
    /// Flag a run that spends more tokens than this.
    pub token_budget: Option<u64>,
    /// Flag a run that starts more steps than this.
    pub step_budget: Option<u64>,
}

/// Every built-in rule: a detector for each rule over steps, and one for those over a conversation.
pub fn builtin(settings: Settings) -> Vec<Box<dyn Detector>> {
    let of_state = rules::OF_STATE.iter().map(|(rule, start)| (vec![Rule::clone(rule)], *start));
    let of_conversation = rules::OF_CONVERSATION.iter().copied().cloned().collect();
    let all = of_state.chain([(of_conversation, rules::start_conversation as Start)]);
    all.map(|(rules, start)| Box::new(Builtin { rules, start, settings }) as _).collect()
}

type Start = fn(Settings) -> Box<dyn Probe>;

struct Builtin {
    rules: Vec<Rule>,
    start: Start,
    settings: Settings,
}

impl Detector for Builtin {
    fn rules(&self) -> &[Rule] {
        &self.rules
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        (self.start)(self.settings)
    }
}
