//! Wording for the templates.

use std::borrow::Borrow;

use argus_core::Timestamp;

pub(super) fn ago(time: &Timestamp) -> String {
    match crate::now().since(*time).as_secs() {
        ..60 => "just now".to_owned(),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

pub(super) fn duration(milliseconds: &f64) -> String {
    if *milliseconds < 1000.0 {
        format!("{milliseconds:.1} ms")
    } else {
        format!("{:.1} s", milliseconds / 1000.0)
    }
}

pub(super) fn percent(share: impl Borrow<f64>) -> String {
    format!("{:.0}%", share.borrow() * 100.0)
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
    let escaped = |part| {
        askama::filters::escape(part, askama::filters::Html)
            .map(|part| part.to_string())
            .unwrap_or_default()
    };
    let parts: Vec<&str> = text.as_ref().split('`').collect();
    let marked = |(at, part): (usize, &&str)| match at % 2 {
        0 => escaped(part.to_string()),
        _ if at + 1 < parts.len() => format!("<code>{}</code>", escaped(part.to_string())),
        _ => escaped(format!("`{part}")),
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
pub(super) fn blame(run: &argus_core::RunSummary) -> Option<(&str, &str)> {
    let (alarm, cause) = (
        run.main_alarm()?,
        run.forensics.as_ref().and_then(|found| found.root_cause.node.as_deref()),
    );
    Some((cause.or(alarm.node.as_deref()).unwrap_or("the run"), &alarm.kind))
}
