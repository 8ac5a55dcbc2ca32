//! The alarms of an `AgentVitals` mission, as a run's findings.

use argus_core::{
    Detector, Finding, Probe, Rule, Severity, Signal, Sink, Subject, Timestamp, Value,
};
use argus_vitals::{Fault, Monitor, VitalsDetector};

#[derive(Default)]
pub(crate) struct Mission(VitalsDetector);

impl Detector for Mission {
    fn rules(&self) -> &[Rule] {
        self.0.rules()
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        Box::new(Alarms::default())
    }
}

#[derive(Default)]
struct Alarms {
    /// Most runs are not missions, so it is made when it is needed.
    monitor: Option<Box<Monitor>>,
    standing: Option<Finding>,
}

impl Alarms {
    /// The most specific alarm that stands, and why.
    fn alarm(&mut self, snapshot: &Value) -> Option<(Fault, String)> {
        // The agent's own monitor had its thresholds and its output, which no log holds.
        if let Some(reasons) = snapshot.get("reasons") {
            let (name, why) = reasons.item(0)?.as_str()?.split_once(": ")?;
            let fault = Fault::ALL.iter().find(|fault| fault.to_string() == name)?;
            return Some((*fault, why.to_owned()));
        }
        // The `agent-vitals` package wrote it, and its verdicts are not ours.
        let vitals = serde_json::to_value(snapshot.at("signals")).and_then(serde_json::from_value);
        let reading = self.monitor.get_or_insert_default().step(&vitals.ok()?).ok()?;
        reading.alarms.first().map(|alarm| (alarm.fault(), alarm.to_string()))
    }
}

impl Probe for Alarms {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        let Signal::MissionStep(step) = signal else { return };
        let alarm = self.alarm(&step.update);
        let has_ended = |finding: &mut Finding| {
            alarm.as_ref().is_none_or(|(fault, _)| fault.rule().kind != finding.kind)
        };
        self.standing.take_if(has_ended).iter().for_each(|finding| sink.clear(finding));
        if let Some((fault, why)) = alarm.filter(|_| self.standing.is_none()) {
            let mut finding = fault.rule().finding(Severity::Critical, why);
            finding.node = Some(step.node.clone());
            finding.step = Some(step.index);
            sink.raise(self.standing.insert(finding).clone());
        }
    }
}
