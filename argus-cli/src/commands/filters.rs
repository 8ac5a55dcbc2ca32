//! The options by which `runs`, `stats` and `check` choose runs.

use std::time::Duration;

use anyhow::{Result, bail};
use argus_core::Outcome;
use argus_store::Filter;
use argus_watch::{Options, Roster};

use crate::context::now;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct Filters {
    /// Only runs with all these words in their messages, tool arguments or results
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// Only runs with this in their metadata. It may be given again
    #[arg(long = "where", value_name = "KEY=VALUE")]
    metadata: Vec<String>,
    /// Only this graph's runs
    #[arg(long)]
    graph: Option<String>,
    /// Only this thread's runs
    #[arg(long)]
    thread: Option<String>,
    /// Only this release's runs
    #[arg(long)]
    release: Option<String>,
    /// Only runs in which this rule fired
    #[arg(long, value_name = "KIND")]
    rule: Option<String>,
    /// Only runs that called this tool
    #[arg(long)]
    tool: Option<String>,
    /// Only runs newer than this, such as 2h or 7d
    #[arg(long, value_parser = humantime::parse_duration, value_name = "AGE")]
    since: Option<Duration>,
    /// Only runs in which a detection fired
    #[arg(long)]
    failed: bool,
    /// Only runs that are labelled so
    #[arg(long, value_parser = super::label::outcome, value_name = "pass|fail")]
    outcome: Option<Outcome>,
}

impl Filters {
    pub(super) fn into_filter(self) -> Filter {
        let mut filter = Filter::default();
        filter.search = self.search;
        filter.metadata = self.metadata;
        filter.graph = self.graph;
        filter.thread_id = self.thread;
        filter.release = self.release;
        filter.rule = self.rule;
        filter.tool = self.tool;
        filter.since = self.since.map(|age| now() - age);
        filter.failed = self.failed;
        filter.outcome = self.outcome;
        filter
    }
}

/// Says what matched nothing, or fails if it is a rule that does not exist.
pub(super) fn explain_no_match(filter: &Filter) -> Result<()> {
    let options = Options::default();
    if let Some(rule) = filter.rule.as_ref().filter(|rule| !rule.contains('/')) {
        let roster = Roster::new(&options, Roster::agent_detectors(&options))?;
        if !roster.rules().any(|known| known.kind.eq_ignore_ascii_case(rule.trim())) {
            bail!("there is no rule `{rule}`; `argus detectors` lists them");
        }
    }
    let named = [
        &filter.search,
        &filter.graph,
        &filter.thread_id,
        &filter.release,
        &filter.rule,
        &filter.tool,
    ];
    let named = named.into_iter().flatten().chain(&filter.metadata);
    let named: Vec<_> = named.map(|it| format!(" `{}`", argus_core::excerpt(it, 80))).collect();
    crate::remark(&format!("no runs match{}", named.join(" and")));
    Ok(())
}
