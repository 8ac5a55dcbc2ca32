//! `argus k8s scan`, `why` and `snapshot`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result};
use argus_core::Severity;
use argus_incident::{Event, Incident, Progress, Report};
use argus_k8s::{Cluster, Observer, Scan};
use argus_server::Model;

use super::{Look, Target};
use crate::commands::incident_view;
use crate::context::{Context, now, user};
use crate::terminal::{BOLD, PLAIN, Progress as Waiting, Terminal, count, span};
use crate::{Exit, remark};

pub(super) async fn scan(
    args: &super::Scan,
    in_full: bool,
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    let options = context.options()?;
    let Look { from, output, target } = &args.look;
    let model = Model::of(&options)?;
    let is_json = context.json || output.is_some();
    let mut observer = match from.is_empty() {
        true => target.observe(options).await?,
        false => Observer::of_files(from, &target.access(), options, target.sustain)?,
    };
    let mut scan = match &args.object {
        Some(object) => Scan::about(&mut observer, object).await?,
        None => Scan::default(),
    };
    let only_critical =
        args.severity.as_ref().is_some_and(|it| it.eq_ignore_ascii_case("critical"));
    let mut all = Vec::new();
    let mut last = Report::default();
    let mut waiting = Waiting::new();
    while let Some(report) = scan.next(&mut observer, |doing| waiting.show(doing)).await? {
        for fault in
            report.faults.iter().filter(|it| !only_critical || it.severity() == Severity::Critical)
        {
            let (mut incident, _) = Incident::open(fault, Some(&report.cluster_id), report.at);
            if let Some(model) = &model {
                waiting.show(&format!("asking the model about {}", incident.subject));
                investigate(&mut incident, model, &observer).await?;
            }
            waiting.clear();
            match (is_json, in_full) {
                (true, _) => out.json(&incident),
                (_, true) => incident_view::explanation(&incident, out),
                _ => incident_view::diagnosis(&incident, out),
            }?;
            out.flush()?;
            all.push(incident);
        }
        last = report;
    }
    drop(waiting);
    let undecided = scan.undecided(&observer);
    if let Some((subject, edits)) = scan.subject(&observer).filter(|_| all.is_empty() && !is_json) {
        let verdict = if undecided.is_empty() {
            "No fault is found."
        } else {
            "It is not well, and it is too early to tell why."
        };
        out.line([span(BOLD, subject), span(PLAIN, verdict)])?;
        incident_view::edits("Lately", &edits, out)?;
        out.flush()?;
    } else if !undecided.is_empty() {
        let names: Vec<_> = undecided.iter().take(5).map(ToString::to_string).collect();
        remark(&format!(
            "too early to judge {}: {}",
            count(undecided.len() as u64, "object"),
            names.join(", ")
        ));
    }
    observer.plugin_failures().iter().for_each(|failure| remark(failure));
    sum_up(&all, &last, from.is_empty());
    Ok(match (observer.plugin_failures().is_empty(), all.is_empty()) {
        (false, _) => Exit::Trouble,
        (_, true) => Exit::Clean,
        _ => Exit::Findings,
    })
}

async fn investigate(incident: &mut Incident, model: &Model, observer: &Observer) -> Result<()> {
    let found = model
        .investigate(incident, async |tool, arguments| observer.answer(&tool, &arguments).await)
        .await;
    let progress = Progress::Investigated(found);
    incident.advance(Event::Progressed { by: user(), progress, siblings: Vec::new() }, now())?;
    Ok(())
}

fn sum_up(incidents: &[Incident], Report { sight, cluster, .. }: &Report, is_live: bool) {
    let mut unseen = BTreeMap::<_, Vec<_>>::new();
    sight
        .unseen
        .iter()
        .for_each(|hidden| unseen.entry(&hidden.why).or_default().push(&*hidden.what));
    unseen
        .iter()
        .for_each(|(why, kinds)| remark(&format!("cannot see {}: {why}", kinds.join(", "))));
    let place = sight
        .namespace
        .as_ref()
        .map_or(cluster.clone(), |name| format!("the namespace {name} of {cluster}"));
    let has_plan = incidents.iter().any(|found| found.recommendation.plan.is_some());
    let next = if has_plan && is_live { "; to approve a fix, run `argus k8s watch`" } else { "" };
    let incidents = count(incidents.len() as u64, "incident");
    let kinds = count(sight.kinds.len() as u64, "kind");
    remark(&format!("{incidents} in {place}, across {kinds}{next}"));
}

pub(super) async fn snapshot(file: &Path, target: &Target, context: &Context) -> Result<Exit> {
    let text =
        argus_k8s::snapshot(Cluster::connect(&target.access()).await?, context.options()?).await?;
    std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
    remark(&format!("wrote {0}; read it with `argus k8s scan --from {0}`", file.display()));
    Ok(Exit::Clean)
}
