//! Keeps secrets out of what is reported. Secrets are never read, so their values are unknown,
//! and a program that is given one may print it.

use std::sync::LazyLock;

use argus_core::{Kind, Value};
use argus_watch::Redactor;
use regex::{Captures, Regex};

use crate::heuristics::clue::{Clue, clue_in, is_bad_news, words};
use crate::heuristics::pod::{Container, containers};
use crate::heuristics::{Fields, pattern};

const REDACTED: &str = "[REDACTED]";
/// Stands for the lines of a log that are left out.
pub(crate) const WITHHELD: &str = "[WITHHELD]";

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w-]+"));
static NEXT_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(["']?(?:\s*[=:]\s*|\s+(?:is\s+)?))("[^"]+"|'[^']+'|\S+)"#));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+_!@#$%^&*-]{10,}"));

/// Whether a variable or a flag with this name holds a secret.
pub(crate) fn names_a_secret(name: &str) -> bool {
    name.match_indices(['_', '-'])
        .map(|(at, _)| &name[..at])
        .chain([name])
        .any(argus_watch::names_a_secret)
}

/// Whether it does by its name, or by `redact_keys`.
fn is_secret_variable(redactor: &Redactor, name: &str) -> bool {
    let pair = Value::map([(name, true.into())]);
    !name.is_empty() && (names_a_secret(name) || redactor.value(&pair) != pair)
}

/// A manifest without the values of variables and flags that are named like secrets.
pub(crate) fn manifest(redactor: &Redactor, body: &Value) -> Value {
    fn without_literals(redactor: &Redactor, value: &Value) -> Value {
        match value.kind() {
            Kind::Map => Value::map(value.entries().map(|(key, child)| {
                let is_secret = child.as_str().is_some()
                    && (key == "value" && is_secret_variable(redactor, value.text("name"))
                        || argus_watch::names_a_secret(key));
                (key, if is_secret { REDACTED.into() } else { without_literals(redactor, child) })
            })),
            Kind::List => Value::list(value.items().map(|item| without_literals(redactor, item))),
            Kind::Text => after_secret_words(&value.to_string()).into(),
            _ => value.clone(),
        }
    }
    redactor.value(&without_literals(redactor, body))
}

/// An object as it may leave the cluster. What the containers of `pod` say also turns up in its
/// status and events.
pub(crate) fn object(redactor: &Redactor, body: &Value, pod: &Value) -> Value {
    let clean = |parent: &Value, text: String| {
        containers(pod).fold(text, |text, container| match parent.get("exitCode") {
            Some(_)
                if container.ending() == parent
                    || container.status.at("lastState.terminated") == parent =>
            {
                let is_own_word = parent.get_str("reason") != Some("StartError");
                if is_own_word {
                    log(redactor, pod, container, &text)
                } else {
                    output(redactor, pod, container, &text)
                }
            }
            _ => output(redactor, pod, container, &text),
        })
    };
    manifest(redactor, &with_messages(body, &clean))
}

fn with_messages(value: &Value, clean: &dyn Fn(&Value, String) -> String) -> Value {
    match value.kind() {
        Kind::Map => Value::map(value.entries().map(|(key, child)| match child.as_str() {
            Some(text) if key == "message" => (key, clean(value, text.to_owned()).into()),
            _ => (key, with_messages(child, clean)),
        })),
        Kind::List => Value::list(value.items().map(|item| with_messages(item, clean))),
        _ => value.clone(),
    }
}

/// Stricter than the redactor: here `token=word` is hidden, though it does not look generated.
fn after_secret_words(text: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for word in WORD.find_iter(text) {
        let name = word.as_str().to_lowercase();
        let is_secret = name == "key" || argus_watch::names_a_secret(word.as_str());
        let next =
            (is_secret && word.start() >= copied).then(|| NEXT_VALUE.captures(&text[word.end()..]));
        let Some(next) = next.flatten() else { continue };
        let (whole, [lead, value]) = next.extract();
        // In "secret not found" the next word is prose, and in `secret "tls" not found` a name.
        let is_prose = value.trim_end_matches(['.', ',', ':']).chars().all(char::is_alphabetic)
            && value.len() < 16;
        let is_name = lead.trim().is_empty() && matches!(&*name, "secret" | "secrets" | "key");
        if lead.contains('=') || !(is_prose || is_name) {
            masked.extend([&text[copied..word.end()], lead, REDACTED]);
            copied = word.end() + whole.len();
        }
    }
    masked + &text[copied..]
}

fn is_given_secrets(pod: &Value, container: Container<'_>) -> bool {
    let is_mounted = |volume: &&Value| {
        container.spec.at("volumeMounts").items().any(|it| it.at("name") == volume.at("name"))
    };
    let mut volumes = pod.at("spec.volumes").items().filter(is_mounted);
    let has = |value: &Value, key: &str| value.any(&mut |part| part.get(key).is_some());
    has(container.spec.at("envFrom"), "secretRef")
        || has(container.spec.at("env"), "secretKeyRef")
        || volumes.any(|volume| has(volume, "secret") || has(volume, "secretProviderClass"))
}

/// A container's log. A secret can look like any word, so of a container that is given one only
/// the lines that a rule recognises are kept.
pub(crate) fn log(
    redactor: &Redactor,
    pod: &Value,
    container: Container<'_>,
    text: &str,
) -> String {
    let text = output(redactor, pod, container, text);
    if !is_given_secrets(pod, container) {
        return text;
    }
    let variable_in = |line: &str, key: &str| {
        let mut all = container.spec.at("env").items().filter(|it| !it.at(key).is_null());
        all.find(|it| words(line).any(|word| word == it.text("name"))).map(|it| it.text("name"))
    };
    let kept = |line: &str| match (variable_in(line, "valueFrom.secretKeyRef"), clue_in(line)) {
        (_, Some((Clue::Credentials, phrase))) => format!("{phrase} {WITHHELD}"),
        (Some(name), _) if is_bad_news(line) => format!("error {WITHHELD} {name}"),
        (None, Some(_)) => line.to_owned(),
        (None, None)
            if is_bad_news(line)
                && variable_in(line, "value").is_some_and(|it| !names_a_secret(it)) =>
        {
            line.to_owned()
        }
        _ => WITHHELD.to_owned(),
    };
    let mut lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(kept).collect();
    lines.dedup();
    lines.join("\n")
}

/// What `container` of `pod` wrote, without anything that may be one of its secrets.
pub(crate) fn output(
    redactor: &Redactor,
    pod: &Value,
    container: Container<'_>,
    text: &str,
) -> String {
    let mut text = text.to_owned();
    for variable in container.spec.at("env").items() {
        let name = variable.text("name");
        let literal = variable.text("value");
        if !variable.at("valueFrom.secretKeyRef").is_null() {
            if let Ok(assignment) = Regex::new(&format!(
                r#"({}["']?(?:\s*[=:]\s*|\s+(?:is\s+)?["']))[^\n]+"#,
                regex::escape(name)
            )) {
                text = assignment.replace_all(&text, format!("${{1}}{REDACTED}")).into_owned();
            }
        } else if is_secret_variable(redactor, name) && literal.len() >= 4 {
            text = text.replace(literal, REDACTED);
        }
    }
    if is_given_secrets(pod, container) {
        let mask = |found: &Captures<'_>| {
            let word = &found[0];
            let has = |test: fn(char) -> bool| found[0].contains(test);
            let looks_random = has(|c| c.is_ascii_digit()) && has(|c| c.is_ascii_alphabetic());
            let is_its_own = pod.at("spec").any(&mut |value| value.as_str() == Some(word));
            if looks_random && !is_its_own { REDACTED.to_owned() } else { word.to_owned() }
        };
        text = LONG_WORD.replace_all(&text, mask).into_owned();
    }
    redactor.text(&after_secret_words(&text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heuristics::pod::containers;

    #[test]
    fn a_log_keeps_its_meaning_and_loses_its_secrets() -> serde_json::Result<()> {
        let pod = serde_json::from_str(
            r#"{"spec": {"containers": [{"name": "a", "env": [
                {"name": "DB", "valueFrom": {"secretKeyRef": {}}}, {"name": "SMTP_PASSWORD_V2", "value": "tulips"}]}]}}"#,
        )?;
        let clean = |text| {
            containers(&pod)
                .map(|c| output(&Redactor::new(&[], 999), &pod, c, text))
                .collect::<String>()
        };
        assert_eq!(clean("DB=open sesame"), "DB=[REDACTED]");
        assert_eq!(
            clean("login with tulips, then x9Kq2mPz81Lw"),
            "login with [REDACTED], then [REDACTED]"
        );
        assert_eq!(clean("bad password 'abc'"), "bad password [REDACTED]");
        assert_eq!(clean("password authentication failed"), "password authentication failed");
        Ok(())
    }
}
