//! Wording for the templates.

use argus_core::{Call, RunSummary, Status, Timestamp};
use argus_incident::Incident;
use argus_store::Stats;

/// The lines of source that are shown before and after the one at fault.
const LINES_AROUND: (usize, usize) = (2, 8);

pub(super) fn ago(time: &Timestamp) -> String {
    match crate::now().since(*time).as_secs() {
        ..60 => "just now".to_owned(),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

pub(super) fn minute(time: &Timestamp) -> String {
    time.to_the_second()[..16].to_owned()
}

pub(super) fn duration(milliseconds: &f64) -> String {
    match *milliseconds {
        time @ ..10.0 => format!("{time:.1} ms"),
        time @ ..1000.0 => format!("{time:.0} ms"),
        time @ ..120_000.0 => format!("{:.1} s", time / 1000.0),
        time => format!("{:.0} min", time / 60_000.0),
    }
}

pub(super) fn percent(share: &f64) -> String {
    // A few failures must not be rounded to none.
    let decimals = usize::from(*share > 0.0 && *share < 0.1);
    format!("{:.decimals$}%", share * 100.0)
}

pub(super) fn money(dollars: &f64) -> String {
    match *dollars {
        cost if cost > 0.0 && cost < 0.0001 => "under $0.0001".to_owned(),
        cost @ ..0.1 => format!("${cost:.4}"),
        cost => format!("${cost:.2}"),
    }
}

/// A whole number, with commas between its thousands.
pub(super) fn number(whole: impl ToString) -> String {
    let digits = whole.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 run`, or `1,200 runs`.
pub(super) fn count(whole: impl ToString, noun: &str) -> String {
    let number = number(whole);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A commit by its start, and any other name whole.
pub(super) fn release(name: &str) -> &str {
    let is_commit = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit { &name[..10] } else { name }
}

/// A badge's tone and words. Only a run that was seen whole, to its end, is clean.
pub(super) fn state(run: &RunSummary) -> (&'static str, String) {
    let (tone, words) = match run.status {
        _ if run.is_failing() => ("critical", "went wrong"),
        _ if run.is_partial() => ("", "partial"),
        Status::Completed if !run.unread.is_empty() => ("", "not all read"),
        Status::Completed => ("good", "clean"),
        Status::Failed => ("critical", "failed"),
        status => return ("warning", status.to_string()),
    };
    (tone, words.to_owned())
}

pub(super) fn listed(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub(super) fn totals(run: &RunSummary) -> String {
    listed([
        Some(format!("{} UTC", run.started_at.to_the_second())),
        (run.is_failing() && run.status != Status::Completed).then(|| run.status.to_string()),
        Some(count(run.step_count, "step")),
        (run.duration_ms > 0.0).then(|| duration(&run.duration_ms)),
        (run.usage.total() > 0).then(|| count(run.usage.total(), "token")),
        run.cost_usd.as_ref().map(money),
    ])
}

/// A model call's model, tokens, cost and time.
pub(super) fn spending(call: &Call) -> String {
    listed([
        Some(call.name.clone()).filter(|name| !name.is_empty()),
        (call.usage.total() > 0).then(|| count(call.usage.total(), "token")),
        call.cost_usd.as_ref().map(money),
        call.duration_ms.as_ref().map(duration),
    ])
}

/// An agent's incidents all have its graph as their subject, so each is named for its cause.
pub(super) fn title(incident: &Incident) -> String {
    let cause = &incident.forensics.root_cause;
    let graph = &incident.subject.name;
    match (&incident.regression, cause.tool.as_ref().or(cause.node.as_ref())) {
        (Some(worse), _) => format!("The release {} of {graph}", release(&worse.after)),
        (None, Some(place)) if incident.is_of_an_agent() && place != graph => {
            format!("{place} in {graph}")
        }
        _ => incident.subject.to_string(),
    }
}

/// How far an incident reaches, and since which release.
pub(super) fn reach(incident: &Incident) -> String {
    let Some(recurrence) = &incident.recurrence else {
        return match (&incident.regression, incident.circumstances.pods) {
            (Some(worse), _) => format!("since the release {}", release(&worse.after)),
            (None, Some(pods)) => pods.to_string(),
            (None, None) => format!("seen {}", count(incident.occurrences, "time")),
        };
    };
    listed([
        Some(count(incident.occurrences, "run")),
        (recurrence.conversations > 0).then(|| count(recurrence.conversations, "conversation")),
        (recurrence.users > 0).then(|| count(recurrence.users, "user")),
        recurrence.first_release.as_ref().map(|it| format!("since the release {}", release(it))),
    ])
}

/// A group's figures, each with its name.
pub(super) fn figures(stats: &Stats) -> [(&'static str, String); 6] {
    let runs = stats.runs.max(1);
    let priced = (runs - stats.unpriced_runs.min(runs - 1)) as f64;
    [
        ("Runs", number(stats.runs)),
        ("Failed", percent(&(stats.failed as f64 / runs as f64))),
        ("Tokens a run", number((stats.input_tokens + stats.output_tokens) / runs)),
        ("Cost a run", stats.cost_usd.map_or("not known".to_owned(), |sum| money(&(sum / priced)))),
        ("Median time", duration(&stats.p50_ms)),
        ("95% within", duration(&stats.p95_ms)),
    ]
}

/// The numbered lines near the one that is marked with `>`, each with its class.
pub(super) fn source_lines(excerpt: &str) -> Vec<(&'static str, &str)> {
    let is_marked = |line: &str| line.trim_start().starts_with('>');
    let marked = excerpt.lines().position(is_marked).unwrap_or(0);
    let lines = excerpt.lines().take(marked + 1 + LINES_AROUND.1);
    let is_blank = |line: &&str| line.trim().parse::<u32>().is_ok();
    let near = lines.skip(marked.saturating_sub(LINES_AROUND.0)).skip_while(is_blank);
    near.map(|line| (if is_marked(line) { "removed" } else { "" }, line)).collect()
}

pub(super) fn escaped(text: &str) -> String {
    askama::filters::escape(text, askama::filters::Html)
        .map(|it| it.to_string())
        .unwrap_or_default()
}

pub(super) fn file_name(place: &str) -> &str {
    place.rsplit(['/', '\\']).next().unwrap_or(place)
}

/// `pull_request` as `pull request`.
pub(super) fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// The text, with what is between backticks as code.
pub(super) fn prose(text: impl AsRef<str>) -> askama::filters::Safe<String> {
    let parts: Vec<&str> = text.as_ref().split('`').collect();
    let marked = |(at, part): (usize, &&str)| match at % 2 {
        0 => escaped(part),
        _ if at + 1 < parts.len() => format!("<code>{}</code>", escaped(part)),
        _ => escaped(&format!("`{part}")),
    };
    askama::filters::Safe(parts.iter().enumerate().map(marked).collect())
}

pub(super) fn diff_lines(diff: impl AsRef<str>) -> Vec<(&'static str, String)> {
    let class = |line: &str| {
        if line.starts_with('+') {
            "added"
        } else if line.starts_with('-') {
            "removed"
        } else {
            "dim"
        }
    };
    diff.as_ref().lines().map(|line| (class(line), argus_core::printable(line))).collect()
}

/// The node to blame, and the rule that fired.
pub(super) fn blame(run: &RunSummary) -> Option<(&str, &str)> {
    let alarm = run.main_alarm()?;
    let cause = run.forensics.as_ref().and_then(|found| found.root_cause.node.as_deref());
    Some((cause.or(alarm.node.as_deref()).unwrap_or("the run"), &alarm.kind))
}
