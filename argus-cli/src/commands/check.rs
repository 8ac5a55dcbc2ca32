use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use argus_core::{RunSummary, Status, printable};
use argus_service::requests::ListRuns;
use quick_xml::escape::escape;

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
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let variable = context.sources.variables.get("ARGUS_RUN_ID").filter(|id| !id.trim().is_empty());
    let runs = match args.id.as_ref().or(variable) {
        Some(id) => vec![context.load_run(id)?.summary],
        None => last_job(context)?,
    };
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

/// Oldest first.
fn last_job(context: &Context) -> Result<Vec<RunSummary>> {
    let (store, mut request) = (context.store_with_runs()?, ListRuns::default());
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
    let (tests, failures) = (runs.len(), runs.iter().filter(|run| run.is_failing()).count());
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
    let (graph, id, seconds) = (text(&run.graph), text(&run.id), run.duration_ms / 1000.0);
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
