//! A run's verdict in a few lines that are safe to print.

use argus_core::{RunSummary, printable};

/// What went wrong in a run, or that nothing did, in one line.
pub fn verdict(run: &RunSummary) -> String {
    let explained = run.forensics.as_ref().map(|forensics| &forensics.root_cause.explanation);
    let verdict = match run.alarms().next() {
        Some(first) => printable(explained.unwrap_or(&first.message)),
        None if !run.unread.is_empty() => printable(&format!(
            "No detection fired, but this was not read: {}.",
            run.unread.join("; ")
        )),
        None => format!("No detection fired in {} steps ({}).", run.step_count, run.status),
    };
    match run.review.as_ref().and_then(|review| review.note.as_ref()) {
        Some(note) => format!("{verdict} {}", printable(note)),
        None => verdict,
    }
}

/// Three lines about a failing run: where, why, and the command to run next.
pub fn notice(run: &RunSummary, is_stored: bool) -> String {
    let cause = run.forensics.as_ref().map(|forensics| &forensics.root_cause);
    let node = cause
        .map_or_else(|| run.alarms().find_map(|f| f.node.as_ref()), |cause| cause.node.as_ref());
    let node = match cause.and_then(|cause| cause.tool.as_ref()) {
        Some(tool) => format!(" at tool `{tool}`"),
        None => node.map(|node| format!(" at node `{node}`")).unwrap_or_default(),
    };
    let place = cause.and_then(|cause| cause.location.as_ref()).map(|place| format!(" ({place})"));
    let heading = format!("argus: {} went wrong{node}{}", run.graph, place.unwrap_or_default());
    let next = if is_stored {
        format!("argus show {}", run.id)
    } else {
        "this run was not stored, so read its trace in Python".to_owned()
    };
    format!("{}\n  {}\n  Next: {next}", printable(&heading), verdict(run))
}
