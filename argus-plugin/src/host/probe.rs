//! A plugin's detector, as the rest of Argus sees one.

use std::sync::Arc;

use argus_core::{
    Detector, Finding, Probe, Rule, Signal, Signals, Sink, Subject, Timestamp, Value, excerpt,
};

use super::{Instance, call, turned_off, view};
use crate::abi::{Address, message};

const MOST_FINDINGS: usize = 100;
const LONGEST_NAME: usize = 1000;
/// A finding that is longer as JSON loses its evidence.
const LARGEST_FINDING: usize = 64 << 10;

pub(super) fn detector(
    instance: &Arc<Instance>,
    position: usize,
    rules: &[Rule],
    wants: Signals,
) -> Box<dyn Detector> {
    Box::new(Loaded { instance: Arc::clone(instance), position, rules: rules.into(), wants })
}

#[derive(Clone)]
struct Loaded {
    instance: Arc<Instance>,
    position: usize,
    rules: Arc<[Rule]>,
    wants: Signals,
}

impl Detector for Loaded {
    fn rules(&self) -> &[Rule] {
        &self.rules
    }

    fn wants(&self) -> Signals {
        self.wants
    }

    fn start(&self, subject: &Subject) -> Box<dyn Probe> {
        let Instance { table, detectors, panic, .. } = &*self.instance;
        if panic.get().is_some() {
            return argus_core::probe(|_, _, _| {});
        }
        // SAFETY: the instance keeps the detectors alive, and the subject outlives the call.
        let probe = call(
            panic,
            |_, _| {},
            |reply| unsafe {
                (table.start)(
                    *detectors,
                    self.position,
                    &view::HOST,
                    &view::of_subject(subject),
                    reply,
                )
            },
        );
        Box::new(LoadedProbe { detector: self.clone(), probe, standing: Vec::new(), is_off: false })
    }
}

impl Loaded {
    /// A plugin can speak only for the rules that it declared.
    fn finding(&self, json: &str) -> Option<Finding> {
        let mut finding: Finding = serde_json::from_str(json).ok()?;
        let rule = self
            .rules
            .iter()
            .find(|rule| rule.kind.split_once('/').is_some_and(|(_, kind)| kind == finding.kind))?;
        if json.len() > LARGEST_FINDING {
            finding.evidence = Value::map([("evidence", Value::placeholder("too large"))]);
            for name in finding.node.iter_mut().chain(&mut finding.field) {
                *name = excerpt(name, LONGEST_NAME);
            }
        }
        Some(finding.of_plugin(rule, self.instance.version.as_deref()))
    }

    fn note_of_panic(&self, panic: &str) -> Finding {
        let name = self.instance.table.name.as_str();
        Finding::of_panic(name, turned_off(name, panic)).with_evidence("panic", panic)
    }
}

struct LoadedProbe {
    detector: Loaded,
    /// Null if it could not be started.
    probe: Address,
    standing: Vec<Finding>,
    is_off: bool,
}

// SAFETY: the address is that of a `Probe`, which is `Send` and `Sync`.
unsafe impl Send for LoadedProbe {}
// SAFETY: as above.
unsafe impl Sync for LoadedProbe {}

impl Probe for LoadedProbe {
    fn observe(&mut self, now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        let Self { detector, probe, standing, is_off } = self;
        let Instance { table, panic, .. } = &*detector.instance;
        if let Some((kind, datum)) = view::of_signal(signal)
            .filter(|_| detector.wants.has(signal) && panic.get().is_none() && !probe.is_null())
        {
            let receive = |message, text: &str| pass_on(detector, standing, message, text, sink);
            // SAFETY: the probe is alive and borrowed mutably, and the signal outlives the call.
            call(panic, receive, |reply| unsafe {
                (table.observe)(*probe, now.micros(), kind, &datum, reply)
            });
        }
        if let Some(panic) = panic.get().filter(|_| !*is_off) {
            *is_off = true;
            sink.raise(detector.note_of_panic(panic));
        }
    }
}

fn pass_on(
    detector: &Loaded,
    standing: &mut Vec<Finding>,
    message: u32,
    text: &str,
    sink: &mut dyn Sink,
) {
    if message == message::WAKE_AT {
        return text
            .parse()
            .into_iter()
            .for_each(|micros| sink.wake_at(Timestamp::from_micros(micros)));
    }
    let Some(finding) = detector.finding(text) else { return };
    standing.retain(|earlier| !earlier.is_same(&finding));
    match message {
        message::RAISE if standing.len() < MOST_FINDINGS => {
            standing.push(finding.clone());
            sink.raise(finding);
        }
        message::CLEAR => sink.clear(&finding),
        _ => {}
    }
}

impl Drop for LoadedProbe {
    fn drop(&mut self) {
        let Instance { table, panic, .. } = &*self.detector.instance;
        if !self.probe.is_null() {
            // SAFETY: this is the probe's last use.
            call(panic, |_, _| {}, |reply| unsafe { (table.stop)(self.probe, reply) });
        }
    }
}
