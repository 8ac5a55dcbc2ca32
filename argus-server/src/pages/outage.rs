//! A cluster's incident in pictures: the chain from cause to symptoms, and what happened when.

use argus_core::{Forensics, Timestamp};
use argus_incident::Incident;

/// One object on the way from the cause, and what is wrong with it.
pub(super) struct Stop<'a> {
    pub(super) name: &'a str,
    pub(super) messages: Vec<&'a str>,
}

pub(super) fn chain(incident: &Incident) -> Vec<Stop<'_>> {
    let Forensics { chain, root_cause, .. } = &incident.forensics;
    // The evidence comes first, then the explanation, and then the symptoms.
    let explained = chain.iter().position(|link| link.message == root_cause.explanation);
    let (cause, symptoms) = chain.split_at(explained.map_or(0, |at| at + 1));
    let objects = cause.chunk_by(|_, _| true).chain(symptoms.chunk_by(|a, b| a.node == b.node));
    let stops = objects.map(|links| Stop {
        name: links[0].node.as_deref().unwrap_or_default(),
        messages: links.iter().map(|link| &*link.message).collect(),
    });
    stops.collect()
}

/// A moment's time, its tone, and what happened.
pub(super) fn timeline(incident: &Incident) -> Vec<(Timestamp, &'static str, String)> {
    let around = &incident.circumstances;
    let before = around.changes.iter().map(|edit| (edit.at, "warning", edit.to_string()));
    let began = around.began_at.map(|at| (at, "critical", "The fault began".to_owned()));
    let noticed = (incident.first_seen, "accent", "Argus noticed it".to_owned());
    let since = around.later_changes.iter().map(|edit| (edit.at, "", edit.to_string()));
    let mut moments: Vec<_> = before.chain(began).chain([noticed]).chain(since).collect();
    moments.sort_by_key(|(at, ..)| *at);
    moments
}

/// A confidence is a rank, and no probability.
pub(super) fn evidence(confidence: &f64) -> &'static str {
    match confidence {
        0.85.. => "Direct",
        0.6.. => "Indirect",
        _ => "Weak: it is a lead to follow",
    }
}
