//! Where an Argo CD Application takes its manifests and its values from.

use argus_core::Value;
use argus_incident::Reconciler;

use crate::heuristics::Fields;

/// One entry for each source that makes manifests. That of a chart whose values are in another
/// repository names that repository.
pub(super) fn sources_of(application: &Value) -> Vec<Reconciler> {
    let mut sources: Vec<&Value> = application.at("spec.sources").items().collect();
    if sources.is_empty() {
        sources.push(application.at("spec.source"));
    }
    let is_only_referred_to =
        |source: &Value| source.get("ref").is_some() && source.get("path").is_none();
    let makers = sources.iter().enumerate().filter(|(_, source)| !is_only_referred_to(source));
    let entry = |(at, source): (usize, &&Value)| {
        let files: Vec<&str> =
            source.at("helm.valueFiles").items().filter_map(Value::as_str).collect();
        let borrowed = files.last().and_then(|file| file.strip_prefix('$')?.split_once('/'));
        let lender = borrowed.and_then(|(name, _)| {
            Some((name, sources.iter().position(|it| it.text("ref") == name)?))
        });
        let mut found = in_git(
            application,
            sources[lender.map_or(at, |(_, at)| at)],
            lender.map_or(at, |(_, at)| at),
        );
        found.value_files = match lender {
            Some((name, _)) => files
                .iter()
                .filter_map(|it| it.strip_prefix(&format!("${name}/")))
                .map(str::to_owned)
                .collect(),
            None => files
                .iter()
                .map(|file| {
                    if file.starts_with('/') {
                        (*file).to_owned()
                    } else {
                        format!("{}/{file}", found.path)
                    }
                })
                .collect(),
        };
        // These are in the Application itself, and win over any file.
        let inline = ["values", "valuesObject", "parameters", "fileParameters"];
        if inline.iter().any(|key| source.at("helm").get(key).is_some()) {
            found.repository = None;
        }
        found
    };
    makers.map(entry).collect()
}

fn in_git(application: &Value, source: &Value, at: usize) -> Reconciler {
    let automated = application.at("spec.syncPolicy.automated");
    let destination = application.at("spec.destination");
    let place = destination.get_str("name").or(destination.get_str("server"));
    let mut found = Reconciler::default();
    found.name = application.text("metadata.name").to_owned();
    found.destination = place
        .filter(|it| !matches!(*it, "in-cluster" | "https://kubernetes.default.svc"))
        .map(str::to_owned);
    // A URL may hold a token, and this is sent to the hub.
    let url = source.get_str("repoURL").filter(|_| source.get("chart").is_none());
    found.repository = url.and_then(|url| url.rsplit('@').next()).map(str::to_owned);
    let revision = source.get_str("targetRevision").filter(|it| !matches!(*it, "" | "HEAD"));
    found.branch = revision.map(|it| it.trim_start_matches("refs/heads/").to_owned());
    found.path = source.text("path").to_owned();
    found.reverts =
        automated.is_true("selfHeal") && automated.at("enabled").as_bool() != Some(false);
    let sync = application.at("status.sync");
    let is_done = sync.text("status") == "Synced"
        && application.text("status.operationState.phase") != "Running";
    let revision = sync.at("revisions").item(at).unwrap_or(sync.at("revision"));
    found.synced = revision.as_str().filter(|_| is_done).map(str::to_owned);
    found
}
