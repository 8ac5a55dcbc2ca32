//! What counting an agent's runs does to its incident.

use super::Turn;
use crate::{Count, Fault, Regression, Resolution, Stage};

/// One failure is no incident.
const FEWEST_RUNS: u64 = 2;

impl Turn<'_> {
    pub(super) fn counted(&mut self, count: &Count) {
        let has_recurred = count.seen.is_some_and(|(_, last)| last > self.incident.last_seen);
        self.take_count(count);
        let incident = &mut *self.incident;
        let has_ended = count.clean_runs >= count.clean_runs_needed || incident.occurrences == 0;
        let ending = format!("{} runs in a row were clean.", count.clean_runs);
        incident.absorbs &= !has_ended && !count.had_ended;
        match incident.stage {
            Stage::Detection if incident.occurrences < FEWEST_RUNS => {}
            // What began and ended before anyone looked is no news.
            Stage::Detection if has_ended => {
                incident.stage = Stage::Resolved;
                incident.resolution = Some(Resolution::Recovered);
                self.note_detection();
                self.note(ending);
            }
            Stage::Detection => {
                incident.stage = Stage::Recommendation;
                let cause = incident.forensics.root_cause.explanation.clone();
                self.note_detection();
                self.notify("opened", "", &cause);
            }
            Stage::Resolved if incident.resolution == Some(Resolution::FalseAlarm) => {}
            Stage::Resolved if has_ended || incident.absorbs || !has_recurred => {}
            Stage::Resolved => self.come_back(),
            _ if has_ended => self.resolve(Resolution::Recovered, &ending),
            _ => count.surge.iter().for_each(|rise| self.surge(rise)),
        }
    }

    fn take_count(&mut self, count: &Count) {
        if let Some(fault) = &count.fault {
            self.describe(fault);
        }
        let incident = &mut *self.incident;
        let recurrence = incident.recurrence.get_or_insert_default();
        incident.occurrences = count.runs + recurrence.earlier_runs;
        incident.symptoms.iter_mut().for_each(|symptom| symptom.occurrences = incident.occurrences);
        incident.validation.clean_runs = count.clean_runs;
        if let Some((first, last)) = count.seen {
            incident.last_seen = last;
            if recurrence.earlier_runs == 0 {
                incident.first_seen = first;
                recurrence.first_release.clone_from(&count.first_release);
            }
        }
        recurrence.conversations = count.conversations;
        recurrence.users = count.users;
        recurrence.examples.clone_from(&count.examples);
        recurrence.clean_runs_needed = count.clean_runs_needed;
    }

    fn describe(&mut self, fault: &Fault) {
        self.incident.severity = fault.severity();
        self.incident.symptoms.clone_from(&fault.symptoms);
        self.incident.forensics = fault.forensics.clone();
        self.incident.recommendation = fault.recommendation.clone();
    }

    fn come_back(&mut self) {
        self.incident.stage = Stage::Recommendation;
        self.incident.resolution = None;
        let recurrence = self.incident.recurrence.get_or_insert_default();
        recurrence.regressions += 1;
        recurrence.has_surged = false;
        let cause = format!("It has come back. {}", self.incident.forensics.root_cause.explanation);
        self.note("It has come back.");
        self.notify("regression", &self.attempt().to_string(), &cause);
    }

    fn surge(&mut self, rise: &str) {
        let recurrence = self.incident.recurrence.get_or_insert_default();
        if !std::mem::replace(&mut recurrence.has_surged, true) {
            let said = format!("It has surged {rise}.");
            let cause = format!("{said} {}", self.incident.forensics.root_cause.explanation);
            self.note(said);
            self.notify("surge", &self.attempt().to_string(), &cause);
        }
    }

    pub(super) fn regressed(&mut self, fault: &Fault, regression: &Regression) {
        self.describe(fault);
        self.incident.symptoms.iter_mut().for_each(|symptom| symptom.occurrences = regression.runs);
        self.incident.occurrences = regression.runs;
        self.incident.last_seen = self.now;
        let runs = self.incident.regression.as_ref().map_or(regression.runs, |first| first.runs);
        self.incident.regression = Some(Regression { runs, ..regression.clone() });
        let has_recovered = self.incident.resolution == Some(Resolution::Recovered);
        if self.incident.stage == Stage::Detection || has_recovered {
            self.incident.stage = Stage::Recommendation;
            self.incident.resolution = None;
            self.note_detection();
            self.notify(
                "regression",
                &regression.runs.to_string(),
                &fault.forensics.root_cause.explanation,
            );
        }
    }

    pub(super) fn made_good(&mut self, release: &str) {
        if let Some(regression) =
            self.incident.regression.as_ref().filter(|_| self.incident.is_open())
        {
            let why = match release == regression.before {
                true => format!("It has been rolled back to {release}."),
                false => format!("The release {release} does as well as {}.", regression.before),
            };
            self.resolve(Resolution::Recovered, &why);
        }
    }
}
