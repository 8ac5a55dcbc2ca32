//! Reports each signal as it arrived, so that a test can compare it with what was sent.

use argus_plugin::{Category, Detector, Probe, Rule, Severity, Signal, Subject, probe};
use serde_json::json;

argus_plugin::export!(|| Mirror);

static RULES: [Rule; 1] = [Rule::new("seen", Category::Custom, "Repeats a signal", "")];

struct Mirror;

impl Detector for Mirror {
    fn rules(&self) -> &[Rule] {
        &RULES
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        let subject = subject.clone();
        let mut kept = Vec::new();
        let mut signals = 0;
        probe(move |now, signal, sink| {
            let seen = match signal {
                Signal::StepStarted(step) => json!({"started": step.node, "input": step.input}),
                Signal::Step(step) => {
                    kept.push(step.update.clone());
                    json!({"step": step})
                }
                Signal::Message(message) => json!({"message": message}),
                Signal::Call(call) => json!({"call": call}),
                Signal::Vitals(vitals) => json!({"vitals": vitals}),
                Signal::Object(object) => {
                    sink.wake_at(now);
                    json!({"subject": object.subject, "body": object.body})
                }
                Signal::End(end) => {
                    json!({"status": end.status, "output": end.output, "error": end.error, "updates": kept, "graph": subject.name})
                }
                other => json!({"other": format!("{other:?}")}),
            };
            signals += 1;

            sink.raise(
                RULES[0].finding(Severity::Info, seen.to_string()).on_field(signals.to_string()),
            );
        })
    }
}
