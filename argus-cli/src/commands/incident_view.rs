//! Incidents, as the terminal shows them.

use std::io::{Result, Write};

use argus_core::excerpt;
use argus_incident::{Edit, Entry, Incident, Period, Recurrence, Resolution, Stage};

use crate::context::now;
use crate::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Span, Terminal, WARN, count, span, style_of};

fn state(incident: &Incident) -> Span {
    let stage =
        incident.resolution.map_or(incident.stage.to_string(), |resolution| resolution.to_string());
    match incident.stage {
        Stage::Resolved => span(GOOD, stage),
        _ if !incident.in_sight => span(WARN, format!("{stage}, out of sight")),
        _ if incident.is_muted(now()) => span(DIM, format!("{stage}, muted")),
        Stage::Approve => span(BOLD, stage),
        _ => span(PLAIN, stage),
    }
}

fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>, out: &mut Terminal) -> Result<()> {
    out.table(
        "  ",
        rows.into_iter().map(|(label, text)| vec![span(DIM, label), span(PLAIN, text)]).collect(),
    )
}

pub(super) fn table(incidents: &[Incident], out: &mut Terminal) -> Result<()> {
    let header = ["ID", "STAGE", "SEVERITY", "CLUSTER", "SUBJECT", "TIMES", "CAUSE"]
        .iter()
        .map(|title| span(DIM, title))
        .collect();
    let row = |incident: &Incident| {
        vec![
            span(PLAIN, &incident.id),
            state(incident),
            span(style_of(incident.severity), incident.severity),
            span(PLAIN, incident.subject.cluster.as_deref().unwrap_or("-")),
            span(BOLD, &incident.subject),
            span(PLAIN, incident.occurrences),
            span(PLAIN, excerpt(&incident.forensics.root_cause.explanation, 70)),
        ]
    };
    out.table("", [header].into_iter().chain(incidents.iter().map(row)).collect())
}

pub(super) fn news(incident: &Incident, entry: &Entry, out: &mut Terminal) -> Result<()> {
    let cause = entry.is_detection.then(|| span(PLAIN, &incident.forensics.root_cause.explanation));
    let line = [
        span(DIM, entry.at.to_the_second()),
        span(DIM, &incident.id),
        span(BOLD, &incident.subject),
        span(PLAIN, &entry.message),
    ];
    out.line(line.into_iter().chain(cause))
}

/// How long a cluster's fault has stood, and how many pods still serve.
fn impact(incident: &Incident) -> Option<String> {
    let age =
        incident.circumstances.began_at.map(|at| match incident.last_seen.since(at).as_secs() {
            age @ ..120 => format!("for {age} s"),
            age @ 120..7200 => format!("for {} min", age / 60),
            age @ 7200..172_800 => format!("for {} h", age / 3600),
            age => format!("for {} days", age / 86_400),
        });
    let facts: Vec<_> =
        age.into_iter().chain(incident.circumstances.pods.map(|it| it.to_string())).collect();
    (!facts.is_empty()).then(|| format!("({})", facts.join(", ")))
}

pub(super) fn edits(title: &str, edits: &[Edit], out: &mut Terminal) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    out.heading(title)?;
    out.table(
        "  ",
        edits.iter().map(|it| vec![span(DIM, it.at.to_the_second()), span(PLAIN, it)]).collect(),
    )
}

fn evidence(incident: &Incident, out: &mut Terminal) -> Result<()> {
    out.heading("Evidence")?;
    let symptoms = incident.symptoms.iter().map(|s| {
        vec![
            span(DIM, format!("{}×", s.occurrences)),
            span(BOLD, &s.finding.kind),
            span(PLAIN, format!("{}: {}", s.subject, s.finding.message)),
        ]
    });
    out.table("  ", symptoms.collect())?;
    let cause = &incident.forensics.root_cause.explanation;
    let facts = incident
        .forensics
        .chain
        .iter()
        .take_while(|link| link.message != *cause && !incident.is_of_an_agent());
    out.table("  ", facts.map(|link| vec![span(PLAIN, &link.message)]).collect())?;
    edits("Changed before it began", &incident.circumstances.changes, out)?;
    edits("Changed since", &incident.circumstances.later_changes, out)
}

/// The diagnosis, and what it rests on.
#[cfg(feature = "k8s")]
pub(super) fn explanation(incident: &Incident, out: &mut Terminal) -> Result<()> {
    diagnosis(incident, out)?;
    evidence(incident, out)?;
    out.heading("By hand")?;
    out.table(
        "  ",
        incident.recommendation.commands.iter().map(|it| vec![span(PLAIN, it)]).collect(),
    )?;
    writeln!(out)
}

/// The subject, the cause and what to do.
pub(super) fn diagnosis(incident: &Incident, out: &mut Terminal) -> Result<()> {
    let cause = &incident.forensics.root_cause;
    let advice = &incident.recommendation;
    out.line(
        [span(style_of(incident.severity), incident.severity), span(BOLD, &incident.subject)]
            .into_iter()
            .chain(impact(incident).map(|text| span(DIM, text))),
    )?;
    let mut rows = vec![(
        "cause",
        format!("{} (confidence {:.2})", cause.explanation, incident.forensics.confidence),
    )];
    rows.extend(cause.field.clone().map(|field| ("field", field)));
    let others =
        incident.workloads.iter().filter(|it| **it != incident.subject).map(ToString::to_string);
    rows.extend(
        Some(others.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .map(|it| ("affects", it)),
    );
    let last = incident
        .circumstances
        .changes
        .last()
        .filter(|edit| !cause.explanation.contains(&edit.what));
    rows.extend(last.map(|edit| ("changed", edit.to_string())));
    if let Some(found) = &incident.investigation {
        let opinion = found.root_cause.as_ref().map(|said| {
            format!("{} thinks: {said} (confidence {:.2})", found.model, found.confidence)
        });
        rows.extend(opinion.or(found.note.clone()).map(|text| ("model", text)));
    }
    rows.push(match &advice.plan {
        Some(plan) => ("fix", format!("{} ({})", plan.summary, plan.route)),
        None => ("advice", advice.guidance.join(" ")),
    });
    facts(rows, out)?;
    writeln!(out)
}

/// Everything that an approval covers.
pub(super) fn plan(incident: &Incident, out: &mut Terminal) -> Result<()> {
    let Some(proposal) = &incident.recommendation.plan else { return Ok(()) };
    let plan = &proposal.plan;
    out.heading("Plan")?;
    let mut rows = vec![
        (
            "target",
            format!("{} in {}", plan.target, plan.target.cluster.as_deref().unwrap_or_default()),
        ),
        ("action", format!("{}: {}", plan.action, proposal.summary)),
        ("route", proposal.route.to_string()),
        ("risk", format!("{}, {}", plan.risk, plan.reversibility)),
        ("digest", proposal.digest.clone()),
    ];
    let mut diff = proposal.diff();
    if let Some(edit) = &proposal.source {
        rows.push(("source", format!("{}, branch {}", edit.repository, edit.branch)));
        rows.extend(edit.overlays.iter().map(|overlay| ("reaches", overlay.clone())));
        diff += &format!("  {}\n{}", edit.path, edit.diff);
    }
    facts(rows, out)?;
    writeln!(out)?;
    let style = |line: &str| {
        if line.starts_with('-') {
            BAD
        } else if line.starts_with('+') {
            GOOD
        } else {
            DIM
        }
    };
    out.table("  ", diff.lines().map(|line| vec![span(style(line), line)]).collect())?;
    if incident.stage == Stage::Approve {
        writeln!(
            out,
            "\n  {}",
            span(
                BOLD,
                format!(
                    "argus incidents approve {} --plan {} --reason WHY",
                    incident.id, proposal.digest
                )
            )
        )?;
    }
    Ok(())
}

/// How to leave out the findings of a false alarm.
pub(super) fn ignore_entry(incident: &Incident, out: &mut Terminal) -> Result<()> {
    let is_false = |_: &&Recurrence| incident.resolution == Some(Resolution::FalseAlarm);
    let Some(recurrence) = incident.recurrence.as_ref().filter(is_false) else { return Ok(()) };
    writeln!(out, "\nTo leave its findings out of new runs too, add this to argus.yaml:\n")?;
    writeln!(out, "ignore:\n  - {}", span(PLAIN, &recurrence.ignore))
}

fn runs(incident: &Incident, recurrence: &Recurrence, out: &mut Terminal) -> Result<()> {
    out.heading("Runs")?;
    let reach = [
        (incident.occurrences, "run"),
        (recurrence.conversations, "conversation"),
        (recurrence.users, "user"),
    ];
    let reach = reach
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun));
    let mut rows = vec![("reached", reach.collect::<Vec<_>>().join(", "))];
    rows.extend(recurrence.first_release.clone().map(|release| ("began in", release)));
    rows.extend(recurrence.in_common.iter().map(|sentence| ("in common", sentence.clone())));
    rows.push(("examples", recurrence.examples.join(", ")));
    if incident.is_open() {
        let clean = incident.validation.clean_runs;
        let needed = recurrence.clean_runs_needed;
        rows.push(("clean runs", format!("{clean} in a row, of the {needed} that end it")));
    }
    facts(rows, out)?;
    out.heading("Share of the graph's runs")?;
    let share = |period: &Period| argus_fleet::Share { part: period.failed, whole: period.runs };
    let highest = recurrence.rate.iter().map(|period| share(period).rate()).fold(0.0, f64::max);
    let row = |period: &Period| {
        vec![
            span(DIM, period.from.to_the_second()),
            span(PLAIN, share(period)),
            span(DIM, format!("{} of {}", period.failed, period.runs)),
            span(BAD, "#".repeat((share(period).rate() / highest * 20.0).ceil() as usize)),
        ]
    };
    out.table("  ", recurrence.rate.iter().filter(|period| period.runs > 0).map(row).collect())?;
    ignore_entry(incident, out)
}

pub(super) fn whole(incident: &Incident, out: &mut Terminal) -> Result<()> {
    diagnosis(incident, out)?;
    let first = incident.first_seen.to_the_second();
    let last = incident.last_seen.to_the_second();
    out.line([
        span(DIM, format!("Incident {}:", incident.id)),
        state(incident),
        span(DIM, format!("(seen from {first} to {last} UTC)")),
    ])?;
    evidence(incident, out)?;
    if let Some(recurrence) = &incident.recurrence {
        runs(incident, recurrence, out)?;
    } else if let Some(regression) = &incident.regression {
        facts([("examples", regression.examples.join(", "))], out)?;
    }
    if let Some(found) = incident.investigation.as_ref().filter(|found| !found.chain.is_empty()) {
        out.heading("The model's tool calls")?;
        facts(
            found.chain.iter().map(|call| {
                (&*call.tool, format!("{} → {}", call.arguments, excerpt(&call.reply, 80)))
            }),
            out,
        )?;
    }
    let advice = &incident.recommendation;
    out.heading(&format!("Route: {}", advice.route))?;
    let groups =
        [("because", &advice.reasons), ("advice", &advice.guidance), ("by hand", &advice.commands)];
    facts(
        groups
            .into_iter()
            .flat_map(|(label, lines)| lines.iter().map(move |line| (label, line.clone()))),
        out,
    )?;
    plan(incident, out)?;
    if incident.stage == Stage::Validate {
        let checks = &incident.validation;
        out.heading("Validation")?;
        let holds =
            checks.holds.map_or("not checked yet", |holds| if holds { "yes" } else { "no" });
        let siblings =
            if checks.siblings.is_empty() { "none".to_owned() } else { checks.siblings.join(", ") };
        facts(
            [
                ("quiet", format!("{} s to go", checks.seconds_left())),
                ("value holds", holds.to_owned()),
                ("open siblings", siblings),
            ],
            out,
        )?;
    }
    out.heading("History")?;
    out.table(
        "  ",
        incident
            .history
            .iter()
            .map(|entry| vec![span(DIM, entry.at.to_the_second()), span(PLAIN, &entry.message)])
            .collect(),
    )
}
