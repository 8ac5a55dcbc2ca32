//! Failures that recur across an agent's runs become incidents.

use argus_core::{Finding, Fingerprint, RunSummary, Status, Subject};

use crate::{Effect, Event, Fault, Incident, Resolution, Stage, Symptom};

const CLEAN_RUNS_TO_RESOLVE: u32 = 5;

/// A stored run, and the nodes that it went through.
pub type RunOutcome = (RunSummary, Vec<String>);

/// Brings the `live` incidents of the run's graph up to date. A failure's first run leaves an
/// incident at the stage `detection`, and its second opens it. One that is resolved with no
/// occurrences never opened, and need not be kept.
pub fn review_run((run, nodes): &RunOutcome, live: &mut Vec<Incident>) -> Vec<Effect> {
    // A trace that is still coming in will be reviewed when it is whole.
    if run.replay.is_some() || run.metadata.at("partial").as_bool() == Some(true) {
        return Vec::new();
    }
    let (now, fault, mut effects) = (run.started_at, fault_of(run), Vec::new());
    let mut is_known = false;
    for incident in live.iter_mut().filter(|incident| incident.is_live()) {
        let Some(finding) = incident.symptoms.first().map(|symptom| &symptom.finding) else {
            continue;
        };
        if let Some(fault) = fault.as_ref().filter(|fault| fault.key == incident.key) {
            let is_another_run = finding.evidence.get_str("run") != Some(&run.id);
            (is_known, incident.validation.clean_runs) = (true, 0);
            if is_another_run {
                effects.extend(incident.advance(Event::Seen(fault), now).unwrap_or_default());
            }
        } else if passes(run, nodes, finding) && now > incident.last_seen {
            incident.validation.clean_runs += 1;
            effects.extend(settle(incident, run));
        }
    }
    live.extend(fault.filter(|_| !is_known).map(|fault| Incident::dormant(&fault, None, now)));
    effects
}

fn passes(run: &RunSummary, nodes: &[String], finding: &Finding) -> bool {
    run.status == Status::Completed
        && finding.node.as_ref().is_none_or(|node| nodes.contains(node))
        && !run.alarms().any(|alarm| alarm.node == finding.node)
}

fn settle(incident: &mut Incident, run: &RunSummary) -> Vec<Effect> {
    match incident.stage {
        // A failure that comes once in twenty runs still recurs.
        Stage::Detection if incident.validation.clean_runs < 20 * CLEAN_RUNS_TO_RESOLVE => {}
        _ if incident.validation.clean_runs < CLEAN_RUNS_TO_RESOLVE => {}
        Stage::Resolved => incident.absorbs = false,
        Stage::Detection => {
            (incident.stage, incident.resolution) = (Stage::Resolved, Some(Resolution::Recovered));
        }
        _ => {
            return incident
                .recover("Five runs in a row through the node were clean.", run.started_at);
        }
    }
    Vec::new()
}

/// The key of the incident that this run's failure belongs to.
pub fn fault_key(run: &RunSummary) -> Option<String> {
    Some(Fingerprint::of(&Subject::graph(&*run.graph), run.main_alarm()?).to_string())
}

fn fault_of(run: &RunSummary) -> Option<Fault> {
    let (subject, alarm) = (Subject::graph(&*run.graph), run.main_alarm()?);
    let mut forensics = run.forensics.clone().unwrap_or_default();
    let cause = &mut forensics.root_cause;
    let said = if cause.explanation.is_empty() { &alarm.message } else { &cause.explanation };
    cause.explanation = argus_core::excerpt(said, 399);
    let place = cause.location.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let node = cause.node.clone().or(alarm.node.clone()).unwrap_or(run.graph.clone());
    let mut fault = Fault::new(fault_key(run)?, subject, forensics);
    let finding = alarm.clone().with_evidence("run", &*run.id);
    let mut symptom = Symptom::new(fault.subject.clone(), finding);
    symptom.count(&run.id, 1);
    fault.symptoms.push(symptom);
    let advice = &mut fault.recommendation;
    advice.reasons.push("The fault is in the agent's code, which Argus does not edit.".to_owned());
    advice.guidance.push(format!(
        "Change `{node}`{place}. The incident resolves after five clean runs through it."
    ));
    let commands = [["argus", "show", &run.id], ["argus", "explain", &alarm.kind]];
    advice.commands.extend(commands.into_iter().filter_map(|words| shlex::try_join(words).ok()));
    Some(fault)
}
