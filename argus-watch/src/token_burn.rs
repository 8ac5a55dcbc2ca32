//! The vitals rules, applied to a graph's own steps.

use argus_core::{
    Category, Detector, Finding, Probe, Rule, Severity, Signal, Sink, Subject, Timestamp,
};
use argus_vitals::{Fault, Monitor};

static RULES: [Rule; 1] = [Rule::new(
    "token_burn",
    Category::Cost,
    "A run keeps spending tokens, and gets nothing new for them",
    "Fires after five model steps in a row with no new update and no new tool result in between, \
     or sooner if they cost far more than the run's earlier steps. Counters of attempts are not \
     progress, and polling a pending job is. It needs models that report their usage.\n\n\
     Give the cycle an exit for when nothing changes, and set `halt` to stop it.",
)];

pub(crate) struct TokenBurn;

impl Detector for TokenBurn {
    fn rules(&self) -> &[Rule] {
        &RULES
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        Box::new(Burning::default())
    }
}

#[derive(Default)]
struct Burning {
    monitor: Monitor,
    /// The latest step to spend tokens, whose vitals come next.
    spender: (String, u32),
    /// The run's findings and tokens at its last progress.
    at_progress: (u64, u64),
    idle_steps: u32,
    standing: Option<Finding>,
}

impl Probe for Burning {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        let vitals = match signal {
            Signal::Step(step) if step.usage().total() > 0 => {
                return self.spender = (step.node.clone(), step.index);
            }
            Signal::Vitals(vitals) => vitals,
            _ => return,
        };
        let Ok(reading) = self.monitor.step(vitals) else { return };
        // Spent tokens stay spent, so recovery ends a finding without clearing it.
        if vitals.findings_count > self.at_progress.0 {
            self.at_progress = (vitals.findings_count, vitals.total_tokens);
            self.idle_steps = 0;
            self.standing = None;
            return;
        }
        self.idle_steps += 1;
        if reading.alarm(Fault::Loop).or(reading.alarm(Fault::RunawayCost)).is_none() {
            return;
        }
        let finding = self.standing.get_or_insert_with(|| {
            let mut finding = RULES[0].finding(Severity::Critical, "");
            finding.node = Some(self.spender.0.clone());
            finding.step = Some(self.spender.1);
            finding
        });
        let wasted = vitals.total_tokens.saturating_sub(self.at_progress.1);
        finding.message = format!(
            "`{}` spent {wasted} tokens in {} model step(s) that produced nothing new.",
            finding.node.as_deref().unwrap_or_default(),
            self.idle_steps
        );
        sink.raise(finding.clone().with_evidence("tokens", wasted));
    }
}
