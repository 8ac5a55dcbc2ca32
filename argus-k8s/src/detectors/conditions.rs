//! The standard conditions of any kind, with no code for each.

use std::time::Duration;

use argus_core::Severity::{Critical, Warning};
use argus_core::{Object, Rule, Value};

use super::{Trouble, rule};
use crate::heuristics::{Fields, path};

pub(super) static RULES: [Rule; 1] = [rule(
    "k8s_condition",
    "A resource's own status says that it is failing",
    "Fires on conditions such as `Ready=False` and `Degraded=True`, at any depth of `status`, and on a `phase`, \
     `state` or `health` that says so. \
     It ignores types whose polarity it does not know, a status that is behind the object's generation, and a suspended \
     object. A condition that says it is in progress has ten sustain periods.",
)];

/// These speak for the whole resource.
const OVERALL: [&str; 3] = ["Ready", "Available", "Healthy"];
const SHOULD_HOLD: [&str; 10] = [
    "Admitted",
    "Synced",
    "Accepted",
    "Programmed",
    "ResolvedRefs",
    "Established",
    "NamesAccepted",
    "Valid",
    "AbleToScale",
    "ScalingActive",
];
/// A type that ends in one of these should not hold.
const SHOULD_NOT_HOLD: [&str; 7] =
    ["Degraded", "Failed", "Failure", "Error", "Stalled", "Conflicted", "Unhealthy"];
/// A state or a reason with one of these in it tells of a failure.
const FAILURE: [&str; 9] = [
    "aborted",
    "fail",
    "error",
    "degraded",
    "invalid",
    "unhealthy",
    "rejected",
    "deadlineexceeded",
    "_err",
];
const ON_PURPOSE: [&str; 7] =
    ["suspended", "paused", "disabled", "stopped", "completed", "scaledtozero", "hibernat"];
const UNDER_WAY: [&str; 7] =
    ["progress", "pending", "issuing", "creating", "provisioning", "reconciling", "initializing"];

pub(super) fn check(Object { body, .. }: &Object, _: Duration) -> Vec<Trouble> {
    let mut found = Vec::new();
    if !(body.is_true("spec.suspend")
        || body.is_true("spec.paused")
        || !body.at("metadata.deletionTimestamp").is_null())
    {
        walk(body, "status", body.at("status"), 4, &mut found);
        found.extend(state(body).filter(|_| found.is_empty()));
    }
    let health = body.at("status.health");
    if let state @ ("Degraded" | "Missing") = health.text("status") {
        let trouble = Trouble::new(
            &RULES[0],
            Warning,
            format!("Its health is {state}. {}", health.text("message")),
        );
        found.push(trouble.on("status.health").patience(Some(if state == "Missing" {
            10
        } else {
            1
        })));
    }
    found.truncate(10);
    found
}

/// `NoErrors` and `not failed` are, and `NodeFailure` is not.
fn is_a_denial(text: &str) -> bool {
    ["No", "Not", "Non", "no", "not", "non", "NO_", "NOT_"].iter().any(|word| {
        text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
    })
}

fn tells_of_failure(text: &str) -> bool {
    let is_denial = is_a_denial(text);
    let text = text.to_lowercase();
    let is_denied = is_denial || text.contains("failover") || text.contains("failback");
    FAILURE.iter().any(|word| text.contains(word)) && !is_denied
}

/// Many kinds have one word for their state, in `status` or in a part of it.
fn state(body: &Value) -> Option<Trouble> {
    let status = body.at("status");
    let is_past = |key: &str| key.starts_with("last") || key.starts_with("previous");
    let parts = status.entries().filter(|(key, _)| !is_past(key)).flat_map(|(key, part)| {
        let place = path::join("status", key);
        // A list of runs or of versions holds old failures too.
        let is_current = ["status", "statuses"].iter().any(|end| key.to_lowercase().ends_with(end));
        let items = part.items().filter(move |_| is_current).enumerate();
        items
            .map(|(at, item)| (format!("{place}[{at}]"), item))
            .chain([(place.clone(), part)])
            .collect::<Vec<_>>()
    });
    let mut places = [("status".to_owned(), status)].into_iter().chain(parts);
    let (field, word, part) = places.find_map(|(place, part)| {
        part.entries().find_map(|(key, value)| {
            let name = key.to_lowercase();
            let is_own = place == "status";
            if is_own
                && (name == "healthy" && value.as_bool() == Some(false)
                    || name == "failuremessage" && !value.is_empty())
            {
                return Some((
                    path::join(&place, key),
                    if name == "healthy" { "false" } else { "set" },
                    part,
                ));
            }
            let is_state = !is_past(key)
                && ["phase", "state", "status", "health"].iter().any(|end| name.ends_with(end));
            let word = value.as_str().filter(|word| is_state && word.split(' ').count() <= 3)?;
            let is_bad =
                tells_of_failure(word) || name == "health" && word.eq_ignore_ascii_case("red");
            // `status.health.status` has its own check.
            (is_bad && place != "status.health").then(|| (path::join(&place, key), word, part))
        })
    })?;
    let notes = ["message", "errorMessage", "failureMessage", "error", "reason", "failureReason"];
    let said =
        notes.iter().find_map(|key| part.get_str(key).or(status.get_str(key))).unwrap_or_default();
    let trouble =
        Trouble::new(&RULES[0], Warning, format!("`{field}` is {word}. {said}").trim_end());
    Some(trouble.on(field).patience((!is_behind(body, status)).then_some(1)))
}

/// Whether a status, or a condition, was written for an earlier version of its object.
fn is_behind(body: &Value, part: &Value) -> bool {
    let observed = part.get("observedGeneration").or(body.at("status").get("observedGeneration"));
    observed
        .and_then(Value::as_i64)
        .is_some_and(|it| it > 0 && it < body.int("metadata.generation"))
}

fn walk(body: &Value, place: &str, value: &Value, depth: u32, found: &mut Vec<Trouble>) {
    found.extend(
        value.at("conditions").items().filter_map(|condition| judge(body, place, value, condition)),
    );
    if depth > 0 && found.len() < 10 {
        for (key, child) in
            value.entries().filter(|(key, _)| !matches!(*key, "conditions" | "history"))
        {
            walk(body, &path::join(place, key), child, depth - 1, found);
        }
        for (index, child) in value.items().enumerate() {
            walk(
                body,
                &format!(
                    "{place}[{}]",
                    child.get_str("name").map_or(index.to_string(), str::to_owned)
                ),
                child,
                depth - 1,
                found,
            );
        }
    }
}

fn is_well(status: &Value) -> bool {
    let holds = |it: &Value| OVERALL.contains(&it.text("type")) && it.is_true("status");
    status.at("conditions").items().any(holds)
}

fn judge(body: &Value, place: &str, parent: &Value, condition: &Value) -> Option<Trouble> {
    let kind = condition.text("type");
    let reason = condition.text("reason");
    let state = condition.at("status").to_string().to_lowercase();
    let says =
        |words: &[&str], text: &str| words.iter().any(|word| text.to_lowercase().contains(word));
    let is_negative = (SHOULD_NOT_HOLD.iter().any(|end| kind.ends_with(end))
        || kind.contains("Invalid"))
        && !is_a_denial(kind);
    let is_bad = match state.as_str() {
        "false" | "unknown" if SHOULD_HOLD.contains(&kind) || OVERALL.contains(&kind) => true,
        "false" if kind == "Progressing" => tells_of_failure(reason),
        // A lesser condition counts unless the resource says that it is well all the same.
        "false" if !is_negative && !is_well(parent) => {
            tells_of_failure(reason) || kind.ends_with("Healthy")
        }
        // Argo CD's conditions have no status: being listed means that they hold.
        "true" | "none" => is_negative,
        _ => false,
    };
    let also_holds = |kind: &str| {
        parent
            .at("conditions")
            .items()
            .any(|other| other.text("type") == kind && other.is_true("status"))
    };
    if !is_bad || says(&ON_PURPOSE, reason) || also_holds("Paused") {
        return None;
    }
    let is_stale = is_behind(body, condition);
    let is_under_way = state == "unknown"
        || says(&UNDER_WAY, reason)
            && !says(&["exceeded", "fail", "error"], reason)
            && !says(&["not found", "fail", "error"], condition.text("message"))
        || !is_negative
            && !tells_of_failure(reason)
            && (also_holds("Issuing") || also_holds("Progressing"));
    let shown = condition.get("status").map(|status| format!("={status}")).unwrap_or_default();
    let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
    let severity = if matches!(kind, "Ready" | "Available") { Critical } else { Warning };
    let trouble = Trouble::new(
        &RULES[0],
        severity,
        format!("{kind}{shown}{reason}: {}", condition.text("message")),
    );
    // Gateway API's defaults carry the time 1970.
    let since = condition.time("lastTransitionTime").filter(|time| time.micros() > 0);
    Some(
        trouble
            .on(format!("{place}.conditions[{kind}]"))
            .since(since)
            .patience((!is_stale).then_some(if is_under_way { 10 } else { 1 })),
    )
}
