pub(super) mod trial;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use argus_core::{RunSummary, Status, printable};
use argus_service::requests::ListRuns;
use quick_xml::escape::escape;

use super::filters::Filters;
use crate::context::Context;
use crate::terminal::{Terminal, count};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run's id, the start of one, or `last` [default: ARGUS_RUN_ID, or every run of the last job]
    id: Option<String>,
    /// Also write the verdict as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Try this `expect` rule on stored runs instead, such as '{never: drop_table}'. It may be given again
    #[arg(long, value_name = "RULE", conflicts_with = "junit")]
    expect: Vec<String>,
    /// Try it on at most this many runs, the newest first
    #[arg(long, default_value_t = 1000, value_name = "N")]
    limit: u32,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let filter = args.filters.into_filter();
    let is_trial = !args.expect.is_empty();
    ensure!(
        is_trial && args.id.is_none() || filter == Default::default(),
        "filters choose the runs for --expect, in place of an id; `argus runs` lists runs"
    );
    if is_trial {
        let rules = trial::rules(&args.expect, context)?;
        let ids = match args.id {
            Some(id) => vec![id],
            None => trial::chosen(filter, args.limit, context)?,
        };
        return trial::run(&|run| argus_watch::breaches_in(run, &rules), &ids, context, out);
    }
    let variable = context.sources.variables.get("ARGUS_RUN_ID").filter(|id| !id.trim().is_empty());
    let mut runs = match args.id.as_ref().or(variable) {
        Some(id) => vec![context.load_run(id)?.summary],
        None => last_job(context)?,
    };
    if context.has_plugin_flag() {
        add_plugins_findings(&mut runs, context)?;
    }
    if let Some(path) = &args.junit {
        std::fs::write(path, junit(&runs))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let failing = runs.iter().filter(|run| run.is_failing()).count();
    for run in &runs {
        if context.json {
            out.json(run)?;
        } else if run.is_failing() || !run.unread.is_empty() || runs.len() == 1 {
            super::show::verdict(run, out)?;
        }
    }
    if runs.len() > 1 {
        std::io::Write::flush(out)?;
        remark(&format!("{} checked, {failing} with findings", count(runs.len() as u64, "run")));
    }
    Ok(if failing > 0 { Exit::Findings } else { Exit::Clean })
}

/// The runs were judged when they were made, perhaps without the plugins that are named now.
fn add_plugins_findings(runs: &mut [RunSummary], context: &Context) -> Result<()> {
    crate::trust::Gate::Everything.check(&context.sources)?;
    let roster = argus_watch::Roster::new(&context.options()?, Vec::new())?;
    for summary in runs {
        let mut found = argus_core::detect(roster.detectors(), &context.load_run(&summary.id)?);
        found.retain(|new| !summary.detections.iter().any(|known| known.is_same(new)));
        summary.detections.extend(found);
    }
    ensure!(roster.failures().is_empty(), roster.failures().join("; "));
    Ok(())
}

/// Oldest first.
fn last_job(context: &Context) -> Result<Vec<RunSummary>> {
    let store = context.store_with_runs()?;
    let mut request = ListRuns::default();
    request.filter.last_job = true;
    let runs = store.list(request)?;
    ensure!(!runs.is_empty(), context.no_runs_yet()?);
    // A damaged run has no verdict, and loading it says why.
    for damaged in runs.iter().filter(|run| run.status == Status::Unknown) {
        store.load(&damaged.id)?;
    }
    Ok(runs.into_iter().rev().collect())
}

fn junit(runs: &[RunSummary]) -> String {
    let tests = runs.len();
    let failures = runs.iter().filter(|run| run.is_failing()).count();
    let seconds = runs.iter().map(|run| run.duration_ms).sum::<f64>() / 1000.0;
    let cases = runs.iter().map(test_case).collect::<Vec<_>>().join("\n");
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="argus" tests="{tests}" failures="{failures}" errors="0" time="{seconds:.3}">
{cases}
</testsuite></testsuites>
"#
    )
}

fn test_case(run: &RunSummary) -> String {
    // XML cannot hold control characters or these two, even as references.
    let text =
        |raw: &str| escape(printable(raw).replace(['\u{fffe}', '\u{ffff}'], "")).into_owned();
    let graph = text(&run.graph);
    let id = text(&run.id);
    let seconds = run.duration_ms / 1000.0;
    let verdict = text(&argus_forensics::verdict(run));
    let alarms: Vec<_> =
        run.alarms().map(|f| text(&format!("{}: {}", f.kind, f.message))).collect();
    let outcome = match run.main_alarm() {
        Some(main) => format!(
            r#"<failure type="{}" message="{verdict}">{}</failure>"#,
            text(&main.kind),
            alarms.join("\n")
        ),
        None => format!("<system-out>{verdict}</system-out>"),
    };
    format!(
        r#"<testcase classname="argus" name="{graph}" id="{id}" time="{seconds:.3}">{outcome}</testcase>"#
    )
}
