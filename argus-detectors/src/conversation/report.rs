//! Keeps one failure from giving several alarms.

use argus_core::{Finding, Severity, Sink};
use rustc_hash::FxHashMap;

/// The calls that an alarm already accounts for.
#[derive(Default)]
pub(super) struct Blamed {
    /// By call: the alarm that covers it.
    calls: FxHashMap<u32, usize>,
    /// Each alarm, and whether it still stands.
    alarms: Vec<(Finding, bool)>,
    first_of_turn: usize,
}

impl Blamed {
    pub(super) fn report<'a>(&'a mut self, sink: &'a mut dyn Sink) -> Report<'a> {
        Report { blamed: self, sink }
    }

    pub(super) fn begin_turn(&mut self) {
        self.first_of_turn = self.alarms.len();
    }

    fn position(&self, finding: &Finding) -> Option<usize> {
        let position = *self.calls.get(&finding.call?)?;
        self.alarms[position].0.is_same(finding).then_some(position)
    }
}

/// Where the rules over a conversation report. They run in order, causes before symptoms.
pub(crate) struct Report<'a> {
    blamed: &'a mut Blamed,
    sink: &'a mut dyn Sink,
}

impl Report<'_> {
    /// Reports a finding. It is only a note if another rule's alarm accounts for its call or answer.
    pub(crate) fn raise(&mut self, finding: Finding) {
        let own = self.blamed.position(&finding);
        let is_on_same_answer = |(other, stands): &(Finding, bool)| {
            *stands
                && other.call.is_none()
                && other.evidence.get(Finding::MESSAGE) == finding.evidence.get(Finding::MESSAGE)
        };
        let is_accounted_for = match finding.call {
            Some(call) => own.is_none() && self.is_blamed(call),
            None => self.blamed.alarms.last().is_some_and(is_on_same_answer),
        };
        if !finding.fires() || is_accounted_for {
            return self.sink.raise(finding.with_severity(Severity::Info));
        }
        let position = own.unwrap_or(self.blamed.alarms.len());
        match own {
            Some(own) => self.blamed.alarms[own].1 = true,
            None => self.blamed.alarms.push((finding.clone(), true)),
        }
        self.blamed.calls.extend(finding.call.map(|call| (call, position)));
        self.sink.raise(finding);
    }

    /// Says that the alarm `finding` accounts for another call too.
    pub(crate) fn cover(&mut self, finding: &Finding, call: u32) {
        if let Some(position) = self.blamed.position(finding).filter(|_| !self.is_blamed(call)) {
            self.blamed.calls.insert(call, position);
        }
    }

    /// Reports how a turn ended. It is only a note if the turn has an alarm that explains it.
    pub(crate) fn raise_symptom(&mut self, finding: Finding) {
        let is_explained =
            self.blamed.alarms[self.blamed.first_of_turn..].iter().any(|(_, stands)| *stands);
        self.raise(if is_explained { finding.with_severity(Severity::Info) } else { finding });
    }

    pub(crate) fn clear(&mut self, finding: &Finding) {
        if let Some(position) = self.blamed.position(finding) {
            self.blamed.alarms[position].1 = false;
        }
        self.sink.clear(finding);
    }

    pub(crate) fn is_blamed(&self, call: u32) -> bool {
        self.blamed.calls.get(&call).is_some_and(|position| self.blamed.alarms[*position].1)
    }
}
