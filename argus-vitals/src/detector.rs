use argus_core::{
    Category, Detector, Finding, Probe, Rule, Severity, Signal, Sink, Subject, Timestamp,
};

use crate::{Fault, Monitor};

/// In the order of [`Fault::ALL`].
static RULES: [Rule; 5] = [
    Rule::new(
        "vitals_loop",
        Category::Loop,
        "An agent's findings and coverage stop growing, or its output repeats",
        "Fires after `loop_consecutive_count` steps in which neither reaches a new high, or when \
         output repeats with no progress. A short plateau at complete coverage is healthy.",
    ),
    Rule::new(
        "vitals_stuck",
        Category::Loop,
        "An agent works, and its coverage all but stops",
        "Fires when coverage grows at under `stuck_dm_threshold` of the agent's own earlier pace. \
         Steady progress is never stuck, however slow.",
    ),
    Rule::new(
        "vitals_thrash",
        Category::ToolError,
        "An agent meets error after error",
        "Fires when three of the last six steps add errors and get nowhere.",
    ),
    Rule::new(
        "vitals_runaway_cost",
        Category::Cost,
        "An agent spends far more than before, for nothing",
        "Fires when steps cost over `burn_rate_multiplier` times the usual and find nothing.",
    ),
    Rule::new(
        "vitals_confabulation",
        Category::Content,
        "An agent's findings outrun its sources",
        "Fires when there are under 0.3 sources a finding and the gap keeps widening, or under \
         30% of the sources can be verified.",
    ),
];

impl Fault {
    /// The rule under which it is reported.
    pub fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}

/// The rules as a [`Detector`] of [`Signal::Vitals`]. A finding is on the step at which its alarm
/// began, and is cleared when the agent recovers.
#[derive(Clone, Default)]
pub struct VitalsDetector(Monitor);

/// Judges each subject with a fresh copy of the monitor.
impl From<Monitor> for VitalsDetector {
    fn from(monitor: Monitor) -> Self {
        Self(monitor)
    }
}

impl Detector for VitalsDetector {
    fn rules(&self) -> &[Rule] {
        &RULES
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        Box::new(VitalsProbe { monitor: self.0.fresh(), steps: 0, standing: Default::default() })
    }
}

struct VitalsProbe {
    monitor: Monitor,
    steps: u32,
    standing: [Option<Finding>; RULES.len()],
}

impl Probe for VitalsProbe {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        let Signal::Vitals(vitals) = signal else { return };
        let Ok(reading) = self.monitor.step(vitals) else { return };
        for ((fault, rule), standing) in Fault::ALL.iter().zip(&RULES).zip(&mut self.standing) {
            match (reading.alarm(*fault), standing.take()) {
                (Some(_), Some(finding)) => *standing = Some(finding),
                (Some(alarm), None) => {
                    let mut finding = rule.finding(Severity::Critical, alarm.to_string());
                    finding.step = Some(self.steps);
                    sink.raise(
                        standing.insert(finding.with_evidence("trigger", alarm.trigger())).clone(),
                    );
                }
                (None, Some(finding)) => sink.clear(&finding),
                (None, None) => {}
            }
        }
        self.steps = self.steps.saturating_add(1);
    }
}
