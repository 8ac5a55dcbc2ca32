//! Quotes the line of a log that says most, and checks what it names against the cluster.

use argus_core::{Value, excerpt};

use super::scene::Patient;
use super::{Diagnosis, access, budgets, configuration, dependencies};
use crate::heuristics::Fields;
use crate::heuristics::address::addresses;
use crate::heuristics::clue::{Clue, clue_in, is_bad_news, words};
use crate::heuristics::pod::{Container, containers};
use crate::privacy::{WITHHELD, names_a_secret};

/// How many lines of bad news, from the last, may hold the cause.
const LINES_CHECKED: usize = 4;
const LINES_KEPT: usize = 5;

pub(super) fn add_log(
    patient: &Patient<'_>,
    container: Container<'_>,
    of_ended_run: bool,
    found: &mut Diagnosis,
) {
    let log = patient.log(container, of_ended_run);
    let mut lines: Vec<&str> =
        log.iter().flat_map(|log| log.lines()).map(str::trim).filter(|it| !it.is_empty()).collect();
    lines.dedup();
    let bad: Vec<&str> =
        lines.iter().rev().copied().filter(|line| is_bad_news(line)).take(LINES_CHECKED).collect();
    let variable = bad.first().or(lines.last()).and_then(|line| variable_in(container, line));
    // A last line that names a setting has said why, whatever went wrong before it.
    let checked = if variable.is_some() { &bad[..bad.len().min(1)] } else { &bad };
    let traced = checked
        .iter()
        .find_map(|line| Some((trace(patient, container, of_ended_run, line, found)?, *line)));
    if let Some((cause, line)) = traced {
        let follows = std::mem::take(&mut found.follows);
        let command = std::mem::take(&mut found.command);
        *found = Diagnosis { command, ..cause };
        found.follows.extend(follows);
        let room =
            360_usize.saturating_sub(found.explanation.len() + patient.holder.subject.name.len());
        found.add(format!(
            "The log of {} says: {}",
            patient.holder.subject.name,
            quoted(line, room.clamp(80, 220))
        ));
    } else if let Some(line) = telling(&lines) {
        add_quote(patient, container, &line, variable, found);
    } else {
        found.is_incomplete = lines.is_empty() && of_ended_run;
        found.add(match &log {
            Err(why) => format!("Its log cannot be read: {}.", excerpt(why, 120)),
            Ok(_) if lines.is_empty() => "Its log is empty.".to_owned(),
            Ok(_) => "Its log is not quoted, since it is given a Secret.".to_owned(),
        });
    }
    let is_open = found.root.is_none() && found.fix.is_none();
    if is_open && variable.is_none() && !dependencies::names_a_variable(found) {
        configuration::blame_edit(patient, container, found);
    }
    let rest = lines.iter().rev().take(LINES_KEPT).rev().filter(|line| **line != WITHHELD);
    let rest = rest
        .filter(|line| !found.explanation.contains(excerpt(line, 60).trim_end_matches(['…', '.'])));
    let rest: Vec<_> =
        rest.map(|line| format!("Log of {}: {}", container.name, excerpt(line, 200))).collect();
    found.evidence.extend(rest);
}

/// The cause, if it lies in what `line` names. What may yet turn out to be is noted in `found`.
fn trace(
    patient: &Patient<'_>,
    container: Container<'_>,
    of_ended_run: bool,
    line: &str,
    found: &mut Diagnosis,
) -> Option<Diagnosis> {
    let failed_at = container.ending().time("finishedAt").filter(|_| of_ended_run);
    let call = dependencies::Call { patient, container, line, failed_at };
    match clue_in(line).map(|(clue, _)| clue) {
        Some(Clue::Forbidden) => access::diagnose(patient, line, found),
        Some(Clue::EvictionRefused) => budgets::refusing(line, patient.scene.world),
        Some(Clue::UnknownHost) => call.unresolved(found),
        Some(Clue::NoConnection) => call.unanswered(true, found),
        None => call.unanswered(false, found),
        _ => None,
    }
}

/// A closing "failed, exiting" often follows the line that says why.
fn telling(lines: &[&str]) -> Option<String> {
    let Some(at) = lines.iter().rposition(|line| is_bad_news(line)) else {
        return lines.last().filter(|line| **line != WITHHELD).map(|line| (*line).to_owned());
    };
    // Lines that differ only in their time or their count are one.
    let gist = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let before = at.checked_sub(1).map(|before| lines[before]);
    let before = before.filter(|it| is_bad_news(it) && gist(it) != gist(lines[at]));
    Some(match before {
        Some(why) if why.len() + lines[at].len() < 200 => format!("{why} / {}", lines[at]),
        Some(why) if clue_in(why).is_some() && clue_in(lines[at]).is_none() => why.to_owned(),
        _ => lines[at].to_owned(),
    })
}

/// The variable whose name or value is in `line`. Of two with one name, the last counts.
fn variable_in<'a>(container: Container<'a>, line: &str) -> Option<&'a Value> {
    container.spec.at("env").items().rfind(|variable| {
        let name = variable.text("name");
        let value = variable.text("value");
        let is_quoted =
            ["'", "\""].iter().any(|mark| line.contains(&format!("{mark}{value}{mark}")));
        !names_a_secret(name)
            && !value.is_empty()
            && (words(line).any(|word| word == name)
                || is_quoted
                || value.len() > 5 && line.contains(value))
    })
}

fn add_quote(
    patient: &Patient<'_>,
    container: Container<'_>,
    line: &str,
    variable: Option<&Value>,
    found: &mut Diagnosis,
) {
    if let Some(variable) = variable {
        let name = variable.text("name");
        let value = patient.without_secrets(container, variable.text("value"));
        let times = container.spec.at("env").items().filter(|it| it.text("name") == name).count();
        let twice = if times > 1 { ", since it is set twice and the last one counts" } else { "" };
        found.explanation +=
            &format!(" The variable {name} is \"{}\"{twice}.", excerpt(&value, 60));
        let field = if times > 1 { "env".to_owned() } else { format!("env[{name}].value") };
        found.field = Some(patient.field_of(container, &field));
        found.confidence = 0.8;
    } else if is_bad_news(line) {
        found.confidence = found.confidence.max(0.7);
    }
    found.explanation += &format!(" Its log says: {}", quoted(line, 220));
    let all: Vec<&str> = words(line).collect();
    if let Some((variable, map)) = configuration::variable_from_map(patient, container, &all) {
        found.add(format!("{variable} comes from the ConfigMap {map}."));
    }
    let clue = clue_in(line).map(|(clue, _)| clue);
    let secrets = container.spec.at("env").items().filter_map(|variable| {
        Some((variable.text("name"), variable.at("valueFrom.secretKeyRef").get_str("name")?))
    });
    if let Some((name, secret)) =
        secrets.into_iter().find(|(name, _)| all.contains(name) || clue == Some(Clue::Credentials))
    {
        found.add(format!("{name} comes from the Secret {secret}."));
    }
    match clue {
        Some(Clue::PortInUse) => add_rival(patient, container, line, found),
        Some(clue) => configuration::add_volume(patient, container, clue, line, found),
        None => {}
    }
}

/// The containers of a pod share its ports.
fn add_rival(patient: &Patient<'_>, container: Container<'_>, line: &str, found: &mut Diagnosis) {
    let ports = addresses(line).filter_map(|it| it.port.or(it.host.parse().ok()));
    let rival = |port: i64| {
        let mut others = containers(&patient.pod).filter(|other| other.name != container.name);
        others.find(|other| other.declares(&port.into())).map(|other| (other.name, port))
    };
    if let Some((other, port)) = ports.filter_map(rival).next() {
        found.add(format!("Container {other} of the same pod has the port {port}."));
        found.advice = "Give one of the two containers another port.".to_owned();
    }
}

fn quoted(line: &str, room: usize) -> String {
    format!("\"{}\".", excerpt(line, room).trim_end_matches('.'))
}
