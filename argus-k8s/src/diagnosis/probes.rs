//! Probes that do not pass.

use argus_core::excerpt;

use super::logs::add_log;
use super::scene::Patient;
use super::{Diagnosis, change};
use crate::Action;
use crate::heuristics::clue::is_bad_news;
use crate::heuristics::pod::{Container, containers};
use crate::heuristics::{Fields, event_series, only, some_of};

pub(super) fn readiness(patient: &Patient<'_>, container: Container<'_>) -> Diagnosis {
    let is_starting = container.status.at("started").as_bool() == Some(false);
    explain(patient, container, if is_starting { "Startup" } else { "Readiness" }, false)
}

/// The fault of the probe that has the container killed, if one does.
pub(super) fn killer(patient: &Patient<'_>, container: Container<'_>) -> Option<Diagnosis> {
    let ending = container.ending();
    // A program that ends by itself fails its probes too, but not right up to its end.
    let began = ending.time("startedAt")?;
    let ended = ending.time("finishedAt")?;
    let was_killed = |kind: &&str| {
        let probe = container.spec.at(&format!("{}Probe", kind.to_lowercase()));
        let budget = probe.int("initialDelaySeconds")
            + probe.int("periodSeconds") * (probe.int("failureThreshold") - 1);
        let failures = patient
            .events
            .iter()
            .filter(|event| event.text("message").starts_with(&format!("{kind} probe")));
        patient.said(Some(container), "Unhealthy", kind).is_some()
            && failures.map(|event| event_series(event).0).sum::<u64>()
                >= probe.int("failureThreshold").unsigned_abs()
            && ended.since(began).as_secs() + 1 >= budget.unsigned_abs()
    };
    let kind = ["Startup", "Liveness"].into_iter().find(was_killed)?;
    Some(explain(patient, container, kind, true))
}

fn explain(
    patient: &Patient<'_>,
    container: Container<'_>,
    kind: &str,
    is_killed: bool,
) -> Diagnosis {
    let effect = if is_killed { "is killed and restarted" } else { "is never ready" };
    let name = format!("{}Probe", kind.to_lowercase());
    let probe = container.spec.at(&name);
    let said = patient.said(Some(container), "Unhealthy", kind).unwrap_or_default();
    let said = patient.without_secrets(
        container,
        &said.split_once(": ").map_or(said, |(_, why)| why).replace('\n', " "),
    );
    let lead = format!(
        "Container {} {effect}: its {} probe (`{name}`)",
        container.name,
        kind.to_lowercase()
    );
    let field = |below: &str| patient.field_of(container, &format!("{name}.{below}"));
    let has_bad_news = || {
        patient
            .log(container, is_killed)
            .is_ok_and(|log| log.lines().rev().take(5).any(is_bad_news))
    };
    let is_refused = said.contains("connection refused");
    if let Some((path, port)) = container.probe_port(&name) {
        let declared: Vec<_> = container
            .spec
            .at("ports")
            .items()
            .filter(|port| port.text("protocol") != "UDP")
            .collect();
        let is_unknown = !containers(&patient.pod).any(|c| c.declares(port) || c.mentions(port));
        if is_unknown
            && !declared.is_empty()
            && (is_refused || said.is_empty() || port.as_str().is_some())
        {
            let meant = only(&declared)
                .or(declared.iter().find(|port| port.text("name") == "http"))
                .map(|port| port.at("containerPort"));
            let field = patient.field_of(container, &path);
            let ports = declared
                .iter()
                .map(|port| format!("{} {}", port.text("name"), port.at("containerPort")));
            return Diagnosis::new(0.9, format!("{lead} uses the port {port}, where nothing listens. The container declares: {}.", some_of(ports.map(|p| p.trim().to_owned()))))
                .on(&field)
                .advise("Probe the port that the program listens on.")
                .fix(meant.map(|meant| Action::CorrectProbe(change(field, port, meant.clone()))));
        }
    }
    let path = probe.at("httpGet.path");
    // The path is served, and the program says that it is unwell. Its log says why.
    if let Some((_, status)) = said.split_once("statuscode: ").filter(|(_, it)| it.starts_with('5'))
    {
        let mut found = Diagnosis::new(0.5, format!("{lead} gets the status {}.", status.trim()))
            .on(patient.field(&container.path()))
            .advise("Find out why the program reports itself unwell.");
        add_log(patient, container, is_killed, &mut found);
        return found;
    }
    if let Some((_, status)) = said.split_once("statuscode: ") {
        let others = ["readinessProbe", "livenessProbe", "startupProbe"]
            .into_iter()
            .filter(|other| *other != name);
        let passes = |other: &&str| {
            !patient.events.iter().any(|e| {
                e.text("message").to_lowercase().starts_with(other.trim_end_matches("Probe"))
                    && e.text("message").contains("statuscode")
            })
        };
        let on_this_port = |other: &&str| {
            container.port_number(container.spec.at(other).at("httpGet.port"))
                == container.port_number(probe.at("httpGet.port"))
        };
        let mut working = others
            .filter(passes)
            .filter(on_this_port)
            .map(|other| container.spec.at(other).at("httpGet.path"));
        let meant = working
            .find(|other| *other != path && !other.is_null())
            .filter(|_| status.starts_with("404") && kind != "Startup");
        return Diagnosis::new(
            if status.starts_with("404") { 0.9 } else { 0.6 },
            format!("{lead} gets the status {status} from the path {path}."),
        )
        .on(field("httpGet.path"))
        .advise("Probe a path that the program serves, or find out why it reports itself unwell.")
        .fix(
            meant.map(|meant| {
                Action::CorrectProbe(change(field("httpGet.path"), path, meant.clone()))
            }),
        );
    }
    if let Some(command) = probe.at("exec").get("command") {
        let command = patient.without_secrets(
            container,
            &command.items().map(ToString::to_string).collect::<Vec<_>>().join(" "),
        );
        let mut found = Diagnosis::new(
            0.75,
            format!(
                "{lead} runs `{}`, which fails. {}",
                excerpt(&command, 120),
                excerpt(&said, 160)
            ),
        )
        .on(field("exec.command"))
        .advise("Correct the command, or what it checks.");
        if has_bad_news() {
            add_log(patient, container, is_killed, &mut found);
        }
        return found;
    }
    let port = container.probe_port(&name).map(|(_, port)| port.to_string()).unwrap_or_default();
    if is_refused && kind != "Readiness" && !has_bad_news() {
        let delay = probe.int("initialDelaySeconds");
        let period = probe.int("periodSeconds");
        let tries = probe.int("failureThreshold");
        let timing = format!(
            "`initialDelaySeconds` {delay}, `periodSeconds` {period}, `failureThreshold` {tries}"
        );
        // How long it needs is unknown, and a program that starts sooner loses nothing.
        let enough = (4 * (delay + period * tries)).clamp(120, 1800);
        let (setting, more) = match kind {
            "Startup" => ("failureThreshold", enough / period.max(1)),
            _ => ("initialDelaySeconds", enough),
        };
        let fix = Action::GiveTime(change(field(setting), probe.at(setting), more));
        return Diagnosis::new(0.7, format!("{lead} finds nothing on the port {port} before it gives up ({timing}). The program may need longer to start."))
            .on(field(setting))
            .fix(Some(fix).filter(|_| more > probe.int(setting)))
            .advise("Add a startup probe, or give the program more time.");
    }
    let why = if said.contains("Timeout") || said.contains("timeout") {
        format!("no answer within `timeoutSeconds` {}", probe.at("timeoutSeconds"))
    } else {
        said.rsplit(": ").next().unwrap_or_default().to_owned()
    };
    let mut found =
        Diagnosis::new(0.6, format!("{lead} fails on the port {port}: {}.", excerpt(&why, 120)))
            .on(patient.field_of(container, &name))
            .advise("Check that the program listens on that port, on every address.");
    add_log(patient, container, is_killed, &mut found);
    found
}
